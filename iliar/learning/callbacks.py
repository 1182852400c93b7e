"""Where Lightning's own parts would lose a run's data. The tests show each case."""

import logging
import math
import signal
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins import TorchCheckpointIO

from iliar import files
from iliar.errors import UserError

log = logging.getLogger(__name__)


class History(pl.Callback):
    """The metrics of each validation. They are part of the checkpoint, and mirrored in a file."""

    def __init__(self, path: Path, last_is_best: bool = False) -> None:
        self._path, self._last_is_best = path, last_is_best
        self.rows: list[dict[str, float]] = []
        self.epochs = 0
        self.stopped = False  # Lightning would train on after an early stop, if resumed

    def load(self, checkpoint: Path) -> None:
        try:
            stored = torch.load(checkpoint, map_location="cpu", weights_only=True)
            # Version 0.1 called this class _Keeper.
            state = stored["callbacks"].get(self.state_key) or stored["callbacks"]["_Keeper"]
        except Exception as error:  # a damaged archive can fail in almost any way
            raise UserError(
                f"Cannot resume from {checkpoint}; copy it again, or add overwrite=true to restart."
            ) from error
        self.rows, self.stopped, self.epochs = (
            state["epochs"],
            state["stopped"],
            stored["epoch"] + 1,
        )

    def best(self) -> dict[str, float]:
        rows = self.rows[-1:] if self._last_is_best else self.rows
        finite = (row for row in rows if math.isfinite(row["val_loss"]))
        return min(finite, key=lambda row: row["val_loss"], default={})

    def write(self, trainer: pl.Trainer) -> None:
        if trainer.is_global_zero and self.rows:
            files.write_json(self._path, self.rows)

    def on_train_epoch_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self.write(trainer)  # only now is the last epoch's checkpoint whole

    def on_train_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self.write(trainer)

    def on_validation_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        if not trainer.sanity_checking:
            self.rows.append({key: value.item() for key, value in trainer.callback_metrics.items()})
            if trainer.is_global_zero and trainer.progress_bar_callback is None:
                scores = (f"{key} {value:.4g}" for key, value in self.rows[-1].items())
                log.info("Epoch %d: %s", trainer.current_epoch + 1, ", ".join(scores))

    def on_train_epoch_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self.epochs = trainer.current_epoch + 1
        self.stopped = trainer.should_stop or self.epochs == trainer.max_epochs

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.rows, "stopped": self.stopped}


class RunCheckpoint(ModelCheckpoint):
    """`ModelCheckpoint` forgets the best score if its folder has moved, and overwrites the best."""

    def __init__(self, path: Path, history: History, **options: Any) -> None:
        super().__init__(path.parent, path.stem, enable_version_counter=False, **options)
        self._history = history

    @property
    def state_key(self) -> str:
        return f"{super().state_key} {self.filename}"  # two may differ in nothing else

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        super().on_train_start(trainer, pl_module)
        if self.monitor and (best := self._history.best()):
            self.kth_best_model_path = self.best_model_path = self.format_checkpoint_name({})
            self.best_model_score = torch.tensor(best[self.monitor], device=pl_module.device)
            self.best_k_models = {self.best_model_path: self.best_model_score}


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own go through the temporary folder, from where a move can be a plain copy."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        with files.atomic_path(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)


class KeepSigtermHandler(pl.Callback):
    """Lightning's handler exits with status 0, as if training had finished."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, *_: Any) -> None:
        signal.signal(signal.SIGTERM, self._handler)
