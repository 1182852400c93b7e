import math
import os
import signal
from contextlib import closing

import numpy as np

from iliar.analysis.dashboard import Dashboard, Trace
from iliar.analysis.dashboard_process import MAX_WAITING, DashboardProcess
from iliar.vehicle.messages import Measurements, Telemetry, no_path
from tests.driving import circle, task

RED, GREEN, BLUE, BLACK, PINK = (255, 0, 0), (0, 128, 0), (0, 0, 255), (0, 0, 0), (255, 191, 191)


def pixels(image, colour):
    return int((np.abs(image.astype(int) - colour).max(axis=-1) < 50).sum())


def test_the_four_panels_have_their_colours_and_values():
    dashboard, time_s = Dashboard(8000, (800, 600)), np.linspace(0, 10, 50)
    dashboard.set_road(circle(30.0))
    measurements = np.tile([-1.0, 0.3, 4000, 9.0, -7.0, 0.0], (50, 1))
    xy_m, predicted_m = np.c_[time_s, time_s], np.array([[10.0, 10.0], [0.0, 40.0]])
    dashboard.show(Trace(time_s, measurements, xy_m, predicted_m))
    image = dashboard.image()
    map_, commands, cte = image[40:250, 70:350], image[65:250, 450:730], image[350:540, 450:730]
    assert min(pixels(map_, colour) for colour in (BLACK, BLUE, GREEN)) > 30
    assert min(pixels(commands, colour) for colour in (RED, BLUE, GREEN)) > 200
    assert pixels(cte, PINK) > 5000
    shown = {name: line.get_ydata()[-1] for name, line in dashboard.lines.items()}
    expected = {"steering": -1, "throttle": 0.3, "brake": 0.5, "speed": 9, "cte": -7, "car": 10}
    assert expected.items() <= shown.items()


def test_it_draws_what_it_has_when_the_rest_is_unknown():
    dashboard = Dashboard(8000, (800, 600))
    measurements = np.array([Measurements(0.2), Measurements(0.4, speed_mps=math.inf)])
    dashboard.show(Trace(np.arange(2), measurements, np.full((2, 2), math.nan), no_path()), 50)
    assert pixels(dashboard.image()[65:250, 450:730], RED) > 100


def test_a_frozen_or_dead_window_never_holds_up_the_driver(monkeypatch):
    """A call that waited would never return."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    telemetry = Telemetry(Measurements(0.0), predicted_xy_m=np.zeros((500, 2)))
    with closing(DashboardProcess(task().vehicle, circle(30.0))) as dashboard:
        dashboard.wait_until_open()
        assert dashboard.process.is_alive()
        for number in (signal.SIGSTOP, signal.SIGKILL):
            os.kill(dashboard.process.pid, number)
            for tick in range(5 * MAX_WAITING):
                dashboard.add(tick / 20, telemetry)
    assert dashboard.process.exitcode == -signal.SIGKILL
