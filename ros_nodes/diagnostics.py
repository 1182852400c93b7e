"""A controller's state, its reason and its confidence, on the standard `/diagnostics`."""

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

from iliar.control.base import Decision
from iliar.control.safe_stop import FULL_SPEED_CONFIDENCE

from . import PACKAGE, topics
from .node import IliarNode

PERIOD_S = 0.2
WAITING_AFTER_S = 0.5
LEVELS = {
    "driving": DiagnosticStatus.OK,
    "slowing": DiagnosticStatus.WARN,
    "stopping": DiagnosticStatus.ERROR,
    "waiting": DiagnosticStatus.ERROR,
}


class Diagnostics:
    """Publishes at a steady rate, and at once when the state or its reason changes."""

    def __init__(self, node: IliarNode[Any]) -> None:
        self._node = node
        self._publisher = node.create_publisher(
            DiagnosticArray, topics.DIAGNOSTICS, topics.RELIABLE
        )
        self._decision: Decision | None = None
        self._decided_s = -math.inf
        self._published = ("", "")
        node.every(PERIOD_S, self._publish)

    def update(self, decision: Decision) -> None:
        self._decision, self._decided_s = decision, time.monotonic()
        if self._status()[:2] != self._published:
            self._publish()

    def _status(self) -> tuple[str, str, float]:
        decision = self._decision
        if decision is None or time.monotonic() - self._decided_s > WAITING_AFTER_S:
            return "waiting", self._node.inputs.trouble or "no usable input arrives", math.nan
        if decision.stop_reason:
            return "stopping", decision.stop_reason, decision.confidence
        if decision.confidence < FULL_SPEED_CONFIDENCE:
            return "slowing", "the network is unsure of the road", decision.confidence
        return "driving", "", decision.confidence

    def _publish(self) -> None:
        state, reason, confidence = self._status()
        self._published = state, reason
        values = {"state": state, "reason": reason, "confidence": f"{confidence:.3f}"}
        status = DiagnosticStatus(
            level=LEVELS[state],
            name=f"{self._node.get_name()}: state",
            message=f"{state}: {reason}" if reason else state,
            hardware_id=PACKAGE,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))


def confidence_in(message: DiagnosticArray) -> float | None:
    """None if the message is another program's."""
    ours = (status for status in message.status if status.hardware_id == PACKAGE)
    values = (pair.value for status in ours for pair in status.values if pair.key == "confidence")
    return next(map(float, values), None)
