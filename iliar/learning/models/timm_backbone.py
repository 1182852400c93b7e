"""Any network that `timm` knows by name, over the views stacked as channels."""

from functools import partial
from typing import Any

import torch
from torch import nn

from iliar.errors import UserError
from iliar.learning.models.weights import fetch_weights, timm_config, timm_repository
from iliar.learning.spec import ModelSpec
from iliar.settings import FractionBelowOne


class TimmModel(nn.Module):
    def __init__(
        self,
        spec: ModelSpec,
        *,
        name: str,
        pretrained: bool,
        weights: str | None,
        dropout: FractionBelowOne,
    ) -> None:
        from timm import create_model  # takes seconds, which a config error need not wait for

        super().__init__()
        channels, *size_px = spec.shape
        size: dict[str, Any] = (
            {"img_size": tuple(size_px)} if timm_config(name).fixed_input_size else {}
        )
        self._create = partial(
            create_model,
            name,
            in_chans=channels,
            num_classes=spec.outputs,
            drop_rate=dropout,
            **size,
        )
        self.backbone: Any = self._create()
        self._name, self._weights, self._pretrained = name, weights, pretrained

    def load_pretrained(self) -> None:
        if not self._pretrained:
            return
        path = fetch_weights(self._weights or timm_repository(self._name))
        try:
            # timm fits the first layer, the last and any position embeddings to our shapes.
            source = {"file": str(path), "custom_load": False}
            self.backbone = self._create(pretrained=True, pretrained_cfg_overlay=source)
        except Exception as error:  # a damaged file can fail in almost any way
            raise UserError(
                f"{path} has no weights of {self._name}; check model.weights."
            ) from error

    def pretrained_parameters(self) -> list[nn.Parameter]:
        new = set(self.backbone.get_classifier().parameters())
        return [p for p in self.backbone.parameters() if self._pretrained and p not in new]

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        return self.backbone(views)
