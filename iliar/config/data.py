"""What the commands that bring in and inspect data read from the config."""

from collections.abc import Mapping, Sequence
from typing import Any

from iliar.camera.rig import Rig
from iliar.car_setup import CarSetup
from iliar.config.compose import compose
from iliar.config.recorded_car import recorded_setup, stated_keys
from iliar.config.schemas import CommandConfig
from iliar.control.base import Driving
from iliar.errors import UserError
from iliar.learning.settings import AugmentSettings, DataSettings
from iliar.recording.converters.settings import Conversion
from iliar.recording.recorder import RecorderSettings
from iliar.settings import Count, Seed, UserPath
from iliar.vehicle.parameters import Vehicle

# The conversion keys that only some kinds of source use.
KINDS_USING = {
    "full_lock_deg": {"udacity", "donkeycar"},
    "full_throttle_mps": {"donkeycar"},
    "columns": {"udacity", "donkeycar", "images", "video"},
    "video_start_s": {"video"},
    "video_width_px": {"video"},
    "topics": {"rosbag"},
}


class ConvertConfig(CommandConfig):
    name = "convert"

    source: UserPath
    conversion: Conversion
    # Of the car that made the recording. A key that the user has not set is None.
    vehicle: dict[str, Any]
    camera: dict[str, Any]
    driving: dict[str, Any]
    recorder: RecorderSettings
    data: DataSettings

    def setup_for(
        self, kind: str, found: Mapping[str, Any] | None = None, guessed: Sequence[str] = ()
    ) -> CarSetup:
        """The user's keys, then what was found in the source, then that kind's usual car."""
        groups = {"vehicle": self.vehicle, "camera": self.camera, "driving": self.driving}
        usual = self.conversion.usual_cars[kind]
        return recorded_setup(usual, stated_keys(groups), found or {}, guessed)

    def refuse_unused_keys(self, kinds: set[str]) -> None:
        default = compose(ConvertConfig, ["source=."]).conversion
        for key, users in KINDS_USING.items():
            if not kinds & users and getattr(self.conversion, key) != getattr(default, key):
                raise UserError(
                    f"conversion.{key} is for {', '.join(sorted(users))} sources, and this is "
                    f"{', '.join(sorted(kinds))}; remove it."
                )


class AuditConfig(CommandConfig):
    name = "audit"

    seed: Seed
    data: DataSettings
    augment: AugmentSettings
    workers: Count | None
    model_path: UserPath | None
    # They stand in where the data does not name its car.
    vehicle: Vehicle
    camera: Rig
    driving: Driving
