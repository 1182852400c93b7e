"""The shape of a network's input and output."""

import torch

from iliar.camera.warp import Window
from iliar.car_setup import CarSetup
from iliar.learning.outputs import OUTPUTS, Output
from iliar.learning.settings import NetworkSettings
from iliar.settings import Count, FractionBelowOne, NonNegative, Positive, Settings

# Of a view's height, kept above and below the crop for warps to draw on.
STORED_MARGIN = 1 / 16


class PathScale(Settings):
    """For each point of the path, in wheelbases, so that the model's values are about one."""

    mean_ahead: list[float]
    spread_ahead: list[Positive]
    spread_left: list[Positive]
    # The values are blurred over neighbouring points, or a short training leaves the path jagged.
    blur_points: NonNegative = 0.0
    steering_rad: Positive | None = None  # its usual size; None takes that from the lock


class ModelSpec(Settings):
    """A model maps (batch, 3 × views, height_px, width_px) to (batch, outputs)."""

    settings: NetworkSettings
    views: Count  # 3, or 1 for a car with one camera
    downscale: Count
    crop_top: FractionBelowOne
    usual_speed_mps: Positive | None  # None if the data has no speed
    crop_bottom: FractionBelowOne = 0.0
    crop_sides: FractionBelowOne = 0.0  # each
    local_contrast: bool = False
    setup: CarSetup | None = None
    path_scale: PathScale | None = None  # None without a path
    from_hindsight: bool = False  # the path is where a driver went, and not an expert's line

    @property
    def view_px(self) -> int:
        """Each side of a view that has been shrunk, but not yet cropped."""
        return self.settings.size_px // self.downscale

    @property
    def rows(self) -> slice:
        top, bottom = (round(share * self.view_px) for share in (self.crop_top, self.crop_bottom))
        return slice(top, self.view_px - bottom)

    @property
    def columns(self) -> slice:
        side = round(self.crop_sides * self.view_px)
        return slice(side, self.view_px - side)

    @property
    def stored_rows(self) -> slice:
        margin = round(STORED_MARGIN * self.view_px) if self.crop_sides else 0
        return slice(max(self.rows.start - margin, 0), min(self.rows.stop + margin, self.view_px))

    @property
    def window(self) -> Window:
        return self._window(self.rows, self.columns)

    @property
    def stored_window(self) -> Window:
        return self._window(self.stored_rows, slice(0, self.view_px))

    @property
    def width_px(self) -> int:
        return self.columns.stop - self.columns.start

    @property
    def height_px(self) -> int:
        return self.rows.stop - self.rows.start

    @property
    def stored_shape(self) -> tuple[int, int, int]:
        return 3 * self.views, self.stored_rows.stop - self.stored_rows.start, self.view_px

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

    def crop_stored(self, images: torch.Tensor) -> torch.Tensor:
        top = self.rows.start - self.stored_rows.start
        return images[..., top : top + self.height_px, self.columns]

    def _window(self, rows: slice, columns: slice) -> Window:
        edges = (columns.start, columns.stop, rows.start, rows.stop)
        return Window(*(2 * edge / self.view_px - 1 for edge in edges))
