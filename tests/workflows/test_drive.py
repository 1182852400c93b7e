"""The real windows on a virtual screen, driven with real key presses."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import ImageGrab

from iliar.analysis.drive_log import load_drives
from iliar.recording.chunk import scan
from iliar.recording.sidecar import read_sidecar
from tests.driving import laps

PATIENCE_S = 180
RECORD = ("record=true", "recorder.frames_per_chunk=10", "pace=3", "out=out")
STRAIGHT_AHEAD = """
<ir_version: 9, opset_import: ["" : 17]>
net (float[1,3,128,128] left, float[1,3,128,128] forward, float[1,3,128,128] right)
    => (float[1] output) { output = Constant <value = float[1] {0.0}> () }
"""


@pytest.fixture
def screen(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")) and "CI" not in os.environ:
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x1040x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    started = []

    def start(verb, *keys):
        command = [sys.executable, "-m", f"iliar.{verb}", *keys]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def xdotool(*words):
    return subprocess.run(["xdotool", *words], capture_output=True, text=True).stdout.strip()


def wait_for(process, condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def wait_for_keyboard(process):
    wait_for(process, lambda: xdotool("getwindowfocus", "getwindowname") == "iliar cameras")


def chunks():
    return sorted(Path("data").rglob("*.bin"))


def labels():
    entries = [entry for chunk in chunks() for entry in scan(chunk.read_bytes()).entries]
    return np.array([entry.measurements for entry in entries])


def finish(process):
    assert process.wait(PATIENCE_S) == 0, process.stderr.read()


def share_of(box, test):
    red, green, blue = np.array(ImageGrab.grab(box).convert("RGB"), int).T
    return test(red, green, blue).mean()


def dashboard_shows_the_car():
    return share_of((100, 490, 460, 690), lambda r, g, b: (b > 240) & (r + g < 30)) > 0


def test_driving_by_keyboard_shows_both_windows_and_records(screen, start):
    process = start("drive", "controller=teleop", *RECORD)
    wait_for_keyboard(process)
    wait_for(process, dashboard_shows_the_car)
    wait_for(process, lambda: share_of((20, 40, 980, 100), lambda r, g, b: b > r + 30) > 0.5)
    assert not chunks()
    xdotool("keydown", "Up", "keydown", "Left")
    wait_for(process, lambda: len(chunks()) >= 4)
    xdotool("key", "Escape")
    finish(process)

    steering_rad, throttle, _, speed_mps = labels()[35, :4]
    assert steering_rad > 1 and throttle > 0 and speed_mps > 1
    (log,) = load_drives(Path("out"))
    assert log["brake_nm"][0] > 0 and log["cte_m"].max() > 0.05
    assert json.loads(Path("out/metrics.json").read_text())["finished"] is False


def test_a_model_drives_and_only_the_takeover_is_recorded(screen, start):
    onnx.save(onnx.parser.parse_model(STRAIGHT_AHEAD), "model.onnx")
    keys = ("controller=teleop", "controller.model_path=model.onnx", "dashboard=false")
    process = start("drive", *keys, *RECORD)
    wait_for_keyboard(process)
    wait_for(process, lambda: share_of((20, 40, 980, 100), lambda r, g, b: b > r + 30) > 0.5)
    xdotool("keydown", "Right")
    wait_for(process, chunks)
    process.send_signal(signal.SIGINT)
    finish(process)

    assert (labels()[:, 0] < 0).all()
    origin = read_sidecar(chunks()[0]).origin
    assert origin.source == "teleop" and origin.deliberate_recoveries
    (log,) = load_drives(Path("out"))
    assert log["steering_rad"][0] == 0 < log["throttle"][0]
    by_hand_s = json.loads(Path("out/metrics.json").read_text())["by_hand_s"]
    assert len(log.steps) > round(20 * by_hand_s) >= len(labels())


def test_collecting_by_hand_waits_for_the_person_in_one_window(screen, start):
    keys = "controller=teleop frames=12 episode_frames=4 workers=2 circuit=circuit1 noise=none"
    process = start("collect", *keys.split())
    wait_for_keyboard(process)
    xdotool("keydown", "d")
    finish(process)
    assert len(labels()) == 12 and (labels()[:, 0] < 0).all()
    assert len(list(Path("data").rglob("*.bin"))) == 1


def test_a_replay_shows_the_saved_drive_until_it_is_closed(screen, start):
    laps("controller=stanley laps=0.1").save(Path("drive.npz"))
    process = start("drive", "replay=drive.npz", "pace=0.05")
    wait_for(process, dashboard_shows_the_car)
    xdotool("mousemove", "300", "600", "key", "Escape")
    finish(process)


def test_without_a_screen_it_says_so_and_writes_nothing(start, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    process = start("drive", "controller=stanley")
    assert process.wait(PATIENCE_S) == 1
    assert "Error: There is no screen" in process.stderr.read()
    assert not list(Path().iterdir())
