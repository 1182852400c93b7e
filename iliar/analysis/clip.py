"""What the cameras saw: a short film, and the moments before each departure."""

import io
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PIL import Image

from iliar.camera import jpeg
from iliar.camera.rig import Frames

PERIOD_S = 0.1
MAX_HEIGHT_PX = 192
MOMENTS_BEFORE_DEPARTURE = 4
MOMENT_PERIOD_S = 0.75
MAX_DEPARTURES = 25


class Moment(NamedTuple):
    time_s: float
    speed_mps: float
    frames: Frames


@dataclass
class Clip:
    duration_s: float = 12.0
    film: list[Moment] = field(default_factory=list)
    departures: list[list[Moment]] = field(default_factory=list)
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
        """Takes every step, and keeps those that lead up to a departure."""
        if departed:
            if len(self.departures) < MAX_DEPARTURES:
                self.departures.append([*self._recent, moment])
            self._recent.clear()
        elif not self._recent or moment.time_s >= self._recent[-1].time_s + MOMENT_PERIOD_S:
            self._recent.append(moment)

    def webp(self) -> bytes:
        first, *rest = (Image.fromarray(side_by_side(each.frames)) for each in self.film)
        delays_ms = (
            np.rint(1000 * np.r_[np.diff([each.time_s for each in self.film]), PERIOD_S])
            .astype(int)
            .tolist()
        )
        film = io.BytesIO()
        first.save(film, "WEBP", save_all=True, append_images=rest, duration=delays_ms, method=0)
        return film.getvalue()


def side_by_side(frames: Frames) -> np.ndarray:
    """The views that there are, left to right, as one RGB image."""
    height_px, width_px, _ = jpeg.decode(frames.centre).shape
    scale = min(1, MAX_HEIGHT_PX / height_px)
    size_px = (round(height_px * scale), max(1, round(width_px * scale)))
    return np.hstack([jpeg.decode(frame, size_px) for frame in frames if frame])
