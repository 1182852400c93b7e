"""Random appearances of a model car's track: tape or paint on a floor, a mat or a lawn."""

import colorsys
from typing import Any

import numpy as np

MIN_LINE_CONTRAST = 0.3  # in the colour channel that differs most
# The share of each floor, and the ranges of its hue, saturation and value.
FLOORS = {
    "green": (0.35, (0.2, 0.48), (0.3, 1.0), (0.25, 0.8)),
    "concrete": (0.15, (0.0, 1.0), (0.0, 0.15), (0.3, 0.8)),
    "planks": (0.15, (0.05, 0.12), (0.3, 0.7), (0.35, 0.85)),
    "tiles": (0.15, (0.0, 1.0), (0.0, 0.3), (0.35, 0.9)),
    "carpet": (0.2, (0.0, 1.0), (0.1, 0.9), (0.15, 0.8)),
}

Keys = dict[str, Any]


def draw_track_scene(rng: np.random.Generator) -> list[Keys]:
    """Keys of `Scene`, in groups that only make sense together."""
    return [_ground(rng), _surroundings(rng), _lighting(rng)]


def _ground(rng: np.random.Generator) -> Keys:
    """Barriers belong here, because on some tracks they are all that marks the edge."""
    uniform = rng.uniform
    kind = rng.choice(list(FLOORS), p=[share for share, *_ in FLOORS.values()])
    floor, paved = _colour(rng, *FLOORS[kind][1:]), rng.random() < 0.72
    asphalt = _colour(rng, (0, 1), (0, 0.35), (0.04, 0.5))
    if rng.random() < 0.12:
        asphalt = _colour(rng, (0, 1), (0, 0.7), (0.3, 0.85))
    under_lines = asphalt if paved else floor
    lines = rng.choice(["both", "edge", "centre", "none"], p=[0.62, 0.28, 0.05, 0.05])
    edge_line_m = uniform(0.3, 1.4) * (lines in ("both", "edge"))
    walled = (not edge_line_m and not (paved and lines == "centre")) or rng.random() < 0.1
    tile_m = uniform(4, 10)
    tiles_m = {"tiles": (tile_m, tile_m), "planks": (3 * tile_m, tile_m / 3)}
    return {
        "verge": floor,
        "tile_m": tiles_m.get(kind, (0.0, 0.0)),
        "paved": paved,
        "asphalt": asphalt,
        "shoulder": _colour(rng, (0, 1), (0, 0.8), (0.1, 0.8)),
        "shoulder_m": uniform(0.3, 3) * (rng.random() < 0.15),
        "marking": _line_colour(rng, under_lines, white_share=0.75),
        "centre_marking": _line_colour(rng, under_lines, white_share=0.3),
        "edge_line_m": edge_line_m,
        "edge_inset_m": edge_line_m / 2 + uniform(0, 1.2) * (rng.random() < 0.3),
        "centre_line_m": uniform(0.25, 0.9) * (lines in ("both", "centre")),
        "dash_m": 0.7 * 7 ** uniform(),
        "start_line_m": uniform(0.5, 3) * (rng.random() < 0.7),
        "grain": uniform(0.2, 1.8) * (rng.random() < 0.7),
        "marks_per_km": uniform(0, 150) * (rng.random() < 0.4),
        "barrier": _colour(rng, (0, 1), (0, rng.choice([0.15, 1])), (0.03, 1)),
        "barrier_m": 2.5 * 6 ** uniform() * (walled or rng.random() < 0.65),
        "barrier_gap_m": uniform(0.3, 2) if walled else 1.5 * 15 ** uniform(),
        "barrier_follows_road": walled,
    }


def _surroundings(rng: np.random.Generator) -> Keys:
    uniform, indoors = rng.uniform, rng.random() < 0.55
    return {
        "room_m": uniform(8, 60) * indoors,
        "clutter_per_km": uniform(20, 200) * (indoors or rng.random() < 0.3),
        "trees_per_km": uniform(20, 200) * (not indoors and rng.random() < 0.3),
        "foliage": _colour(rng, (0, 1), (0, 0.8), (0.15, 0.9)),
        "sky": _colour(rng, (0.5, 0.68), (0, 0.25 if indoors else 0.8), (0.15, 1)),
        "haze": _colour(rng, (0, 1), (0, 0.25), (0.3, 0.95)),
        "clouds": uniform(),
    }


def _lighting(rng: np.random.Generator) -> Keys:
    return {
        "light": rng.uniform(0.45, 1.35),
        "uneven_light": rng.uniform(0, 0.4) * (rng.random() < 0.5),
        "shadow": rng.uniform(0, 0.6),
    }


def _line_colour(rng: np.random.Generator, ground: list[float], white_share: float) -> list[float]:
    while True:
        if rng.random() < white_share:
            colour = _colour(rng, (0, 1), (0, 0.15), (0.65, 1))
        elif rng.random() < 0.6:
            colour = _colour(rng, (0.05, 0.17), (0.5, 1), (0.7, 1))  # orange to yellow
        else:
            colour = _colour(rng, (0, 1), (0, 1), (0.03, 1))
        if np.abs(np.subtract(colour, ground)).max() > MIN_LINE_CONTRAST:
            return colour


def _colour(rng: np.random.Generator, *hsv_ranges: tuple[float, float]) -> list[float]:
    return list(colorsys.hsv_to_rgb(*(rng.uniform(*each) for each in hsv_ranges)))
