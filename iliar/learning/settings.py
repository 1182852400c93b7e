"""The settings of the data and the network."""

from typing import Annotated, Literal, Self

from pydantic import Field

from iliar.car_setup import CarSetup
from iliar.component import Target
from iliar.settings import (
    Fraction,
    FractionBelowOne,
    NonNegative,
    Positive,
    Seed,
    Settings,
    UserPath,
)

Frames = Annotated[int, Field(ge=0)]
FULL_SIZE_STEERING_RATIO = 17.3


class DataSettings(Settings):
    root: UserPath | list[UserPath]
    exclude: list[str]
    max_damaged_share: Fraction
    drop_repeats: bool
    max_cte_m: Positive
    keep_recoveries: bool
    validation_share: Annotated[float, Field(gt=0, le=0.5)]
    validation_gap_frames: Frames
    validation_recordings: list[str]
    split_seed: Seed
    smoothing_frames: Annotated[int, Field(ge=1, le=200)]
    turn_rad: NonNegative
    drop_straight_share: Fraction
    oversample: Annotated[int, Field(ge=1, le=100)]
    redraw_each_epoch: bool
    batch_size: Annotated[int, Field(ge=2, le=8192)]
    cache_gb: NonNegative

    @property
    def roots(self) -> list[UserPath]:
        return self.root if isinstance(self.root, list) else [self.root]

    def for_car(self, setup: CarSetup | None) -> Self:
        """The thresholds are those of a full-size car, and a model car's are in proportion."""
        if setup is None or setup.vehicle.scale == 1:
            return self
        turn_rad = self.turn_rad * setup.vehicle.steering_ratio / FULL_SIZE_STEERING_RATIO
        max_cte_m = self.max_cte_m * setup.vehicle.scale
        return self.model_copy(update={"max_cte_m": max_cte_m, "turn_rad": turn_rad})


class AugmentSettings(Settings):
    brightness: FractionBelowOne
    contrast: FractionBelowOne
    saturation: Fraction
    hue: Annotated[float, Field(ge=0, le=0.5)]
    blur_share: Fraction
    mirror_share: Fraction
    blocked_side_share: Fraction
    mirror_any_line: bool = False
    warp_share: Fraction = 0.0
    warp_offset_wheelbases: NonNegative = 0.0
    warp_turn_share: Annotated[float, Field(ge=0, le=0.2)] = 0.0
    warp_tilt_share: Annotated[float, Field(ge=0, le=0.2)] = 0.0
    warp_roll_factor: NonNegative = 1.0
    warp_bend_share: Fraction = 0.0
    warp_widening: Annotated[float, Field(ge=1, le=4)] = 1.0
    warp_factor: NonNegative = 1.0
    warp_epoch_frames: Frames = 6000
    remove_wander: bool = False
    fault_share: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    transforms: dict[str, Target] = Field(default_factory=dict)  # each from a Batch to a Batch

    def for_labels(self, from_hindsight: bool) -> Self:
        """An expert's collection has recoveries and corners enough. A person's drive has not."""
        if not from_hindsight or not self.warp_share:
            unused = {"warp_bend_share": 0.0, "warp_widening": 1.0, "warp_epoch_frames": 0}
            return self.model_copy(update=unused | {"remove_wander": False})
        more = {
            "warp_share": min(self.warp_factor * self.warp_share, 1.0),
            "warp_offset_wheelbases": self.warp_factor * self.warp_offset_wheelbases,
        }
        return self.model_copy(update=more)


class NetworkSettings(Settings):
    """What surrounds any model, inside the exported graph."""

    size_px: Annotated[int, Field(ge=32, le=1024, multiple_of=8)]
    downscale: Literal[1, 2, 4] | None
    crop_top: Annotated[float, Field(ge=0, le=0.75)] | None
    normalise: bool
    rescale_repeated_weights: bool
    target_speed: bool
    target_speed_lead_frames: Frames
    speed_input: bool
    crop_to_road: bool | None = False
    local_contrast: bool | None = False
    path: bool = False
    confidence: bool = False
