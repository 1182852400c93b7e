"""A model with everything round it that must ship with its weights."""

import torch
from torch import nn
from torch.nn import functional

from iliar.learning.spec import ModelSpec

# Keeps a blocked or black view from being stretched into noise.
VARIANCE_FLOOR = 1e-4
SLOWEST_SHARE = 0.3


class Network(nn.Module):
    def __init__(self, model: nn.Module, spec: ModelSpec) -> None:
        super().__init__()
        self.model = model
        self.spec = spec
        self.usual_mps = spec.usual_speed_mps or 1.0

    def forward(
        self,
        left: torch.Tensor,
        forward: torch.Tensor,
        right: torch.Tensor,
        speed: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, ...]:
        """The ONNX contract."""
        spec = self.spec
        views = [left, forward, right] if spec.views == 3 else [forward]
        if spec.downscale > 1:
            views = [functional.avg_pool2d(view, spec.downscale) for view in views]
        return self.predict(torch.cat(views, dim=1)[:, :, -spec.height_px :], speed)

    def predict(
        self, views: torch.Tensor, speed_mps: torch.Tensor | None
    ) -> tuple[torch.Tensor, ...]:
        """Steering, and target speed if it has one, from views already reduced and cropped."""
        spec = self.spec
        if spec.settings.normalise:
            # Each view by its own mean and spread: dusk and fog then look much like day.
            views = functional.group_norm(views, spec.views, eps=VARIANCE_FLOOR)
        if torch.is_autocast_enabled(views.device.type):
            views = views.to(torch.get_autocast_dtype(views.device.type))
        if not torch.compiler.is_exporting():
            views = views.contiguous(memory_format=torch.channels_last)
        values = self.model(views).float()
        usual_mps = self.usual_mps
        steering_rad = values[:, 0]
        if spec.settings.speed_input:
            assert speed_mps is not None
            # Feedback gains fall as speed rises, so the polynomial is in its inverse.
            slowness = usual_mps / speed_mps.clamp(min=SLOWEST_SHARE * usual_mps) - 1
            steering_rad = steering_rad + slowness * (values[:, 1] + slowness / 2 * values[:, 2])
        if spec.predicts_speed:
            return steering_rad, usual_mps * (1 + values[:, -1] / 4)
        return (steering_rad,)
