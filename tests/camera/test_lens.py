import math

import pytest

from iliar.camera.lens import Lens, Undistorter
from iliar.errors import UserError
from tests.driving import configured
from tests.lenses import photograph, worst_error_px

BARREL = Lens(640, 480, 210, 212, 325, 236, "plumb_bob", (-0.12, 0.012, 0, 0, 0))
FISHEYE = Lens(640, 480, 250, 250, 316, 243, "equidistant", (-0.03, 0, 0, 0))


@pytest.fixture
def rig():
    return configured("vehicle=small_car").camera


@pytest.mark.parametrize("lens", [BARREL, FISHEYE])
@pytest.mark.parametrize("size_px", [(480, 640), (240, 320), (960, 1280)])
def test_a_wide_lens_becomes_the_rigs_pinhole_camera(rig, lens, size_px):
    undistort = Undistorter(lens, size_px, rig)
    assert worst_error_px(undistort(photograph(lens, size_px)), rig) < 0.4
    assert undistort.coverage > 0.95


def test_a_narrow_lens_covers_part_of_the_view(rig):
    focal_px = 2 * 4 * rig.focal_px
    narrow = Lens(640, 480, focal_px, focal_px, 319.5, 239.5)
    assert Undistorter(narrow, (480, 640), rig).coverage == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"height_px": 360}, "calibrated for 640x360"),
        ({"model": "mei"}, "'mei' with 5 coefficients"),
        ({"centre_x_px": math.nan}, "not a positive number"),
        ({"width_px": 0}, "not a positive number"),
    ],
)
def test_a_calibration_that_cannot_apply_is_refused(rig, change, complaint):
    with pytest.raises(UserError, match=complaint):
        Undistorter(BARREL._replace(**change), (480, 640), rig)
