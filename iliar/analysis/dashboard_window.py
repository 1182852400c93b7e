"""The dashboard in a window, showing the last half minute."""

from collections import deque

import numpy as np

from iliar.analysis.dashboard import Dashboard, Trace
from iliar.road.path import Road
from iliar.vehicle.messages import Telemetry
from iliar.vehicle.parameters import Vehicle
from iliar.window import Window, to_surface

TITLE = "iliar dashboard"
SIZE_PX = (960, 560)
CORNER_PX = (20, 460)  # under the cameras' window
HISTORY_S = 30.0
MAP_REACH_WHEELBASES = 20
REFRESH_S = 0.2


class DashboardWindow:
    """Drawing is slow, so give it a process that does not drive."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._window = Window(TITLE, SIZE_PX, CORNER_PX)
        self._dashboard = Dashboard(vehicle.max_brake_nm, SIZE_PX, vehicle.scale)
        self._map_reach_m = MAP_REACH_WHEELBASES * vehicle.wheelbase_m
        self._history: deque[tuple[float, Telemetry]] = deque()
        self._changed = True

    def set_road(self, road: Road) -> None:
        self._dashboard.set_road(road)
        self._changed = True

    def add(self, time_s: float, telemetry: Telemetry) -> None:
        history = self._history
        if history and time_s < history[-1][0]:
            history.clear()
        history.append((time_s, telemetry))
        while history[0][0] < time_s - HISTORY_S:
            history.popleft()
        self._changed = True

    def refresh(self) -> bool:
        """Call it every `REFRESH_S` or so. False once the person has closed the window."""
        self._window.events()
        if self._changed:
            if self._history:
                self._dashboard.show(self._trace(), self._map_reach_m)
            self._picture, self._changed = to_surface(self._dashboard.image()), False
        self._window.show(self._picture)
        return not self._window.closed

    def close(self) -> None:
        self._window.close()

    def _trace(self) -> Trace:
        return Trace(
            np.array([time_s for time_s, _ in self._history]),
            np.array([telemetry.measurements for _, telemetry in self._history]),
            np.array([(telemetry.x_m, telemetry.y_m) for _, telemetry in self._history]),
            self._history[-1][1].predicted_xy_m,
            np.array([telemetry.confidence for _, telemetry in self._history]),
        )
