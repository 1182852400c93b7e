"""How the world looks, and random variations of it."""

import colorsys
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from iliar.camera.rig import Rig
from iliar.settings import Fraction, NonNegative, Positive, Settings
from iliar.sim.track_scenes import draw_track_scene

Colour = tuple[Fraction, Fraction, Fraction]
MOUNT_PITCH_ERROR_DEG = 2.0
MOUNT_YAW_ERROR_DEG = 1.0
MOUNT_HEIGHT_ERROR_SHARE = 0.03
ALL_OR_NOTHING = ("edge_line_m", "centre_line_m", "visibility_m")
WORN_SHARE, MAX_WEAR = 0.5, 0.85  # of the appearances; and of the paint's contrast


class Scene(Settings):
    """Lengths are at full size, and a smaller car's world shrinks them by its scale."""

    asphalt: Colour
    shoulder: Colour
    verge: Colour
    marking: Colour
    foliage: Colour
    sky: Colour
    haze: Colour
    light: Annotated[float, Field(gt=0, le=4)]
    visibility_m: Positive  # where 5% of the contrast is left
    clouds: Fraction
    shadow: Fraction  # the share of light that a shadow takes
    grain: NonNegative
    edge_line_m: NonNegative
    centre_line_m: NonNegative
    dash_m: Positive
    shoulder_m: Annotated[float, Field(ge=0, le=4)]
    trees_per_km: Annotated[float, Field(ge=0, le=1000)]
    posts_per_km: Annotated[float, Field(ge=0, le=1000)]
    buildings_per_km: Annotated[float, Field(ge=0, le=100)]
    varies_as: Literal["road", "model_track"] = "road"
    centre_marking: Colour | None = None
    edge_inset_m: Annotated[float, Field(ge=0, le=3)] = 0.3
    start_line_m: NonNegative = 0.0
    paved: bool = True
    tile_m: tuple[NonNegative, NonNegative] = (0.0, 0.0)
    uneven_light: Fraction = 0.0
    marks_per_km: Annotated[float, Field(ge=0, le=1000)] = 0.0
    barrier: Colour = (0.85, 0.85, 0.85)
    barrier_m: NonNegative = 0.0
    barrier_gap_m: Positive = 8.0
    barrier_follows_road: bool = False
    room_m: NonNegative = 0.0
    clutter_per_km: Annotated[float, Field(ge=0, le=1000)] = 0.0


def vary(scene: Scene, variety: float, seed: int) -> Scene:
    """An appearance between `scene` (variety 0) and a freely drawn one (variety 1)."""
    rng = np.random.default_rng(seed)
    if scene.varies_as == "road":
        return Scene.model_validate(dict(scene) | _road_keys(scene, variety, rng))
    # Nothing lies between a lawn and a tiled floor, so each group is replaced whole or kept.
    groups = [group for group in draw_track_scene(rng) if rng.random() < variety]
    return Scene.model_validate(dict(scene) | {key: each[key] for each in groups for key in each})


def _road_keys(scene: Scene, variety: float, rng: np.random.Generator) -> dict[str, object]:
    uniform = rng.uniform

    def colour(hue: float, saturation: float, value: float) -> np.ndarray:
        return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))

    def unless(chance: float, value: float) -> float:
        return 0.0 if rng.random() < chance else value

    # These ranges stop short of the test conditions in conf/scene, which must stay unseen.
    asphalt = colour(uniform(), uniform(0, 0.12), uniform(0.16, 0.55))
    paint = colour(0.14, unless(0.75, uniform(0.4, 0.8)), uniform(0.72, 1))
    lines = rng.choice(["both", "edge", "centre"], p=[0.3, 0.58, 0.12])
    drawn = {
        "asphalt": asphalt,
        "shoulder": colour(uniform(0.04, 0.2), uniform(0.1, 0.5), uniform(0.35, 0.75)),
        "verge": colour(uniform(0.08, 0.38), uniform(0.35, 0.8), uniform(0.3, 0.7)),
        "marking": paint,
        "foliage": colour(uniform(0.06, 0.4), uniform(0.4, 0.85), uniform(0.2, 0.5)),
        "sky": colour(uniform(0.53, 0.66), uniform(0.05, 0.7), uniform(0.6, 1)),
        "haze": colour(uniform(), uniform(0, 0.15), uniform(0.7, 0.95)),
        "light": uniform(0.4, 1.25),
        "visibility_m": 38 * 40 ** (uniform() ** 2),
        "clouds": uniform(),
        "shadow": unless(0.25, uniform(0.1, 0.6)),
        "grain": unless(0.1, uniform(0.3, 1.8)),
        "edge_line_m": uniform(0.1, 0.3) * (lines != "centre"),
        "centre_line_m": uniform(0.1, 0.25) * (lines != "edge"),
        "dash_m": uniform(2, 5),
        "shoulder_m": unless(0.35, uniform(0.2, 1.8)),
        "trees_per_km": unless(0.1, uniform(20, 260)),
        "posts_per_km": unless(0.3, uniform(30, 120)),
        "buildings_per_km": uniform(0, 12),
    }
    given = {key: np.asarray(getattr(scene, key)) for key in drawn}
    # So that a scene which is otherwise familiar can also lose a line, or be foggy.
    shares = dict.fromkeys(ALL_OR_NOTHING, float(rng.random() < variety))
    keys = {key: given[key] + shares.get(key, variety) * (drawn[key] - given[key]) for key in drawn}
    wear = unless(1 - WORN_SHARE * variety, MAX_WEAR * (1 - 0.65 * uniform() ** 2))
    keys["marking"] = keys["marking"] + wear * (keys["asphalt"] - keys["marking"])
    return {key: value.tolist() for key, value in keys.items()}


def vary_mount(rig: Rig, variety: float, rng: np.random.Generator) -> Rig:
    """The cameras as another person might have bolted them on."""
    pitch, yaw, height = (variety * rng.uniform(-1, 1, 3)).tolist()
    errors = {
        "pitch_down_deg": rig.pitch_down_deg + pitch * MOUNT_PITCH_ERROR_DEG,
        "side_yaw_deg": rig.side_yaw_deg + yaw * MOUNT_YAW_ERROR_DEG,
        "height_m": rig.height_m * (1 + height * MOUNT_HEIGHT_ERROR_SHARE),
    }
    return rig.model_copy(update=errors)
