"""Runs Lightning's trainer on the hardware at hand, resuming if there is a checkpoint."""

import logging
import math
import signal
import warnings
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint, EarlyStopping
from pytorch_lightning.plugins import TorchCheckpointIO

from iliar import files
from iliar.errors import UserError
from iliar.learning.data import DrivingData
from iliar.learning.module import Learner
from iliar.learning.run_folder import RunFolder
from iliar.learning.settings import TrainerSettings
from iliar.learning.team import Team
from iliar.progress import progress_bar

History = list[dict[str, float]]

log = logging.getLogger(__name__)


def fit(
    learner: Learner, data: DrivingData, settings: TrainerSettings, run: RunFolder, team: Team
) -> History:
    """Leaves the weights with the least `val_loss` in `run.best_checkpoint`."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    on_gpu = uses_gpu(settings)
    bf16 = settings.precision == "bf16" or (
        settings.precision == "auto" and gains_from_bf16(on_gpu)
    )
    learner.to(memory_format=torch.channels_last)
    leads = team.placement.rank == 0
    with team.gathered(on_gpu) as wanted, warnings.catch_warnings():
        if not wanted:
            return []
        keeper = _Keeper(run)
        if resuming := run.last_checkpoint.exists():
            keeper.read(run.last_checkpoint)
        if resuming and leads:
            log.info("Resuming %s after epoch %d.", run.path, len(keeper.epochs))
            files.write_json(run.history, keeper.epochs)
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        trainer = pl.Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=settings.devices,
            num_nodes=settings.num_nodes,
            strategy="ddp" if team.placement.size > 1 else "auto",
            plugins=[team, _AtomicCheckpoints()],
            precision="bf16-mixed" if bf16 else "32-true",
            max_epochs=settings.max_epochs,
            callbacks=[
                _OwnSigterm(),
                EarlyStopping("val_loss", patience=settings.patience),
                keeper,
                *([_Progress()] if leads else []),
            ],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
        )
        if not keeper.stopped:
            resume = run.last_checkpoint if resuming else None
            try:
                trainer.fit(learner, datamodule=data, ckpt_path=resume, weights_only=True)
            except SystemExit as error:
                if trainer.interrupted and isinstance(error.__context__, KeyboardInterrupt):
                    raise KeyboardInterrupt from None  # Lightning had made an exit of it
                raise
    if not any(math.isfinite(epoch["val_loss"]) for epoch in keeper.epochs):
        raise UserError("Training diverged: val_loss is not finite; lower optimizer.lr.")
    return keeper.epochs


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


class _Keeper(Checkpoint):
    """Saves the best weights and the last state. Each epoch's metrics are part of that state.

    `ModelCheckpoint` forgets the best score if the folder has moved, and then overwrites the best.
    """

    def __init__(self, run: RunFolder) -> None:
        self.epochs: History = []
        self.stopped = False  # Lightning would train on after an early stop, if resumed
        self._run = run

    def read(self, checkpoint: Path) -> None:
        try:
            stored = torch.load(checkpoint, map_location="cpu", weights_only=True)
            self.load_state_dict(stored["callbacks"][self.state_key])
        except Exception as error:  # a damaged archive can fail in almost any way
            raise UserError(
                f"Cannot resume from {checkpoint}; copy it again, or add overwrite=true to restart."
            ) from error

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        best = min((epoch["val_loss"] for epoch in self.epochs), default=math.inf)
        self.epochs.append({key: value.item() for key, value in trainer.callback_metrics.items()})
        self.stopped = trainer.should_stop or len(self.epochs) == trainer.max_epochs
        # In this order, a kill at any point leaves no file that is behind one written after it.
        if trainer.strategy.broadcast(self.epochs[-1]["val_loss"] < best):
            trainer.save_checkpoint(self._run.best_checkpoint, weights_only=True)
        trainer.save_checkpoint(self._run.last_checkpoint, weights_only=False)
        if trainer.is_global_zero:
            files.write_json(self._run.history, self.epochs)

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "stopped": self.stopped}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs, self.stopped = state_dict["epochs"], state_dict["stopped"]


class _AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own go through the temporary folder, from where a move is a plain copy."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        with files.atomic_path(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)


class _OwnSigterm(pl.Callback):
    """Lightning's handler exits with status 0, as if training had finished."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, *_: Any) -> None:
        signal.signal(signal.SIGTERM, self._handler)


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

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()  # or the error would start in the middle of its line
