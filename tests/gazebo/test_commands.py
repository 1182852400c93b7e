"""`sim=gazebo` as a user runs it."""

import json
import subprocess
import sys

import numpy as np
import pytest

from iliar.camera import jpeg
from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.errors import UserError
from iliar.recording.chunk import scan
from iliar.road.circuits import load_circuit
from iliar.sim.gazebo.server import find_gazebo
from iliar.vehicle.messages import Command

OWN_WORLD = """<sdf version="1.6"><world name="mine">
  <include><uri>model://sun</uri></include>
  <include><uri>model://ground_plane</uri></include>
  <road name="lane"><width>8</width><point>{x} {y} 0</point><point>{x} {end} 0</point></road>
  <model name="wall"><static>true</static><pose>{x} {wall} 1 0 0 0</pose><link name="link">
    <visual name="v"><geometry>{shape}</geometry>
      <material><script><uri>file://media/materials/scripts/gazebo.material</uri>
      <name>Gazebo/Red</name></script></material></visual>
    <collision name="c"><geometry>{shape}</geometry></collision>
  </link></model>
</world></sdf>"""


def iliar(verb, *overrides):
    subprocess.run([sys.executable, "-m", f"iliar.{verb}", *overrides], check=True)


def own_world(folder, x=0, y=0, shape="<box><size>8 1 4</size></box>"):
    path = folder / "own.world"
    path.write_text(OWN_WORLD.format(x=x, y=y, end=y + 200, wall=y + 12, shape=shape))
    config = compose(EvaluateConfig, ["sim=gazebo"])
    return config.build_sim(config.build_world(load_circuit(str(path)), 0))


def test_the_mpc_laps_the_hardest_bundled_circuit(tmp_path):
    iliar("evaluate", "sim=gazebo", "circuit=circuit3.sdf", f"out={tmp_path}")
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["laps"] >= 1
    assert metrics["departures"] == 0
    assert metrics["cte_rms_m"] <= 0.25
    assert metrics["mean_speed_mps"] >= 8


def test_collect_runs_a_server_in_each_worker(tmp_path):
    iliar("collect", "sim=gazebo", "frames=40", "episode_frames=20", "workers=2", f"out={tmp_path}")
    chunks = [scan(path.read_bytes()).entries for path in tmp_path.rglob("*.bin")]
    assert [len(chunk) for chunk in chunks] == [20, 20]
    assert len({entry.checksum for chunk in chunks for entry in chunk}) > 20


@pytest.mark.parametrize("place", [(0, 0), (652_000, 5_478_000)], ids=["near", "utm"])
def test_a_users_world_keeps_its_road_and_its_wall(tmp_path, place):
    with own_world(tmp_path, *place) as sim:
        assert sim.state[:3] == pytest.approx((*place, np.pi / 2), abs=1e-3)
        picture = jpeg.decode(sim.frames().centre).astype(int)
        wall, road = picture[50, 64], picture[100, 40]
        assert wall[0] > 2 * wall[1]
        assert np.ptp(road) < 15
        for _ in range(120):
            sim.step(Command(0, 0.3), 0.05)
        assert 7 < sim.state.y_m - place[1] < 11


def test_a_model_that_gazebo_refuses_is_told_in_one_line(tmp_path):
    with pytest.raises(UserError, match=r"^Gazebo stopped[^\n]*\(Error[^\n]*$"):
        own_world(tmp_path, shape="<box><size>wide</size></box>")


def test_gazebo_itself_opens_a_written_world_that_was_moved(tmp_path):
    iliar("world", "circuit=circuit1", f"out={tmp_path}/first")
    world = (tmp_path / "first").rename(tmp_path / "moved here") / "circuit1.sdf"
    server = next(find_gazebo().glob("libexec/gz/sim*/gz-sim-server"))
    alone = {"HOME": str(tmp_path), "GZ_IP": "127.0.0.1", "GZ_PARTITION": tmp_path.name}
    result = subprocess.run(
        [server, "-r", "--iterations", "5", "-v", "3", world],
        env=alone,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    )
    assert "World [circuit] initialized" in result.stdout
    assert "[error]" not in result.stdout
