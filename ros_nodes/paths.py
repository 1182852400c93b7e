"""Roads as `Path` messages."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from iliar.config.ros import NodeConfig
from iliar.errors import UserError
from iliar.road.path import STANDARD_WIDTH_M, Road

from . import topics
from .geometry import to_pose, to_stamp
from .node import IliarNode

LOOK_FOR_NEWCOMERS_S = 0.25


class PathPublisher:
    """Latches its path, and sends it again to a newcomer, which may not ask for latched ones."""

    def __init__(self, node: IliarNode[Any], topic: str) -> None:
        self._publisher = node.create_publisher(Path, topic, topics.LATCHED)
        self._node = node
        self._serialised: bytes | None = None
        self._served: set[bytes] = set()
        node.every(LOOK_FOR_NEWCOMERS_S, self._serve_newcomers)

    def publish(self, road: Road, left_m: float = 0.0) -> None:
        header = Header(frame_id=self._node.config.ros.world_frame)
        rows = np.column_stack([road.points.offset(left_m), road.points.heading_rad])
        if road.closed:
            rows[-1, :2] = rows[0, :2]
        self._serialised = serialize_message(_to_path(header, rows))
        self._publisher.publish(self._serialised)

    def _serve_newcomers(self) -> None:
        subscriptions = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        present = {bytes(each.endpoint_gid) for each in subscriptions}
        if self._serialised is not None and present - self._served:
            self._publisher.publish(self._serialised)
        self._served = present


class PredictedPath:
    """A controller's plan, for RViz. In the car's frame it needs no position fix."""

    def __init__(self, node: IliarNode[Any]) -> None:
        self._settings = node.config.ros
        self._publisher = node.create_publisher(Path, topics.PREDICTED_PATH, topics.RELIABLE)

    def publish(self, xy_m: np.ndarray, time_s: float, in_car_frame: bool) -> None:
        if self._publisher.get_subscription_count() and np.isfinite(xy_m).all():
            frame = self._settings.car_frame if in_car_frame else self._settings.world_frame
            steps_m = np.gradient(xy_m, axis=0) if len(xy_m) > 1 else np.zeros_like(xy_m)
            rows = np.column_stack([xy_m, np.arctan2(steps_m[:, 1], steps_m[:, 0])])
            self._publisher.publish(_to_path(Header(stamp=to_stamp(time_s), frame_id=frame), rows))


class RoadListener:
    """Calls back when `/road_path` holds a different road."""

    def __init__(self, node: IliarNode[Any], callback: Callable[[Road], None]) -> None:
        self._node, self._callback = node, callback
        self._serialised, self._xy_m = b"", np.empty(0)
        need = node.inputs.need("road", once=True)
        # No one subscription hears both a publisher that latches and one that repeats itself.
        for qos in (topics.RELIABLE, topics.LATCHED):
            node.inputs.listen(Path, topics.ROAD_PATH, self._receive, qos, need, raw=True)

    def _receive(self, serialised: bytes) -> None:
        # Unpacking thousands of poses takes longer than a control step.
        if serialised == self._serialised:
            return
        self._serialised = serialised
        path = deserialize_message(serialised, Path)
        xy_m = np.array([(each.pose.position.x, each.pose.position.y) for each in path.poses])
        if not np.array_equal(xy_m, self._xy_m):
            self._xy_m = xy_m
            try:
                self._callback(
                    _to_road(path.header.frame_id, xy_m.reshape(-1, 2), self._node.config)
                )
            except UserError as error:
                self._node.inputs.warn("road", f"Ignoring this road: {error}")


def _to_path(header: Header, rows: np.ndarray) -> Path:
    """Each row is x, y and heading."""
    poses = [PoseStamped(header=header, pose=to_pose(*row)) for row in rows.tolist()]
    return Path(header=header, poses=poses)


def _to_road(frame: str, xy_m: np.ndarray, config: NodeConfig) -> Road:
    from iliar.road.fit import SAMPLES_PER_WIDTH, WIDTH_RANGE_M, fit_road  # SciPy loads slowly

    if frame.lstrip("/") not in ("", config.ros.world_frame):
        raise UserError(
            f"{topics.ROAD_PATH} is in frame {frame}; publish it in {config.ros.world_frame}, or "
            f"set world_frame:={frame}."
        )
    # A path has no width. This one makes the fit keep the detail of a small road.
    chords_m = np.hypot(*np.diff(xy_m, axis=0).T)
    width_m = SAMPLES_PER_WIDTH * np.median(chords_m) if chords_m.size else STANDARD_WIDTH_M
    half_m = np.clip(width_m, 2 * WIDTH_RANGE_M[0], STANDARD_WIDTH_M) / 2
    road = fit_road(xy_m, half_m, half_m, topics.ROAD_PATH)
    half_m += abs(config.driving.lane_offset_m)  # nor does a made-up width rule out a lane
    return Road(road.xy_m, half_m, half_m, road.name)
