"""The invariants of docs/safety.md, by their numbers, with faults injected into real processes.

Their deadlines are checked without a clock in tests/control/test_mux.py, and timed by measure.py.
"""

import math
import signal
import time
from functools import partial

import pytest
from actors import (
    CAMERAS,
    FROZEN,
    LIVE,
    STOP_NM,
    Cameras,
    Commands,
    Diagnostics,
    Gamepad,
    SimulatedTime,
    Source,
    grey,
    recorded,
    write_model,
)
from geometry_msgs.msg import TwistStamped
from harness import until
from nav_msgs.msg import Path
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy
from std_msgs.msg import Float64MultiArray


def assert_the_human_outranks_the_autopilot(bench, car, timeout_s):
    autopilot, human = Source(bench, "autopilot"), Source(bench, "teleop")

    def drive():
        autopilot.send(steering=0.25, throttle=0.5, brake=0.0, gear=0)

    car.until_driven(drive)
    until(lambda: 0.25 in car.steering, drive)
    pressed_s = []

    def press():
        pressed_s.append(time.time())
        human.send(brake=1234.0 + len(pressed_s))

    until(lambda: [nm for nm in car.brake if 1234 < nm < STOP_NM], press)
    taken_s, nm = next(
        (at_s, nm) for at_s, nm in zip(car.brake.times_s, car.brake, strict=False) if nm % STOP_NM
    )
    until(lambda: car.steering.since(taken_s) and 0.5 in car.throttle.since(taken_s), drive)
    free_s = pressed_s[int(nm) - 1235] + timeout_s
    assert car.steering.since(taken_s)[:1] == [0.25]
    assert not [at_s for at_s in car.steering.times_s if taken_s < at_s < free_s]
    assert {
        throttle
        for at_s, throttle in zip(car.throttle.times_s, car.throttle, strict=False)
        if taken_s < at_s < free_s
    } <= {0.0}


def test_1_a_human_brake_takes_every_channel_until_the_timeout(bench):
    bench.start("command_mux", timeout=1, overrides="mux.sources.teleop.timeout_s=0.01")
    assert_the_human_outranks_the_autopilot(bench, Commands(bench), timeout_s=1.0)


@pytest.fixture
def driving(bench, model):
    """Cameras, the autopilot and the mux, under way."""
    car, cameras = Commands(bench), Cameras(bench)
    bench.start("command_mux")
    autopilot = bench.start("autopilot")
    bench.repeat(cameras.shoot)
    car.until_driven()
    return car, cameras, autopilot


def test_2_a_hung_or_killed_autopilot_stops_the_car(driving):
    car, _, autopilot = driving
    autopilot.signal(signal.SIGSTOP)
    car.until_stopped()
    autopilot.signal(signal.SIGCONT)
    car.until_driven()
    autopilot.signal(signal.SIGKILL)
    car.until_stopped()


def test_2_a_faulty_camera_stops_the_car_until_it_mends(driving):
    car, cameras, autopilot = driving
    working = dict(vars(cameras))
    frozen_s = time.time()
    for fault in (
        {"images": [LIVE, LIVE, None]},
        {"delays_s": [1.0] * 3},
        {"clock": lambda: frozen_s},
    ):
        vars(cameras).update(fault)
        car.until_stopped()
        vars(cameras).update(working)
        car.until_driven()
    autopilot.says("stale frames")


def test_8_a_blind_camera_brakes_the_car_within_300_ms_and_says_why(bench, driving):
    car, cameras, autopilot = driving
    diagnostics, twist = Diagnostics(bench), bench.publisher(TwistStamped, "/audibot/twist")
    speed = TwistStamped()
    speed.twist.linear.x = 8.0
    bench.repeat(lambda: twist.publish(speed))
    for image, reason in (
        (grey(0), "blank"),
        (FROZEN, "frozen"),
        (grey(9)[:300], "no picture that decodes"),
        (b"", "no picture that decodes"),
    ):
        delays_s = []
        # A stall of a busy machine can only lengthen a trial, or bring the mux's own brake.
        while not (delays_s and delays_s[-1] < 0.3):
            assert len(delays_s) < 5, delays_s
            cameras.images = [LIVE] * 3
            status, _ = diagnostics.until("driving")
            assert status.level == status.OK
            car.until_driven()
            cameras.images, blind_s = [LIVE, image, LIVE], time.time()
            status, _ = diagnostics.until("stopping", reason)
            assert status.level == status.ERROR and reason in status.message
            delays_s.append(until(partial(car.braked_s, blind_s)) - blind_s)
        stopped_s = time.time()
        until(lambda since_s=stopped_s: len(car.brake.since(since_s)) > 10)
        assert all(car.brake.since(stopped_s)) and not any(car.throttle.since(stopped_s))
        autopilot.says(reason)
    cameras.images = [None] * 3
    diagnostics.until("waiting", "has a publisher, but it is silent")


def test_2_the_simulated_car_brakes_when_the_mux_dies(bench):
    twists, autopilot = bench.listen(TwistStamped, "/audibot/twist"), Source(bench, "autopilot")
    mux = bench.start("command_mux")
    bench.start("simulator", overrides="ros.real_time_factor=2")
    bench.repeat(lambda: autopilot.send(throttle=1.0))
    until(lambda: twists and twists[-1].twist.linear.x > 5)
    mux.signal(signal.SIGKILL)
    mux.wait()
    count = len(twists)
    until(lambda: len(twists) > count + 100)
    # In these five simulated seconds, drag alone would take off under 2 m/s.
    assert twists[-1].twist.linear.x == 0


def test_3_an_invalid_value_never_reaches_the_car_and_excess_is_clamped(bench):
    car, mux = Commands(bench), bench.start("command_mux")
    for name in ("autopilot", "teleop"):
        source = Source(bench, name)
        bad = {"steering": math.nan, "throttle": math.inf, "brake": -math.inf, "gear": 7}
        mux.says(f"from /{name}", lambda s=source, values=bad: s.send(**values))
        now_s = time.time()
        until(
            lambda t=now_s: (
                car.steering.since(t) and 1 in car.throttle.since(t) and 8000 in car.brake.since(t)
            ),
            lambda s=source: s.send(steering=-50.0, throttle=3.0, brake=1e9, gear=0),
        )
    assert set(car.steering) == {-10.05} and set(car.throttle) == {0, 1}
    assert set(car.brake) <= {0, STOP_NM, 8000} and set(car.gear) == {0}


def test_4_a_steady_stick_holds_the_car_and_a_silent_pad_lets_go(bench):
    car, human, pad = Commands(bench), Commands(bench, "teleop"), Gamepad(bench)
    autopilot = Source(bench, "autopilot")
    bench.start("command_mux", timeout=2.0)
    bench.start("teleop_command", max_steer=2, pad_timeout_s=2.0)
    bench.repeat(lambda: autopilot.send(steering=0.25, throttle=0.5, brake=0.0))
    bench.repeat(pad.report, 0.2)
    pad.axes = [1.0, 1.0]
    until(lambda: len(car.steering) > 10)
    assert not human.steering

    pad.deadman = 1
    until(lambda: car.steering.count(2.0) > 60)
    assert set(car.steering[car.steering.index(2.0) :]) == {2.0}
    pad.plugged_in = False
    until(lambda: car.steering[-10:] == [0.25] * 10)


def test_4_a_pad_that_lost_its_link_stops_the_car_and_keeps_the_autopilot_out(bench):
    car, pad, autopilot = Commands(bench), Gamepad(bench), Source(bench, "autopilot")
    telemetry = bench.listen(Float64MultiArray, "/telemetry")
    bench.start("command_mux", timeout=2.0)
    teleop = bench.start("teleop_command", pad_timeout_s=2.0)
    pad.axes, pad.deadman = [0.5, 1.0], 1
    bench.repeat(pad.report)
    car.until_driven(pad.tremble)
    bench.repeat(lambda: autopilot.send(steering=0.25, throttle=0.5, brake=0.0))
    lost_s = time.time()
    teleop.says("its link may be lost")
    car.until_stopped()
    labels = len(telemetry)
    car.until_stopped()
    assert len(telemetry) == labels
    car.until_driven(pad.tremble)
    assert 0.25 not in car.steering and set(car.throttle.since(lost_s)) == {0.0, 1.0}


def test_5_simulated_time_may_start_at_zero_pause_and_jump_back(bench, model):
    car, cameras, clock = Commands(bench), Cameras(bench), SimulatedTime(bench)
    cameras.clock = lambda: clock.time_s
    bench.start("command_mux", use_sim_time=True)
    bench.start("autopilot", use_sim_time=True)
    bench.repeat(lambda: (clock.tick(), cameras.shoot()))
    car.until_stopped()
    for start_s in (0.0, 500.0, 0.0):
        clock.time_s, clock.step_s = start_s, 0.05
        car.until_driven()
        clock.step_s = 0.0
        car.until_stopped()


@pytest.mark.parametrize("step_s", [0.0, -100.0, 100.0])
def test_5_the_humans_timeout_ignores_simulated_time(bench, step_s):
    clock = SimulatedTime(bench)
    clock.time_s, clock.step_s = 1e6 * abs(step_s) / 100, step_s
    bench.repeat(clock.tick)
    bench.start("command_mux", use_sim_time=True)
    assert_the_human_outranks_the_autopilot(bench, Commands(bench), timeout_s=0.5)


def test_6_a_node_names_the_input_that_is_missing_and_why(bench, model):
    misnamed = CAMERAS[0].replace("left_camera", "left_cam")
    cameras = Cameras(bench, [misnamed, "/unused", CAMERAS[2]])
    bench.publisher(Joy, "/front")
    bench.publisher(Path, "/road_path", qos_profile_sensor_data)
    autopilot, mpc = bench.start("autopilot", "front_image:=/front"), bench.start("mpc")
    autopilot.says(f"No left_image: nothing publishes {CAMERAS[0]}; to use {misnamed}")
    autopilot.says("No front_image: /front carries sensor_msgs/msg/Joy")
    autopilot.says(f"No right_image: {CAMERAS[2]} has a publisher, but it is silent")
    autopilot.says("Receiving right_image now", cameras.shoot)
    mpc.says("No road: QoS mismatch on /road_path").says("No odometry: nothing publishes")


def test_6_the_mux_never_advises_taking_the_persons_commands_for_the_autopilots(bench):
    Source(bench, "teleop")
    bench.start("command_mux").says("nothing publishes /autopilot/steering_cmd; start its source")


def test_6_cameras_out_of_sync_are_reported_and_not_driven_on(bench, model):
    commands, cameras = Commands(bench, "autopilot"), Cameras(bench)
    cameras.delays_s = [0.0, 0.0, 30.0]
    bench.start("autopilot").says("The cameras are out of sync", cameras.shoot)
    assert not commands.steering


def test_6_a_model_that_breaks_the_contract_is_refused_at_start(bench, tmp_path):
    model = write_model(tmp_path / "wrong.onnx", inputs=("left", "centre", "right"))
    autopilot = bench.start("autopilot", model_path=model)
    assert autopilot.wait() == 1
    assert "breaks the ONNX contract" in autopilot.output and autopilot.output.count("\n") == 1


class Recording:
    """A recorder that is connected, and a count of the frames that it has been sent."""

    def __init__(self, bench, **parameters):
        self.cameras, self.sent = Cameras(bench), 0
        self.telemetry = bench.publisher(Float64MultiArray, "/telemetry")
        self.process = bench.start("record_optimized", **parameters)
        # It says these only once it has itself discovered the publishers.
        for topic in ("/telemetry", *CAMERAS):
            self.process.says(f"{topic} has a publisher")
        publishers = (self.telemetry, *self.cameras.publishers)
        until(lambda: all(each.get_subscription_count() for each in publishers))

    def send(self, count, labelled=True):
        for _ in range(count):
            self.sent += 1
            if labelled:
                self.telemetry.publish(Float64MultiArray(data=[0.5, 0.1, 0.0, 9.0, 0.2, 0.0]))
            self.cameras.images = [grey(self.sent)] * 3
            self.cameras.shoot()
            time.sleep(0.01)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_7_an_interrupted_recorder_loses_no_frame(bench, number):
    patient = "recorder.frames_per_chunk=25 ros.max_frame_age_s=60 ros.max_telemetry_age_s=60"
    recording = Recording(bench, overrides=patient)
    recording.send(60)
    recording.process.signal(number)
    recording.process.signal(number)
    assert recording.process.wait() == 0
    samples = recorded(bench.folder / "data")
    assert [sample.frames.centre for sample in samples] == [grey(n + 1) for n in range(60)]
    assert {sample.measurements for sample in samples} == {(0.5, 0.1, 0.0, 9.0, 0.2, 0.0)}


def test_7_reversing_is_never_stored_even_if_no_speed_shows_it(bench):
    mux, recording = Source(bench, "audibot"), Recording(bench, overrides="ros.max_frame_age_s=60")
    recording.process.says("the car is reversing", lambda: (mux.send(gear=1), recording.send(1)))
    sent = recording.sent
    recording.send(10)
    recording.process.signal(signal.SIGINT)
    recording.process.wait()
    stored = {sample.frames.centre for sample in recorded(bench.folder / "data")}
    assert not stored & {grey(n + 1) for n in range(sent, sent + 10)}


def test_7_a_frame_with_stale_telemetry_is_never_stored(bench):
    recording = Recording(bench, overrides="ros.max_frame_age_s=60")
    recording.send(10)
    recording.process.says("Receiving telemetry now")
    time.sleep(0.5)
    recording.send(10, labelled=False)
    recording.process.signal(signal.SIGINT)
    recording.process.says("no fresh telemetry").wait()
    stored = {sample.frames.centre for sample in recorded(bench.folder / "data")}
    assert stored and stored <= {grey(n + 1) for n in range(10)}
