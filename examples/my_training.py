"""A loss, an augmentation and a callback of your own. From this folder:

iliar train data.root=../data optimizer.loss=my_training.LogCosh \\
    +augment.transforms.noise._target_=my_training.SensorNoise \\
    +callbacks.norm._target_=my_training.WeightNorm logger=csv
"""

import math

import pytorch_lightning as pl
import torch
from torch import nn

from iliar.learning.batches import Batch


class LogCosh(nn.Module):
    def forward(self, predicted: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        error = predicted - labels
        return torch.logaddexp(error, -error) - math.log(2)


class SensorNoise:
    def __init__(self, spread: float = 0.02) -> None:
        self._spread = spread

    def __call__(self, batch: Batch) -> Batch:
        return batch._replace(images=batch.images + self._spread * torch.randn_like(batch.images))


class WeightNorm(pl.Callback):
    def on_validation_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        module.log("weight_norm", nn.utils.get_total_norm(module.parameters()))
