"""The rig's camera topics, as frames that belong together and are not stale."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import simplejpeg
from rclpy.qos import QoSProfile

from iliar.camera.jpeg import BrokenImage
from iliar.camera.rig import Frames, Rig
from iliar.camera.sync import Synchroniser
from iliar.errors import UserError

from .camera_topic import CameraTopic
from .geometry import to_seconds
from .inputs import PATIENCE_S
from .node import IliarNode

# /clock may reach a node later than an image does.
MAX_AHEAD_S = 1.0
MIN_PX, MAX_PX = 16, 4096  # of a rig


class Shot(NamedTuple):
    frames: Frames | None  # None if an image is broken
    stamp_s: float
    arrived_s: float  # as `time.time()`
    size_px: tuple[int, int] = (0, 0)  # height and width of the centre picture
    undistorted: bool = False

    def fitted(self, rig: Rig) -> Rig:
        """That rig with this picture's size, whose shape sets how far up and down it sees."""
        scale = min(MAX_PX / max(self.size_px), 1)
        height_px, width_px = (max(round(scale * each), MIN_PX) for each in self.size_px)
        return rig.model_copy(update={"height_px": height_px, "width_px": width_px})


class Cameras:
    def __init__(
        self,
        node: IliarNode[Any],
        callback: Callable[[Shot], None],
        qos: QoSProfile,
        is_wanted: Callable[[float], bool] = lambda stamp_s: True,
    ) -> None:
        """A frame whose stamp `is_wanted` refuses is dropped before it costs any work."""
        self._node, self._callback, self._is_wanted = node, callback, is_wanted
        self._keeps_backlog = qos.depth > 1
        names = node.config.camera.names
        self._synchroniser = Synchroniser[Any](node.config.ros.camera_slop_s, len(names))
        self._matched_s = time.monotonic()
        self._topics = {
            name: CameraTopic(node, name, partial(self._receive, number), qos)
            for number, name in enumerate(names)
        }

    def _receive(self, camera: int, image: Any, arrived_s: float) -> None:
        match = self._synchroniser.add(camera, to_seconds(image.header.stamp), image)
        topics = self._topics.values()
        if match is not None:
            self._matched_s, (stamp_s, images) = time.monotonic(), match
            waiting = any([topic.awaits_calibration for topic in topics])  # noqa: C419 - starts all
            if not waiting and self._is_fresh(stamp_s, arrived_s) and self._is_wanted(stamp_s):
                self._callback(self._to_shot(images, stamp_s, arrived_s))
        elif not all(topic.need.heard_within(PATIENCE_S / 2) for topic in topics):
            self._matched_s = time.monotonic()  # a silent camera is reported as that
        elif time.monotonic() - self._matched_s > PATIENCE_S:
            self._node.inputs.warn("sync", self._why_nothing_matches())

    def _to_shot(self, images: tuple[Any, ...], stamp_s: float, arrived_s: float) -> Shot:
        jpegs = {}
        for (name, topic), image in zip(self._topics.items(), images, strict=True):
            try:
                jpegs[name] = topic.to_jpeg(image)
                if name == "centre":
                    size_px = simplejpeg.decode_jpeg_header(jpegs[name])[:2]
            except (BrokenImage, UserError, ValueError) as error:
                reason = str(error).rstrip(".")
                self._node.inputs.warn(name, f"Cannot read {topic.need.purpose}: {reason}.")
                return Shot(None, stamp_s, arrived_s)
        undistorted = self._topics["centre"].is_undistorted
        return Shot(Frames(**jpegs), stamp_s, arrived_s, size_px, undistorted)

    def _why_nothing_matches(self) -> str:
        stamps = ", ".join(f"{stamp_s:.3f}" for stamp_s in self._synchroniser.latest_s)
        if len(self._topics) == 1:
            return f"The camera's stamp stays at {stamps} s; make its driver stamp each image."
        return (
            f"The cameras are out of sync: left, front and right are stamped {stamps} s. "
            f"The stamps must advance and agree within {self._synchroniser.window_s:.3f} s "
            "(ros.camera_slop_s); put the cameras on one clock."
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
