import itertools
import math
import signal
import sys
import time

import numpy as np
import pytest
from actors import LIVE, Cameras, Commands, Diagnostics, SimulatedTime, grey, write_model
from geometry_msgs.msg import PoseStamped, Transform, TransformStamped, TwistStamped, Vector3
from harness import until
from nav_msgs.msg import Odometry, Path
from std_msgs.msg import Float64, Float64MultiArray, Header
from tf2_msgs.msg import TFMessage

from iliar.config.ros import SimulatorConfig, compose_node
from iliar.recording.sidecar import read_sidecar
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
    cameras.images = [grey(204), LIVE, grey(51)]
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


def test_the_predicted_path_and_confidence_are_published_with_or_without_a_position(bench):
    line = [(2.65 * number, 0.5) for number in range(12)]
    config = compose_node(SimulatorConfig, {"overrides": "camera.height_m=2 vehicle.latency_s=0.2"})
    write_model(
        bench.folder / "m.onnx", setup=config.build_task().setup, path=line, confidence=[0.6]
    )
    paths, diagnostics = bench.listen(Path, "/predicted_path"), Diagnostics(bench)
    telemetry = bench.listen(Float64MultiArray, "/telemetry")
    autopilot = bench.start("autopilot", model_path="m.onnx", car_frame="base_link")
    bench.repeat(Cameras(bench).shoot)
    status, values = diagnostics.until("slowing")
    assert (status.level, values["confidence"]) == (status.WARN, "0.600")
    until(lambda: paths and telemetry)
    assert paths[0].header.frame_id == "base_link" and len(paths[0].poses) > 5
    assert points(paths[0])[:, 1] == pytest.approx(0.5, abs=0.01)
    # A camera that nobody described is taken to be the one that the model knows.
    assert "vehicle.latency_s is 0.45, and was 0.2." in autopilot.output
    assert "camera" not in autopilot.output.partition("another car")[2].partition("\n")[0]

    odometry, report = bench.publisher(Odometry, "/audibot/odom"), Odometry()
    report.pose.pose = to_pose(100, 0, math.pi / 2)
    until(lambda: telemetry[-1][6] == 100, lambda: odometry.publish(report))
    last = Telemetry.from_values(telemetry[-1])
    assert last.predicted_xy_m[:, 0] == pytest.approx(99.5, abs=0.01)


def test_a_camera_too_slow_for_the_mux_is_named_and_drives_once_the_mux_waits_longer(bench, model):
    cameras, car = Cameras(bench), Commands(bench)
    bench.repeat(cameras.shoot, 0.25)
    bench.start("autopilot").says("speed the camera up, or set mux.lapse_s=")
    bench.start("command_mux", overrides="mux.lapse_s=2")
    car.until_driven()
    driven_s = time.time()
    until(lambda: len(car.steering.since(driven_s)) > 5)
    assert all(car.throttle.since(driven_s))


def test_a_slow_model_skips_to_the_newest_frame(bench, tmp_path):
    commands, cameras = Commands(bench, "autopilot"), Cameras(bench)
    model = write_model(tmp_path / "slow.onnx", ballast=2)
    bench.start("autopilot", model_path=model, overrides="ros.max_frame_age_s=10000")
    cameras.clock = itertools.count(time.time() - 1000, 0.05).__next__
    until(lambda: commands.steering, cameras.shoot)
    for images in [[grey(level), LIVE, grey(0)] for level in range(156, 256)]:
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


def test_a_recorded_pose_is_that_at_the_frames_stamp(bench):
    """Odometry comes 40 ms before each frame, from a car that drives round a circle."""
    cameras, odometry = Cameras(bench), bench.publisher(Odometry, "/audibot/odom")
    telemetry = bench.publisher(Float64MultiArray, "/telemetry")
    recorder = bench.start("record_optimized", frames=20, overrides="ros.max_frame_age_s=1e4")
    start_s = time.time() - 1000
    stamps_s = itertools.count(start_s, 0.2)

    def pose(time_s):
        turn_rad = (time_s - start_s) / 2
        return 20 * math.sin(turn_rad), 20 * (1 - math.cos(turn_rad)), turn_rad

    def report():
        stamp_s = next(stamps_s)
        message = Odometry(header=Header(stamp=to_stamp(stamp_s - 0.04)))
        message.pose.pose = to_pose(*pose(stamp_s - 0.04))
        message.twist.twist.linear.x, message.twist.twist.angular.z = 10.0, 0.5
        odometry.publish(message)
        cameras.clock = lambda: stamp_s
        cameras.shoot()
        telemetry.publish(Float64MultiArray(data=[0.5, 0.1, 0.0, 10.0]))

    until(lambda: recorder.popen.poll() == 0, report)
    sidecar = read_sidecar(max((bench.folder / "data").rglob("*.bin")))
    (x_m, y_m, heading_rad), true = sidecar.geometry[-1].pose, pose(sidecar.time_s[-1])
    assert (x_m, y_m) == pytest.approx(true[:2], abs=1e-3)
    assert math.remainder(heading_rad - true[2], math.tau) == pytest.approx(0, abs=1e-3)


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


def test_a_node_ends_even_if_the_middleware_hangs_as_it_leaves(bench):
    script = """
import rclpy.node
from iliar_solution.start import start
rclpy.node.Node.destroy_node = lambda _: sum(range(10**15))
start("command_mux:CommandMux")
"""
    mux = bench.spawn([sys.executable, "-c", script], bench.environment).says("Ready.")
    mux.signal(signal.SIGINT)
    assert mux.wait() == -signal.SIGALRM
