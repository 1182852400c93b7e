"""The circuit's centre line, on `/road_path`."""

from iliar.config.ros import NodeConfig
from iliar.road.circuits import load_circuit

from . import topics
from .node import IliarNode
from .paths import PathPublisher


class RoadPublisher(IliarNode[NodeConfig]):
    def __init__(self) -> None:
        super().__init__("path_publisher", NodeConfig)
        road = load_circuit(self.config.circuit, self.config.vehicle)
        PathPublisher(self, topics.ROAD_PATH).publish(road)
