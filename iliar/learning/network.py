"""A model with everything round it that must ship with its weights."""

import torch
from torch import nn
from torch.nn import functional

from iliar.learning.spec import ModelSpec

# Keeps a blocked or black view from being stretched into noise.
VARIANCE_FLOOR = 1e-4


class Network(nn.Module):
    def __init__(self, model: nn.Module, spec: ModelSpec) -> None:
        super().__init__()
        self.model = model
        self.spec = spec
        self.outputs = spec.named_outputs()

    def forward(
        self,
        left: torch.Tensor,
        forward: torch.Tensor,
        right: torch.Tensor,
        speed: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, ...]:
        """The ONNX contract. The results are in the order of `outputs`."""
        spec = self.spec
        views = [left, forward, right] if spec.views == 3 else [forward]
        if spec.downscale > 1:
            views = [functional.avg_pool2d(view, spec.downscale) for view in views]
        cropped = torch.cat(views, dim=1)[:, :, -spec.height_px :]
        return tuple(self.predict(cropped, speed).values())

    def predict(
        self, views: torch.Tensor, speed_mps: torch.Tensor | None
    ) -> dict[str, torch.Tensor]:
        """Each output by its name, from views already reduced and cropped."""
        spec = self.spec
        if spec.settings.normalise:
            # Each view by its own mean and spread: dusk and fog then look much like day.
            views = functional.group_norm(views, spec.views, eps=VARIANCE_FLOOR)
        if torch.is_autocast_enabled(views.device.type):
            views = views.to(torch.get_autocast_dtype(views.device.type))
        if not torch.compiler.is_exporting():
            views = views.contiguous(memory_format=torch.channels_last)
        values = self.model(views).float().split([each.width for each in self.outputs.values()], 1)
        pairs = zip(self.outputs.values(), values, strict=True)
        return {output.name: output.decode(own, speed_mps) for output, own in pairs}
