import math
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin
from rosbags.typesys import Stores, get_typestore

from iliar.camera import jpeg
from iliar.errors import UserError
from tests.chunks import image
from tests.recording.converters import sources
from tests.recording.converters.sources import (
    compressed,
    converted,
    header,
    message,
    number,
    sidecar,
    twist,
    write_bag,
)

FRONT, STEERING = "/audibot/front_camera/image_raw/compressed", "/audibot/steering_cmd"


def bag(tmp_path, commands, *others):
    """A picture and a command every 0.1 s from 10 s on."""
    messages = list(others)
    for frame, command in enumerate(commands):
        time_s = 10 + frame / 10
        messages += [(time_s, FRONT, compressed(time_s, image(frame))), (time_s, STEERING, command)]
    return write_bag(tmp_path / "bag", messages)


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_three_compressed_cameras(tmp_path, storage):
    messages = []
    for frame in range(5):
        time_s = 10 + frame / 20
        for camera, name in enumerate(("left", "front", "right")):
            picture = compressed(time_s + camera / 500, image([frame, camera]))
            messages.append((time_s + camera / 500, FRONT.replace("front", name), picture))
        messages.append((time_s + 0.006, "/dist_to_path", number(-frame)))
        messages.append((time_s + 0.008, STEERING, number(frame / 2)))
    dataset = converted(write_bag(tmp_path / "bag", messages, storage))
    assert list(dataset.table.steering_rad) == [0, 0.5, 1, 1.5, 2]
    assert list(dataset.table.cte_m) == [0, -1, -2, -3, -4] and dataset.table.speed_mps.isna().all()
    assert dataset.frames(3) == tuple(image([3, camera]) for camera in range(3))


def test_one_raw_camera_on_its_own_topics(tmp_path):
    pixels = np.tile(np.r_[np.tile([255, 0, 0], 16), 0, 0].astype(np.uint8), 16)  # blue, padded
    messages = [(0.99, "/steer", number(0.25))] + [
        (t, "/cam", message("Image", header(t), 16, 16, "bgr8", 0, 50, pixels)) for t in (1, 1.1, 9)
    ]
    path = write_bag(tmp_path / "bag", messages)
    with pytest.raises(UserError, match=r"conversion\.topics\.centre= to one of /cam"):
        converted(path)
    topics = ["conversion.topics.centre=/cam", "conversion.topics.steering=steer"]
    dataset = converted(path, *topics, "conversion.steering_scale=-2", "conversion.speed_mps=3")
    assert list(dataset.table.steering_rad) == [-0.5, -0.5]  # the last frame's label is stale
    assert jpeg.decode(dataset.frames(0).centre)[8, 8] == pytest.approx([0, 0, 255], abs=3)
    assert list(dataset.table.speed_mps) == [3, 3]
    assert sidecar(dataset).origin.setup.is_assumed("speed_mps")


def test_a_ros_1_bag(tmp_path):
    types = get_typestore(Stores.ROS1_NOETIC)

    def make(kind, *fields):
        return message(kind, *fields, types=types)

    head = make("Header", 0, make("Time", 5, 0), "camera")
    region = make("RegionOfInterest", 0, 0, 0, 0, False)
    matrices = np.zeros(5), np.r_[8.0, np.zeros(8)], np.zeros(9), np.zeros(12)
    messages = [
        (5, FRONT, make("CompressedImage", head, "jpeg", np.frombuffer(image(1), np.uint8))),
        (5, STEERING, make("Float64", 0.4)),
        (
            5,
            "/audibot/front_camera/camera_info",
            make("CameraInfo", head, 16, 16, "plumb_bob", *matrices, 0, 0, region),
        ),
    ]
    dataset = converted(sources.write_ros1_bag(tmp_path / "drive.bag", messages, types))
    assert list(dataset.table.steering_rad) == [0.4] and dataset.frames(0).centre == image(1)
    setup = sidecar(dataset).origin.setup
    assert setup.camera.field_of_view_deg == 90 and not setup.is_assumed("camera.field_of_view_deg")


def test_degrees_are_refused_with_the_scale_that_mends_them(tmp_path):
    path = bag(tmp_path, [number(5.0), number(-90.0)])
    with pytest.raises(UserError, match=r"beyond the vehicle's lock.*steering_scale=0\.017453"):
        converted(path)
    table = converted(path, "conversion.steering_scale=0.017453").table
    assert table.steering_rad[1] == pytest.approx(-math.pi / 2, rel=1e-3)


@pytest.mark.parametrize("wrap", [lambda t: t, lambda t: message("TwistStamped", header(1), t)])
def test_twist_commands(tmp_path, wrap):
    commands = [wrap(twist(*each)) for each in ((5, 0.5), (0, 1), (-1, 0.1), (1, 1))]
    path = bag(tmp_path, commands)
    dataset = converted(path)
    wanted_rad = 17.3 * np.arctan([2.65 * 0.5 / 5, 2.65])
    assert list(dataset.table.steering_rad) == pytest.approx(wanted_rad)
    assert list(dataset.table.speed_mps) == [5, 1]
    assert sidecar(dataset).origin.setup.vehicle.max_steering_rad == pytest.approx(wanted_rad[1])
    known = converted(path, "overwrite=true", "vehicle=audibot").table
    assert list(known.steering_rad) == pytest.approx([wanted_rad[0], 10.05])


def test_ackermann_commands_in_a_bag_without_definitions(tmp_path):
    drive = message("AckermannDrive", 0.1, 0, 2, 0, 0)
    path = bag(tmp_path, [message("AckermannDriveStamped", header(1), drive)] * 2)
    with closing(sqlite3.connect(next(path.glob("*.db3")))) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert list(converted(path).table.steering_rad) == pytest.approx([1.73] * 2)


def test_a_named_topic_is_used_or_is_an_error(tmp_path):
    layout = message("MultiArrayLayout", [], 0)
    telemetry = message("Float64MultiArray", layout, np.array([0.7, 0.2, 0, 4, 0, 0, 1, 2, 3.0]))
    path = bag(tmp_path, [number(0.1)], (10, "/telemetry", telemetry))
    dataset = converted(path)
    assert dataset.table.steering_rad[0] == 0.7 and sidecar(dataset).geometry[0].pose == (1, 2, 3)
    table = converted(path, "overwrite=true", f"conversion.topics.steering={STEERING}").table
    assert (table.steering_rad[0], table.speed_mps[0]) == (0.1, 4)
    for role in ("left", "speed", "odometry"):
        with pytest.raises(UserError, match=f"no message on /misspelt.*topics.{role}"):
            converted(path, f"conversion.topics.{role}=/misspelt")
    with pytest.raises(UserError, match=f"a CompressedImage on {FRONT}"):
        converted(path, f"conversion.topics.steering={FRONT}")


def test_odometry_gives_the_speed_and_the_pose_when_the_picture_was_taken(tmp_path):
    def odometry(time_s):
        turn = message("Quaternion", 0, 0, math.sin(0.25), math.cos(0.25))
        pose = message("Pose", message("Point", 2 * time_s, 1, 0), turn)
        parts = ("PoseWithCovariance", pose), ("TwistWithCovariance", twist(2, 0))
        wrapped = (message(kind, part, np.zeros(36)) for kind, part in parts)
        return time_s + 0.08, "/odom", message("Odometry", header(time_s), "base_link", *wrapped)

    dataset = converted(bag(tmp_path, [number(0.1)] * 2, *map(odometry, (9.93, 10.03, 10.13))))
    assert list(dataset.table.speed_mps) == [2, 2]
    assert sidecar(dataset).geometry[1].pose == pytest.approx((20.2, 1, 0.5))


def test_frames_in_reverse_gear_are_left_out(tmp_path):
    gears = [(t, "/audibot/gear_cmd", message("UInt8", g)) for t, g in ((10.05, 1), (10.55, 0))]
    dataset = converted(bag(tmp_path, [number(n / 10) for n in range(7)], *gears))
    assert list(dataset.table.steering_rad) == [0, 0.6]
