"""The ImageNet ResNet18 that three of the models share."""

from collections import OrderedDict

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from iliar.errors import UserError
from iliar.learning.models.weights import fetch_weights
from iliar.learning.spec import ModelSpec

WIDTH = 512
STRIDE = 32


class ResNetModel(nn.Module):
    """A model whose `trunk` is a ResNet18, cut before pooling, over `views` stacked views."""

    def __init__(self, spec: ModelSpec, views: int, pretrained: bool, weights: str) -> None:
        from torchvision.models import resnet18  # takes a second, which PilotNet need not pay

        super().__init__()
        layers = dict(resnet18().named_children())
        layers["conv1"] = nn.Conv2d(3 * views, 64, 7, stride=2, padding=3, bias=False)
        # ReLU and max pooling commute, and after pooling there is a quarter as much to rectify.
        order = ["conv1", "bn1", "maxpool", "relu", "layer1", "layer2", "layer3", "layer4"]
        self.trunk = nn.Sequential(OrderedDict((name, layers[name]) for name in order))
        self._views = views
        self._stem_scale = 1 / views if spec.settings.rescale_repeated_weights else 1
        self.pretrained_weights = weights if pretrained else None

    def load_pretrained(self) -> None:
        """Called once, before training starts."""
        if self.pretrained_weights is None:
            return
        path = fetch_weights(self.pretrained_weights)
        try:
            state = {k: v for k, v in load_file(path).items() if not k.startswith("fc.")}
            stem = state["conv1.weight"].repeat(1, self._views, 1, 1) * self._stem_scale
            self.trunk.load_state_dict({**state, "conv1.weight": stem})
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise UserError(
                f"{path} is not a ResNet18 in safetensors format; check model.weights."
            ) from error

    def pretrained_parameters(self) -> list[torch.nn.Parameter]:
        return list(self.trunk.parameters()) if self.pretrained_weights else []


def regression_head(width: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(width, 64), nn.ReLU(), nn.Dropout(dropout), nn.Linear(64, outputs)
    )
