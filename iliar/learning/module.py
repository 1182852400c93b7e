"""The LightningModule: loss, metrics and optimiser."""

import math
from functools import partial
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch.nn import functional
from torchmetrics import MeanAbsoluteError, MeanMetric, MetricCollection, R2Score

from iliar.learning.batches import Batch
from iliar.learning.network import Network
from iliar.learning.settings import OptimizerSettings

WARM_UP_SHARE = 0.1
SPEED_LOSS_WEIGHT = 2.0  # of an error as a share of the usual speed


class Learner(pl.LightningModule):
    def __init__(
        self,
        network: Network,
        optimizer: OptimizerSettings,
        seed: int,
        description: dict[str, Any],
    ) -> None:
        """`description` goes into every checkpoint, so that one can be exported on its own."""
        super().__init__()
        self.network = network
        self._optimizer, self._seed, self._description = optimizer, seed, description
        self._losses: dict[str, Any] = {
            "smooth_l1": partial(functional.smooth_l1_loss, beta=optimizer.smooth_l1_beta),
            "mse": functional.mse_loss,
            "mae": functional.l1_loss,
        }
        self.train_loss = MeanMetric(nan_strategy="disable")
        # Every process validates on the same frames, so there is nothing to gather.
        self.val_loss = MeanMetric(nan_strategy="disable", sync_on_compute=False)
        self.val_scores = MetricCollection(
            {
                "val_mae": MeanAbsoluteError(sync_on_compute=False),
                "val_r2": R2Score(sync_on_compute=False),
            }
        )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["iliar"] = self._description

    def on_train_epoch_start(self) -> None:
        # From the epoch alone, so that a resumed run draws what an unbroken one would.
        rng = np.random.default_rng([self._seed, self.current_epoch, self.global_rank])
        torch.manual_seed(rng.integers(2**31))

    def training_step(self, batch: Batch, _: int) -> torch.Tensor:
        steering_rad, speed_mps, target_mps, sound = batch.labels.unbind(1)
        predicted_rad, *predicted_mps = self.network.predict(batch.images, speed_mps)
        loss = (self._loss(predicted_rad, steering_rad) * sound).mean()
        self.train_loss.update(loss.detach())
        if predicted_mps:
            known = sound * target_mps.isfinite()
            error = (predicted_mps[0] - target_mps.nan_to_num()) / self.network.usual_mps
            caution = torch.where(error > 0, self._optimizer.too_fast_weight, 1.0)
            loss = loss + SPEED_LOSS_WEIGHT * (caution * error**2 * known).mean()
        return loss

    def validation_step(self, batch: Batch, _: int) -> None:
        steering_rad, speed_mps, _target_mps, sound = batch.labels.unbind(1)
        predicted_rad = self.network.predict(batch.images, speed_mps)[0]
        predicted_rad, steering_rad = predicted_rad[sound > 0], steering_rad[sound > 0]
        self.val_loss.update(self._loss(predicted_rad, steering_rad))
        self.val_scores.update(predicted_rad, steering_rad)

    def on_validation_epoch_end(self) -> None:
        losses = {"train_loss": self.train_loss.compute(), "val_loss": self.val_loss.compute()}
        self.log_dict({**losses, **self.val_scores.compute()})
        for metric in (self.train_loss, self.val_loss, self.val_scores):
            metric.reset()

    def configure_optimizers(self) -> Any:
        settings, model = self._optimizer, self.network.model
        pretrained: list[torch.Tensor] = getattr(model, "pretrained_parameters", list)()
        known = set(pretrained)
        groups = [{"params": [p for p in model.parameters() if p not in known], "lr": settings.lr}]
        if pretrained:
            groups.append({"params": pretrained, "lr": settings.lr * settings.pretrained_lr_share})
        build: Any = {
            "adam": torch.optim.Adam,
            "adamw": torch.optim.AdamW,
            "sgd": partial(torch.optim.SGD, momentum=0.9),
        }[settings.name]
        optimizer = build(groups, weight_decay=settings.weight_decay, fused=True)
        if settings.schedule == "constant":
            return optimizer
        steps = self.trainer.estimated_stepping_batches

        def one_cycle(step: int) -> float:
            rising = (step + 1) / (WARM_UP_SHARE * steps + 1)
            return min(rising, (1 + math.cos(math.pi * step / steps)) / 2)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, one_cycle)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    def _loss(self, predicted_rad: torch.Tensor, label_rad: torch.Tensor) -> torch.Tensor:
        return self._losses[self._optimizer.loss](predicted_rad, label_rad, reduction="none")
