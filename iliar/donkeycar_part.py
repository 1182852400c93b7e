"""A part for Donkeycar's vehicle loop. It imports nothing of Donkeycar's."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.camera import jpeg
from iliar.camera.rig import Frames, Rig
from iliar.component import Component
from iliar.config.compose import compose, validate
from iliar.config.schemas import Config
from iliar.control.base import Driving, Observation, Task
from iliar.control.policy import Policy
from iliar.errors import UserError
from iliar.settings import FractionBelowOne, Positive
from iliar.vehicle.messages import Command
from iliar.vehicle.parameters import Vehicle

ASPECT_TOLERANCE = 0.02
LONGEST_STEP_S = 0.2


class PilotConfig(Config):
    name = "evaluate"

    vehicle: Vehicle
    camera: Rig
    driving: Driving
    controller: Component


class Calibration(Config):
    """What Donkeycar's throttle and steering, which run from −1 to 1, do on one car."""

    full_throttle_mps: Positive
    start_throttle: FractionBelowOne
    full_lock_deg: Annotated[float, Field(gt=0, lt=90)]

    def applied_to(self, vehicle: Vehicle) -> Vehicle:
        rolling_nm = self.start_throttle * vehicle.drive_torque_nm
        drop_nm_per_mps = (vehicle.drive_torque_nm - rolling_nm) / self.full_throttle_mps
        figures = {
            "rolling_torque_nm": rolling_nm,
            "drive_torque_drop_nm_per_mps": drop_nm_per_mps,
            "max_steering_rad": math.radians(self.full_lock_deg) * vehicle.steering_ratio,
        }
        return vehicle.model_copy(update=figures)


class Pilot:
    """Drives with an iliar file. Its inputs and outputs are those of `run`.

    Args:
        model_path: The ONNX file. The car and camera are taken to be those it was trained for.
        overrides: Config keys that differ, such as "camera.pitch_down_deg=20".
        cruise_mps: The speed on a straight.
        full_throttle_mps: The speed that the car would settle at with a throttle of 1.
        start_throttle: The throttle at which it just keeps rolling.
        full_lock_deg: The front wheels' angle at a steering of 1.
        clock: The time in seconds, which a simulator may supply.
    """

    def __init__(
        self,
        model_path: str | Path,
        *overrides: str,
        cruise_mps: float,
        full_throttle_mps: float,
        start_throttle: float = 0.1,
        full_lock_deg: float = 25.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        model = Path(model_path).expanduser()
        own = ["vehicle=small_car", "controller=autopilot", f"driving.cruise_mps={cruise_mps}"]
        config = compose(PilotConfig, [*own, *_as_trained(model), *overrides])
        measured = {
            "full_throttle_mps": full_throttle_mps,
            "start_throttle": start_throttle,
            "full_lock_deg": full_lock_deg,
        }
        self._vehicle = validate(Calibration, measured).applied_to(config.vehicle)
        self._camera, self._clock = config.camera, clock
        task = Task(self._vehicle, config.driving, None, config.camera)
        self._autopilot = config.controller.changed(model_path=model).build(task)
        self._one_brake_step_mps = config.driving.max_braking_mps2 * config.driving.period_s
        self._start_s = clock()
        self._forget()

    def _forget(self) -> None:
        self._autopilot.reset()
        self._sent, self._time_s = Command(), math.inf
        self._coming_mps = 0.0  # the speed when the next command takes effect

    def run(
        self,
        image: np.ndarray | None,
        mode: str | None = "local",
        user_throttle: float | None = None,
        speed_mps: float | None = None,
    ) -> tuple[float, float]:
        """From `cam/image_array`, `user/mode`, `user/throttle` and `enc/speed`, if there is one.

        Returns `pilot/angle`, positive to the right, and `pilot/throttle`, negative to brake.
        """
        if mode in (None, "user"):
            self._forget()
            return 0.0, 0.0
        vehicle, time_s = self._vehicle, self._clock() - self._start_s
        measured_mps = math.nan if speed_mps is None else speed_mps
        frames = None if image is None else self._frames(image)
        sent_instead = None
        if mode == "local_angle":  # the person has the throttle
            throttle = max(user_throttle or 0.0, 0.0)
            brake_nm = 0.0 if throttle else vehicle.max_brake_nm
            sent_instead = self._sent = Command(self._sent.steering_rad, throttle, brake_nm)
        step_s, self._time_s = min(max(time_s - self._time_s, 0.0), LONGEST_STEP_S), time_s
        self._coming_mps = vehicle.next_speed_mps(self._sent, self._coming_mps, step_s)
        observation = Observation(time_s, measured_mps, None, frames, sent_instead)
        self._sent = command = self._autopilot.step(observation).command

        # On a car that has stopped, the brake is reverse, so the last of the speed rolls out.
        rolling = np.fmin(self._coming_mps, measured_mps) > self._one_brake_step_mps
        pedal = command.throttle - rolling * command.brake_nm / vehicle.max_brake_nm
        return float(-command.steering_rad / vehicle.max_steering_rad), float(pedal)

    def shutdown(self) -> None:
        self._autopilot.close()

    def _frames(self, image: np.ndarray) -> Frames:
        camera = self._camera
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
            raise UserError(
                f"The camera gives {image.dtype} {image.shape}, not RGB bytes; set IMAGE_DEPTH = 3."
            )
        height_px, width_px, _ = image.shape
        if abs(width_px / height_px * camera.height_px / camera.width_px - 1) > ASPECT_TOLERANCE:
            raise UserError(
                f"The camera's {width_px}x{height_px} is another shape than {camera.width_px}x"
                f"{camera.height_px}; change IMAGE_W and IMAGE_H, or give the part "
                f'"camera.width_px={width_px}" and "camera.height_px={height_px}".'
            )
        # The network learnt from JPEGs.
        return Frames(centre=jpeg.encode(np.ascontiguousarray(image), camera.jpeg_quality))


def _as_trained(model: Path) -> list[str]:
    setup = Policy(model).setup
    if setup is None or len(setup.camera.names) > 1:
        raise UserError(
            f"{model} does not say that it is for a car with one camera; convert your tub and "
            "train again, or run `iliar demo vehicle=small_car`."
        )
    groups = setup.model_dump(mode="json", include={"vehicle", "camera"})
    groups["driving"] = {"rate_hz": setup.rate_hz, "lane_offset_m": setup.lane_offset_m}
    return [
        f"++{group}.{key}={json.dumps(value)}"
        for group, values in groups.items()
        for key, value in values.items()
    ]
