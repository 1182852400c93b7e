"""The signed cross-track error from the line to follow, each time TF moves the car."""

import math
import time

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage

from iliar.config.ros import NodeConfig
from iliar.road.path import Road, Tracker

from . import topics
from .inputs import PATIENCE_S
from .node import IliarNode
from .paths import RoadListener
from .transforms import Transforms

STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class DistToPath(IliarNode[NodeConfig]):
    def __init__(self) -> None:
        super().__init__("dist_to_path", NodeConfig)
        self._tracker: Tracker | None = None
        self._transforms = Transforms()
        self._moving: set[str] = set()
        self._located_s = time.monotonic()
        self._publisher = self.create_publisher(Float64, topics.DIST_TO_PATH, topics.RELIABLE)
        RoadListener(self, self._on_road)
        self.inputs.listen(TFMessage, "/tf_static", self._transforms.add, STATIC)
        self.inputs.listen(TFMessage, "/tf", self._on_tf, topics.BACKLOG, self.inputs.need("TF"))

    def _on_road(self, road: Road) -> None:
        self._tracker = Tracker(road.lane(self.config.driving.lane_offset_m))

    def _on_tf(self, message: TFMessage) -> None:
        world, car = self.config.ros.world_frame, self.config.ros.car_frame
        moved = self._transforms.add(message)
        self._moving |= moved
        # Only the moving link nearest the car counts: if it stops, the pose is stale.
        links = [frame for frame in self._transforms.ancestry(car) if frame in self._moving]
        pose = self._transforms.pose(car, world) if moved & {*links[:1]} else None
        if pose is not None and math.isfinite(sum(pose)):
            self._located_s = time.monotonic()
            if self._tracker is not None:
                self._publisher.publish(Float64(data=float(self._tracker.update(*pose).cte_m)))
        elif time.monotonic() - self._located_s > PATIENCE_S:
            self.inputs.warn(
                "TF",
                f"No transform from {world} to {car} on /tf, which has "
                f"{', '.join(self._transforms.frames)}; publish the link that is missing, or set "
                "world_frame and car_frame.",
            )
