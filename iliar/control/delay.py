"""Where the car will be when a command sent now takes effect."""

import math
from collections import deque

from iliar.vehicle.dynamics import understeer_factor
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle

MAX_TYRE_LAG_S = 0.25


class DelayPredictor:
    """Replays the commands still in flight through a kinematic bicycle."""

    def __init__(self, vehicle: Vehicle, latency_s: float, with_tyres: bool = False) -> None:
        """`with_tyres` allows for their lag and their understeer, which grow with speed."""
        self._vehicle = vehicle
        self._latency_s, self._with_tyres = latency_s, with_tyres
        self._history_s = latency_s + with_tyres * MAX_TYRE_LAG_S
        self._sent: deque[tuple[float, Command]] = deque()

    def record(self, time_s: float, command: Command) -> None:
        self._sent.append((time_s, command))
        while len(self._sent) > 1 and self._sent[1][0] + self._history_s <= time_s:
            self._sent.popleft()

    def replace_last(self, command: Command) -> None:
        if self._sent:
            self._sent[-1] = (self._sent[-1][0], command)

    def predict(self, time_s: float, state: State) -> State:
        """The state after the latency. Its heading is the direction of travel, slip included."""
        vehicle = self._vehicle
        x_m, y_m, heading_rad, speed_mps, lateral_mps, yaw_radps = state
        heading_rad += math.atan(lateral_mps / max(speed_mps, 1.0))
        # Until the first known command acts, the car carries on as it is.
        curvature_per_m = yaw_radps / speed_mps if abs(speed_mps) > 0.1 else 0.0
        acting = None
        now_s, understeer = time_s - self._latency_s, 1.0
        if self._with_tyres:
            now_s -= min(vehicle.tyre_lag_s(abs(speed_mps)), MAX_TYRE_LAG_S)
            understeer = understeer_factor(vehicle, speed_mps)
        for sent_s, command in (*self._sent, (time_s, None)):
            duration_s = sent_s - now_s
            if duration_s > 1e-9:
                next_mps, mean_per_m = speed_mps, curvature_per_m
                if acting is not None:
                    steered_per_m = vehicle.curvature_per_m(acting.steering_rad) / understeer
                    gap_per_m = steered_per_m - curvature_per_m
                    mean_per_m += gap_per_m * vehicle.steering_share(duration_s / 2)
                    curvature_per_m += gap_per_m * vehicle.steering_share(duration_s)
                    next_mps = vehicle.next_speed_mps(acting, speed_mps, duration_s)
                distance_m = (speed_mps + next_mps) / 2 * duration_s
                turn_rad = distance_m * mean_per_m
                x_m += distance_m * math.cos(heading_rad + turn_rad / 2)
                y_m += distance_m * math.sin(heading_rad + turn_rad / 2)
                heading_rad, speed_mps, now_s = heading_rad + turn_rad, next_mps, sent_s
            acting = command
        return State(x_m, y_m, heading_rad, speed_mps, 0.0, speed_mps * curvature_per_m)
