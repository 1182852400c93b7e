"""What the cameras saw: a short film, and the moments before each departure and at each stop."""

import io
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from iliar.camera import jpeg
from iliar.camera.rig import Camera, Frames
from iliar.camera.warp import ground_to_pixels
from iliar.control.turning import STANDSTILL_MPS
from iliar.sim.base import Simulator
from iliar.sim.loop import Step
from iliar.vehicle.messages import no_path

PERIOD_S = 0.1
MAX_HEIGHT_PX = 192
MOMENTS_BEFORE_DEPARTURE = 4
MOMENT_PERIOD_S = 0.75
MAX_DEPARTURES = 25  # and as many stops
PATH_COLOUR = (40, 255, 90)
SUBPIXEL_BITS = 4


class Moment(NamedTuple):
    time_s: float
    speed_mps: float
    frames: Frames
    cameras: tuple[Camera, ...] = ()
    path_xy_m: np.ndarray = no_path()  # in the car's frame
    stop_reason: str = ""

    @classmethod
    def of(cls, step: Step, sim: Simulator) -> "Moment":
        path_m = step.state.to_car_frame(np.asarray(step.label.predicted_xy_m) @ (1, 1j))
        return cls(
            step.time_s,
            step.state.speed_mps,
            sim.frames(),
            tuple(sim.world.rig.cameras),
            path_m.view(float).reshape(-1, 2),
            step.label.stop_reason,
        )

    def picture(self) -> np.ndarray:
        """The views side by side, with the controller's path drawn on the ground."""
        picture = side_by_side(self.frames)
        if len(self.path_xy_m) > 1:
            views = np.hsplit(picture, len(self.cameras))
            picture = np.hstack(
                [draw_path(*pair, self.path_xy_m) for pair in zip(views, self.cameras, strict=True)]
            )
        return picture


@dataclass
class Clip:
    duration_s: float = 12.0
    film: list[Moment] = field(default_factory=list)
    departures: list[list[Moment]] = field(default_factory=list)
    stops: list[Moment] = field(default_factory=list)
    _stopping: Moment | None = None
    _was_stopped: bool = False
    _recent: deque[Moment] = field(
        default_factory=lambda: deque(maxlen=MOMENTS_BEFORE_DEPARTURE - 1)
    )

    def wants(self, time_s: float) -> bool:
        if not self.film:
            return True
        return (
            self.film[-1].time_s + 0.99 * PERIOD_S <= time_s < self.film[0].time_s + self.duration_s
        )

    def watch(self, moment: Moment, departed: bool) -> None:
        """Takes every step, and keeps those that lead up to a departure or begin a stop."""
        if not moment.stop_reason:
            self._stopping, self._was_stopped = None, False
        elif not self._was_stopped:
            self._stopping = self._stopping or moment
            self._was_stopped = abs(moment.speed_mps) < STANDSTILL_MPS
            if self._was_stopped and len(self.stops) < MAX_DEPARTURES:
                self.stops.append(self._stopping)
        if departed:
            if len(self.departures) < MAX_DEPARTURES:
                self.departures.append([*self._recent, moment])
            self._recent.clear()
        elif not self._recent or moment.time_s >= self._recent[-1].time_s + MOMENT_PERIOD_S:
            self._recent.append(moment)

    def webp(self) -> bytes:
        first, *rest = (Image.fromarray(each.picture()) for each in self.film)
        delays_ms = (
            np.rint(1000 * np.r_[np.diff([each.time_s for each in self.film]), PERIOD_S])
            .astype(int)
            .tolist()
        )
        film = io.BytesIO()
        first.save(film, "WEBP", save_all=True, append_images=rest, duration=delays_ms, method=0)
        return film.getvalue()


def draw_path(rgb: np.ndarray, camera: Camera, path_xy_m: np.ndarray) -> np.ndarray:
    """A copy of the picture, with a line of points on the ground drawn on it."""
    places = np.linspace(0, len(path_xy_m) - 1, 8 * len(path_xy_m))
    dense_m = np.column_stack([np.interp(places, range(len(path_xy_m)), a) for a in path_xy_m.T])
    pixels = ground_to_pixels(camera, dense_m, rgb.shape[:2])
    pixels = pixels[(np.abs(pixels) < 10 * max(rgb.shape)).all(axis=1)]
    line = np.rint(pixels * 2**SUBPIXEL_BITS).astype(np.int32)
    return cv2.polylines(rgb.copy(), [line], False, PATH_COLOUR, 1, cv2.LINE_AA, SUBPIXEL_BITS)


def side_by_side(frames: Frames) -> np.ndarray:
    """The views that there are, left to right, as one RGB image."""
    height_px, width_px, _ = jpeg.decode(frames.centre).shape
    scale = min(1, MAX_HEIGHT_PX / height_px)
    size_px = (round(height_px * scale), max(1, round(width_px * scale)))
    return np.hstack([jpeg.decode(frame, size_px) for frame in frames if frame])
