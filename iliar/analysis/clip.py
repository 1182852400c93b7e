"""A short film of what the cameras saw."""

import io
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from iliar.camera import jpeg
from iliar.camera.rig import Frames

PERIOD_S = 0.1
MAX_HEIGHT_PX = 192


@dataclass
class Clip:
    duration_s: float = 12.0
    times_s: list[float] = field(default_factory=list)
    frames: list[Frames] = field(default_factory=list)

    def wants(self, time_s: float) -> bool:
        if not self.times_s:
            return True
        return self.times_s[-1] + 0.99 * PERIOD_S <= time_s < self.times_s[0] + self.duration_s

    def add(self, time_s: float, frames: Frames) -> None:
        self.times_s.append(time_s)
        self.frames.append(frames)

    def webp(self) -> bytes:
        first, *rest = (Image.fromarray(side_by_side(frames)) for frames in self.frames)
        delays_ms = np.rint(1000 * np.r_[np.diff(self.times_s), PERIOD_S]).astype(int).tolist()
        film = io.BytesIO()
        first.save(film, "WEBP", save_all=True, append_images=rest, duration=delays_ms, method=0)
        return film.getvalue()


def side_by_side(frames: Frames) -> np.ndarray:
    """The views that there are, left to right, as one RGB image."""
    height_px, width_px, _ = jpeg.decode(frames.centre).shape
    scale = min(1, MAX_HEIGHT_PX / height_px)
    size_px = (round(height_px * scale), max(1, round(width_px * scale)))
    return np.hstack([jpeg.decode(frame, size_px) for frame in frames if frame])
