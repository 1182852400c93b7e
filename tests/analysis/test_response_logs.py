import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from iliar.analysis.latency import estimate_latency
from iliar.analysis.response_logs import read_responses
from iliar.errors import UserError
from tests.driving import configured, laps

CSV_COLUMNS = ("time_s", "steering_rad", "speed_mps", "yaw_rate_radps")
HEADER = ",".join(CSV_COLUMNS)


@pytest.fixture(scope="module")
def log():
    return laps("controller=stanley vehicle.latency_s=0.3 laps=0.2")


def delay_in(path, motion_topic="/twist", **keys):
    responses = read_responses(path, configured().vehicle, "/steering", motion_topic, **keys)
    return estimate_latency(responses, configured().vehicle, 0.45).delay_s


def test_a_saved_drive(log, tmp_path):
    log.save(tmp_path / "drive.npz")
    assert delay_in(tmp_path / "drive.npz") == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ","), ("\t", ".")])
def test_a_table_with_any_column_order_wall_clock_times_and_gaps(log, tmp_path, delimiter, mark):
    rows = [["note", *CSV_COLUMNS[::-1]]]
    for step in log.steps:
        time_s = 1.8e9 + step["time_s"]
        rows.append(["x", "", "", step["steering_rad"], time_s])
        rows.append(["x", step["yaw_rate_radps"], step["speed_mps"], "", time_s])
    text = "\r\n".join(delimiter.join(map(str, row)) for row in rows).replace(".", mark)
    (tmp_path / "log.csv").write_text(text, encoding="utf-8-sig")
    assert delay_in(tmp_path / "log.csv") == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no rows of numbers"),
        ("time_s,steering_rad,speed_mps\n0,0,0", "column yaw_rate_radps"),
        (f"{HEADER}\n0,,1,1\n0.1,,1,1", "holds no steering"),
        (f"{HEADER}\n0,0,0,0\n1,left,0,0", "line 3, column 2"),
        (f"{HEADER}\n0,0,0,0\n0,5,0,0,0", "has 5 values"),
        (f"{HEADER}\n0,0,0,0\n50,0,0,0\n100,0,0,0", "times in seconds"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, complaint):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(UserError, match=complaint):
        delay_in(tmp_path / "log.csv")


def test_units_are_named_in_the_header_or_mapped_and_wrong_ones_are_refused(log, tmp_path):
    def write(header, *scales):
        values = np.column_stack([log[name] for name in CSV_COLUMNS]) * scales
        np.savetxt(tmp_path / "log.csv", values, delimiter=",", header=header)
        return tmp_path / "log.csv"

    right = pytest.approx(0.3, abs=0.05)
    path = write("t (ms),SWA [deg],Tempo,gyro_z (°/s)", 1000, 57.3, 3.6, 57.3)
    with pytest.raises(UserError, match=r"no column speed_mps; it has 'Tempo'.*columns="):
        delay_in(path)
    assert delay_in(path, columns=["Tempo:speed_kmh"]) == right
    with pytest.raises(UserError, match=r"steering_scale=0\.017453"):
        delay_in(write(HEADER, 1, 57.3, 1, 1))
    assert delay_in(path, steering_scale=0.017453) == right
    with pytest.raises(UserError, match="yaw_rate_degps"):
        delay_in(write(HEADER, 1, 1, 1, 57.3))
    with pytest.raises(UserError, match="times less"):  # gentle, so within the lock
        delay_in(write(HEADER, 1, 2, 1, 2 / 57.3))


def test_a_ros_bag(log, tmp_path):
    store = get_typestore(Stores.ROS2_JAZZY)
    names = ("std_msgs/msg/Float64", "geometry_msgs/msg/Twist", "geometry_msgs/msg/Vector3")
    number, twist, vector = (store.types[name] for name in names)
    with Writer(tmp_path / "bag", version=9) as bag:
        steering = bag.add_connection("/steering", names[0], typestore=store)
        motion = bag.add_connection("/twist", names[1], typestore=store)
        for step in log.steps:
            time_ns = 18 * 10**17 + int(np.rint(step["time_s"] * 1e9))
            moving = twist(vector(step["speed_mps"], 0, 0), vector(0, 0, step["yaw_rate_radps"]))
            bag.write(
                steering, time_ns, store.serialize_cdr(number(step["steering_rad"]), names[0])
            )
            bag.write(motion, time_ns, store.serialize_cdr(moving, names[1]))
    assert delay_in(tmp_path / "bag") == pytest.approx(0.3, abs=0.05)
    with pytest.raises(UserError, match=r"set motion_topic= to one of .*/twist"):
        delay_in(tmp_path / "bag", "/odom")
    next((tmp_path / "bag").glob("*.db3")).write_bytes(b"broken")
    with pytest.raises(UserError, match="Cannot read"):
        delay_in(tmp_path / "bag")
