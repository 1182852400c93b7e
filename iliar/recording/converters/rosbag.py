"""ROS 2 bags, in MCAP or SQLite, with raw or compressed images."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.camera.sync import Synchroniser
from iliar.errors import UserError
from iliar.recording.bags import opened_bag, twist_of
from iliar.recording.chunk import Sample
from iliar.recording.converters import base
from iliar.recording.converters.base import Converted, Skipped, Source
from iliar.recording.converters.settings import Conversion, Topics
from iliar.recording.pairing import Pairing
from iliar.vehicle.messages import Measurements, Telemetry
from iliar.vehicle.parameters import Vehicle

ADVICE = "give a finished bag, and check the types of the topics in conversion.topics"
CAMERAS = ("left", "centre", "right")
VALUES = ("steering", "throttle", "brake", "speed", "cte")
# Bytes a pixel, and how they become RGB.
ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}


def read_bag(path: Path, conversion: Conversion, vehicle: Vehicle) -> Source:
    with opened_bag(path, ADVICE) as reader:
        counts = {name: info.msgcount for name, info in reader.topics.items() if info.msgcount}
        topics = _choose_topics(path, conversion.topics, sorted(counts))
        steering_type = reader.topics[topics.get("steering") or topics["telemetry"]].msgtype
    # An Ackermann message holds the angle of the road wheels.
    ratio = vehicle.steering_ratio if "Ackermann" in (steering_type or "") else 1.0
    scales = {"steering": conversion.steering_scale * ratio}
    frames = _frames(path, topics, conversion, scales["steering"], counts[topics["centre"]])
    return Source("rosbag", counts[topics["centre"]], scales, frames)


def _choose_topics(path: Path, wanted: Topics, present: list[str]) -> dict[str, str]:
    """By role. An image topic is found whether the bag has it raw or compressed."""
    chosen = {}
    for role, name in wanted:
        name = name and "/" + name.lstrip("/")
        raw = (name or "").removesuffix("/compressed")
        forms = [name, raw, f"{raw}/compressed"] if name and role in CAMERAS else [name]
        if found := next((form for form in forms if form in present), None):
            chosen[role] = found
    if "telemetry" in chosen:  # the expert's own labels, with everything else in them
        chosen = {role: name for role, name in chosen.items() if role not in VALUES}
    needed = ["centre", "telemetry" if "telemetry" in chosen else "steering"]
    if "left" in chosen or "right" in chosen:
        needed += ["left", "right"]
    for role in needed:
        if role not in chosen:
            raise UserError(
                f"{path} has no message on {getattr(wanted, role)}; set "
                f"conversion.topics.{role}= to one of {', '.join(present)}."
            )
    return chosen


def _frames(
    path: Path, topics: dict[str, str], conversion: Conversion, scale: float, count: int
) -> Iterator[Converted | Skipped]:
    synchroniser = Synchroniser(conversion.sync_slop_s)
    pairing = Pairing[tuple[float, Frames]](conversion.max_age_s)
    latest: dict[str, tuple[float, float]] = {}

    def value_at(role: str, now_s: float) -> float:
        heard_s, value = latest.get(role, (-math.inf, math.nan))
        return value if now_s - heard_s <= conversion.max_age_s else math.nan

    def settled(now_s: float) -> Iterator[Converted | Skipped]:
        nonlocal count
        for (stamp_s, frames), values in pairing.take(now_s):
            count -= 1
            if values is None or not math.isfinite(values.steering_rad):
                # Nobody was driving, as before the start.
                yield Skipped("no steering at that time", f"{path} at {stamp_s:.2f} s", False)
            else:
                values = values._replace(steering_rad=values.steering_rad * scale)
                yield Converted(Sample(values, frames), stamp_s)

    with opened_bag(path, ADVICE) as reader:
        wanted = [each for each in reader.connections if each.topic in topics.values()]
        for connection, time_ns, raw in reader.messages(wanted):
            message, now_s = reader.deserialize(raw, connection.msgtype), time_ns / 1e9
            for role in (role for role, name in topics.items() if name == connection.topic):
                if role in CAMERAS:
                    stamp = message.header.stamp
                    stamp_s = stamp.sec + stamp.nanosec / 1e9 or now_s
                    try:
                        image = _jpeg(path, message)
                    except jpeg.BrokenImage:
                        continue  # its frame is counted below
                    if "left" not in topics:
                        pairing.add_frame(now_s, (stamp_s, Frames(b"", image, b"")))
                    elif matched := synchroniser.add(CAMERAS.index(role), stamp_s, image):
                        pairing.add_frame(now_s, matched)
                elif role == "telemetry":
                    pairing.add_telemetry(now_s, Telemetry.from_values(message.data).measurements)
                else:
                    latest[role] = now_s, _number(role, message)
                    if role == "steering":
                        pairing.add_telemetry(
                            now_s, Measurements(*(value_at(r, now_s) for r in VALUES))
                        )
            yield from settled(now_s)
    yield from settled(math.inf)
    yield from [Skipped("broken image, or no match from another camera", str(path))] * count


def _number(role: str, message: Any) -> float:
    message = getattr(message, "drive", message)
    if hasattr(message, "steering_angle"):
        return float(message.speed if role == "speed" else message.steering_angle)
    if role == "speed" and not hasattr(message, "data"):
        return float(twist_of(message).linear.x)
    return float(message.data)


def _jpeg(path: Path, message: Any) -> bytes:
    if hasattr(message, "format"):
        return base.as_jpeg(message.data.tobytes())
    if message.encoding not in ENCODINGS:
        raise UserError(
            f"{path} has images encoded as {message.encoding}; record one of "
            f"{', '.join(ENCODINGS)}, or the compressed topic."
        )
    depth, to_rgb = ENCODINGS[message.encoding]
    height, width = message.height, message.width
    if not 0 < width * depth <= message.step or not 0 < len(message.data) == height * message.step:
        raise jpeg.BrokenImage("its size does not match its data")
    rows = message.data.reshape(height, message.step)[:, : width * depth]
    pixels = np.ascontiguousarray(rows).reshape(height, width, depth)
    return jpeg.encode(pixels if to_rgb is None else cv2.cvtColor(pixels, to_rgb), base.QUALITY)
