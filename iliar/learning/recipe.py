"""All the settings that `learning` takes from the config."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator, model_validator

from iliar.component import Component, Target, check_target
from iliar.learning.settings import AugmentSettings, DataSettings, NetworkSettings
from iliar.settings import Count, Fraction, NonNegative, Positive, Seed, Settings, UserPath

LOSSES = {"smooth_l1": "torch.nn.SmoothL1Loss", "mse": "torch.nn.MSELoss", "mae": "torch.nn.L1Loss"}
# What `optimizer.name` stood for in the config.yaml of runs from version 0.1.
NAMED_OPTIMIZERS: dict[str, Target] = {
    "adam": {"_target_": "torch.optim.Adam"},
    "adamw": {"_target_": "torch.optim.AdamW"},
    "sgd": {"_target_": "torch.optim.SGD", "momentum": 0.9},
}


class OptimizerSettings(Settings):
    """Any other key is an argument of the optimiser."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)

    target: str = Field(alias="_target_")
    lr: Annotated[float, Field(gt=0, le=10)]
    pretrained_lr_share: Fraction
    weight_decay: NonNegative
    schedule: Literal["constant", "one_cycle"]
    scheduler: Target | None = None  # replaces `schedule`
    loss: str | Target
    smooth_l1_beta: Positive
    too_fast_weight: Positive

    @model_validator(mode="before")
    @classmethod
    def _replace_name(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and keys.get("name") in NAMED_OPTIMIZERS:
            keys = keys | NAMED_OPTIMIZERS[keys["name"]]
            del keys["name"]
        return keys

    @field_validator("loss")
    @classmethod
    def _check_loss(cls, loss: str | Target) -> str | Target:
        if isinstance(loss, str) and loss not in LOSSES and "." not in loss:
            raise ValueError(f"it should be {', '.join(LOSSES)} or module.Class")
        return loss

    @property
    def optimizer_keys(self) -> Target:
        # Some optimisers have no weight decay.
        decay = {"weight_decay": self.weight_decay} if self.weight_decay else {}
        return {"_target_": self.target, "lr": self.lr, **decay, **(self.model_extra or {})}

    @property
    def loss_keys(self) -> Target:
        if not isinstance(self.loss, str):
            return self.loss
        beta = {"beta": self.smooth_l1_beta} if self.loss == "smooth_l1" else {}
        return {"_target_": LOSSES.get(self.loss, self.loss), **beta}


class TrainerSettings(Settings):
    """Any other key is an argument of Lightning's `Trainer`."""

    model_config = ConfigDict(extra="allow")

    max_epochs: Count
    patience: Count | None
    accelerator: Literal["auto", "cpu", "gpu"]
    devices: Count
    num_nodes: Count
    precision: Literal["auto", "fp32", "bf16", "32-true", "bf16-mixed", "16-mixed"]

    @model_validator(mode="after")
    def _check_arguments(self) -> "TrainerSettings":
        if {"callbacks", "logger", "plugins"} & self.model_fields_set:
            raise ValueError(
                "iliar sets its callbacks, logger and plugins; add to the first two "
                "with +callbacks.NAME._target_=... and +logger.NAME._target_=..."
            )
        return self

    @property
    def trainer_keys(self) -> Target:
        return {"_target_": "pytorch_lightning.Trainer", **self.model_dump(exclude={"patience"})}


class Recipe(Settings):
    model_config = ConfigDict(extra="ignore")

    seed: Seed
    data: DataSettings
    augment: AugmentSettings
    model: Component
    network: NetworkSettings
    optimizer: OptimizerSettings
    trainer: TrainerSettings
    start_from: UserPath | None
    callbacks: dict[str, Target] = Field(default_factory=dict)
    logger: dict[str, Target] = Field(default_factory=dict)

    def check_targets(self) -> None:
        """For commands that collect or wait in a queue before they train."""
        optimizer = self.optimizer
        check_target("trainer", self.trainer.trainer_keys)
        check_target("optimizer", optimizer.optimizer_keys)
        check_target("optimizer.loss", optimizer.loss_keys)
        if optimizer.scheduler:
            keys = {key: value for key, value in optimizer.scheduler.items() if key != "interval"}
            check_target("optimizer.scheduler", keys)
        groups = {"callbacks": self.callbacks, "logger": self.logger}
        for group, parts in (groups | {"augment.transforms": self.augment.transforms}).items():
            for name, keys in parts.items():
                check_target(f"{group}.{name}", keys)

    @property
    def keeps_last_epoch(self) -> bool:
        """One cycle does best at its end. On few frames, an earlier `val_loss` is lower by luck."""
        one_cycle = self.optimizer.schedule == "one_cycle" and self.optimizer.scheduler is None
        may_stop = any("EarlyStopping" in keys["_target_"] for keys in self.callbacks.values())
        return one_cycle and self.trainer.patience is None and not may_stop
