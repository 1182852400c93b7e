"""What `circuit=` may name: bundled and generated circuits, files, folders and lists."""

import logging
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from iliar.errors import UserError
from iliar.road.bundled import CORNERS_M, bundled_road
from iliar.road.csv_file import read_csv_road
from iliar.road.generator import generate_road
from iliar.road.path import STANDARD_WIDTH_M, Road
from iliar.road.sdf_file import read_sdf_road

READERS = {
    ".csv": read_csv_road,
    ".tsv": read_csv_road,
    ".sdf": read_sdf_road,
    ".world": read_sdf_road,
}
MAX_GENERATED = 1000

log = logging.getLogger(__name__)


class Car(Protocol):
    """What a circuit needs to know of a `Vehicle`."""

    track_m: float
    scale: float


def load_circuits(circuit: str | Sequence[str], car: Car | None = None) -> list[Road]:
    """The roads that `circuit=` names. Ours take the car's scale, and a file's must fit it."""
    car_width_m, scale = (car.track_m, car.scale) if car else (0.0, 1.0)
    names = [circuit] if isinstance(circuit, str) else circuit
    if not names:
        raise UserError("circuit=[] names no circuit; try circuit=circuit1.")
    roads = [road for name in names for road in _load(name, scale)]
    for road in roads:
        if (narrowest_m := _widths_m(road).min()) < car_width_m:
            raise UserError(
                f"{road.name} narrows to {narrowest_m:.2f} m, and the car is {car_width_m:.2f} m "
                "wide; check the unit of its widths, or choose a car such as vehicle=small_car."
            )
    return roads


def load_circuit(circuit: str | Sequence[str], car: Car | None = None) -> Road:
    """For the jobs that drive one road."""
    roads = load_circuits(circuit, car)
    if len(roads) > 1:
        raise UserError(f"circuit={circuit} names {len(roads)} circuits; name one.")
    return roads[0]


def _load(name: str, scale: float) -> list[Road]:
    if generated := re.fullmatch(r"random:(\d{1,12})(?:-(\d{1,12}))?", name):
        seeds = range(int(generated[1]), int(generated[2] or generated[1]) + 1)
        if not 0 < len(seeds) <= MAX_GENERATED:
            raise UserError(
                f"circuit={name}: give a rising range of at most {MAX_GENERATED}, as random:1-8."
            )
        return [generate_road(seed, scale) for seed in seeds]
    path = Path(name).expanduser()
    if path.is_file():
        return [_read(path, scale)]
    if name.removesuffix(".sdf") in CORNERS_M:
        return [bundled_road(name.removesuffix(".sdf"), scale)]
    if name and path.is_dir():
        files = [file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in READERS]
        if not files:
            raise UserError(f"circuit={name}: the folder has no {', '.join(READERS)} file in it.")
        return [_read(file, scale) for file in files]
    raise UserError(
        f"circuit={name}: no such circuit, file or folder; use {', '.join(CORNERS_M)}, "
        "random:7, or the path of a CSV or SDF file."
    )


def _read(path: Path, scale: float) -> Road:
    road, source = READERS.get(path.suffix.lower(), read_csv_road)(path, scale * STANDARD_WIDTH_M)
    widths_m = _widths_m(road)
    width = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (widths_m.min(), widths_m.max())))
    shape = "closed" if road.closed else "open"
    _say_once(f"{path}: {shape}, {road.length_m:.0f} m, {width} m wide, {source}.")
    return road


def _widths_m(road: Road) -> np.ndarray:
    return road.points.left_width_m + road.points.right_width_m


@lru_cache(MAX_GENERATED)
def _say_once(message: str) -> None:
    """One command may read the same file several times."""
    log.info("%s", message)
