"""The way in: from a recipe and a dataset to an exported network and its scores."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from iliar.errors import UserError
from iliar.learning import assembly
from iliar.learning.callbacks import History
from iliar.learning.checkpoint import load_checkpoint
from iliar.learning.distributed import Cluster, global_rank
from iliar.learning.export import export_onnx
from iliar.learning.module import DrivingModule
from iliar.learning.predicted_paths import validation_path_r2
from iliar.learning.recipe import Recipe
from iliar.learning.run_folder import RunFolder
from iliar.learning.threads import torch_threads
from iliar.learning.trainer import check_devices, new_trainer
from iliar.recording.dataset import Dataset, open_dataset

# The best constant has an R² of 0. At this one, the RMS error is 5% below the constant's.
CLEARLY_BETTER_R2 = 0.1
# Luck gives an R² of about 1 / the number of independent frames, and neighbours are alike.
SIMILAR_FRAMES = 10
# A mean error so many times the usual label, or 1 rad, is more than poor training.
DIVERGED_ERROR_FACTOR = 20

log = logging.getLogger(__name__)


@contextmanager
def prepare(recipe: Recipe, dataset: Dataset, run: RunFolder, name: str) -> Iterator["Training"]:
    """For rank 0; the other ranks prepare meanwhile. `name` goes into the model's provenance."""
    cluster = Cluster(recipe.trainer, 0)
    check_devices(recipe.trainer, cluster.processes_sharing_cores)
    with cluster.spawn_workers(partial(run_worker, recipe)):
        cluster.broadcast_run(run.path)
        yield Training(recipe, dataset, run, name, cluster)


def run_worker(recipe: Recipe, cluster: Cluster | None = None) -> None:
    """For any other rank: it only computes its share of the gradients."""
    cluster = cluster or Cluster(recipe.trainer, global_rank(recipe.trainer))
    if (path := cluster.broadcast_run(None)) is None:
        cluster.wait_until_ready()
    else:
        Training(recipe, open_dataset(recipe.data.roots), RunFolder(path), "", cluster).fit()


class Training:
    """Making one finds what is wrong with the config, weights or data, and writes nothing."""

    def __init__(
        self, recipe: Recipe, dataset: Dataset, run: RunFolder, name: str, cluster: Cluster
    ) -> None:
        for library in ("pytorch_lightning", "lightning_fabric", "torchmetrics"):
            logging.getLogger(library).setLevel(logging.WARNING)
            warnings.filterwarnings("ignore", module=library)
        self._run, self._cluster = run, cluster
        self._history = History(run.history, recipe.keeps_last_epoch)
        self._trainer = new_trainer(recipe, run, cluster, self._history)
        with torch_threads(1):
            network, self._data, description = assembly.assemble(
                recipe, dataset, name, run.last_checkpoint
            )
            self._module = DrivingModule(network, recipe.optimizer, recipe.seed, description)
            self._module.train().to(memory_format=torch.channels_last)

    def steering_labels_rad(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the training frames, before and after balancing."""
        data = self._data
        return data.steering_rad[data.selection.train], data.steering_rad[data.epoch_rows(0)]

    def run(self) -> dict[str, Any]:
        """Train or resume, export the best epoch, and return its metrics."""
        data, run = self._data, self._run
        train_rad, balanced_rad = self.steering_labels_rad()
        validation_rad = data.steering_rad[data.selection.validation]
        self.fit()
        best, variance = self._history.best(), validation_rad.var()
        needed_r2 = max(CLEARLY_BETTER_R2, SIMILAR_FRAMES / len(validation_rad))
        beats_constant = bool(variance > 0 and best.get("val_r2", 0) > needed_r2)
        if not beats_constant:
            self._refuse_divergence(np.abs(train_rad).mean())
        with torch_threads(1):
            checkpoint = load_checkpoint(run.best_checkpoint)
            # No picture tells when a person taps a key, but it does tell where the taps lead.
            if not beats_constant and data.spec.from_hindsight and data.spec.path_scale:
                beats_constant = validation_path_r2(checkpoint.network, data) > needed_r2
        error_of_mean = ((validation_rad - train_rad.mean()) ** 2).mean()
        return {
            **best,
            "beats_constant": beats_constant,
            "val_r2_of_mean": 1 - error_of_mean / (variance or math.nan),
            "best_epoch": int(checkpoint.provenance["epoch"]),
            "epochs": self._history.epochs,
            "train_frames": len(train_rad),
            "balanced_frames": len(balanced_rad),
            "validation_frames": len(validation_rad),
            "validation_fingerprint": data.validation_fingerprint(),
            "damaged_frames": data.dataset.lost_count,
            "onnx_max_difference_rad": export_onnx(checkpoint, run.model),
        }

    def fit(self) -> None:
        """Leaves the weights to export in the run's best checkpoint."""
        trainer, history, run = self._trainer, self._history, self._run
        on_gpu = trainer.strategy.root_device.type == "cuda"
        with self._cluster.process_group(on_gpu), torch_threads(1):
            resume = run.last_checkpoint if run.last_checkpoint.exists() else None
            if resume:
                history.load(resume)
            if resume and trainer.is_global_zero:
                log.info("Resuming %s after epoch %d.", run.path, history.epochs)
            if history.stopped:
                history.write(trainer)
                return
            try:
                trainer.fit(
                    self._module, datamodule=self._data, ckpt_path=resume, weights_only=True
                )
            except SystemExit as error:
                if trainer.interrupted and isinstance(error.__context__, KeyboardInterrupt):
                    raise KeyboardInterrupt from None  # Lightning had made an exit of it
                raise
            if not history.rows:
                raise UserError(
                    "Training ended before its first validation; allow a whole epoch, or add "
                    "+trainer.val_check_interval=BATCHES."
                )
            if not trainer.strategy.broadcast(run.best_checkpoint.exists()):
                # fast_dev_run saves nothing, but the export is worth trying too.
                trainer.save_checkpoint(run.best_checkpoint, weights_only=True)

    def _refuse_divergence(self, usual_label_rad: float) -> None:
        errors_rad = [row.get("worst_batch_mae", 0) for row in self._history.rows]
        worst_rad = np.max([*errors_rad, self._history.best().get("val_mae", math.inf)])
        if not worst_rad < DIVERGED_ERROR_FACTOR * max(usual_label_rad, 1):
            raise UserError(
                f"Training diverged: the mean steering error reached {worst_rad:.3g} rad, so "
                "nothing was exported; try a tenth of this optimizer.lr."
            )
