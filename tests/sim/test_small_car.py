"""Everything follows `vehicle.scale`."""

import numpy as np
import pytest

from iliar.analysis.dashboard import Dashboard, Trace
from iliar.analysis.scores import score_drives
from iliar.config.compose import compose
from iliar.config.data import AuditConfig
from iliar.road.circuits import load_circuit, load_circuits
from iliar.sim.builtin.renderer import Renderer
from iliar.sim.panels import CORNER, FIRST_SIDE, SECOND_SIDE, place_panels
from iliar.sim.scene import vary
from iliar.sim.scenery import at_full_size, clearance_m
from iliar.vehicle.messages import State
from tests.driving import configured, laps, straight

SMALL = configured("vehicle=small_car")
EMPTY = (
    "scene.grain=0 scene.room_m=0 scene.clutter_per_km=0 scene.start_line_m=0 scene.clouds=0 "
    "scene.visibility_m=1e9 scene.barrier=[1,0,0]"
)


def test_generated_tracks_are_narrow_and_wind_tightly():
    roads = load_circuits("random:0-39", SMALL.vehicle)
    widths_m = [np.median(road.points.left_width_m + road.points.right_width_m) for road in roads]
    radii_m = [road.min_radius_m for road in roads]
    assert 0.6 <= min(widths_m) < 0.75 and 1.4 < max(widths_m) < 1.6
    assert SMALL.vehicle.min_turn_radius_m < min(radii_m) < 0.36 and np.median(radii_m) < 0.45
    assert all(road.closed and 10 < road.length_m < 80 for road in roads)


def test_a_model_world_looks_like_the_full_size_one():
    full = configured("camera=front_only")
    small = configured(
        "camera=front_only vehicle.scale=0.0625 camera.height_m=0.09375 camera.forward_m=0.11875"
    )
    road = load_circuit("circuit2")
    shrunk = at_full_size(road, 16.0)
    pictures = [
        Renderer(world).render(world.on_centre_line(world.road.length_m / 7))
        for world in (full.build_world(road, 0), small.build_world(shrunk, 0))
    ]
    assert np.abs(np.subtract(*pictures, dtype=int)).max() <= 1
    assert load_circuit("circuit2", SMALL.vehicle).length_m == pytest.approx(shrunk.length_m, 1e-4)


def test_a_barrier_stands_where_a_pinhole_would_see_it():
    config = configured(f"vehicle=small_car camera.pitch_down_deg=0 {EMPTY}")
    scene = config.scene.model_copy(update={"barrier_follows_road": True, "barrier_gap_m": 3.0})
    config, rig = config.model_copy(update={"scene": scene}), config.camera
    world = config.build_world(at_full_size(straight(), 16.0), 0)
    (picture,) = Renderer(world).render(State(9.0, 0.0, np.pi / 2))
    (rows,) = np.nonzero(picture[:, 75, 0] > 2 * picture[:, 75, 1].astype(int))
    depth_m = (5 + 3) / 16 - rig.forward_m
    edges_px = 59.5 + (rig.height_m - np.array([scene.barrier_m / 16, 0])) / depth_m * rig.focal_px
    assert rows[[0, -1]] == pytest.approx(edges_px, abs=1.2)


def test_scenes_vary_and_leave_the_track_clear():
    scenes = [vary(SMALL.scene, 1.0, seed) for seed in range(60)]
    for key in ("paved", "barrier_m", "barrier_follows_road", "room_m", "centre_line_m"):
        assert len({bool(getattr(scene, key)) for scene in scenes}) == 2
    for seed, scene in enumerate(scenes):
        road = at_full_size(load_circuit(f"random:{seed}", SMALL.vehicle), 1 / 16)
        panels = place_panels(road, scene, seed)
        upright = panels[panels[:, SECOND_SIDE, 2] > 0]
        shares = np.linspace(0, 1, 9)[:, None, None]
        feet_m = (upright[:, CORNER] + shares * upright[:, FIRST_SIDE])[..., :2]
        assert (clearance_m(road, feet_m) > -0.5).all()
        assert scene.edge_line_m or scene.paved or scene.barrier_follows_road


@pytest.mark.parametrize(
    ("controller", "limit_m"), [("mpc", 0.01), ("pure_pursuit", 0.07), ("pid", 0.15)]
)
def test_the_experts_lap_with_their_usual_keys(controller, limit_m):
    road = load_circuit("random:3", SMALL.vehicle)
    scores = score_drives([laps(f"vehicle=small_car controller={controller}", road)])
    assert scores["finished"] and scores["departures"] == 0 and scores["cte_rms_m"] < limit_m


def test_thresholds_and_plots_shrink():
    data = compose(AuditConfig).data
    assert data.for_car(configured("vehicle=rover").build_task().setup) == data
    scaled = data.for_car(SMALL.build_task().setup)
    assert (scaled.max_cte_m, scaled.turn_rad) == pytest.approx((2.75 / 16, 0.3 / 17.3))
    dashboard = Dashboard(1.0, scale=1 / 16)
    dashboard.show(Trace(np.arange(2), np.zeros((2, 6)), np.zeros((2, 2)), np.zeros((0, 2))))
    assert dashboard.lines["cte"].axes.get_ylim()[1] < 0.5
