"""The shape of a network's input and output."""

from iliar.learning.settings import NetworkSettings
from iliar.settings import Count, FractionBelowOne, Positive, Settings

# With a speed input, steering is a polynomial in speed whose coefficients come from the images.
SPEED_TERMS = 3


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
    def predicts_speed(self) -> bool:
        return self.settings.target_speed and self.usual_speed_mps is not None

    @property
    def outputs(self) -> int:
        return (SPEED_TERMS if self.settings.speed_input else 1) + self.predicts_speed
