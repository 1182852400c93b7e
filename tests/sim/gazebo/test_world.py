"""What needs no Gazebo: the files of a world, and the refusals."""

from xml.etree import ElementTree

import numpy as np
import pytest

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.config.world_schema import WorldFileConfig
from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.sim.gazebo import meshes
from iliar.workflows.world import write_worlds

ROAD = "<road><width>8</width><point>0 0 0</point><point>100 0 0</point></road>"


def write(out, *overrides):
    return write_worlds(compose(WorldFileConfig, [f"out={out}", *overrides]))


def model(name, inside=""):
    return f'<model name="{name}"><link name="l"><visual name="v">{inside}</visual></link></model>'


def mesh(uri):
    return f"<geometry><mesh><uri>{uri}</uri></mesh></geometry>"


def area_m2(triangles_m):
    first, second, third = triangles_m.transpose(1, 0, 2)
    return np.cross(second - first, third - first)[:, 2].sum() / 2


def test_the_bundled_worlds_are_self_contained_and_read_back_as_circuits(tmp_path):
    paths = write(tmp_path)
    assert [path.name for path in paths] == ["circuit1.sdf", "circuit2.sdf", "circuit3.sdf"]
    for path in paths:
        uris = [uri.text for uri in ElementTree.parse(path).iter("uri")]
        assert uris
        assert all(not uri.startswith("/") and (tmp_path / uri).is_file() for uri in uris)
        original, read = load_circuit(path.stem), load_circuit(str(path))
        assert read.closed
        assert np.abs(read.sample(original.stations_m).offset(0) - original.xy_m).max() < 0.05


def test_finished_worlds_are_not_overwritten(tmp_path):
    (path,) = write(tmp_path, "circuit=random:7")
    with pytest.raises(UserError, match="already exists"):
        write(tmp_path, "circuit=random:7")
    with pytest.raises(UserError, match="being read"):
        write(tmp_path, f"circuit={path}", "overwrite=true")
    with pytest.raises(UserError, match="Two circuits"):
        write(tmp_path, "circuit=[circuit1,circuit1.sdf]")


@pytest.mark.parametrize("seed", range(5))
def test_the_asphalt_has_the_roads_area_and_faces_up(seed):
    road = load_circuit(f"random:{seed}")
    asphalt = meshes.road_surfaces(road, compose(WorldFileConfig).scene, 0.01)[0]
    width_m = np.mean(road.points.left_width_m + road.points.right_width_m)
    assert area_m2(asphalt.triangles_m) == pytest.approx(road.length_m * width_m, rel=0.002)


def test_edge_lines_stop_at_a_crossing():
    scene, painted = compose(WorldFileConfig, ["scene.centre_line_m=0"]).scene, {}
    for name in ("circuit2", "circuit3"):
        road = load_circuit(name)
        lines = [
            each for each in meshes.road_surfaces(road, scene, 0.01) if each.paint == "marking"
        ]
        length_m = sum(area_m2(line.triangles_m) for line in lines) / scene.edge_line_m
        painted[name] = length_m - 2 * road.length_m
    assert painted["circuit2"] == pytest.approx(0, abs=2)
    assert painted["circuit3"] == pytest.approx(-4 * 9.4, abs=6)


def test_a_scene_with_nothing_beside_the_road_is_written(tmp_path):
    no_scenery = [f"scene.{name}_per_km=0" for name in ("trees", "posts", "buildings")]
    (path,) = write(tmp_path, "circuit=circuit1", "scene.dash_m=5000", *no_scenery)
    assert load_circuit(str(path)).closed


def test_only_local_and_passive_parts_of_a_users_world_are_kept(tmp_path, caplog):
    (tmp_path / "hut.obj").touch()
    source = tmp_path / "mine.world"
    source.write_text(f"""<sdf><world name="w">{ROAD}
        {model("hut", mesh("hut.obj") + '<plugin filename="libmine.so"/>')}
        {model("floor", "<geometry><plane/></geometry>")}
        {model("barn", mesh("model://barn/barn.dae"))}
        <include><uri>model://sun</uri></include>
        <include><uri>model://pine_tree</uri></include>
    </world></sdf>""")
    (path,) = write(tmp_path / "out", f"circuit={source}")
    world = ElementTree.parse(path).find("world")
    assert [each.get("name") for each in world.findall("model")] == ["circuit", "hut"]
    assert world.findtext("model[@name='hut']//uri") == str(tmp_path / "hut.obj")
    assert world.find(".//plugin") is None
    assert "barn, model://pine_tree." in caplog.text


@pytest.mark.parametrize(
    ("overrides", "remedy"),
    [
        ([], "make gazebo"),
        (["vehicle.max_steering_rad=25"], "max_steering_rad"),
        (["vehicle=rover_differential"], "differential"),
        (["scene=fog"], "no fog"),
    ],
)
def test_refusals_name_the_remedy(tmp_path, monkeypatch, overrides, remedy):
    monkeypatch.setenv("ILIAR_GAZEBO", str(tmp_path))
    config = compose(EvaluateConfig, ["sim=gazebo", *overrides])
    with pytest.raises(UserError, match=remedy):
        config.sim.factory.check(config.vehicle, config.scene)
