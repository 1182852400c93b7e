import contextlib
import importlib.util
import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from actors import Commands, Gamepad, recorded, write_model
from geometry_msgs.msg import TwistStamped
from harness import PACKAGE, REPOSITORY, colcon_build, until
from launch_file import Launch, LaunchStopped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64, Float64MultiArray

from iliar.recording.sidecar import read_sidecar
from iliar.road.circuits import load_circuit
from iliar.vehicle.messages import State

AROUND_THE_DRIVER = {
    "command_mux", "teleop_command", "path_publisher", "path_dilater", "dist_to_path"
}  # fmt: skip


def listening_addresses(process):
    descriptors = set()
    for link in Path(f"/proc/{process.popen.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            descriptors.add(os.readlink(link))
    tables = (table for kind in ("udp", "tcp") for table in Path("/proc/net").glob(f"{kind}*"))
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    return {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in descriptors}


def test_the_default_autopilot_launch_drives_and_listens_on_loopback_alone(bench, model):
    twists = bench.listen(TwistStamped, "/audibot/twist")
    distance = bench.listen(Float64, "/dist_to_path")
    launch = Launch(bench, "autopilot.launch.xml")
    assert launch.nodes.keys() == {"simulator", "autopilot", *AROUND_THE_DRIVER}
    until(lambda: distance and twists and twists[-1].twist.linear.x > 2)
    for process in launch.nodes.values():
        assert listening_addresses(process.says("Ready.")) == {"0100007F"}
        process.signal(signal.SIGINT)
    statuses = [process.wait() for process in launch.nodes.values()]
    assert set(statuses) <= {0, -signal.SIGALRM} and statuses.count(0) >= len(statuses) - 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "iliar export out=models filename=PilotNetResNet.onnx"),
        ({"overrides": "controller=pid vehicle.mass=1"}, "did you mean vehicle.mass_kg"),
        ({"overrides": "controller=pid", "circuit": "it's $(not) here"}, r"it's \$\(not\) here"),
    ],
)
def test_a_mistake_stops_the_launch_before_any_node_starts(bench, arguments, complaint):
    with pytest.raises(LaunchStopped, match=complaint):
        Launch(bench, "autopilot.launch.xml", **arguments)
    assert not bench.processes


def test_overrides_reach_the_driver_the_mux_and_the_simulator(bench):
    car, twists = Commands(bench), bench.listen(TwistStamped, "/audibot/twist")
    overrides = "controller=pid controller.gains.kp=0.5 mux.stop_brake_share=1 driving.rate_hz=25"
    launch = Launch(bench, "autopilot.launch.xml", overrides=overrides, circuit="random:7")
    until(lambda: len(twists) > 1 and twists[-1].twist.linear.x > 1)
    assert (
        twists[-1].header.stamp.nanosec % 40_000_000
        == 0
        == twists[0].header.stamp.nanosec % 40_000_000
    )
    launch.nodes["autopilot"].says("Driving with Pid").signal(signal.SIGKILL)
    until(lambda: car.brake[-5:] == [8000.0] * 5)


def test_without_a_simulator_the_model_is_found_in_the_share_folder(bench):
    model = write_model(bench.prefix / "share" / PACKAGE / "models/mine.onnx")
    launch = Launch(
        bench, "autopilot.launch.xml", ["joy"], sim="none", onnx_filename="models/mine.onnx"
    )
    assert launch.nodes.keys() == {"autopilot", "joy_node", *AROUND_THE_DRIVER}
    launch.nodes["autopilot"].says(f"Driving with {model}")


def test_a_world_without_a_car_keeps_time(bench):
    bench.environment["DISPLAY"] = ":0"
    clock = bench.listen(Clock, "/clock")
    launch = Launch(bench, "simu_gui.launch.xml", ["rviz2"], spawn_car="false")
    until(lambda: len(clock) > 10)
    assert bench.node.count_publishers("/audibot/odom") == 0
    rviz = yaml.safe_load(Path(launch.nodes["rviz2"].split()[1]).read_text())
    assert rviz["Visualization Manager"]["Global Options"]["Fixed Frame"] == "world"


def test_collecting_labels_a_takeover_with_the_humans_commands(bench):
    pad, telemetry = Gamepad(bench), bench.listen(Float64MultiArray, "/telemetry")
    overrides = "teleop.max_steer=0.125 teleop.pad_timeout_s=9 mux.sources.teleop.timeout_s=9"
    overrides += " mux.lapse_s=9 teleop.pad_unchanged_s=999 recorder.frames_per_chunk=20"
    launch = Launch(
        bench, "collect.launch.xml", out="my data", dashboard="true", overrides=overrides
    )
    out = bench.folder / "my data"

    def labels():
        return [sample.measurements.steering_rad for sample in recorded(out)]

    pad.axes = [1.0, 0.0]
    bench.repeat(pad.report)
    until(labels)
    launch.nodes["dashboard"].says("Ready.")
    pad.deadman = 1
    until(lambda: [values[0] for values in telemetry[-20:]] == [0.125] * 20)
    until(lambda: labels()[-20:] == [0.125] * 20)
    assert labels()[0] != 0.125
    sidecar = json.loads(min(out.rglob("*.json")).read_text())
    assert sidecar["origin"]["deliberate_recoveries"]
    assert sidecar["origin"]["details"]["circuit"] == "circuit3"
    assert launch.nodes["dashboard"].popen.poll() is None


def test_an_expert_records_a_count_of_frames_in_its_lane_with_the_line_ahead(bench):
    cte = bench.listen(Float64, "/dist_to_path")
    arguments = {"controller": "stanley", "frames": "80", "disturb": "false"}
    launch = Launch(
        bench, "collect.launch.xml", overrides="driving.lane_offset_m=-2.5", **arguments
    )
    assert launch.nodes["record_optimized"].wait() == 0
    launch.nodes["expert"].says("Driving with Stanley")
    assert len(recorded(bench.folder / "data")) == 80
    sidecar = read_sidecar(max((bench.folder / "data").rglob("*.bin")))
    setup, geometry = sidecar.origin.setup, sidecar.geometry[-1]
    assert (setup.lane_offset_m, setup.assumed, setup.vehicle.wheelbase_m) == (-2.5, (), 2.65)
    road, car = load_circuit("circuit3"), State(*geometry.pose)
    line = car.to_world_frame(np.array(geometry.line_ahead_m).view(complex))
    assert road.locate(*geometry.pose).cte_m == pytest.approx(-2.5, abs=0.1)
    assert [road.locate(at.real, at.imag).cte_m for at in line] == pytest.approx(
        [-2.5] * 21, abs=0.02
    )
    recorded_m = [sample.measurements.cte_m for sample in recorded(bench.folder / "data")]
    assert max(map(abs, [*cte, *recorded_m])) < 0.1


def test_the_cars_environment_has_no_training_stack():
    assert not any(map(importlib.util.find_spec, ("torch", "pytorch_lightning", "mlflow")))


def test_an_installed_wheel_is_a_ros_package(bench, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, REPOSITORY], check=True)
    [wheel] = tmp_path.glob("*.whl")
    top = {name.partition("/")[0].partition("-")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert top == {"iliar", PACKAGE}
    prefix = tmp_path / "prefix"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--ignore-installed"]
    subprocess.run([*install, "--prefix", prefix, wheel], check=True)
    for name, value in bench.environment.items():
        bench.environment[name] = value.replace(str(bench.prefix), str(prefix))
    bench.prefix = prefix
    Launch(bench, "simu_gui.launch.xml", spawn_car="false").nodes["simulator"].says("Ready.")


def test_a_symlink_install_works_too(bench, tmp_path):
    colcon_build(tmp_path, "--symlink-install")
    script = f". install/setup.sh && exec install/{PACKAGE}/lib/{PACKAGE}/command_mux"
    bench.spawn(["sh", "-c", script], bench.environment | {"PYTHONPATH": ""}).says("Ready.")
