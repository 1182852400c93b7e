"""What the car and `dist_to_path` report, for nodes that do not track the road themselves."""

import math
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Float64

from iliar.config.ros import PEDALS
from iliar.control.base import Decision
from iliar.vehicle.messages import Measurements, State, Telemetry

from . import topics
from .geometry import to_state
from .inputs import Need
from .node import IliarNode

FRESH_S = 0.3


class Readings:
    """A value that has not arrived lately is NaN."""

    def __init__(
        self,
        node: IliarNode[Any],
        *,
        on_odometry: Callable[[Odometry], None] | None = None,
        on_cte: Callable[[], None] | None = None,
    ) -> None:
        """What has a callback is something that the node cannot do without."""
        self._node, self._on_odometry, self._on_cte = node, on_odometry, on_cte
        self._latest: dict[str, tuple[float, Any]] = {}
        self._cte_time_s = -math.inf

        def need(purpose: str, callback: object) -> Need | None:
            return node.inputs.need(purpose) if callback else None

        speed = need("speed", on_cte)
        for kind, topic, receive, needed in (
            (TwistStamped, topics.TWIST, self._twist, speed),
            (
                Odometry,
                node.config.ros.odometry_topic,
                self._odometry,
                speed or need("odometry", on_odometry),
            ),
            (Float64, topics.DIST_TO_PATH, self._cte, need("cross-track error", on_cte)),
        ):
            node.inputs.listen(kind, topic, receive, topics.LATEST, needed)
        if node.config.ros.command_type != PEDALS:
            node.inputs.listen(Float64, topics.COMMANDED_SPEED, self._commanded, topics.LATEST)

    @property
    def state(self) -> State:
        return self._fresh("state", State(*[math.nan] * 6))

    @property
    def speed_mps(self) -> float:
        return self._fresh("speed", self.state.speed_mps)

    @property
    def speed_or_commanded_mps(self) -> float:
        """A robot that reports no speed is taken to do what the mux asks of it."""
        speed_mps = self.speed_mps
        return speed_mps if math.isfinite(speed_mps) else self._fresh("commanded")

    @property
    def cte_m(self) -> float:
        return self._fresh("cte")

    def telemetry(self, decision: Decision) -> Telemetry:
        """The predicted path, given in the car's frame, stays in it if the pose is unknown."""
        state = self.state
        if math.isfinite(sum(state[:3])):
            decision = decision.in_world_frame(state)
        measured = (self.speed_mps, self.cte_m, self._fresh("cte_rate"))
        measurements = Measurements(*decision.command[:3], *measured)
        return Telemetry(measurements, *state[:3], decision.predicted_xy_m)

    def _fresh(self, name: str, otherwise: Any = math.nan) -> Any:
        heard_s, value = self._latest.get(name, (-math.inf, None))
        return value if time.monotonic() - heard_s <= FRESH_S else otherwise

    def _keep(self, name: str, value: Any) -> None:
        self._latest[name] = (time.monotonic(), value)

    def _twist(self, message: TwistStamped) -> None:
        self._keep("speed", message.twist.linear.x)

    def _commanded(self, message: Float64) -> None:
        self._keep("commanded", message.data)

    def _odometry(self, message: Odometry) -> None:
        self._keep("state", to_state(message))
        if self._on_odometry:
            self._on_odometry(message)

    def _cte(self, message: Float64) -> None:
        now_s = self._node.now_s()
        if now_s > self._cte_time_s:
            self._keep("cte_rate", (message.data - self.cte_m) / (now_s - self._cte_time_s))
        self._cte_time_s = now_s
        self._keep("cte", message.data)
        if self._on_cte:
            self._on_cte()
