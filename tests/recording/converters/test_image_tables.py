import math
import re

import numpy as np
import pytest

from iliar.errors import UserError
from tests.chunks import image
from tests.recording.converters.sources import LOCK_RAD, VALUES, converted, sidecar, udacity

STEERING_RAD = pytest.approx([0, 0.085 * LOCK_RAD, -LOCK_RAD])
SWAPPED = [(throttle, steering, 0, speed) for steering, throttle, _, speed in VALUES]


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"header": "center,left,right,steering,throttle,brake,speed", "delimiter": ", "},
        {"header": "image,image,image,value,value,value,value", "end": "\r\n"},
        {"header": "Center Image,Left Image,Right Image,Steering Angle,Throttle,Break,Speed"},
        {"folder": "C:\\Users\\René Martin\\Bureau, vieux\\IMG\\"},
        {"folder": "/home/elsewhere/run 2/IMG/"},
        {"delimiter": ", ", "decimal": ","},
        {"delimiter": ", ", "decimal": ",", "header": "center,left,right,steer,gas,brake,speed"},
        {"delimiter": ";", "decimal": ","},
    ],
)
def test_udacity_logs_in_every_form(tmp_path, form):
    dataset = converted(udacity(tmp_path, **form))
    table = dataset.table
    assert list(table.steering_rad) == STEERING_RAD
    assert list(table.speed_mps) == pytest.approx([6.3e-7, 5.445, 1.341], rel=0.01)
    assert list(table.brake_nm) == [0, 0, 4000] and table.throttle[1] == 0.128
    assert table.cte_m.isna().all() and np.diff(table.time_s) == pytest.approx(0.1, abs=1e-3)
    assert dataset.frames(1) == (image([1, 1]), image([1, 0]), image([1, 2]))
    origin = sidecar(dataset).origin
    assert table.steering_rad[1] / origin.details["scales"]["steering"] == pytest.approx(-0.085)
    assert (origin.setup.rate_hz, origin.setup.camera.side_yaw_deg) == (10, 0)


def test_a_header_is_believed(tmp_path):
    header = "center,left,right,throttle,steering,reverse,speed"
    table = converted(udacity(tmp_path, header=header, rows=SWAPPED)).table
    assert list(table.steering_rad) == STEERING_RAD and table.brake_nm.isna().all()


def test_unknown_names_are_refused_until_they_are_mapped(tmp_path):
    root = udacity(tmp_path, header="center,left,right,Gas,Lenkung,Bremse,km/h", rows=SWAPPED)
    with pytest.raises(UserError, match=r"no column steering.*'Lenkung'.*conversion\.columns="):
        converted(root)
    with pytest.raises(UserError, match=r"'Bremse', 'km/h' are not understood"):
        converted(root, "conversion.columns=[Lenkung:steering]")
    table = converted(root, "conversion.columns=[Lenkung:steering,6:unused,kmh:speed_kmh]").table
    assert list(table.steering_rad) == STEERING_RAD
    assert table.speed_mps[2] == pytest.approx(3 / 3.6)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"decimal": ","}, "decimal commas"),
        ({"rows": SWAPPED}, "add a header"),
        ({"rows": [(12.5, 0, 0, 3)]}, "not between -1 and 1"),
    ],
)
def test_an_ambiguous_log_is_refused_and_leaves_nothing(tmp_path, form, cause):
    with pytest.raises(UserError, match=cause):
        converted(udacity(tmp_path, **form))
    assert not (tmp_path / "out").exists()


def test_a_log_with_only_its_centre_camera(tmp_path):
    log = udacity(tmp_path) / "driving_log.csv"
    log.write_text(re.sub(r"IMG/(left|right)[^,]*", "", log.read_text()))
    dataset = converted(log)
    assert list(dataset.table.steering_rad) == STEERING_RAD
    assert dataset.frames(1) == (b"", image([1, 0]), b"")


def test_a_line_that_lost_its_image_names_is_counted(tmp_path):
    log = udacity(tmp_path) / "driving_log.csv"
    log.write_text(re.sub(r"IMG/\w*_100\.jpg", "", log.read_text()))
    with pytest.raises(UserError, match=r"1 of 3 frames are damaged .*line 2"):
        converted(log)


def test_a_garbled_value_costs_its_line_and_an_unknown_one_does_not(tmp_path):
    log = udacity(tmp_path) / "driving_log.csv"
    log.write_text(log.read_text().replace("12.18", "#REF!").replace("1.4E-06", "NaN"))
    table = converted(log, "data.max_damaged_share=0.5").table
    assert list(table.speed_mps) == pytest.approx([math.nan, 1.341], rel=0.01, nan_ok=True)


def test_backing_up_on_the_brake_key_is_left_out(tmp_path):
    pedals_and_mph = [(1, 0, 5), (0, 1, 0.2), (0, 1, 2), (0, 1, 4), (1, 0, 1), (1, 0, 3)]
    rows = [(number / 10, *values) for number, values in enumerate(pedals_and_mph)]
    table = converted(udacity(tmp_path, rows=rows)).table
    assert list(table.steering_rad / -LOCK_RAD) == pytest.approx([0, 0.1, 0.5])


def test_any_table_that_names_images(tmp_path):
    (tmp_path / "run/frames").mkdir(parents=True)
    text = "Speed (km/h),timestamp,Steering [°],gear,filename,x,y,yaw\n"
    for number, gear in enumerate("DDRD"):
        (tmp_path / f"run/frames/{number}.jpg").write_bytes(image(number, (16, 32)))
        text += (
            f"36,{1.6e12 + 40 * number:.0f},{10 * number},{gear},frames/{number}.jpg,0,{number},"
        )
        text += "1.57\n"
    (tmp_path / "run/log.csv").write_text(text)
    dataset = converted(tmp_path / "run")
    assert list(dataset.table.steering_rad) == pytest.approx(np.radians([0, 10, 30]))
    assert list(dataset.table.speed_mps) == pytest.approx([10] * 3)
    assert sidecar(dataset).geometry[2].pose == (0, 3, 1.57)
    setup = sidecar(dataset).origin.setup
    assert (setup.rate_hz, setup.camera.width_px, setup.camera.height_px) == (25, 32, 16)
    (tmp_path / "run/log.csv").write_text(text.replace("1.57", "0"))
    with pytest.raises(UserError, match="'yaw' is not the direction"):
        converted(tmp_path / "run", "overwrite=true")


def test_side_cameras_with_rows_of_their_own_are_not_mixed_into_the_drive(tmp_path):
    text = "timestamp,filename,angle,speed\n"
    for number, camera in enumerate(["left", "center", "right"] * 2):
        (tmp_path / camera).mkdir(exist_ok=True)
        (tmp_path / f"{camera}/{number}.jpg").write_bytes(image(number))
        text += f"{number / 60},{camera}/{number}.jpg,{number / 10},5\n"
    (tmp_path / "all.csv").write_text(text)
    dataset = converted(tmp_path / "all.csv")
    assert list(dataset.table.steering_rad) == [0.1, 0.4] and dataset.frames(1).centre == image(4)
