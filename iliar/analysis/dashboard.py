"""The four panels: map, commands, speed and CTE. Windows and reports all draw them with this."""

from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from iliar.road.path import Road

CTE_LIMIT_M = 5.0  # at full size


class Trace(NamedTuple):
    """A stretch of a drive. What is not known is NaN."""

    time_s: np.ndarray
    measurements: np.ndarray  # (N, 6), in the order of `Measurements`
    xy_m: np.ndarray
    predicted_xy_m: np.ndarray  # at the last instant
    confidence: np.ndarray | None = None


class Dashboard:
    def __init__(
        self, max_brake_nm: float, size_px: tuple[int, int] = (960, 600), scale: float = 1.0
    ) -> None:
        self._max_brake_nm, self._cte_limit_m = max_brake_nm, scale * CTE_LIMIT_M
        self.figure = Figure(figsize=(size_px[0] / 100, size_px[1] / 100), dpi=100)
        self._canvas = FigureCanvasAgg(self.figure)
        margins = {"left": 0.08, "right": 0.93, "bottom": 0.09, "top": 0.95, "hspace": 0.32}
        grid = self.figure.subplots(2, 2, gridspec_kw={**margins, "wspace": 0.3})
        self._map, self._commands, self._speed, self._cte = grid.ravel()
        self._pedals = self._commands.twinx()
        self._confidence = self._speed.twinx()
        titles = ("Map (m)", "Commands", "Speed (m/s)", "Cross-track error (m)")
        for axes, title in zip(grid.ravel(), titles, strict=True):
            axes.set_title(title, fontsize=10, y=1)
            axes.grid(color="0.9")
        for axes in self.figure.axes:
            axes.tick_params(labelsize=8)
            axes.locator_params(nbins=4)
        for axes in (self._speed, self._cte):
            axes.set_xlabel("time (s)", fontsize=8)
        self._map.set_aspect("equal", "datalim")
        self._commands.set_ylabel("steering (rad)", color="red", fontsize=8)
        self._pedals.set_ylabel("share of full pedal", fontsize=8)
        self._pedals.set_ylim(-0.03, 1.03)
        self._confidence.set_ylabel("confidence", color="darkorange", fontsize=8)
        self._confidence.set_ylim(-0.03, 1.03)
        for side in (1, -1):
            self._cte.axhspan(
                side * self._cte_limit_m, side * 1e6, color="red", alpha=0.25, linewidth=0
            )

        self.lines = {
            name: axes.plot([], [], style, color=colour, linewidth=width, label=name)[0]
            for name, axes, style, colour, width in (
                ("road", self._map, "-", "black", 1.5),
                ("track", self._map, "-", "blue", 0.8),
                ("prediction", self._map, "-", "green", 3),
                ("car", self._map, "o", "blue", 1),
                ("steering", self._commands, "-", "red", 1.2),
                ("throttle", self._pedals, "-", "blue", 1.2),
                ("brake", self._pedals, "-", "green", 1.2),
                ("speed", self._speed, "-", "black", 1.2),
                ("confidence", self._confidence, "-", "darkorange", 1.2),
                ("cte", self._cte, "-", "black", 1.2),
            )
        }
        commands = [self.lines[name] for name in ("steering", "throttle", "brake")]
        self._pedals.legend(handles=commands, loc="upper left", ncols=3, fontsize=7)

    def set_road(self, road: Road) -> None:
        self.lines["road"].set_data(*road.xy_m.T)

    def show(self, trace: Trace, map_reach_m: float | None = None) -> None:
        """With `map_reach_m` the map follows the car; without, it shows everything."""
        time_s, lines = trace.time_s, self.lines
        steering, throttle, brake_nm, speed, cte, _ = _finite_or_nan(trace.measurements).T
        xy_m = _finite_or_nan(trace.xy_m)
        series = {"steering": steering, "throttle": throttle, "speed": speed, "cte": cte}
        for name, values in {**series, "brake": brake_nm / self._max_brake_nm}.items():
            lines[name].set_data(time_s, values)
        confidence = np.full(len(time_s), np.nan) if trace.confidence is None else trace.confidence
        lines["confidence"].set_data(time_s, confidence)
        self._confidence.set_visible(bool(np.isfinite(confidence).any()))
        lines["track"].set_data(*xy_m.T)
        lines["car"].set_data(*xy_m[-1:].T)
        lines["prediction"].set_data(*_finite_or_nan(trace.predicted_xy_m).T)

        for axes in (self._commands, self._speed, self._cte):
            axes.set_xlim(time_s[0], max(time_s[-1], time_s[0] + 1))
        self._commands.set_ylim(np.array([-1.3, 1.3]) * _peak(steering, 0.5))
        self._speed.set_ylim(1.1 * -_peak(np.minimum(speed, 0), 0.1), 1.1 * _peak(speed, 1.0))
        self._cte.set_ylim(np.array([-1.2, 1.2]) * _peak(cte, self._cte_limit_m))
        self._cte.set_title(f"Cross-track error (m), peak {_peak(cte, 0):.2f}", fontsize=10, y=1)

        self._map.relim()
        if map_reach_m is not None and np.isfinite(xy_m[-1]).all():
            self._map.dataLim.set_points(xy_m[-1] + np.array([[-1], [1]]) * map_reach_m)
        self._map.autoscale_view()

    def image(self) -> np.ndarray:
        """(height, width, 3) uint8 RGB."""
        self._canvas.draw()
        return np.asarray(self._canvas.buffer_rgba())[..., :3]


def _finite_or_nan(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < 1e12, values, np.nan)


def _peak(values: np.ndarray, least: float) -> float:
    return float(np.nanmax(np.abs(values), initial=least))
