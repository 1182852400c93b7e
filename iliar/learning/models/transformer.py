"""The nine-channel ResNet18, with attention between the cells of its last feature map."""

import math

import torch
from torch import nn

from iliar.learning.models.resnet_trunk import STRIDE, WIDTH, ResNetModel
from iliar.learning.models.token_regressor import EncoderSettings, TokenRegressor
from iliar.learning.spec import ModelSpec

TOKEN_WIDTH = 256


class PilotNetTransformer(ResNetModel):
    def __init__(
        self, spec: ModelSpec, *, pretrained: bool, weights: str, encoder: EncoderSettings
    ) -> None:
        super().__init__(spec, spec.views, pretrained, weights)
        self.project = nn.Conv2d(WIDTH, TOKEN_WIDTH, 1)
        cells = math.ceil(spec.height_px / STRIDE) * math.ceil(spec.width_px / STRIDE)
        self.regressor = TokenRegressor(cells, TOKEN_WIDTH, spec.outputs, encoder)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        return self.regressor(self.project(self.trunk(views)).flatten(2).transpose(1, 2))
