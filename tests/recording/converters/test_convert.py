import pytest

from iliar.config.compose import compose
from iliar.config.data import ConvertConfig
from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from iliar.workflows.convert import convert
from tests.chunks import image
from tests.recording.converters.sources import LOCK_RAD, converted, sidecar, udacity


def test_missing_images_count_against_the_limit_and_spare_an_earlier_result(tmp_path):
    root = udacity(tmp_path)
    converted(root)
    next(root.glob("IMG/left*")).unlink()
    with pytest.raises(UserError, match="overwrite=true"):
        converted(root)
    with pytest.raises(UserError, match=r"1 of 3 frames are damaged .*image missing"):
        converted(root, "overwrite=true")
    assert len(open_dataset([tmp_path / "out"]).table) == 3
    assert len(converted(root, "overwrite=true", "data.max_damaged_share=0.5").table) == 2


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("folder", ["converted_logs", "converted_0000"])
def test_a_source_inside_out_is_left_alone(tmp_path, folder, overwrite):
    root = udacity(tmp_path).rename(tmp_path / folder)
    before = {path: path.read_bytes() for path in root.rglob("*.*")}
    config = compose(ConvertConfig, [f"source={root}", f"out={tmp_path}", f"overwrite={overwrite}"])
    if folder == "converted_0000":
        with pytest.raises(UserError, match=folder):
            convert(config)
    else:
        assert len(open_dataset([convert(config)]).table) == 3
    assert {path: path.read_bytes() for path in root.rglob("*.*")} == before


def test_the_users_keys_describe_the_car_and_the_rest_is_assumed(tmp_path):
    keys = ["vehicle.steering_ratio=1", "camera.height_m=1.4", "driving.lane_offset_m=0"]
    dataset = converted(udacity(tmp_path), *keys, "camera=front_only")
    setup = sidecar(dataset).origin.setup
    assert dataset.table.steering_rad[2] == pytest.approx(-LOCK_RAD / 17.3)
    assert setup.vehicle.max_road_wheel_rad == pytest.approx(10.05 / 17.3)
    assert dataset.frames(0) == (b"", image([0, 0]), b"") and setup.camera.names == ("centre",)
    assert setup.symmetric and not setup.is_assumed("vehicle.steering_ratio")
    assert (setup.camera.height_m, setup.is_assumed("camera.height_m")) == (1.4, False)
    assert (setup.camera.pitch_down_deg, setup.is_assumed("camera.pitch_down_deg")) == (7.8, True)


def test_a_steering_offset_is_taken_off_after_scaling(tmp_path):
    dataset = converted(udacity(tmp_path), "conversion.steering_offset_rad=0.1")
    assert list(dataset.table.steering_rad[[0, 2]]) == pytest.approx([-0.1, -LOCK_RAD - 0.1])
    assert sidecar(dataset).origin.details["steering_offset_rad"] == 0.1


@pytest.mark.parametrize(
    "key", ["conversion.topics.steering=/steer", "conversion.video_start_s=1", "camera.width_px=64"]
)
def test_a_key_that_the_source_has_no_use_for_is_refused(tmp_path, key):
    with pytest.raises(UserError, match=key.partition("=")[0].removesuffix(".steering")):
        converted(udacity(tmp_path), key)


def test_what_is_not_recognised_says_what_would_be(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=r"Udacity.*Donkeycar.*ROS 2 bag.*video"):
        converted(tmp_path / "empty")


@pytest.mark.parametrize(("name", "count"), [("udacity", 1500), ("donkeycar", 1000)])
def test_real_recordings_convert_whole(tmp_path, real_data, name, count):
    convert(compose(ConvertConfig, [f"source={real_data / name}", f"out={tmp_path}"]))
    dataset = open_dataset([tmp_path])
    assert len(dataset.table) == count
    source_bytes = sum(path.stat().st_size for path in (real_data / name).rglob("[!.]*.jpg"))
    assert sum(path.stat().st_size for path in dataset.chunks) < 1.05 * source_bytes
