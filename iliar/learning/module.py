"""The LightningModule: loss, metrics and optimiser."""

import math
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch.optim.lr_scheduler import LambdaLR
from torchmetrics import MaxMetric, MeanAbsoluteError, MeanMetric, R2Score

from iliar.component import instantiate
from iliar.learning.batches import Batch
from iliar.learning.lanes import in_any_lane
from iliar.learning.network import Network
from iliar.learning.outputs import Confidence, LossOptions, Steering
from iliar.learning.recipe import OptimizerSettings

WARM_UP_SHARE = 0.1


class DrivingModule(pl.LightningModule):
    def __init__(
        self, network: Network, settings: OptimizerSettings, seed: int, description: dict[str, Any]
    ) -> None:
        """`description` goes into every checkpoint, so that one can be exported on its own."""
        super().__init__()
        self.network = network
        self._settings, self._seed, self._description = settings, seed, description
        self.criterion = instantiate("optimizer.loss", settings.loss_keys)
        self.train_loss = MeanMetric(nan_strategy="disable")
        self.worst_batch_mae = MaxMetric(nan_strategy="disable")  # which shows divergence
        # Every process validates on the same frames, so there is nothing to gather.
        self.val_loss = MeanMetric(nan_strategy="disable", sync_on_compute=False)
        self.val_mae = MeanAbsoluteError(sync_on_compute=False)
        self.val_r2 = R2Score(sync_on_compute=False)
        self._val_confidence: list[torch.Tensor] = []

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["iliar"] = self._description

    def on_train_epoch_start(self) -> None:
        # From the epoch alone, so that a resumed run draws what an unbroken one would.
        rng = np.random.default_rng([self._seed, self.current_epoch, self.global_rank])
        torch.manual_seed(rng.integers(2**31))

    def training_step(self, batch: Batch, _: int) -> torch.Tensor:
        predicted = self.network.predict(batch.images, batch.speed_mps)
        if batch.other_lane is not None:
            predicted, labels = in_any_lane(self.network.outputs, batch, predicted)
            batch = batch._replace(labels=labels)
        loss, monitored_loss = self._losses(predicted, batch.labels)
        self.train_loss.update(monitored_loss.detach())
        label_rad = batch.labels[Steering.name]
        error_rad = (predicted[Steering.name].detach() - label_rad).abs()
        self.worst_batch_mae.update(error_rad.where(label_rad.isfinite(), 0).mean())
        return loss

    def validation_step(self, batch: Batch, _: int) -> None:
        predicted = self.network.predict(batch.images, batch.speed_mps)
        valid = batch.labels[Steering.name].isfinite()
        share = valid.float().mean()
        if share > 0:
            self.val_loss.update(self._losses(predicted, batch.labels)[1] / share, valid.sum())
            for metric in (self.val_mae, self.val_r2):
                metric.update(predicted[Steering.name][valid], batch.labels[Steering.name][valid])
            if Confidence.name in predicted:
                self._val_confidence.append(predicted[Confidence.name][valid])

    def on_validation_epoch_end(self) -> None:
        if self._val_confidence:
            self.network.calibrate(torch.cat(self._val_confidence))
            self._val_confidence.clear()
        for name in ("train_loss", "worst_batch_mae", "val_loss", "val_mae", "val_r2"):
            metric = getattr(self, name)
            self.log(name, metric.compute(), prog_bar=name in ("val_loss", "val_r2"))
            metric.reset()

    def configure_optimizers(self) -> Any:
        optimizer, steps = self._new_optimizer(), self.trainer.estimated_stepping_batches
        if self._settings.scheduler is not None:
            keys = dict(self._settings.scheduler)
            interval = keys.pop("interval", "epoch")
            length = {"total_steps": steps if interval == "step" else self.trainer.max_epochs}
            scheduler = instantiate("optimizer.scheduler", keys, optimizer, defaults=length)
            return [optimizer], [
                {"scheduler": scheduler, "interval": interval, "monitor": "val_loss"}
            ]
        if self._settings.schedule == "constant":
            return optimizer

        def one_cycle(step: int) -> float:
            rising = (step + 1) / (WARM_UP_SHARE * steps + 1)
            return min(rising, (1 + math.cos(math.pi * step / steps)) / 2)

        return [optimizer], [{"scheduler": LambdaLR(optimizer, one_cycle), "interval": "step"}]

    def _new_optimizer(self) -> torch.optim.Optimizer:
        settings = self._settings
        pretrained: list[torch.Tensor] = getattr(
            self.network.model, "pretrained_parameters", list
        )()
        known = set(pretrained)
        groups = [{"params": [p for p in self.parameters() if p not in known], "lr": settings.lr}]
        if pretrained:
            groups.append({"params": pretrained, "lr": settings.lr * settings.pretrained_lr_share})
        # Fused is faster, but Lightning refuses to clip its gradients in mixed precision.
        fused = {"fused": not self.trainer.gradient_clip_val}
        return instantiate("optimizer", settings.optimizer_keys, groups, defaults=fused)

    def _losses(
        self, predicted: dict[str, torch.Tensor], labels: dict[str, torch.Tensor]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The sum over all outputs, and over the monitored ones."""
        options = LossOptions(self.criterion, self._settings.too_fast_weight)
        losses = {}
        for name, output in self.network.outputs.items():
            # In place of an unknown label, the prediction gives no loss and no gradient.
            targets = output.targets(labels, predicted)
            known = targets.where(targets.isfinite(), predicted[name].detach())
            losses[output] = output.loss(predicted[name], known, options)
        monitored = [loss for output, loss in losses.items() if output.monitored]
        return torch.stack([*losses.values()]).sum(), torch.stack(monitored).sum()
