import math
from dataclasses import replace

import numpy as np
import pytest

from iliar.road.circuits import load_circuit
from iliar.sim.builtin.renderer import Renderer
from iliar.sim.scene import vary
from iliar.vehicle.messages import State
from tests.driving import configured, straight

PLAIN = (
    "scene.grain=0 scene.shadow=0 scene.edge_line_m=0 scene.centre_line_m=0 scene.shoulder_m=0 "
    "scene.trees_per_km=0 scene.posts_per_km=0 scene.buildings_per_km=0 scene.visibility_m=1e9 "
    "scene.asphalt=[0,0,0] scene.verge=[1,1,1]"
)


def renderer(overrides="", road=None, seed=0):
    return Renderer(configured(overrides).build_world(road or straight(900.0), seed))


def wrong_share(rig, state, images, is_verge):
    """Of the pixels within 40 m, against an ideal pinhole camera."""
    pitch = math.radians(rig.pitch_down_deg)
    rows, columns = np.mgrid[: rig.height_px, : rig.width_px]
    down = (rows - (rig.height_px - 1) / 2) / rig.focal_px
    left = ((rig.width_px - 1) / 2 - columns) / rig.focal_px
    depth_m = rig.height_m / (math.sin(pitch) + down * math.cos(pitch))
    local_m = depth_m * (math.cos(pitch) - down * math.sin(pitch) + 1j * left)
    turns = np.exp(1j * (state.heading_rad + np.array([each.yaw_rad for each in rig.cameras])))[
        :, None, None
    ]
    verge = is_verge(complex(*state.ahead(rig.forward_m)) + local_m * turns)
    near = (depth_m > 0) & (depth_m < 40)
    assert verge[:, near].any(axis=1).all()
    return ((images[..., 0] > 127) != verge)[:, near].mean()


@pytest.mark.parametrize("size", ["", "camera.width_px=200 camera.height_px=150"])
def test_each_camera_shows_the_road_where_a_pinhole_would(size):
    rig, state = configured(size).camera, State(100.0, 1.5, 0.2)
    images = renderer(f"{PLAIN} {size}").render(state)
    assert wrong_share(rig, state, images, lambda place: np.abs(place.imag) > 5) < 0.0005


def test_a_crossing_has_sharp_corners():
    state = State(-99.0, 3.0, 0.6)  # circuit3 crosses itself at (-90, 0)
    images = renderer(PLAIN, load_circuit("circuit3")).render(state)

    def is_verge(place):
        return (np.abs(place.imag) > 5) & (np.abs(place.real + 90) > 5)

    assert wrong_share(configured().camera, state, images, is_verge) < 0.0005


def test_the_distance_does_not_shimmer():
    view = renderer("scene.trees_per_km=0 scene.posts_per_km=0 scene.buildings_per_km=0")
    far = np.array([view.render(State(100 + 0.5 * i))[1, 50:55] for i in range(30)], float)
    assert far.std() > 10
    assert np.abs(np.diff(far, axis=0)).max() < 10


def test_the_seed_decides_the_picture():
    first, again, other = (renderer("variety=1", seed=s).render(State(50.0)) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.abs(first.astype(int) - other).mean() > 10


def test_test_conditions_are_harsher_than_any_training_look():
    looks = [vary(configured().scene, 1.0, seed) for seed in range(300)]
    assert min(look.visibility_m for look in looks) > configured("scene=fog").scene.visibility_m
    assert min(look.light for look in looks) > configured("scene=dusk").scene.light
    assert max(look.shadow for look in looks) < configured("scene=shadows").scene.shadow
    assert all(look.edge_line_m or look.centre_line_m for look in looks)


def test_a_new_look_leaves_the_car_alone():
    config = configured()
    world = config.build_world(straight(), 0)
    sim = config.build_sim(world)
    before, state = sim.frames(), sim.state
    sim.redecorate(replace(world, seed=1))
    assert sim.frames() != before and sim.state == state


def test_a_look_keeps_no_shadow_of_the_one_before():
    keys, road = "scene.trees_per_km=1000", straight(900.0)
    renderer(keys, road, seed=1)
    second, fresh = (renderer(keys, each, seed=2) for each in (road, straight(900.0)))
    assert np.array_equal(second.render(State(50.0)), fresh.render(State(50.0)))
