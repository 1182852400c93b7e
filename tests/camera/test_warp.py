import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from iliar.camera import warp
from iliar.camera.remount import Remount
from iliar.learning.viewpoints import warp_views
from iliar.road.circuits import load_circuit
from iliar.sim.builtin.renderer import Renderer
from iliar.vehicle.messages import State
from tests.driving import configured

SIZE_PX = (128, 128)
GROUND = np.s_[..., 56:90, 24:104, :]  # what a nearby camera has seen too
FLAT = "scene.trees_per_km=0 scene.posts_per_km=0 scene.buildings_per_km=0"


def rendered(overrides="", left_m=0.0, turn_rad=0.0):
    world = configured(f"{FLAT} {overrides}").build_world(load_circuit("circuit2"), 0)
    start = world.on_centre_line(190.0)
    place_m = complex(start.to_world_frame(np.array(1j * left_m)))
    return Renderer(world).render(State(place_m.real, place_m.imag, start.heading_rad + turn_rad))


def difference(first, second):
    return np.abs(np.asarray(first)[GROUND].astype(float) - np.asarray(second)[GROUND]).mean()


@given(st.floats(-2, 2), st.floats(-0.2, 0.2), st.floats(8, 40), st.floats(-3, 3))
def test_a_point_on_the_ground_moves_as_its_label_does(left_m, turn_rad, x_m, y_m):
    camera = configured().camera.cameras[1]
    relabelled_m = complex(x_m, y_m - left_m) * np.exp(-1j * turn_rad)
    points_m = np.array([[x_m, y_m], [relabelled_m.real, relabelled_m.imag]])
    before, after = (warp.ground_to_pixels(camera, points_m, SIZE_PX) + 0.5) / 64 - 1
    source = warp.between(camera, warp.moved(camera, left_m, turn_rad)).ground @ [*after, 1]
    assert source[:2] / source[2] == pytest.approx(before, abs=1e-6)


def test_a_warp_shows_what_the_simulator_shows_from_that_pose():
    cameras, pictures = warp.stacked(configured().camera.cameras), rendered()
    warped = np.empty_like(pictures)
    warp.warp_pictures(pictures, warp.between(cameras, warp.moved(cameras, 0.5, 0.05)), warped)
    truth = rendered(left_m=0.5, turn_rad=0.05)
    assert difference(warped, truth) < difference(pictures, truth) / 4


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_training_warps_as_the_car_does(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    cameras, pictures = warp.stacked(configured().camera.cameras), rendered()
    how = warp.between(cameras, warp.moved(cameras.tilted(0.02, 0.03), -0.7, 0.04))
    how = how.cropped(warp.Window(-1, 1, -1, 1), warp.Window(-0.8, 0.8, -0.4, 0.5))
    on_the_car = np.empty((3, 40, 90, 3), np.uint8)
    warp.warp_pictures(pictures, how, on_the_car)
    views = torch.from_numpy(pictures).to(device).permute(0, 3, 1, 2).float()
    in_training = warp_views(views, how, (40, 90)).permute(0, 2, 3, 1).cpu().numpy()
    assert np.abs(in_training - on_the_car).mean() < 0.5


@pytest.mark.parametrize("mount", ["camera.height_m=2.2", "camera.pitch_down_deg=15"])
def test_another_mount_is_shown_as_the_training_one(mount):
    pictures = rendered(mount)
    adapted = Remount(configured(mount).camera, configured().camera).apply(list(pictures))
    assert difference(adapted, rendered()) < difference(pictures, rendered()) / 4


def test_a_mounting_error_stays_unknown_to_the_autopilot():
    config = configured("camera=pitched_down")
    assert config.camera.cameras[1].pitch_down_rad == pytest.approx(math.radians(13))
    assert config.build_task().camera == configured().camera


def test_a_car_in_another_lane_is_shown_the_view_from_its_trained_line():
    rig, pictures = configured().camera, rendered(left_m=-0.6)
    adapted = Remount(rig, rig, left_m=0.6).apply(list(pictures))
    assert difference(adapted, rendered()) < difference(pictures, rendered()) / 3
