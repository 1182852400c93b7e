"""ROS 1 and ROS 2 bags. The small messages are read first, and then the images stream past."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from iliar.camera import jpeg, ros_image
from iliar.camera.rig import Frames
from iliar.camera.sync import Synchroniser
from iliar.car_setup import CarSetup
from iliar.recording import bags
from iliar.recording.chunk import Sample
from iliar.recording.converters import base, signals
from iliar.recording.converters.bag_topics import CAMERAS, IN_TELEMETRY, choose_topics
from iliar.recording.converters.base import Converted, Request, Skipped, Source
from iliar.recording.converters.settings import Conversion
from iliar.recording.plausibility import check_steering
from iliar.vehicle.messages import REVERSE, Measurements, Telemetry
from iliar.vehicle.parameters import Vehicle

KIND = "rosbag"
TELEMETRY_ROLES = (*IN_TELEMETRY, "cte_rate", "x", "y", "heading")

log = logging.getLogger(__name__)


class Series(NamedTuple):
    time_s: np.ndarray  # at which the bag got each value
    values: np.ndarray

    def nearest(self, at_s: np.ndarray, max_age_s: float) -> np.ndarray:
        return signals.nearest(self.time_s, self.values, at_s, max_age_s)


NOTHING = Series(np.empty(0), np.empty(0))


def read_bag(path: Path, request: Request) -> Source:
    conversion, setup = request.conversion, request.setup_for(KIND)
    with bags.opened_bag(path) as reader:
        types = bags.topic_types(reader)
        topics = choose_topics(path, conversion.topics, types)
        series = _read_series(reader, topics, setup.vehicle)
        centre = [each for each in reader.connections if each.topic == topics["centre"]]
        image_times_s = np.array([time_ns / 1e9 for _, time_ns, _ in reader.messages(centre)])
    found: dict[str, Any] = base.rate_of(image_times_s)
    if views_deg := [deg for deg in series["camera_info"].values if math.isfinite(deg)]:
        found["camera.field_of_view_deg"] = round(float(views_deg[0]), 2)

    time_s, steering_rad = series["steering"]
    steering_rad = steering_rad * conversion.steering_scale
    steering_type = types.get(topics.get("steering", ""))
    if steering_type in bags.TWISTS:
        steering_rad, lock = _within_lock(path, steering_rad, setup)
        found |= lock
    else:
        speed_mps = series["speed"].nearest(time_s, conversion.max_age_s)
        scale = conversion.steering_scale
        check_steering(str(path), steering_rad, speed_mps, setup.vehicle, base.SCALE_KEY, scale)
    series["steering"] = Series(time_s, steering_rad)

    assumed = [base.LOCK_KEY]
    asked = series["asked_speed"]
    if not len(series["speed"].values) and len(asked.values) and conversion.speed_mps is None:
        series["speed"], topics["commanded speed"] = asked, topics["steering"]
        assumed.append(base.SPEED)
    ratio = setup.vehicle.steering_ratio if steering_type in bags.ACKERMANN + bags.TWISTS else 1.0
    return Source(
        KIND,
        "with " + ", ".join(f"{role} from {name}" for role, name in topics.items()),
        len(image_times_s),
        {"steering": conversion.steering_scale * ratio},
        _frames(path, topics, series, conversion, len(image_times_s)),
        bool(np.isfinite(series["speed"].values).any()),
        found,
        tuple(assumed),
    )


def _read_series(reader: Any, topics: dict[str, str], vehicle: Vehicle) -> dict[str, Series]:
    """Everything but the images, by role. A topic of its own outranks the telemetry."""
    roles = {role: name for role, name in topics.items() if role not in CAMERAS}
    read: dict[str, list[tuple[float, float]]] = {
        role: [] for role in (*TELEMETRY_ROLES, "gear", "camera_info", "asked_speed", "pose_stamp")
    }
    for topic, time_s, message in bags.messages(reader, set(roles.values())):
        for role in (role for role, name in roles.items() if name == topic):
            values = _values(role, message, vehicle)
            if role == "telemetry":
                outranked = [*roles, *(("x", "y", "heading") if "odometry" in roles else ())]
                values = {name: value for name, value in values.items() if name not in outranked}
            for name, value in values.items():
                read[name].append((time_s, value))
    return {
        role: Series(*np.array(sorted(pairs, key=lambda pair: pair[0])).T) if pairs else NOTHING
        for role, pairs in read.items()
    }


def _values(role: str, message: Any, vehicle: Vehicle) -> dict[str, float]:
    if role == "telemetry":
        values = Telemetry.from_values(message.data).to_values()
        return dict(zip(TELEMETRY_ROLES, values, strict=False))
    if role == "steering":
        asked = {} if hasattr(message, "data") else {"asked_speed": bags.speed_mps_of(message)}
        return {role: bags.steering_rad_of(message, vehicle), **asked}
    if role == "speed":
        return {role: bags.speed_mps_of(message)}
    if role == "odometry":
        pose = getattr(message.pose, "pose", message.pose)
        q = pose.orientation
        heading_rad = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
        place = {"x": pose.position.x, "y": pose.position.y, "heading": heading_rad}
        return place | {"pose_stamp": _stamp_s(message)}
    if role == "camera_info":
        focal_px = (message.k if hasattr(message, "k") else message.K)[0]  # ROS 1 has K
        is_calibrated = focal_px > 0 and message.width > 0
        view_rad = 2 * math.atan(message.width / 2 / focal_px) if is_calibrated else math.nan
        return {role: math.degrees(view_rad)}
    return {role: float(message.data)}


def _stamp_s(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def _within_lock(
    path: Path, steering_rad: np.ndarray, setup: CarSetup
) -> tuple[np.ndarray, dict[str, float]]:
    """A Twist may ask for any curve. A known car stops at its lock; an assumed lock gives way."""
    lock_rad = setup.vehicle.max_steering_rad
    beyond = int((np.abs(steering_rad) > lock_rad).sum())
    if not beyond:
        return steering_rad, {}
    tight = f"{path}: {beyond} Twist commands turn tighter than the vehicle can"
    if setup.is_assumed(base.LOCK_KEY):
        log.warning("%s, so it is probably another car; give vehicle.wheelbase_m=.", tight)
        return steering_rad, base.lock_for(np.nanmax(np.abs(steering_rad)), setup.vehicle)
    log.info("%s, and are stored as full lock.", tight)
    return steering_rad.clip(-lock_rad, lock_rad), {}


def _frames(
    path: Path,
    topics: dict[str, str],
    series: dict[str, Series],
    conversion: Conversion,
    count: int,
) -> Iterator[Converted | Skipped]:
    max_age_s = conversion.max_age_s
    poses = _Poses(series, max_age_s)
    for arrived_s, stamp_s, frames in _images(path, topics, conversion.sync_slop_s):
        count -= 1
        at_s, where = np.array([arrived_s]), f"{path} at {stamp_s:.2f} s"
        values = Measurements(
            *(float(series[role].nearest(at_s, max_age_s)[0]) for role in TELEMETRY_ROLES[:6])
        )
        asked_mps = series["asked_speed"].nearest(at_s, max_age_s)[0]
        if asked_mps < 0 or signals.latest(*series["gear"], at_s)[0] == REVERSE:
            yield Skipped(base.IN_REVERSE, where, is_damage=False)
        elif not math.isfinite(values.steering_rad):  # nobody was driving, as before the start
            yield Skipped("no steering at that time", where, is_damage=False)
        else:
            yield Converted(Sample(values, frames), stamp_s, poses.at(arrived_s, stamp_s))
    yield from [Skipped("broken image, or no match from another camera", str(path))] * count


class _Poses:
    """Where the car was when a picture was taken."""

    def __init__(self, series: dict[str, Series], max_age_s: float) -> None:
        self._max_age_s = max_age_s
        self._arrived_s, self._stamps_s = series["x"].time_s, series["pose_stamp"].values
        heading_rad = series["heading"].values.copy()
        heading_rad[np.isfinite(heading_rad)] = np.unwrap(heading_rad[np.isfinite(heading_rad)])
        self._poses = np.c_[series["x"].values, series["y"].values, heading_rad]
        self._has_stamps = len(self._stamps_s) > 1 and (np.diff(self._stamps_s) >= 0).all()
        if not np.nan_to_num(self._poses[:, :2]).any():
            self._poses[:] = np.nan  # odometry that gives only a speed leaves its pose at zero

    def at(self, arrived_s: float, stamp_s: float) -> base.Pose | None:
        if self._has_stamps:
            after = int(np.searchsorted(self._stamps_s, stamp_s))
            around = slice(max(after - 1, 0), after + 1)
            stamps_s = self._stamps_s[around]
            if np.abs(stamps_s - stamp_s).max() <= self._max_age_s:
                pose = [np.interp(stamp_s, stamps_s, axis) for axis in self._poses[around].T]
                return signals.as_pose(pose)
        # The stamps are missing, or from another clock than the camera's.
        at_s = np.array([arrived_s])
        return signals.as_pose(
            signals.nearest(self._arrived_s, self._poses, at_s, self._max_age_s)[0]
        )


def _images(
    path: Path, topics: dict[str, str], slop_s: float
) -> Iterator[tuple[float, float, Frames]]:
    """When each whole frame arrived, when it was taken, and its pictures."""
    cameras = {role: topics[role] for role in CAMERAS if role in topics}
    synchroniser = Synchroniser[bytes](slop_s)
    with bags.opened_bag(path) as reader:
        for topic, arrived_s, message in bags.messages(reader, set(cameras.values())):
            stamp_s = _stamp_s(message) or arrived_s
            try:
                image = ros_image.to_jpeg(message, base.QUALITY)
                jpeg.decode(image)
            except jpeg.BrokenImage:
                continue  # the caller counts its frame
            if len(cameras) == 1:
                yield arrived_s, stamp_s, Frames(centre=image)
                continue
            for camera in (CAMERAS.index(role) for role in cameras if cameras[role] == topic):
                if matched := synchroniser.add(camera, stamp_s, image):
                    yield arrived_s, matched[0], Frames(*matched[1])
