import itertools
import math
import time

import numpy as np
import pytest
from actors import Cameras, Commands, SimulatedTime, grey, write_model
from geometry_msgs.msg import PoseStamped, Transform, TransformStamped, TwistStamped, Vector3
from harness import until
from nav_msgs.msg import Odometry, Path
from std_msgs.msg import Float64, Float64MultiArray, Header
from tf2_msgs.msg import TFMessage

from iliar.config.ros import SimulatorConfig, compose_node
from iliar.road.circuits import load_circuit
from iliar.vehicle.messages import Command, Telemetry
from ros_nodes.geometry import to_pose, to_stamp
from ros_nodes.topics import LATCHED


def link(parent, child, x_m, y_m, heading_rad):
    turn = to_pose(0, 0, heading_rad).orientation
    transform = Transform(translation=Vector3(x=float(x_m), y=float(y_m)), rotation=turn)
    stamped = TransformStamped(
        header=Header(frame_id=parent), child_frame_id=child, transform=transform
    )
    return TFMessage(transforms=[stamped])


def points(path):
    return np.array([(each.pose.position.x, each.pose.position.y) for each in path.poses])


def test_the_autopilot_steers_by_its_cameras_and_obeys_its_parameters(bench, model):
    commands, cameras = Commands(bench, "autopilot"), Cameras(bench, ["/l", "/f", "/r"])
    telemetry = bench.listen(Float64MultiArray, "/telemetry")
    twist, speed = bench.publisher(TwistStamped, "/audibot/twist"), TwistStamped()
    speed.twist.linear.x = 2.0
    cameras.images = [grey(204), grey(0), grey(51)]
    remaps = ("left_image:=/l", "front_image:=/f", "right_image:=/r")
    bench.start("autopilot", *remaps, max_throttle=0.2, overrides="controller.max_throttle=0.4")
    bench.repeat(lambda: (twist.publish(speed), cameras.shoot()))
    until(lambda: commands.steering and commands.throttle and telemetry and telemetry[-1][3] == 2)
    assert commands.steering[-1] == pytest.approx(0.6, abs=0.01) == telemetry[-1][0]
    assert commands.throttle[-1] == 0.2

    refusal = bench.set_parameter("autopilot", "max_throttle", 7.0)
    assert not refusal.successful and "max_throttle=7.0" in refusal.reason
    assert bench.set_parameter("autopilot", "max_throttle", 0.1).successful
    until(lambda: commands.throttle[-1] == 0.1)


def test_a_slow_model_skips_to_the_newest_frame(bench, tmp_path):
    commands, cameras = Commands(bench, "autopilot"), Cameras(bench)
    model = write_model(tmp_path / "slow.onnx", ballast=2)
    bench.start("autopilot", model_path=model, overrides="ros.max_frame_age_s=10000")
    cameras.clock = itertools.count(time.time() - 1000, 0.05).__next__
    until(lambda: commands.steering, cameras.shoot)
    for images in [[grey(level), grey(0), grey(0)] for level in range(156, 256)]:
        cameras.images = images
        cameras.shoot()
    until(lambda: commands.steering[-1] == pytest.approx(1.0, abs=0.002))
    assert sum(steering > 0.5 for steering in commands.steering) < 50


@pytest.mark.parametrize("expert", ["mpc", "pure_pursuit", "stanley", "path_follower"])
def test_an_expert_brings_a_car_back_to_the_centre_line(bench, expert):
    """The probe is the car, and waits for each command, so that load changes nothing."""
    config, road = compose_node(SimulatorConfig, {}), load_circuit("circuit1")
    sim = config.build_sim(config.build_world(road, 0))
    start = sim.world.on_centre_line(0.0, 3.5)
    sim.place(start._replace(y_m=start.y_m + 1.5))
    commands, clock = Commands(bench, "autopilot"), SimulatedTime(bench)
    telemetry = bench.listen(Float64MultiArray, "/telemetry")
    odometry, twist = (
        bench.publisher(Odometry, "/audibot/odom"),
        bench.publisher(TwistStamped, "/audibot/twist"),
    )
    tf = bench.publisher(TFMessage, "/tf")
    bench.start("path_publisher", circuit="circuit1.sdf")
    bench.start(expert, use_sim_time=True, overrides="controller=autopilot controller.threads=2")
    if expert == "path_follower":
        bench.start("dist_to_path")

    def report():
        state = sim.state
        clock.time_s = max(clock.time_s, sim.time_s)
        clock.tick()
        message = Odometry(header=Header(stamp=to_stamp(clock.time_s)))
        message.pose.pose = to_pose(*state[:3])
        message.twist.twist.linear.x, message.twist.twist.angular.z = state[3], state[5]
        twist.publish(TwistStamped(twist=message.twist.twist))
        odometry.publish(message)
        tf.publish(link("world", "base_footprint", *state[:3]))

    clock.step_s = 0.05
    until(lambda: len(telemetry) > 2 and commands.steering, report)
    clock.time_s = clock.step_s = 0.0
    for _ in range(160):
        sim.step(Command(*telemetry[-1][:3]), 0.05)
        until(lambda count=len(telemetry): len(telemetry) > count, report)  # noqa: B008
    last = Telemetry.from_values(telemetry[-1])
    assert telemetry[0][4] == pytest.approx(1.5, abs=0.01) and commands.steering[2] < 0
    assert abs(road.locate(*sim.state[:3]).cte_m) < 0.3 and sim.state.speed_mps > 3
    assert (last.x_m, last.y_m) == pytest.approx(sim.state[:2], abs=1.0)
    assert len(last.predicted_xy_m) >= (30 if expert == "mpc" else 0)


def test_a_repeated_path_gives_lanes_and_a_distance_through_a_chain_of_frames(bench):
    road, tf = bench.publisher(Path, "/road_path"), bench.publisher(TFMessage, "/tf")
    bench.publisher(TFMessage, "/tf_static", LATCHED).publish(
        link("world", "odom", 10, 0, math.pi / 2)
    )
    path = Path(poses=[PoseStamped(pose=to_pose(x_m, 0, 0)) for x_m in range(0, 50, 5)])
    lanes = bench.listen(Path, "/lane_path"), bench.listen(Path, "/opposite_lane_path")
    distance = bench.listen(Float64, "/dist_to_path")
    bench.start("path_dilater", offset=2)
    dist_to_path = bench.start("dist_to_path")
    bench.repeat(lambda: road.publish(path))
    dist_to_path.says(
        "No transform from world to base_footprint",
        lambda: tf.publish(link("odom", "arm", 0, 0, 0)),
    )
    until(
        lambda: distance and all(lanes), lambda: tf.publish(link("odom", "base_footprint", 3, 1, 0))
    )
    assert distance[-1] == pytest.approx(3.0)
    assert points(lanes[0][-1])[:, 1] == pytest.approx(-2.0)
    assert points(lanes[1][-1])[:, 1] == pytest.approx(2.0)


def test_the_road_reaches_a_late_listener_that_asks_for_no_latching(bench):
    bench.start("path_publisher", circuit="circuit2", overrides="circuit=random:7").says("Ready.")
    [path, *_] = until(lambda heard=bench.listen(Path, "/road_path"): heard)  # noqa: B008
    assert path.header.frame_id == "world"
    assert points(path) == pytest.approx(load_circuit("random:7").xy_m, abs=1e-6)


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"timeout": -1}, "timeout_s=-1"),
        ({"overrides": "vehicle.latency=0.3"}, "did you mean vehicle.latency_s?"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line(bench, parameters, complaint):
    mux = bench.start("command_mux", **parameters)
    assert mux.wait() == 1 and complaint in mux.output and mux.output.count("\n") == 1
