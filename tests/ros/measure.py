"""Times the nodes: python tests/ros/measure.py MODEL [start] [latency] [faults] [lap]."""

import bisect
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from actors import CAMERAS, FROZEN, LIVE, STOP_NM, Cameras, Commands, Gamepad, grey
from geometry_msgs.msg import TwistStamped
from harness import PACKAGE, Bench, colcon_build, until
from launch_file import Launch
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Float64

from iliar.config.ros import NodeConfig, compose_node
from iliar.road.circuits import load_circuit

FRAMES = 1200
TRIALS = 20


def start(bench, model):
    """From starting a process to its "Ready.", the median of five."""
    for node in sorted(path.name for path in (bench.prefix / "lib" / PACKAGE).iterdir()):
        if node != "preflight":
            durations_s = []
            for _ in range(5):
                started_s = time.time()
                process = bench.start(node, onnx_filename=model).says("Ready.")
                durations_s.append(time.time() - started_s)
                process.signal(signal.SIGTERM)
                process.wait()
            print(f"start of {node}: {np.median(durations_s):.2f} s")


def latency(bench, model):
    """From the last camera's message to the steering, with all of autopilot.launch.xml running."""
    images = bench.listen(CompressedImage, CAMERAS[-1])
    steering = bench.listen(Float64, "/audibot/steering_cmd")
    Launch(bench, "autopilot.launch.xml", onnx_filename=str(model))
    until(lambda: len(steering) > 100)
    first = len(images)
    while len(images) < first + FRAMES + 20:
        time.sleep(1)
    answers_s = steering.times_s
    delays_ms = [
        1000 * (answers_s[bisect.bisect(answers_s, sent_s)] - sent_s)
        for sent_s in images.times_s[first : first + FRAMES]
    ]
    rate_hz = FRAMES / (images.times_s[first + FRAMES] - images.times_s[first])
    report(f"camera to steering over {FRAMES} frames at {rate_hz:.2f} Hz", delays_ms)


def lap(bench, model):
    """Of the circuit in the variable CIRCUIT, in real time."""
    circuit = os.environ.get("CIRCUIT", "circuit3")
    length_m = load_circuit(circuit).length_m
    cte, odometry = bench.listen(Float64, "/dist_to_path"), bench.listen(Odometry, "/audibot/odom")
    Launch(bench, "autopilot.launch.xml", onnx_filename=str(model), circuit=circuit)
    until(lambda: len(odometry) > 100)
    driven_m = 0.0
    while driven_m < length_m:
        time.sleep(1)
        places = [each.pose.pose.position for each in list(odometry)]
        before_m, driven_m = driven_m, np.abs(np.diff([complex(p.x, p.y) for p in places])).sum()
        if driven_m == before_m:
            sys.exit(f"The car stopped after {driven_m:.0f} m.")
    speed_mps = driven_m / (odometry.times_s[-1] - odometry.times_s[0])
    rms_m, most_m = np.sqrt(np.mean(np.square(cte))), np.abs(cte).max()
    print(f"a lap at {speed_mps:.2f} m/s: CTE RMS {rms_m:.3f} m, most {most_m:.2f} m")


def faults(bench, model):
    car, cameras, pad = Commands(bench), Cameras(bench), Gamepad(bench)
    started_s = time.time()
    bench.start("command_mux"), bench.start("teleop_command")
    autopilot = bench.start("autopilot", model_path=model, use_confidence=False)
    autopilot.says("No left_image")
    print(f"a missing camera is named {time.time() - started_s:.1f} s after the start")
    bench.repeat(cameras.shoot)
    bench.repeat(pad.report)
    working, rng = dict(vars(cameras)), random.Random(0)
    pad.axes = [0.0, -1.0]
    config = compose_node(NodeConfig, {})
    blind_nm = config.vehicle.command(0.0, -config.driving.max_braking_mps2, 0.0).brake_nm
    twist, speed = bench.publisher(TwistStamped, "/audibot/twist"), TwistStamped()
    speed.twist.linear.x = 3.0
    bench.repeat(lambda: twist.publish(speed))

    def press():
        pad.deadman = 1
        pad.report()

    for name, inject, brake_nm in (
        ("a hung autopilot", lambda: autopilot.signal(signal.SIGSTOP), STOP_NM),
        (
            "a stopped camera",
            lambda: vars(cameras).update(images=[None, *cameras.images[1:]]),
            STOP_NM,
        ),
        ("stale frames", lambda: vars(cameras).update(delays_s=[1.0] * 3), STOP_NM),
        ("a black picture", lambda: vars(cameras).update(images=[LIVE, grey(0), LIVE]), blind_nm),
        ("a frozen picture", lambda: vars(cameras).update(images=[FROZEN] * 3), blind_nm),
        ("the gamepad's brake", press, 8000.0),
    ):
        delays_ms = []
        for _ in range(TRIALS):
            car.until_driven()
            time.sleep(rng.uniform(0.1, 0.2))
            injected_s, heard = time.time(), len(car.brake)
            inject()
            until(lambda nm=brake_nm, count=heard: nm in car.brake[count:])
            braked_s = car.brake.times_s[car.brake.index(brake_nm, heard)]
            delays_ms.append(1000 * (braked_s - injected_s))
            vars(cameras).update(working)
            pad.deadman = 0
            autopilot.signal(signal.SIGCONT)
        report(f"{name} to the brake command over {TRIALS} trials", delays_ms)


def report(what, delays_ms):
    median, p99, most = np.percentile(delays_ms, [50, 99, 100])
    print(f"{what}: median {median:.1f} ms, p99 {p99:.1f} ms, most {most:.1f} ms")


if __name__ == "__main__":
    model = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        prefix = colcon_build(Path(folder))
        for measure in (start, latency, faults, lap):
            if measure.__name__ in sys.argv[2:] or not sys.argv[2:]:
                with closing(Bench(prefix, Path(folder))) as bench:
                    measure(bench, model)
