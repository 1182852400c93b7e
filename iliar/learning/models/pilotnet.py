"""A small convolutional network, after NVIDIA's, that trains in about a minute on a CPU."""

import math
from typing import Annotated

import torch
from pydantic import Field
from torch import nn

from iliar.learning.spec import ModelSpec
from iliar.settings import Count, FractionBelowOne

Channels = Annotated[list[Count], Field(min_length=1)]


class PilotNet(nn.Module):
    # What it gets unless the `network` keys of the same names are set.
    downscale = 2
    crop_to_road = local_contrast = True
    crop_top = 0.25  # if the camera is not known

    def __init__(
        self, spec: ModelSpec, *, channels: Channels, hidden: Count, dropout: FractionBelowOne
    ) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in zip([3 * spec.views, *channels], channels, strict=False):
            convolution = nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
        self.trunk = nn.Sequential(*layers)
        stride = 2 ** len(channels)
        cells = math.ceil(spec.height_px / stride) * math.ceil(spec.width_px / stride)
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(dropout),
            nn.Linear(channels[-1] * cells, hidden),
            nn.ReLU(inplace=True),
            nn.Linear(hidden, spec.outputs),
        )

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        return self.head(self.trunk(views))
