import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.camera import warp
from iliar.camera.bend import Bend
from tests.driving import configured

CAMERA = configured().camera.cameras[1]


@given(st.floats(-0.05, 0.05), st.floats(0, 10), st.floats(5, 60), st.floats(-3, 3))
def test_a_point_on_the_ground_slides_as_its_label_moves(curvature_per_m, start_m, x_m, y_m):
    bend = Bend(curvature_per_m, start_m, 15.0)
    points_m = np.array([[x_m, y_m], [x_m, y_m + bend.left_m(np.array(x_m))]])
    before, after = (warp.ground_to_pixels(CAMERA, points_m, (128, 128)) + 0.5) / 64 - 1
    assert after[1] == pytest.approx(before[1])
    assert after[0] + bend.row_slides(CAMERA, after[1]) == pytest.approx(before[0], abs=1e-6)


def test_it_is_an_arc_between_two_straights():
    curvature_per_m = np.diff(Bend(0.02, 5.0, 10.0).left_m(np.arange(30.0)), 2)
    assert curvature_per_m[5:14] == pytest.approx(0.02)
    assert np.r_[curvature_per_m[:4], curvature_per_m[15:]] == pytest.approx(0, abs=1e-12)


def test_the_sky_stays():
    assert not Bend(0.05, 0.0, 20.0).row_slides(CAMERA, np.linspace(-1, -0.25, 9)).any()
