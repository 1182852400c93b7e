"""A Transformer encoder over a few tokens, down to a few numbers."""

from typing import Literal

import torch
from torch import nn

from iliar.learning.models.resnet_trunk import regression_head
from iliar.settings import Count, FractionBelowOne, Settings


class EncoderSettings(Settings):
    layers: Count
    heads: Literal[1, 2, 4, 8, 16]
    dropout: FractionBelowOne


class TokenRegressor(nn.Module):
    def __init__(self, tokens: int, width: int, outputs: int, settings: EncoderSettings) -> None:
        super().__init__()
        # Says which place, or which camera, a token comes from.
        self.embeddings = nn.Parameter(0.02 * torch.randn(tokens, width))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width,
                    settings.heads,
                    2 * width,
                    settings.dropout,
                    batch_first=True,
                    norm_first=True,
                )
                for _ in range(settings.layers)
            )
        )
        self.norm = nn.LayerNorm(width)
        self.head = regression_head(width, outputs, settings.dropout)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.head(self.norm(self.layers(tokens + self.embeddings)).mean(dim=1))
