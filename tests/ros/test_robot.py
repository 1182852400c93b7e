"""A small robot: one camera of any kind, and commands as a speed. Numbers are invariants'."""

import array
import json
import math
import signal
import time

import numpy as np
import pytest
from ackermann_msgs.msg import AckermannDriveStamped
from actors import Cameras, Gamepad, SimulatedTime, Source, recorded, road_picture
from geometry_msgs.msg import Twist, TwistStamped
from harness import until
from launch_file import Launch, LaunchStopped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Float64, Float64MultiArray, Header

from iliar.camera import jpeg
from iliar.camera.lens import Lens
from iliar.config.ros import NodeConfig, compose_node
from ros_nodes.geometry import to_pose, to_stamp
from ros_nodes.topics import LATCHED
from tests.lenses import photograph, worst_error_px

CONFIG = compose_node(NodeConfig, {"vehicle": "small_car"})
WHEELBASE_M, TOP_MPS = CONFIG.vehicle.wheelbase_m, CONFIG.driving.cruise_mps
KINDS = {"twist": Twist, "twist_stamped": TwistStamped, "ackermann": AckermannDriveStamped}


class Wheels:
    """Listens as the robot's driver does."""

    def __init__(self, bench, command_type):
        topic = "/drive" if command_type == "ackermann" else "/cmd_vel"
        self.heard = bench.listen(KINDS[command_type], topic)

    def since(self, time_s):
        """The speed and the road-wheel angle of each message."""
        return [self._read(message) for message in self.heard.since(time_s)]

    def until(self, speed_mps, angle_rad, meanwhile=lambda: None):
        now_s, wanted = time.time(), pytest.approx((speed_mps, angle_rad), abs=1e-6)
        until(lambda: wanted in self.since(now_s), meanwhile)

    def until_driven(self, meanwhile=lambda: None):
        now_s = time.time()
        until(lambda: any(speed > 0.2 for speed, _ in self.since(now_s)), meanwhile)

    def until_stopped(self, meanwhile=lambda: None):
        now_s = time.time()
        until(lambda: [speed for speed, _ in self.since(now_s)][-10:] == [0] * 10, meanwhile)

    @staticmethod
    def _read(message):
        if isinstance(message, AckermannDriveStamped):
            return message.drive.speed, message.drive.steering_angle
        twist = getattr(message, "twist", message)
        speed_mps, yaw_radps = twist.linear.x, twist.angular.z
        assert speed_mps or not yaw_radps  # or a differential drive would spin on the spot
        return speed_mps, math.atan(WHEELBASE_M * yaw_radps / speed_mps) if speed_mps else 0.0


class RawCamera:
    def __init__(self, bench, topic="/camera/image_raw"):
        self.picture = None
        self._count, self._publisher = 0, bench.publisher(Image, topic)

    def shoot(self):
        self._count += 1
        rgb = road_picture(self._count, (180, 320)) if self.picture is None else self.picture
        height, width = rgb.shape[:2]
        self._publisher.publish(
            Image(
                header=Header(stamp=to_stamp(time.time())),
                height=height,
                width=width,
                step=3 * width,
                encoding="bgr8",
                data=array.array("B", rgb[..., ::-1].tobytes()),
            )
        )


@pytest.fixture(params=KINDS)
def command_type(request):
    return request.param


def test_1_to_5_hold_for_each_kind_of_command(bench, command_type):
    wheels, clock = Wheels(bench, command_type), SimulatedTime(bench)
    autopilot, human = Source(bench, "autopilot"), Source(bench, "teleop")
    robot = {"vehicle": "small_car", "command_type": command_type, "use_sim_time": True}
    mux = bench.start("command_mux", timeout=1, car_frame="base_link", **robot)
    teleop = bench.start("teleop_command", pad_unchanged_s=0.5, pad_timeout_s=2, **robot)
    clock.time_s, clock.step_s = 1e6, -100.0  # 5: throughout, simulated time runs backwards
    bench.repeat(clock.tick)

    def drive(**changes):
        autopilot.send(**{"steering": 0.25, "throttle": 1.0, "brake": 0.0, "gear": 0} | changes)

    wheels.until_stopped()
    wheels.until(TOP_MPS, 0.25, drive)
    if command_type != "twist":
        assert wheels.heard[-1].header.frame_id == "base_link"

    # 1: a person's lightest brake stops it, and the autopilot waits for the timeout.
    until(lambda: "teleop drives" in mux.output, lambda: (drive(), human.send(brake=1e-3)))
    pressed_s = time.time()
    human.send(brake=1e-3)
    wheels.until_driven(drive)
    early = wheels.since(pressed_s)[: -len(wheels.since(pressed_s + 1)) or None]
    assert len(early) > 5 and {speed for speed, _ in early} == {0}

    wheels.until_stopped()  # 2: no source is live

    # 3: an excess is clamped, and an invalid value on any channel stops it.
    for invalid in ({"steering": math.nan}, {"throttle": math.inf}, {"gear": 7}):
        wheels.until(TOP_MPS, -0.52, lambda: drive(steering=-50.0, throttle=9.0))
        wheels.until_stopped(lambda changes=invalid: drive(**changes))
    assert all(
        0 <= speed <= TOP_MPS + 1e-6 and abs(angle) < 0.53 for speed, angle in wheels.since(0)
    )

    # 4: a pad that lost its link stops it, and keeps the autopilot out.
    pad = Gamepad(bench)
    pad.axes, pad.deadman = [0.0, 1.0], 1
    bench.repeat(pad.report)
    bench.repeat(drive)
    wheels.until(TOP_MPS, 0.0, pad.tremble)
    teleop.says("its link may be lost")
    wheels.until_stopped()
    pad.deadman = 0
    wheels.until(TOP_MPS, 0.25)

    mux.signal(signal.SIGINT)
    assert mux.wait() == 0
    until(lambda: wheels.since(0)[-1][0] == 0)
    assert bench.node.count_publishers("/audibot/throttle_cmd") == 0


@pytest.mark.parametrize("command_type", ["twist", "ackermann"])
def test_an_expert_drives_a_simulated_robot_which_stops_when_the_mux_dies(bench, command_type):
    odometry, cte = bench.listen(Odometry, "/odom"), bench.listen(Float64, "/dist_to_path")
    launch = Launch(
        bench,
        "autopilot.launch.xml",
        vehicle="small_car",
        circuit="random:7",
        command_type=command_type,
        odometry_topic="/odom",
        world_frame="map",
        car_frame="base_link",
        overrides="controller=pure_pursuit",
    )

    def speeds_mps():
        return [each.twist.twist.linear.x for each in odometry]

    until(lambda: sum(speeds_mps()) * 0.05 > 6)
    assert (odometry[-1].header.frame_id, odometry[-1].child_frame_id) == ("map", "base_link")
    assert 1 < max(speeds_mps()) < 1.05 * TOP_MPS and max(map(abs, cte)) < 0.1
    launch.nodes["command_mux"].signal(signal.SIGKILL)
    until(lambda: speeds_mps()[-10:] == [0] * 10)


def test_6_the_mux_says_why_no_robot_hears_it(bench):
    bench.listen(TwistStamped, "/cmd_vel")
    bench.start("command_mux", command_type="twist").says(
        "/cmd_vel is read as geometry_msgs/msg/TwistStamped; set ros.command_type"
    )


def test_the_robots_launch_drives_on_a_raw_image_with_only_the_cars_packages(bench, model):
    absent = bench.folder / "absent"
    absent.mkdir()
    for name in ("scipy", "casadi", "numba", "matplotlib", "pygame", "onnx", "PIL"):
        (absent / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    bench.environment["PYTHONPATH"] += f":{absent}"
    wheels, camera = Wheels(bench, "twist"), RawCamera(bench)
    telemetry = bench.listen(Float64MultiArray, "/telemetry")
    launch = Launch(bench, "robot.launch.xml")
    assert launch.nodes.keys() == {"autopilot", "command_mux", "teleop_command"}
    bench.repeat(camera.shoot, 1 / 8)
    wheels.until_driven()

    odometry, report = bench.publisher(Odometry, "/odom"), Odometry()
    report.twist.twist.linear.x = 0.75
    bench.repeat(lambda: odometry.publish(report))
    until(lambda: telemetry[-1][3] == 0.75)
    camera.picture = np.zeros((180, 320, 3), np.uint8)
    wheels.until_stopped()
    camera.picture = None
    wheels.until_driven()
    with pytest.raises(LaunchStopped, match="needs scipy, which is not installed"):
        Launch(bench, "autopilot.launch.xml", sim="none")


def record(bench, shoot, frames=5, overrides=""):
    """Has a person drive a robot. Returns the last picture, and its sidecar."""
    pad, odometry = Gamepad(bench), bench.publisher(Odometry, "/odom")
    pad.deadman = 1
    overrides += f" frames={frames} teleop.pad_unchanged_s=999 ros.max_frame_age_s=9"
    launch = Launch(bench, "robot.launch.xml", mode="record", overrides=overrides)

    def report():
        report = Odometry(header=Header(stamp=to_stamp(time.time())))
        report.pose.pose = to_pose(3, 4, 0.5)
        odometry.publish(report)
        pad.report()
        shoot()

    recorder = launch.nodes["record_optimized"]
    until(lambda: recorder.popen.poll() == 0, report)
    frames = recorded(bench.folder / "data")[-1].frames
    assert not (frames.left or frames.right)
    sidecar = json.loads(max((bench.folder / "data").rglob("chunk*.json")).read_text())
    return jpeg.decode(frames.centre), sidecar


def test_a_recording_says_what_is_known_of_the_robot(bench):
    camera = RawCamera(bench)
    camera.picture = np.full((720, 1280, 3), (200, 100, 20), np.uint8)
    rgb, sidecar = record(bench, camera.shoot, 10, "camera.height_m=0.3")
    assert rgb.shape == (120, 213, 3) and rgb[60, 100] == pytest.approx((200, 100, 20), abs=4)
    setup = sidecar["origin"]["setup"]
    assert (setup["camera"]["height_m"], setup["camera"]["width_px"]) == (0.3, 213)
    assert "camera.height_m" not in setup["assumed"]
    assert {"camera.field_of_view_deg", "driving.lane_offset_m"} <= set(setup["assumed"])
    assert sidecar["geometry"][-1][:2] == [[3, 4, 0.5], None]


@pytest.mark.parametrize("compressed", [False, True])
def test_camera_info_undoes_a_wide_lens(bench, compressed):
    lens = Lens(640, 480, 250.0, 250.0, 316.0, 243.0, "equidistant", (-0.03, 0.0, 0.0, 0.0))
    info = CameraInfo(width=640, height=480, distortion_model=lens.model, d=lens.coefficients)
    info.k = [250.0, 0.0, 316.0, 0.0, 250.0, 243.0, 0.0, 0.0, 1.0]
    bench.publisher(CameraInfo, "/camera/camera_info", LATCHED).publish(info)
    picture, overrides = photograph(lens, (240, 320)), ""
    if compressed:
        camera = Cameras(bench, ["/camera/image_raw/compressed"])
        camera.images = [jpeg.encode(picture, 95)]
        overrides = "ros.image_topic=/camera/image_raw/compressed"
    else:
        camera = RawCamera(bench)
        camera.picture = picture
    rgb, sidecar = record(bench, camera.shoot, overrides=overrides)
    assert worst_error_px(rgb, CONFIG.camera) < 0.6
    assert "camera.field_of_view_deg" not in sidecar["origin"]["setup"]["assumed"]


def test_the_robots_launch_can_bring_a_simulated_robot_with_one_camera(bench, model):
    images = bench.listen(CompressedImage, "/simulated/camera/image_raw")
    odometry = bench.listen(Odometry, "/simulated/odom")
    Launch(bench, "robot.launch.xml", sim="builtin", circuit="random:7", command_type="ackermann")
    until(lambda: images and odometry and odometry[-1].twist.twist.linear.x > 0.3)
    assert jpeg.decode(images[-1].tobytes()).shape == (120, 160, 3)
    assert bench.node.count_publishers("/audibot/left_camera/image_raw/compressed") == 0
    assert bench.node.count_publishers("/drive") == 0  # the real robot stays still
