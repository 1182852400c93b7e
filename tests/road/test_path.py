import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.road.fit import fit_road
from iliar.road.path import Tracker, wrap_angle
from tests.driving import circle, figure_of_eight, straight

ROAD = load_circuit("random:3")


def test_a_circle_has_its_length_and_curvature():
    road = circle(40.0)
    assert road.closed
    assert road.length_m == pytest.approx(math.tau * 40, rel=1e-4)
    assert road.points.curvature_per_m == pytest.approx(1 / 40, rel=0.01)


@given(st.floats(-2, 3), st.floats(-3, 3))
def test_projection_undoes_an_offset(laps, left_m):
    progress_m = laps * ROAD.length_m
    point = ROAD.sample(progress_m)
    found = ROAD.project(*point.offset(left_m), progress_m + 1.5, 4.0)
    assert found.cte_m == pytest.approx(left_m, abs=0.01)
    assert found.progress_m == pytest.approx(progress_m, abs=0.15)
    assert found.heading_rad == pytest.approx(point.heading_rad, abs=0.02)
    to_edge_m = point.left_width_m - left_m if found.cte_m > 0 else point.right_width_m + left_m
    assert found.margin_m == pytest.approx(to_edge_m, abs=0.02)


@given(st.floats(-4, 4))
def test_progress_never_jumps_at_a_crossing(left_m):
    road = figure_of_eight()
    along_m = np.arange(0, 2 * road.length_m, 1.7)
    tracker = Tracker(road, 0.0)
    found_m = [tracker.update(*xy).progress_m for xy in road.sample(along_m).offset(left_m)]
    assert found_m == pytest.approx(along_m, abs=0.2)


def test_the_heading_picks_the_branch_of_a_crossing():
    road = figure_of_eight()
    for progress_m in (0.3, road.length_m / 2):
        heading_rad = float(road.sample(progress_m).heading_rad)
        found = road.locate(0.4, -0.3, heading_rad)
        assert abs(wrap_angle(found.heading_rad - heading_rad)) < 0.05


def test_an_open_road_runs_on_straight():
    road = straight(100.0)
    assert not road.closed
    assert road.sample(130.0).offset(0) == pytest.approx([130, 0])
    assert road.locate(110, 2)[:2] == pytest.approx((110, 2))
    assert road.locate(-5, -1)[:2] == pytest.approx((-5, -1))


@given(st.integers(0, 2**32 - 1))
def test_uneven_spacing_gives_the_same_road(seed):
    even = load_circuit("circuit2")
    along_m = np.cumsum(np.random.default_rng(seed).uniform(0.2, 9, 400))
    road = fit_road(even.sample(along_m[along_m < even.length_m]).offset(0))
    assert road.closed
    assert max(abs(even.locate(*xy).cte_m) for xy in road.xy_m[::23]) < 0.1


def test_a_straight_given_by_its_ends_stays_straight():
    whole = load_circuit("circuit3")
    bent = np.abs(whole.points.curvature_per_m[::10]) > 1e-4
    road = fit_road(whole.xy_m[::10][np.convolve(bent, [1, 1, 1], "same") > 0])
    assert road.closed
    assert max(abs(whole.locate(*xy).cte_m) for xy in road.xy_m[::11]) < 0.15


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(1, 1)], "at least two"),
        ([(1, 1)] * 5, "all its points are the same"),
        ([(0, 0), (math.nan, 1)], "not finite"),
        ([(0, 0), (1e9, 0)], "over the limit"),
        ([(0, 0), (50, 0), (20, 0)], "turns back on itself"),
    ],
)
def test_impossible_roads_are_refused(points, cause):
    with pytest.raises(UserError, match=cause):
        fit_road(points)


@given(st.floats(-4, 4), st.floats(0, 1))
def test_a_lane_runs_beside_the_centre_line_between_the_same_edges(left_m, share):
    road = circle(30.0)
    lane = road.lane(left_m)
    x_m, y_m = lane.sample(share * lane.length_m).offset(0.5)
    on_road, on_lane = road.locate(x_m, y_m), lane.locate(x_m, y_m)
    assert lane.closed and (on_road.cte_m, on_lane.cte_m) == pytest.approx(
        (left_m + 0.5, 0.5), abs=0.01
    )
    assert on_lane.margin_m == pytest.approx(4.5 - left_m, abs=0.01)


def test_a_lane_off_the_road_is_refused():
    with pytest.raises(UserError, match=r"lane_offset_m=-6 is off"):
        circle(30.0).lane(-6)
