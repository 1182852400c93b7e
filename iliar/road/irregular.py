"""A drawn road is too tidy to learn from: real ones wander, and widen here and there."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from iliar.road.fit import fit_road
from iliar.road.path import Road

# In widths of the road: how far each strays at most, and over what length.
WANDER, WANDER_LENGTH = 0.04, 1.2
WIDENING, WIDENING_LENGTH = 0.16, 2.5
# A corner as tight as this can be wider by so many widths, until its inner edge comes to a point.
TIGHT_RADIUS_M, CORNER_WIDENING = 15.0, 1.2
CORNER_EASING_M = (4.0, 15.0)


def make_irregular(
    road: Road, variety: float, rng: np.random.Generator, lopsided: bool = True
) -> Road:
    """For a closed road. `variety` runs from 0, which changes nothing, to 1.

    Unless it is to be `lopsided`, both sides widen alike, and the centre line stays in the middle.
    """
    if variety == 0:
        return road
    width_m = float(np.median(road.points.left_width_m + road.points.right_width_m))
    step_m = 4 * road.spacing_m
    at = road.sample(np.arange(0, road.length_m - step_m / 2, step_m))

    def bumps_m(height: float, length: float) -> np.ndarray:
        sigma = length * rng.uniform(0.7, 1.5) * width_m / step_m
        smooth = gaussian_filter1d(rng.standard_normal(len(at.x_m)), sigma, mode="wrap")
        return smooth / smooth.std() * height * width_m * variety * rng.random()

    wandering_m = at.offset(bumps_m(WANDER, WANDER_LENGTH))
    left_m, right_m = (np.maximum(bumps_m(WIDENING, WIDENING_LENGTH), 0) for _ in range(2))
    left_m, right_m = at.left_width_m + left_m, at.right_width_m + (right_m if lopsided else left_m)
    return fit_road(wandering_m, left_m, right_m, road.name, closed=True)


def widen_corners(road: Road, rng: np.random.Generator) -> Road:
    """For a closed road at full size. The tighter a corner, the more it widens, on both sides."""
    at = road.points
    tightness = np.minimum(np.abs(at.curvature_per_m) * TIGHT_RADIUS_M, 1)
    eased = gaussian_filter1d(
        tightness, rng.uniform(*CORNER_EASING_M) / road.spacing_m, mode="wrap"
    )
    width_m = np.median(at.left_width_m + at.right_width_m)
    more_m = rng.uniform(0, CORNER_WIDENING) * width_m / 2 * eased
    return Road(road.xy_m, at.left_width_m + more_m, at.right_width_m + more_m, road.name)
