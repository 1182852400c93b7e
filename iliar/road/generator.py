"""Random circuits with what real ones have: straights, sweepers, hairpins and chicanes."""

import numpy as np
from scipy.spatial import KDTree

from iliar.road.fit import fit_road
from iliar.road.layout import STEP_M, round_corners
from iliar.road.path import Road

# Lengths are at full size. A circuit is shrunk to its car's scale once it is drawn.
WIDTH_RANGE_M = (7.0, 25.0)
MIN_RADIUS_M = 7.0
CROSSING_SHARE = 0.15
WINDING_NARROWEST_M = 9.6
MODEL_MIN_RADIUS_M = 5.5

# Complex position and radius, in metres.
Corner = tuple[complex, float]


def generate_road(seed: int, scale: float = 1.0, winding: bool = False) -> Road:
    """A `winding` circuit turns every few widths, as in a town. A model car's track always does."""
    rng = np.random.default_rng(seed)
    winding, (low_m, high_m) = winding or scale < 1, WIDTH_RANGE_M
    if winding:
        width_m, crosses = rng.uniform(low_m := WINDING_NARROWEST_M, high_m), False
        min_radius_m = MODEL_MIN_RADIUS_M if scale < 1 else MIN_RADIUS_M
    else:
        width_m = low_m + (high_m - low_m) * rng.beta(1.2, 2.6)
        crosses = rng.random() < CROSSING_SHARE
        min_radius_m = max(MIN_RADIUS_M, width_m / 2 + 1)
    clockwise = rng.random() < 0.5
    while True:
        corners = (
            _draw_folded(rng, width_m, min_radius_m) if winding else _draw(rng, width_m, crosses)
        )
        corners_m, radii_m = map(np.array, zip(*corners, strict=True))
        xy_m = round_corners(corners_m.conj() if clockwise else corners_m, radii_m)
        if _is_drivable(xy_m, width_m, min_radius_m, crosses):
            break
    half_m = np.clip(width_m * (1 + 0.12 * _waves(rng, len(xy_m))), low_m, high_m) / 2
    # A surveyed centre line is never exactly in the middle.
    skew_m = 0.15 * _waves(rng, len(xy_m))
    left_m, right_m = scale * (half_m + skew_m), scale * (half_m - skew_m)
    return fit_road(scale * xy_m, left_m, right_m, f"random:{seed}", closed=True)


def _draw_folded(rng: np.random.Generator, width_m: float, min_radius_m: float) -> list[Corner]:
    """A loop on a square grid, grown by pushing its sides out. Skipped points make diagonals."""
    loop: list[complex] = [0, 1, 2, 3, 3 + 1j, 2 + 1j, 1 + 1j, 1j]
    count = 2 * rng.integers(7, 14)
    while len(loop) < count:
        index = int(rng.integers(3, len(loop)))  # the first three sides stay a straight
        start, end = loop[index], loop[(index + 1) % len(loop)]
        push = (end - start) * rng.choice([1j, -1j])
        if start + push not in loop and end + push not in loop:
            loop[index + 1 : index + 1] = [start + push, end + push]
    pitch_m = rng.uniform(1.3, 2.0) * width_m + 4
    skipped_share = rng.uniform(0.1, 0.5)
    places = [each for n, each in enumerate(loop[4:]) if n % 3 == 1 or rng.random() > skipped_share]
    return [
        (
            pitch_m * (place + complex(*rng.uniform(-0.15, 0.15, 2))),
            _log_uniform(rng, 0.8 * min_radius_m, 50),
        )
        for place in (loop[3], *places, loop[0])
    ]


def _draw(rng: np.random.Generator, width_m: float, crosses: bool) -> list[Corner]:
    count = rng.integers(7, 12)
    angles_rad = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * 2 * np.pi / count
    if crosses:
        outline = 1.3 * np.cos(angles_rad) + 0.6j * np.sin(2 * angles_rad)
    else:
        outline = rng.uniform(0.45, 1.15, count) * np.exp(1j * angles_rad)
        outline = outline.real * rng.uniform(1, 1.6) + 1j * outline.imag
    # From a tight club circuit (0) to a fast and flowing one (1).
    flow = rng.random() ** 2
    outline *= rng.uniform(220, 380) * (1 + flow)
    # The longest side comes last and stays a straight, with the start line on it.
    outline = np.roll(outline, -1 - np.abs(np.roll(outline, -1) - outline).argmax())
    tightest_m = max(MIN_RADIUS_M + 1, width_m / 2 + 3)

    corners: list[Corner] = []
    for index, start in enumerate(outline):
        corners.append((start, _log_uniform(rng, tightest_m, 200 + 800 * flow)))
        if index < count - 1 and abs(side := outline[index + 1] - start) > 130:
            if rng.random() < 0.25 + 0.35 * flow:
                continue
            feature = (_hairpin, _chicane, _esses)[rng.integers(3)]
            middle, along = start + side * rng.uniform(0.45, 0.55), side / abs(side)
            flip = rng.random() < 0.5
            for place, radius_m in feature(rng, tightest_m, abs(side) / 2):
                corners.append((middle + along * (place.conjugate() if flip else place), radius_m))
    return corners


def _hairpin(rng: np.random.Generator, tightest_m: float, room_m: float) -> list[Corner]:
    radius_m = _log_uniform(rng, tightest_m, 25)
    mouth_m = min(radius_m + rng.uniform(4, 40), 0.6 * room_m)
    tip = complex(rng.uniform(-0.3, 0.3), 1) * rng.uniform(70, 170)
    return [
        (complex(-mouth_m), _log_uniform(rng, tightest_m, 50)),
        (tip - radius_m, radius_m),
        (tip + radius_m, radius_m),
        (complex(mouth_m), _log_uniform(rng, tightest_m, 50)),
    ]


def _chicane(rng: np.random.Generator, tightest_m: float, room_m: float) -> list[Corner]:
    radius_m = _log_uniform(rng, tightest_m, 25)
    step = complex(rng.uniform(0.2, 1.5), rng.uniform(1.2, 2.2)) * radius_m
    return [(0j, radius_m), (step, radius_m), (complex(0.7 * room_m), 60.0)]


def _esses(rng: np.random.Generator, tightest_m: float, room_m: float) -> list[Corner]:
    swing_m = rng.uniform(0.04, 0.2) * room_m
    return [
        (
            complex(place * room_m, swing_m * (-1) ** index),
            _log_uniform(rng, 2 * tightest_m, 3 * room_m),
        )
        for index, place in enumerate((-0.5, 0, 0.5))
    ]


def _is_drivable(xy_m: np.ndarray, width_m: float, min_radius_m: float, crosses: bool) -> bool:
    """No corner is too tight, and stretches touch only where they cross at a clear angle."""
    line = xy_m[:, 0] + 1j * xy_m[:, 1]
    segments = np.roll(line, -1) - line
    curvature_per_m = np.abs(np.angle(np.roll(segments, -1) / segments)) / np.abs(segments)
    if curvature_per_m.max() > 0.97 / min_radius_m:
        return False
    clearance_m = 1.15 * width_m + 2
    first, second = KDTree(xy_m).query_pairs(clearance_m, output_type="ndarray").T
    apart_m = np.minimum(second - first, len(line) - second + first) * STEP_M
    touching = apart_m > 2 * clearance_m
    angle_rad = np.angle(segments[first[touching]] / segments[second[touching]])
    return bool((np.abs(np.sin(angle_rad)) > 0.6).all() if crosses else not touching.any())


def _waves(rng: np.random.Generator, count: int) -> np.ndarray:
    """A smooth periodic signal within ±1."""
    lap_rad = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None]
    return np.sin(lap_rad * rng.integers(2, 16, 3) + rng.uniform(0, 2 * np.pi, 3)).mean(axis=1)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
