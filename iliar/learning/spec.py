"""The shape of a network's input and output."""

from iliar.learning.outputs import OUTPUTS, Output
from iliar.learning.settings import NetworkSettings
from iliar.settings import Count, FractionBelowOne, Positive, Settings


class ModelSpec(Settings):
    """A model maps (batch, 3 × views, height_px, width_px) to (batch, outputs)."""

    settings: NetworkSettings
    views: Count  # 3, or 1 for a car with one camera
    downscale: Count
    crop_top: FractionBelowOne
    usual_speed_mps: Positive | None  # None if the data has no speed

    @property
    def width_px(self) -> int:
        return self.settings.size_px // self.downscale

    @property
    def height_px(self) -> int:
        return self.width_px - round(self.crop_top * self.width_px)

    @property
    def shape(self) -> tuple[int, int, int]:
        return 3 * self.views, self.height_px, self.width_px

    @property
    def outputs(self) -> int:
        return sum(output.width for output in self.named_outputs().values())

    def named_outputs(self) -> dict[str, Output]:
        """Those that this network has, in the order of the model's values."""
        outputs = (output(self) for output in OUTPUTS.values())
        return {output.name: output for output in outputs if output.width}
