"""The three camera topics, as frames that belong together and are not stale."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage

from iliar.camera.rig import Frames
from iliar.camera.sync import Synchroniser

from . import topics
from .geometry import to_seconds
from .inputs import PATIENCE_S
from .node import IliarNode

# /clock may reach a node later than an image does.
MAX_AHEAD_S = 1.0
JPEG_START = b"\xff\xd8"


class Shot(NamedTuple):
    frames: Frames
    stamp_s: float
    arrived_s: float  # as `time.time()`


class Cameras:
    def __init__(
        self, node: IliarNode[Any], callback: Callable[[Shot], None], qos: QoSProfile
    ) -> None:
        self._node, self._callback = node, callback
        self._keeps_backlog = qos.depth > 1
        self._synchroniser = Synchroniser(node.config.ros.camera_slop_s)
        self._matched_s = time.monotonic()
        self._needs = [node.inputs.need(name) for name in topics.CAMERAS]
        for camera, (name, on_the_car) in enumerate(topics.CAMERAS.items()):
            remapped = node.resolve_topic_name(name) != node.resolve_topic_name(
                name, only_expand=True
            )
            receive, need = partial(self._receive, camera), self._needs[camera]
            topic = name if remapped else on_the_car
            node.inputs.listen(CompressedImage, topic, receive, qos, need, timed=True)

    def _receive(self, camera: int, image: CompressedImage, arrived_s: float) -> None:
        data, name = image.data.tobytes(), self._needs[camera].purpose
        if not data.startswith(JPEG_START):
            self._node.inputs.warn(name, f"Dropping {name}: it is empty or no JPEG; send JPEG.")
            return
        match = self._synchroniser.add(camera, to_seconds(image.header.stamp), data)
        if match is not None:
            self._matched_s = time.monotonic()
            if self._is_fresh(match[0], arrived_s):
                self._callback(Shot(match[1], match[0], arrived_s))
        elif not all(need.heard_within(PATIENCE_S / 2) for need in self._needs):
            self._matched_s = time.monotonic()  # a silent camera is reported as that
        elif time.monotonic() - self._matched_s > PATIENCE_S:
            stamps = ", ".join(f"{stamp_s:.3f}" for stamp_s in self._synchroniser.latest_s)
            self._node.inputs.warn(
                "sync",
                f"The cameras are out of sync: left, front and right are stamped {stamps} s. "
                f"The stamps must advance and agree within {self._synchroniser.window_s:.3f} s "
                "(ros.camera_slop_s); put the cameras on one clock.",
            )

    def _is_fresh(self, stamp_s: float, arrived_s: float) -> bool:
        age_s = self._node.now_s() - stamp_s
        queued_s = time.time() - arrived_s if self._keeps_backlog else 0.0
        if -MAX_AHEAD_S <= age_s <= self._node.config.ros.max_frame_age_s + queued_s:
            return True
        self._node.inputs.warn(
            "stale",
            f"Dropping stale frames: their stamps are {abs(age_s):.2f} s "
            f"{'behind' if age_s > 0 else 'ahead of'} this node's clock (ros.max_frame_age_s); "
            "set use_sim_time if, and only if, a simulator publishes /clock.",
        )
        return False
