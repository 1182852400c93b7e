import subprocess

import numpy as np
import pytest

from iliar.sim.gazebo.server import find_gazebo
from iliar.vehicle.messages import State
from tests.gazebo.test_server import build, wait_until

WIDTH_PX, HEIGHT_PX = 1200, 1000


@pytest.fixture
def screen(tmp_path, monkeypatch):
    """A function that gives what a virtual screen shows, as blue, green and red."""
    command = [find_gazebo() / "bin/Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    command += ["-screen", "0", f"{WIDTH_PX}x{HEIGHT_PX}x24", "-fbdir", tmp_path]

    def grab():
        pixels = np.fromfile(tmp_path / "Xvfb_screen0", np.uint8)[-4 * WIDTH_PX * HEIGHT_PX :]
        return pixels.reshape(HEIGHT_PX, WIDTH_PX, 4)[..., :3].astype(int)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            yield grab
        finally:
            server.terminate()


def test_the_window_follows_the_car(screen):
    with build("sim.gui=true") as sim:
        sim.place(State(500, 500, 2.0))

        def blue_car_on_grass():
            sim.step(None, 0.05)
            blue, green, red = np.moveaxis(screen()[450:], 2, 0)
            car, grass = blue > np.maximum(red, green) + 40, green > np.maximum(red, blue) + 10
            return car[:100, 560:640].mean() > 0.2 and grass.mean() > 0.9

        wait_until(blue_car_on_grass)
