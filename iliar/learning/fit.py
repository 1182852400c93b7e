"""Runs Lightning's trainer on the hardware at hand, resuming if there is a checkpoint."""

import logging
import math
import warnings
from collections.abc import Callable
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint

from iliar.errors import UserError
from iliar.learning.data import DrivingData
from iliar.learning.module import Learner
from iliar.learning.run_folder import RunFolder
from iliar.learning.settings import TrainerSettings
from iliar.progress import progress_bar

History = list[dict[str, float]]


def fit(
    learner: Learner,
    data: DrivingData,
    settings: TrainerSettings,
    run: RunFolder,
    after_epoch: Callable[[History], None],
) -> History:
    """Leaves the weights with the least `val_loss` in `run.best_checkpoint`."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    on_gpu = uses_gpu(settings)
    bf16 = settings.precision == "bf16" or (
        settings.precision == "auto" and gains_from_bf16(on_gpu)
    )
    learner.to(memory_format=torch.channels_last)
    history = _History(after_epoch)
    keep: dict[str, Any] = {"dirpath": run.best_checkpoint.parent, "enable_version_counter": False}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        trainer = pl.Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=settings.devices,
            num_nodes=settings.num_nodes,
            precision="bf16-mixed" if bf16 else "32-true",
            max_epochs=settings.max_epochs,
            callbacks=[
                history,
                _Progress(),
                EarlyStopping("val_loss", patience=settings.patience),
                ModelCheckpoint(
                    filename="best", monitor="val_loss", save_weights_only=True, **keep
                ),
                ModelCheckpoint(filename="last", **keep),
            ],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
        )
        resume = run.last_checkpoint if run.last_checkpoint.exists() else None
        trainer.fit(learner, datamodule=data, ckpt_path=resume, weights_only=True)
    if not any(math.isfinite(epoch["val_loss"]) for epoch in history.epochs):
        raise UserError("Training diverged: val_loss is not finite; lower optimizer.lr.")
    return history.epochs


def uses_gpu(settings: TrainerSettings) -> bool:
    if settings.accelerator == "gpu" and torch.cuda.device_count() < settings.devices:
        raise UserError(
            f"trainer.devices={settings.devices}, but PyTorch sees {torch.cuda.device_count()} "
            "CUDA GPUs; ask for fewer, or use trainer.accelerator=cpu."
        )
    return settings.accelerator != "cpu" and torch.cuda.is_available()


def gains_from_bf16(on_gpu: bool) -> bool:
    """Only where the hardware does it natively: emulated, it is slower than fp32."""
    if on_gpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


class _History(pl.Callback):
    """Each epoch's metrics. They are part of the checkpoint, so a resumed curve is unbroken."""

    def __init__(self, after_epoch: Callable[[History], None]) -> None:
        self.epochs: History = []
        self._after_epoch = after_epoch

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self.epochs.append({key: value.item() for key, value in trainer.callback_metrics.items()})
        if trainer.is_global_zero:
            self._after_epoch(self.epochs)

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs = state_dict["epochs"]


class _Progress(pl.Callback):
    def on_train_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self._bar = progress_bar("Training", trainer.estimated_stepping_batches, "batch")
        self._bar.update(trainer.global_step)

    def on_train_batch_end(self, *_: Any) -> None:
        self._bar.update()

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        shown = {key: f"{trainer.callback_metrics[key]:.4f}" for key in ("val_loss", "val_r2")}
        self._bar.set_postfix(epoch=trainer.current_epoch + 1, **shown, refresh=False)

    def on_train_end(self, *_: Any) -> None:
        self._bar.close()
