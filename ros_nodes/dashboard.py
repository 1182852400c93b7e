"""A window on `/road_path` and `/telemetry`. It publishes nothing."""

import time

from std_msgs.msg import Float64MultiArray

from iliar.config.ros import NodeConfig
from iliar.errors import UserError
from iliar.vehicle.messages import Telemetry

from . import topics
from .node import IliarNode
from .paths import RoadListener


class Dashboard(IliarNode[NodeConfig]):
    def __init__(self) -> None:
        super().__init__("dashboard", NodeConfig)
        try:
            from iliar.analysis.dashboard_window import REFRESH_S, DashboardWindow
        except ModuleNotFoundError as error:
            raise UserError(
                f"The dashboard needs {error.name}; run `pip install matplotlib pygame-ce`."
            ) from error
        self._window = DashboardWindow(self.config.vehicle)
        self._started_s = time.time()
        RoadListener(self, self._window.set_road)
        need = self.inputs.need("telemetry")
        self.inputs.listen(
            Float64MultiArray, topics.TELEMETRY, self._add, topics.BACKLOG, need, timed=True
        )
        self._timer = self.every(REFRESH_S, self._refresh)

    def close(self) -> None:
        self._window.close()

    def _add(self, message: Float64MultiArray, arrived_s: float) -> None:
        self._window.add(arrived_s - self._started_s, Telemetry.from_values(message.data))

    def _refresh(self) -> None:
        self.finished = not self._window.refresh()
        self._timer.reset()  # or a slow drawing would leave the telemetry no turn
