"""A one-camera model car, in its own worlds and in someone else's."""

import numpy as np
import pytest

from iliar.camera import jpeg
from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.road.fit import fit_road
from iliar.sim.builtin.renderer import Renderer
from iliar.vehicle.messages import Command
from tests.driving import configured
from tests.given_world import write_hall

LINE = fit_road([(0, 0), (5, 0)], 0.5, 0.5)


def start(overrides, road):
    config = configured(f"vehicle=small_car sim=gazebo {overrides}")
    return config.build_sim(config.build_world(road, 0))


@pytest.fixture
def hall(tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path / "my models"))
    return write_hall(tmp_path)


def test_both_simulators_show_the_same_model_track():
    with start("", load_circuit("random:1", configured("vehicle=small_car").vehicle)) as sim:
        frames, (builtin,) = sim.frames(), Renderer(sim.world).render(sim.state)
    assert not frames.left and not frames.right
    difference = np.abs(jpeg.decode(frames.centre).astype(int) - builtin)
    assert difference[50:].mean() < 8 and difference.mean() < 25


def test_a_given_world_is_seen_and_hit_as_it_is(hall):
    with start(f"sim.world={hall}", LINE) as sim:
        picture = jpeg.decode(sim.frames().centre).astype(int)
        wall, sky = picture[35, 80], picture[5, 5]
        assert wall[0] > 3 * wall[2] and sky[2] > 3 * sky[0]
        for _ in range(80):
            sim.step(Command(0, 0.2), 0.05)
        assert 1.5 < sim.state.x_m < 1.95


def test_a_world_without_a_floor_is_told(hall):
    hall.write_text(hall.read_text().replace("collision", "visual"))
    with pytest.raises(UserError, match="the car fell"), start(f"sim.world={hall}", LINE) as sim:
        sim.step(None, 2.0)


def test_a_given_world_needs_its_own_centre_line(hall):
    with pytest.raises(UserError, match="add circuit=FILE"):
        start(f"sim.world={hall}", load_circuit("circuit3"))
