"""Small recordings of other tools, and what `convert` makes of them."""

import json
import math

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from iliar.config.compose import compose
from iliar.config.data import ConvertConfig
from iliar.recording.dataset import open_dataset
from iliar.recording.sidecar import read_sidecar
from iliar.workflows.convert import convert
from tests.chunks import image

LOCK_RAD = math.radians(25) * 17.3
CAMERAS = ("center", "left", "right")
VALUES = [("0", "0", "0", "1.4E-06"), ("-0.085", "0.128", "0", "12.18"), ("1", "0", "0.5", "3")]
TYPES = get_typestore(Stores.ROS2_JAZZY)
DRIVE = "float32 steering_angle\nfloat32 rate\nfloat32 speed\nfloat32 acceleration\nfloat32 jerk"
TYPES.register(get_types_from_msg(DRIVE, "ackermann_msgs/msg/AckermannDrive"))
TYPES.register(
    get_types_from_msg(
        "std_msgs/Header header\nAckermannDrive drive", "ackermann_msgs/msg/AckermannDriveStamped"
    )
)


def converted(source, *overrides):
    out = source.parent / "out"
    convert(compose(ConvertConfig, [f"source='{source}'", f"out='{out}'", *overrides]))
    return open_dataset([out])


def sidecar(dataset):
    return read_sidecar(dataset.chunks[0])


def udacity(tmp_path, folder="IMG/", delimiter=",", header="", decimal=".", end="\n", rows=VALUES):
    root = tmp_path / "log"
    (root / "IMG").mkdir(parents=True)
    text = header and header + end
    for number, values in enumerate(rows):
        names = [f"{camera}_2020_06_08_04_44_13_{number}00.jpg" for camera in CAMERAS]
        for camera, name in enumerate(names):
            (root / "IMG" / name).write_bytes(image([number, camera]))
        cells = [folder + name for name in names] + [str(v).replace(".", decimal) for v in values]
        text += delimiter.join(cells) + end
    (root / "driving_log.csv").write_bytes(text.encode())
    return root


def tub(tmp_path, records, per_catalogue=100, **manifest):
    root = tmp_path / "tub"
    (root / "images").mkdir(parents=True)
    names = [f"catalog_{n}.catalog" for n in range(math.ceil(len(records) / per_catalogue))]
    last = {"paths": names, "current_index": len(records), "deleted_indexes": []} | manifest
    (root / "manifest.json").write_text("[]\n[]\n{}\n{}\n" + json.dumps(last))
    for index, values in enumerate(records):
        (root / "images" / f"{index}.jpg").write_bytes(image(index, (24, 32)))
        record = {"_index": index, "cam/image_array": f"{index}.jpg"} | values
        with (root / names[index // per_catalogue]).open("a") as catalogue:
            print(json.dumps(record), file=catalogue)
    return root


def message(kind, *fields, types=TYPES):
    name = min(name for name in types.types if name.endswith(f"/{kind}"))
    return types.types[name](*fields)


def header(time_s):
    return message("Header", message("Time", int(time_s), round(time_s % 1 * 1e9)), "camera")


def number(value):
    return message("Float64", value)


def twist(speed_mps, yaw_rate_radps):
    vectors = message("Vector3", speed_mps, 0, 0), message("Vector3", 0, 0, yaw_rate_radps)
    return message("Twist", *vectors)


def compressed(time_s, content, format="jpeg"):
    return message("CompressedImage", header(time_s), format, np.frombuffer(content, np.uint8))


def write_bag(path, messages, storage=rosbag2.StoragePlugin.SQLITE3):
    with rosbag2.Writer(path, version=9, storage_plugin=storage) as writer:
        _write(writer, messages, TYPES, TYPES.serialize_cdr)
    return path


def write_ros1_bag(path, messages, types):
    with rosbag1.Writer(path) as writer:
        _write(writer, messages, types, types.serialize_ros1)
    return path


def _write(writer, messages, types, serialize):
    connections = {}
    for time_s, topic, content in sorted(messages, key=lambda each: each[0]):
        kind = content.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, kind, typestore=types)
        writer.write(connections[topic], round(time_s * 1e9), serialize(content, kind))
