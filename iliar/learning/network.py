"""A model with everything round it that must ship with its weights."""

import math

import torch
from torch import nn
from torch.nn import functional

from iliar.control.safe_stop import TRUSTED_CONFIDENCE
from iliar.learning.contrast import LocalContrast
from iliar.learning.outputs import Confidence
from iliar.learning.spec import ModelSpec

# Keeps a blocked or black view from being stretched into noise.
VARIANCE_FLOOR = 1e-4
DOUBTED_SHARE = 0.005


class Network(nn.Module):
    def __init__(self, model: nn.Module, spec: ModelSpec) -> None:
        super().__init__()
        self.model = model
        self.spec = spec
        self.outputs = spec.named_outputs()
        self.contrast = LocalContrast(*spec.shape[1:]) if spec.local_contrast else nn.Identity()
        if Confidence.name in self.outputs:
            self.confidence_odds: torch.Tensor
            self.register_buffer("confidence_odds", torch.ones(()))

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
        rows, columns = (
            slice(kept.start * spec.downscale, kept.stop * spec.downscale)
            for kept in (spec.rows, spec.columns)
        )
        cropped = torch.cat([view[:, :, rows, columns] for view in views], dim=1)
        if spec.downscale > 1:
            cropped = functional.avg_pool2d(cropped, spec.downscale)
        predicted = self.predict(cropped, speed)
        if (raw := predicted.get(Confidence.name)) is not None:
            scaled = raw * self.confidence_odds
            predicted[Confidence.name] = scaled / (scaled + 1 - raw)
        return tuple(predicted.values())

    def calibrate(self, held_out_confidence: torch.Tensor) -> None:
        """Raise the odds of all confidence until the car would trust nearly all these frames."""
        low = held_out_confidence.kthvalue(math.ceil(DOUBTED_SHARE * len(held_out_confidence)))[0]
        wanted_odds = TRUSTED_CONFIDENCE / (1 - TRUSTED_CONFIDENCE)
        self.confidence_odds.copy_((wanted_odds * (1 - low) / (low + 1e-6)).clamp(min=1))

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
        views = self.contrast(views)
        if not torch.compiler.is_exporting():
            views = views.contiguous(memory_format=torch.channels_last)
        values = self.model(views).float().split([each.width for each in self.outputs.values()], 1)
        pairs = zip(self.outputs.values(), values, strict=True)
        return {output.name: output.decode(own, speed_mps) for output, own in pairs}
