"""Where the car was at a given time, from its recent odometry."""

import math
from collections import deque
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry

from iliar.vehicle.messages import State

from . import topics
from .geometry import to_seconds, to_state
from .node import IliarNode

HISTORY = 500
# The longest time over which a pose is carried forward or back along its own velocity.
MAX_GAP_S = 0.1


class Poses:
    def __init__(self, node: IliarNode[Any]) -> None:
        self._history: deque[tuple[float, State]] = deque(maxlen=HISTORY)
        node.inputs.listen(Odometry, node.config.ros.odometry_topic, self._add, topics.BACKLOG)

    def at(self, time_s: float) -> State | None:
        """None if no odometry is stamped near that time."""
        if not self._history:
            return None
        stamp_s, state = min(self._history, key=lambda each: abs(each[0] - time_s))
        if abs(gap_s := time_s - stamp_s) > MAX_GAP_S:
            return None
        turn_rad = state.yaw_rate_radps * gap_s
        midway = state._replace(heading_rad=state.heading_rad + turn_rad / 2)
        moved_m = np.array(gap_s * complex(state.speed_mps, state.lateral_speed_mps))
        place = midway.to_world_frame(moved_m)
        return state._replace(
            x_m=float(place.real), y_m=float(place.imag), heading_rad=state.heading_rad + turn_rad
        )

    def _add(self, odometry: Odometry) -> None:
        stamp_s, state = to_seconds(odometry.header.stamp), to_state(odometry)
        if self._history and stamp_s < self._history[-1][0]:
            self._history.clear()
        # Odometry that gives only a speed leaves its pose at the origin.
        has_pose = any(state[:3]) or not state.speed_mps
        if has_pose and math.isfinite(sum(state)):
            self._history.append((stamp_s, state))
