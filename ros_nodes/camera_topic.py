"""One camera's topic, raw or compressed, with the `CameraInfo` beside it."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from iliar.camera import jpeg, ros_image
from iliar.camera.lens import Lens, Undistorter
from iliar.errors import UserError

from . import topics
from .inputs import CHECK_PERIOD_S, type_name
from .node import IliarNode

# A calibration that has a publisher may take this long to follow the first picture.
CALIBRATION_WAIT_S = 1.0
MIN_COVERAGE = 0.95


class CameraTopic:
    """`callback` gets each message and the `time.time()` at which it arrived."""

    def __init__(
        self,
        node: IliarNode[Any],
        camera: str,
        callback: Callable[[Any, float], None],
        qos: QoSProfile,
    ) -> None:
        self._node, self._callback, self._qos = node, callback, qos
        side = topics.CAMERA_SIDES[camera]
        self.need = node.inputs.need(f"{side}_image")
        self._topic = _remapped(node, f"{side}_image", topics.camera(camera, node.config.ros))
        self._listen(CompressedImage)
        node.every(CHECK_PERIOD_S, self._follow_publishers_type)

        # As in image_transport, the calibration is a sibling of the uncompressed topic.
        raw_topic = self._subscription.topic_name.removesuffix("/compressed")
        namespace, _, name = raw_topic.rpartition("/")
        self._is_rectified = bool({"rect", "rectified"} & set(name.split("_")))
        info_topic = _remapped(node, f"{side}_camera_info", f"{namespace}/camera_info")
        self._info_topic = node.resolve_topic_name(info_topic)
        for info_qos in (topics.LATEST, topics.LATCHED):  # some drivers send it only once
            node.inputs.listen(CameraInfo, info_topic, self._on_info, info_qos)
        self._wait_until_s: float | None = None
        self._lens: Lens | None = None
        self._undistorted: tuple[Lens, tuple[int, int]] | None = None
        self._undistorter: Undistorter | None = None

    @property
    def awaits_calibration(self) -> bool:
        if self._wait_until_s is None:
            announced = self._node.count_publishers(self._info_topic)
            self._wait_until_s = time.monotonic() + CALIBRATION_WAIT_S if announced else -math.inf
        return time.monotonic() < self._wait_until_s

    @property
    def is_undistorted(self) -> bool:
        """Whether the last picture has the field of view that the config states."""
        return self._lens is not None and self._undistorter is not None

    def to_jpeg(self, message: Any) -> bytes:
        """Raises `BrokenImage`, or `UserError` for an encoding that iliar does not know."""
        rig = self._node.config.camera
        if self._lens is None and isinstance(message, CompressedImage):
            return ros_image.to_jpeg(message, rig.jpeg_quality)
        rgb = ros_image.to_rgb(message)
        height_px, width_px = rgb.shape[:2]
        if self._lens and (undistort := self._undistorter_for(self._lens, (height_px, width_px))):
            return jpeg.encode(undistort(rgb), rig.jpeg_quality)
        scale = min(max(rig.height_px / height_px, rig.width_px / width_px), 1)
        small = jpeg.resize(rgb, (round(scale * height_px), round(scale * width_px)))
        return jpeg.encode(small, rig.jpeg_quality)

    def _listen(self, kind: type) -> None:
        self._subscription = self._node.inputs.listen(
            kind, self._topic, self._callback, self._qos, self.need, timed=True
        )

    def _follow_publishers_type(self) -> None:
        """A node cannot subscribe to one topic with two types."""
        if self.need.heard_within(CHECK_PERIOD_S):
            return
        publishers = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        other = Image if self._subscription.msg_type is CompressedImage else CompressedImage
        if {each.topic_type for each in publishers} == {type_name(other)}:
            self.need.subscriptions.clear()
            self._node.destroy_subscription(self._subscription)
            self._listen(other)

    def _on_info(self, info: CameraInfo) -> None:
        self._wait_until_s = -math.inf
        self._lens = _to_lens(info, self._is_rectified)

    def _undistorter_for(self, lens: Lens, size_px: tuple[int, int]) -> Undistorter | None:
        if self._undistorted == (lens, size_px):
            return self._undistorter
        self._undistorted, self._undistorter = (lens, size_px), None
        rig, log = self._node.config.camera, self._node.get_logger()
        try:
            self._undistorter = Undistorter(lens, size_px, rig)
        except UserError as error:
            log.warning(f"Ignoring {self._info_topic}: {error}")
            return None
        log.info(
            f"Undistorting {self.need.purpose} with {self._info_topic}, to "
            f"{rig.width_px}x{rig.height_px} pixels and {rig.field_of_view_deg:g}° across."
        )
        if (coverage := self._undistorter.coverage) < MIN_COVERAGE:
            lens_deg = math.degrees(2 * math.atan(lens.width_px / 2 / lens.focal_x_px))
            log.warning(
                f"The lens sees only {coverage:.0%} of that view; train and drive with "
                f"camera.field_of_view_deg={lens_deg:.0f} or less, and the pictures' own shape."
            )
        return self._undistorter


def _remapped(node: IliarNode[Any], name: str, otherwise: str) -> str:
    unchanged = node.resolve_topic_name(name) == node.resolve_topic_name(name, only_expand=True)
    return otherwise if unchanged else name


def _to_lens(info: CameraInfo, is_rectified: bool) -> Lens | None:
    """None for a camera that was never calibrated, whose driver publishes zeros."""
    if not info.k[0] > 0:
        return None
    matrix = info.p.reshape(3, 4) if is_rectified else info.k.reshape(3, 3)
    return Lens(
        info.roi.width or info.width,
        info.roi.height or info.height,
        matrix[0, 0],
        matrix[1, 1],
        matrix[0, 2] - info.roi.x_offset,
        matrix[1, 2] - info.roi.y_offset,
        info.distortion_model,
        () if is_rectified else tuple(info.d),
    )
