"""A key that changes when a circuit's file does."""

import numpy as np

from iliar.keys import short_key
from iliar.road.path import Road


def roads_key(roads: list[Road]) -> str:
    """Of the centre lines and widths to a centimetre, and of the world files that they are in."""
    parts = []
    for road in roads:
        shape_m = np.c_[road.xy_m, road.points.left_width_m, road.points.right_width_m]
        world = road.source.read_bytes() if road.source else b""
        parts.append(short_key(repr([np.rint(100 * shape_m).astype(int).tolist(), world])))
    return short_key(repr(parts))
