"""Runs in the car's environment, on the bench of the ROS suite."""

import signal
import subprocess

from actors import write_model
from geometry_msgs.msg import TwistStamped
from harness import until
from launch_file import Launch

from tests.ros.conftest import bench, prefix  # noqa: F401


def test_the_autopilot_launch_drives_gazebos_car_and_ctrl_c_stops_the_server(bench):  # noqa: F811
    scratch = bench.folder / "scratch"
    scratch.mkdir()
    bench.environment["TMPDIR"] = str(scratch)
    model, twists = (
        write_model(bench.folder / "m.onnx"),
        bench.listen(TwistStamped, "/audibot/twist"),
    )
    launch = Launch(bench, "autopilot.launch.xml", sim="gazebo", onnx_filename=str(model))
    until(lambda: twists and twists[-1].twist.linear.x > 2)
    servers = ["pgrep", "--full", f"{scratch}/iliar-gazebo-"]
    assert subprocess.run(servers, capture_output=True).stdout
    launch.nodes["simulator"].signal(signal.SIGINT)
    assert launch.nodes["simulator"].wait() == 0
    assert not subprocess.run(servers, capture_output=True).stdout
