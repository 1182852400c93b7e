import math
from dataclasses import replace

import numpy as np
import pytest

from iliar.sim.builtin.renderer import Renderer
from iliar.sim.scene import vary
from iliar.vehicle.messages import State
from tests.driving import configured, figure_of_eight, straight

PLAIN = (
    "scene.grain=0 scene.shadow=0 scene.edge_line_m=0 scene.centre_line_m=0 scene.shoulder_m=0 "
    "scene.trees_per_km=0 scene.posts_per_km=0 scene.buildings_per_km=0 scene.visibility_m=1e9 "
    "scene.asphalt=[0,0,0] scene.verge=[1,1,1]"
)


def renderer(overrides="", road=None, seed=0):
    return Renderer(configured(overrides).build_world(road or straight(900.0), seed))


@pytest.mark.parametrize("size", ["", "camera.width_px=200 camera.height_px=150"])
def test_each_camera_shows_the_road_where_a_pinhole_would(size):
    rig, state = configured(size).camera, State(100.0, 1.5, 0.2)
    images = renderer(f"{PLAIN} {size}").render(state)
    pitch = math.radians(rig.pitch_down_deg)
    rows, columns = np.mgrid[: rig.height_px, : rig.width_px]
    down = (rows - (rig.height_px - 1) / 2) / rig.focal_px
    left = ((rig.width_px - 1) / 2 - columns) / rig.focal_px
    depth_m = rig.height_m / (math.sin(pitch) + down * math.cos(pitch))
    ahead_m = depth_m * (math.cos(pitch) - down * math.sin(pitch))
    near = (depth_m > 0) & (depth_m < 40)
    for image, camera_rad in zip(images, rig.yaws_rad, strict=True):
        yaw = state.heading_rad + camera_rad
        y_m = state.ahead(rig.forward_m)[1] + ahead_m * np.sin(yaw) + depth_m * left * np.cos(yaw)
        assert (np.abs(y_m[near]) > 5).any()
        assert ((image[..., 0] > 127) != (np.abs(y_m) > 5))[near].mean() < 0.001


def test_the_distance_does_not_shimmer():
    view = renderer("scene.trees_per_km=0 scene.posts_per_km=0 scene.buildings_per_km=0")
    far = np.array([view.render(State(100 + 0.5 * i))[1, 50:55] for i in range(30)], float)
    assert far.std() > 10
    assert np.abs(np.diff(far, axis=0)).max() < 10


def test_a_crossing_is_all_asphalt():
    road = figure_of_eight()
    world = configured(PLAIN).build_world(road, 0)
    image = Renderer(world).render(world.on_centre_line(road.length_m / 2 - 8))[1]
    assert image[70:].max() < 5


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
