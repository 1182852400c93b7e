"""Lanes beside the centre line."""

from iliar.config.ros import NodeConfig
from iliar.road.path import Road

from .node import IliarNode
from .paths import PathPublisher, RoadListener


class PathDilater(IliarNode[NodeConfig]):
    def __init__(self) -> None:
        super().__init__("path_dilater", NodeConfig)
        self._road: Road | None = None
        self._lane = PathPublisher(self, "/lane_path")
        self._opposite_lane = PathPublisher(self, "/opposite_lane_path")
        self.expose({"offset": "ros.lane_offset_m"})
        RoadListener(self, self._on_road)

    def configure(self, config: NodeConfig) -> None:
        if self._road is not None:
            self._lane.publish(self._road, left_m=-config.ros.lane_offset_m)
            self._opposite_lane.publish(self._road, left_m=config.ros.lane_offset_m)

    def _on_road(self, road: Road) -> None:
        self._road = road
        self.configure(self.config)
