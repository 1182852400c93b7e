"""The classic network: one ResNet18 over the three views stacked to nine channels."""

import torch

from iliar.learning.models.resnet_trunk import WIDTH, ResNetModel, regression_head
from iliar.learning.spec import ModelSpec
from iliar.settings import FractionBelowOne


class PilotNetResNet9Ch(ResNetModel):
    def __init__(
        self, spec: ModelSpec, *, pretrained: bool, weights: str, dropout: FractionBelowOne
    ) -> None:
        super().__init__(spec, spec.views, pretrained, weights)
        self.head = regression_head(WIDTH, spec.outputs, dropout)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        return self.head(self.trunk(views).mean(dim=(2, 3)))
