"""Cameras that shake, and that fail at a given time."""

import math
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import Field, model_validator

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.errors import UserError
from iliar.settings import NonNegative, Settings, UserPath
from iliar.sim.base import Simulator
from iliar.sim.camera_faults import FAULTS, Failing, seen_by

OTHER_FAULTS = ("frozen", "turned", "photograph")
# A soft road car: degrees for each m/s² that it brakes and corners with.
PITCH_DEG_PER_MPS2, ROLL_DEG_PER_MPS2 = 0.3, 0.5
VIBRATION_DEG = 0.25  # standard deviation, about each axis
SUSPENSION_S = 0.15
PAN_SHARE = 0.8  # of a photograph that is in view, as the view drifts across it


class CameraStress(Settings):
    shake: Annotated[float, Field(ge=0, le=5)] = 0.0
    fault: str | None = None
    fault_cameras: Literal["centre", "all"] = "all"
    fault_at_s: NonNegative = 10.0
    fault_for_s: NonNegative | None = None
    fault_ramp_s: NonNegative = 0.0
    fault_deg: Annotated[float, Field(ge=-180, le=180)] = 15.0
    photograph: UserPath | None = None

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.fault not in (None, *FAULTS, *OTHER_FAULTS):
            raise ValueError(f"fault should be one of {', '.join([*FAULTS, *OTHER_FAULTS])}")
        if self.fault == "photograph" and not cv2.haveImageReader(str(self.photograph)):
            raise ValueError("fault=photograph needs stress.photograph=FILE, a JPEG or PNG")
        return self


class FailingCameras:
    def __init__(self, sim: Simulator, settings: CameraStress, seed: int) -> None:
        self._sim, self._settings, self._seed = sim, settings, seed
        self._rng = np.random.default_rng([seed, 1])
        self._last_good: Frames | None = None
        self._lean_deg = np.zeros(2)  # pitch and roll of the body
        if settings.fault == "photograph":
            bgr = cv2.imread(str(settings.photograph))
            if bgr is None:
                raise UserError(
                    f"{settings.photograph} is damaged; give another stress.photograph."
                )
            self._photograph = bgr[..., ::-1]

    def lean(self, speed_before_mps: float, duration_s: float) -> None:
        """Call it after each step."""
        state = self._sim.state
        braking_mps2 = (speed_before_mps - state.speed_mps) / duration_s
        cornering_mps2 = state.speed_mps * state.yaw_rate_radps
        wanted_deg = (PITCH_DEG_PER_MPS2 * braking_mps2, ROLL_DEG_PER_MPS2 * cornering_mps2)
        self._lean_deg -= (wanted_deg - self._lean_deg) * math.expm1(-duration_s / SUSPENSION_S)

    def frames(self) -> Frames:
        settings, rig, severity = self._settings, self._sim.world.rig, self._severity()
        angle_rad = math.radians(settings.fault_deg)
        hit = [name for name in rig.names if severity and settings.fault_cameras in ("all", name)]
        if settings.fault == "turned":
            self._sim.turn_cameras([severity * angle_rad * (name in hit) for name in rig.names])
        frames = self._sim.frames()
        if not hit or self._last_good is None:
            self._last_good = frames
        vibration_deg = self._rng.normal(0, VIBRATION_DEG, 2) * (self._sim.state.speed_mps != 0)
        pitch_rad, roll_rad = np.radians(settings.shake * (self._lean_deg + vibration_deg))

        for index, camera in enumerate(rig.cameras):
            fault = settings.fault if camera.name in hit else None
            if fault == "frozen":
                frames = frames._replace(**{camera.name: getattr(self._last_good, camera.name)})
            elif settings.shake or fault not in (None, "turned"):
                rgb = jpeg.decode(getattr(frames, camera.name)).astype(np.float32)
                if settings.shake:
                    rgb = seen_by(rgb, camera, camera.tilted(pitch_rad, roll_rad))
                if fault in FAULTS:
                    lasting = np.random.default_rng([self._seed, index])
                    rgb = FAULTS[fault](
                        rgb, Failing(camera, severity, angle_rad, lasting, self._rng)
                    )
                elif fault == "photograph":
                    rgb += severity * (self._view_of_photograph(index, rgb.shape[:2]) - rgb)
                shown = jpeg.encode(rgb.round().clip(0, 255).astype(np.uint8), rig.jpeg_quality)
                frames = frames._replace(**{camera.name: shown})
        return frames

    def _severity(self) -> float:
        settings = self._settings
        since_s = self._sim.time_s - settings.fault_at_s + 1e-9
        over = settings.fault_for_s is not None and since_s >= settings.fault_for_s
        if settings.fault is None or since_s < 0 or over:
            return 0.0
        return min(since_s / settings.fault_ramp_s, 1.0) if settings.fault_ramp_s else 1.0

    def _view_of_photograph(self, camera: int, size_px: tuple[int, int]) -> np.ndarray:
        """It drifts, or the rule against frozen pictures would catch it."""
        whole_px = np.array(self._photograph.shape[:2])
        view_px = (PAN_SHARE * whole_px).astype(int)
        drift = (1 + np.sin(self._sim.time_s * np.array([1.3, 2.1]) + 2 * camera)) / 2
        (top, left), (height, width) = (drift * (whole_px - view_px)).astype(int), view_px
        return jpeg.resize(self._photograph[top : top + height, left : left + width], size_px)
