import json
import math

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from iliar.camera import jpeg
from iliar.config.compose import compose
from iliar.config.data import ConvertConfig
from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from iliar.recording.sidecar import read_sidecar
from iliar.workflows.convert import convert
from tests.chunks import image

LOCK_RAD = math.radians(25) * 17.3
CAMERAS = ("center", "left", "right")
VALUES = [("0", "0", "0", "1.4E-06"), ("-0.085", "0.128", "0", "12.18"), ("1", "0", "0.5", "3")]
TYPES = get_typestore(Stores.ROS2_JAZZY)


def converted(source, *overrides):
    out = source.parent / "out"
    convert(compose(ConvertConfig, [f"source='{source}'", f"out='{out}'", *overrides]))
    return open_dataset([out])


def udacity(tmp_path, folder="IMG/", delimiter=",", header="", decimal=".", end="\n"):
    root = tmp_path / "log"
    (root / "IMG").mkdir(parents=True)
    text = header and header + end
    for number, values in enumerate(VALUES):
        names = [f"{camera}_2020_06_08_04_44_13_{number}00.jpg" for camera in CAMERAS]
        for camera, name in enumerate(names):
            (root / "IMG" / name).write_bytes(image([number, camera]))
        cells = [folder + name for name in names] + [v.replace(".", decimal) for v in values]
        text += delimiter.join(cells) + end
    (root / "driving_log.csv").write_bytes(text.encode())
    return root


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"header": "center,left,right,steering,throttle,brake,speed", "delimiter": ", "},
        {"header": "image,image,image,value,value,value,value", "end": "\r\n"},
        {"folder": "C:\\Users\\René Martin\\Bureau, vieux\\IMG\\"},
        {"folder": "/home/elsewhere/run 2/IMG/"},
        {"delimiter": ", ", "decimal": ","},
        {"delimiter": ";", "decimal": ","},
    ],
)
def test_udacity_logs_in_every_form(tmp_path, form):
    dataset = converted(udacity(tmp_path, **form))
    table = dataset.table
    assert list(table.steering_rad) == pytest.approx([0, 0.085 * LOCK_RAD, -LOCK_RAD])
    assert list(table.speed_mps) == pytest.approx([6.3e-7, 5.445, 1.341], rel=0.01)
    assert list(table.brake_nm) == [0, 0, 4000] and table.throttle[1] == 0.128
    assert table.cte_m.isna().all() and np.diff(table.time_s) == pytest.approx(0.1, abs=1e-3)
    assert dataset.frames(1) == (image([1, 1]), image([1, 0]), image([1, 2]))
    scales = read_sidecar(dataset.chunks[0]).origin.details["scales"]
    assert table.steering_rad[1] / scales["steering"] == pytest.approx(-0.085)


def test_an_ambiguous_log_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(UserError, match=r"line \d has \d values after its images"):
        converted(udacity(tmp_path, decimal=","))
    assert not (tmp_path / "out").exists()


def test_a_garbled_value_costs_its_line_and_an_unknown_one_does_not(tmp_path):
    log = udacity(tmp_path) / "driving_log.csv"
    log.write_text(log.read_text().replace("12.18", "#REF!").replace("1.4E-06", "NaN"))
    table = converted(log, "data.max_damaged_share=0.5").table
    assert list(table.speed_mps) == pytest.approx([math.nan, 1.341], rel=0.01, nan_ok=True)


def test_missing_images_count_against_the_limit_and_spare_an_earlier_result(tmp_path):
    root = udacity(tmp_path)
    converted(root)
    next(root.glob("IMG/left*")).unlink()
    with pytest.raises(UserError, match="already exists"):
        converted(root)
    with pytest.raises(UserError, match=r"1 of 3 frames are damaged .*image missing"):
        converted(root, "overwrite=true")
    assert len(open_dataset([tmp_path / "out"]).table) == 3
    assert len(converted(root, "overwrite=true", "data.max_damaged_share=0.5").table) == 2


def test_a_tub_with_two_catalogues_deleted_records_and_its_own_pilot(tmp_path):
    tub = tmp_path / "tub"
    (tub / "images").mkdir(parents=True)
    names = ["catalog_0.catalog", "catalog_1.catalog"]
    last = {"paths": names, "current_index": 6, "deleted_indexes": [1]}
    (tub / "manifest.json").write_text("[]\n[]\n{}\n{}\n" + json.dumps(last))
    for index in range(6):
        (tub / "images" / f"{index}.jpg").write_bytes(image(index))
        record = {"_index": index, "cam/image_array": f"{index}.jpg", "user/angle": index / 10}
        record |= {"user/throttle": -0.5, "user/mode": "local" if index == 4 else "user"}
        with (tub / names[index // 3]).open("a") as catalogue:
            print(json.dumps(record), file=catalogue)
    dataset = converted(tub)
    assert list(dataset.table.steering_rad / -LOCK_RAD) == pytest.approx([0, 0.2, 0.3, 0.5])
    assert (dataset.table.throttle[0], dataset.table.brake_nm[0]) == (0, 4000)
    assert dataset.cameras == 1 and dataset.frames(3) == (b"", image(5), b"")


def write_bag(path, messages, storage=StoragePlugin.SQLITE3):
    with Writer(path, version=9, storage_plugin=storage) as writer:
        connections = {}
        for time_s, topic, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            writer.write(
                connections[topic], round(time_s * 1e9), TYPES.serialize_cdr(message, kind)
            )
    return path


def header(time_s):
    stamp = TYPES.types["builtin_interfaces/msg/Time"](int(time_s), round(time_s % 1 * 1e9))
    return TYPES.types["std_msgs/msg/Header"](stamp, "camera")


def number(value):
    return TYPES.types["std_msgs/msg/Float64"](value)


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_bag_of_three_compressed_cameras(tmp_path, storage):
    messages = []
    for frame in range(5):
        time_s = 10 + frame / 20
        for camera, name in enumerate(("left", "front", "right")):
            content = np.frombuffer(image([frame, camera]), np.uint8)
            message = TYPES.types["sensor_msgs/msg/CompressedImage"](
                header(time_s + camera / 500), "jpeg", content
            )
            messages.append(
                (time_s + camera / 500, f"/audibot/{name}_camera/image_raw/compressed", message)
            )
        messages.append((time_s + 0.006, "/dist_to_path", number(-frame)))
        messages.append((time_s + 0.008, "/audibot/steering_cmd", number(frame / 2)))
    dataset = converted(write_bag(tmp_path / "bag", messages, storage))
    assert list(dataset.table.steering_rad) == [0, 0.5, 1, 1.5, 2]
    assert list(dataset.table.cte_m) == [0, -1, -2, -3, -4] and dataset.table.speed_mps.isna().all()
    assert dataset.frames(3) == tuple(image([3, camera]) for camera in range(3))


def test_a_bag_of_one_raw_camera_on_its_own_topics(tmp_path):
    row = np.r_[np.tile([255, 0, 0], 16), 0, 0].astype(np.uint8)  # blue, with padding
    messages = [(0.99, "/steer", number(0.25))] + [
        (
            t,
            "/cam",
            TYPES.types["sensor_msgs/msg/Image"](
                header(t), 16, 16, "bgr8", 0, 50, np.tile(row, 16)
            ),
        )
        for t in (1.0, 1.1, 9.0)
    ]
    bag = write_bag(tmp_path / "bag", messages)
    with pytest.raises(UserError, match=r"conversion\.topics\.centre= to one of /cam, /steer"):
        converted(bag)
    topics = ["conversion.topics.centre=/cam", "conversion.topics.steering=/steer"]
    dataset = converted(bag, *topics, "conversion.steering_scale=-2")
    assert list(dataset.table.steering_rad) == [-0.5, -0.5]  # the last frame's label is stale
    assert jpeg.decode(dataset.frames(0).centre)[8, 8] == pytest.approx([0, 0, 255], abs=3)


def test_what_is_not_recognised_says_what_would_be(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=r"Udacity.*Donkeycar.*ROS 2 bag"):
        converted(tmp_path / "empty")


@pytest.mark.parametrize(("name", "count"), [("udacity", 1500), ("donkeycar", 1000)])
def test_real_recordings_convert_whole(tmp_path, real_data, name, count):
    convert(compose(ConvertConfig, [f"source={real_data / name}", f"out={tmp_path}"]))
    dataset = open_dataset([tmp_path])
    assert len(dataset.table) == count
    source_bytes = sum(path.stat().st_size for path in (real_data / name).rglob("[!.]*.jpg"))
    assert sum(path.stat().st_size for path in dataset.chunks) < 1.05 * source_bytes
