"""From points at any spacing to a smooth, evenly sampled road."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from iliar.errors import UserError
from iliar.road.path import STANDARD_WIDTH_M, Road

MAX_LENGTH_M = 100_000
MAX_SAMPLES = 400_000
WIDTH_RANGE_M = (0.1, 100.0)
SAMPLES_PER_WIDTH = 20
MAX_SPACING_M = 0.5


def fit_road(
    xy_m: ArrayLike,
    left_width_m: ArrayLike = STANDARD_WIDTH_M / 2,
    right_width_m: ArrayLike = STANDARD_WIDTH_M / 2,
    name: str = "road",
    closed: bool | None = None,
) -> Road:
    """A spline through the (N, 2) points. Unless told, it closes if its ends nearly meet."""
    xy_m = np.asarray(xy_m, dtype=float).reshape(-1, 2)
    knots = np.column_stack(np.broadcast_arrays(*xy_m.T, left_width_m, right_width_m))
    _check(knots, name)
    width_m = float(np.median(knots[:, 2] + knots[:, 3]))
    same_place_m = width_m / 1000
    knots = knots[np.r_[True, chords_m(knots) > same_place_m]]
    if len(knots) < 2:
        raise UserError(f"{name}: all its points are the same; a road needs at least two.")
    if len(knots) > 3 and chords_m(knots[[0, -1]])[0] <= same_place_m:
        knots, closed = knots[:-1], True
    if closed is None:
        closed = _ends_meet(knots)
    if closed:
        knots = np.vstack([knots, knots[0]])
    _refuse_reversals(knots, name)

    length_m = chords_m(knots).sum()
    spacing_m = min(MAX_SPACING_M, width_m / SAMPLES_PER_WIDTH, length_m / 64)
    limit_m = min(MAX_LENGTH_M, MAX_SAMPLES * spacing_m)
    if length_m > limit_m:
        raise UserError(
            f"{name} is {length_m / 1000:.4g} km long, over the limit of {limit_m / 1000:.4g} km; "
            "check that its coordinates are in metres."
        )
    knots = _pin_straights(knots, width_m)
    knot_m = stations_m(knots)
    spline = CubicSpline(knot_m, knots[:, :2], bc_type="periodic" if closed else "natural")
    # Chord length is not quite arc length, so measure the spline and sample it again.
    fine_m = np.linspace(0, knot_m[-1], 2 * round(length_m / spacing_m) + 1)
    arc_m = stations_m(spline(fine_m))
    even_m = np.interp(np.linspace(0, arc_m[-1], round(arc_m[-1] / spacing_m) + 1), arc_m, fine_m)
    left_m, right_m = (np.interp(even_m, knot_m, knots[:, side]) for side in (2, 3))
    return Road(spline(even_m), left_m, right_m, name)


def _check(knots: np.ndarray, name: str) -> None:
    if len(knots) < 2:
        raise UserError(f"{name} has {len(knots)} point(s); a road needs at least two.")
    if not np.isfinite(knots).all():
        raise UserError(f"{name} has a coordinate or width that is not finite; remove that point.")
    width_m = knots[:, 2] + knots[:, 3]
    low_m, high_m = WIDTH_RANGE_M
    wrong = (knots[:, 2:].min(axis=1) <= 0) | (width_m < low_m) | (width_m > high_m)
    if wrong.any():
        point = int(wrong.argmax())
        raise UserError(
            f"{name}: point {point + 1} is {knots[point, 2]:g} m wide to the left and "
            f"{knots[point, 3]:g} m to the right; give positive widths in metres that add up "
            f"to between {low_m:g} and {high_m:g}."
        )


def chords_m(points: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(points[:, :2], axis=0).T)


def stations_m(points: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum(chords_m(points))]


def turns_rad(points: np.ndarray) -> np.ndarray:
    segments = np.diff(points[:, 0] + 1j * points[:, 1])
    return np.abs(np.angle(segments[1:] / segments[:-1]))


def _ends_meet(knots: np.ndarray) -> bool:
    """Whether a last segment back to the start would look like the road's other segments."""
    if len(knots) < 4:
        return False
    lengths_m, gap_m = chords_m(knots), chords_m(knots[[-1, 0]])[0]
    closing_turn_rad = turns_rad(knots[[-2, -1, 0, 1]]).max()
    smooth = closing_turn_rad < turns_rad(knots).max() + 0.5
    short = gap_m <= 2.5 * lengths_m.max() or closing_turn_rad < 0.2
    return bool(smooth and short and gap_m <= 0.5 * lengths_m.sum())


def _refuse_reversals(knots: np.ndarray, name: str) -> None:
    reverses = turns_rad(knots) > np.radians(170)
    if reverses.any():
        x_m, y_m = knots[reverses.argmax() + 1, :2]
        raise UserError(
            f"{name} turns back on itself at ({x_m:g}, {y_m:g}); put its points in driving "
            "order, and draw a U-turn as an arc."
        )


def _pin_straights(knots: np.ndarray, width_m: float) -> np.ndarray:
    """Add knots along long chords: they mean a straight, where a spline would bulge."""
    lengths_m = chords_m(knots)
    usual_m = max(min(float(np.median(lengths_m)), 1.5 * width_m), width_m / 4)
    turned_rad = np.r_[0, turns_rad(knots), 0]
    # A coarse circle has long chords too, but they are alike and meet at gentle angles.
    long = lengths_m > 5 * usual_m
    lone = lengths_m > 3 * np.minimum(np.roll(lengths_m, 1), np.roll(lengths_m, -1))
    cornered = np.maximum(turned_rad[:-1], turned_rad[1:]) > np.radians(50)
    pieces = np.where(long & (lone | cornered), np.ceil(lengths_m / usual_m), 1).astype(int)
    at_knot = np.r_[0, np.cumsum(pieces)]
    everywhere = np.arange(at_knot[-1] + 1)
    return np.column_stack([np.interp(everywhere, at_knot, column) for column in knots.T])
