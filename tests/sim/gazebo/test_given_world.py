"""What is made of someone else's world before Gazebo gets it."""

from pathlib import Path

import pytest

from iliar.errors import UserError
from iliar.sim.gazebo.given_world import write_given_world
from iliar.sim.gazebo.resources import read_xml
from tests.given_world import write_hall


@pytest.fixture
def hall(tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f"/nowhere:{tmp_path / 'my models'}")
    return write_hall(tmp_path)


def prepared(hall):
    path = hall.parent / "world.sdf"
    write_given_world(hall, {"physics", "imu"}, path, ["<gz:policies/>"])
    return read_xml(path)


def test_it_keeps_what_is_installed_and_names_the_rest_once(hall, caplog):
    before = hall.read_bytes()
    prepared(hall)
    world = prepared(hall).find("world")
    assert [each.get("filename") for each in world.iter("plugin")] == ["gz-sim-imu-system"]
    assert world.find("light").get("name") == "lamp"
    included = read_xml(Path(world.findtext("include/uri")))
    assert included.find(".//plugin") is None
    assert Path(included.findtext(".//mesh/uri")).is_file()
    (line,) = caplog.messages
    assert "libdoor.so, librace_control.so" in line
    assert hall.read_bytes() == before


@pytest.mark.parametrize("name", ["wall.obj", "wall.mtl", "red.png", "wall.sdf"])
def test_a_missing_file_is_named(hall, name):
    next(hall.parent.rglob(name)).unlink()
    with pytest.raises(UserError, match=f"needs [^ ]*{name}, which is missing"):
        prepared(hall)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (
            "dae",
            "<COLLADA><library_images><image><init_from>a%20b.png</init_from></image>"
            "</library_images></COLLADA>",
        ),
        ("gltf", '{"images": [{"uri": "a%20b.png"}, {"bufferView": 0}]}'),
    ],
)
def test_the_textures_of_other_meshes_are_looked_for(hall, suffix, text):
    model = next(hall.parent.rglob("wall.sdf"))
    model.write_text(model.read_text().replace("wall.obj", f"wall.{suffix}"))
    model.with_suffix(f".{suffix}").write_text(text)
    with pytest.raises(UserError, match=r"a b\.png"):
        prepared(hall)
    model.with_name("a b.png").touch()
    prepared(hall)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("model://wall", "model://other", "holds other to GZ_SIM_RESOURCE_PATH"),
        ("model://wall", "https://example.invalid/wall", "downloads nothing"),
        ("model://wall", "hall.world", "includes itself"),
        ("</world>", "", "not valid XML"),
        ("world", "model", "0 <world>"),
    ],
)
def test_a_world_that_cannot_run_is_refused(hall, old, new, message):
    hall.write_text(hall.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        prepared(hall)
