"""A window on `/road_path` and `/telemetry`. It publishes nothing."""

import math
import time
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Float64MultiArray

from iliar.analysis.dashboard_window import REFRESH_S, DashboardWindow
from iliar.config.ros import NodeConfig
from iliar.vehicle.messages import Telemetry

from . import topics
from .diagnostics import confidence_in
from .node import IliarNode
from .paths import RoadListener


class Dashboard(IliarNode[NodeConfig]):
    def __init__(self) -> None:
        super().__init__("dashboard", NodeConfig)
        self._window = DashboardWindow(self.config.vehicle)
        self._started_s = time.time()
        RoadListener(self, self._window.set_road)
        need = self.inputs.need("telemetry")
        self.inputs.listen(
            Float64MultiArray, topics.TELEMETRY, self._add, topics.BACKLOG, need, timed=True
        )
        self._confidence = math.nan
        self.inputs.listen(
            DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, topics.BACKLOG
        )
        self._timer = self.every(REFRESH_S, self._refresh)

    def close(self) -> None:
        self._window.close()

    def _add(self, message: Float64MultiArray, arrived_s: float) -> None:
        telemetry = replace(Telemetry.from_values(message.data), confidence=self._confidence)
        self._window.add(arrived_s - self._started_s, telemetry)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        if (confidence := confidence_in(message)) is not None:
            self._confidence = confidence

    def _refresh(self) -> None:
        self.finished = not self._window.refresh()
        self._timer.reset()  # or a slow drawing would leave the telemetry no turn
