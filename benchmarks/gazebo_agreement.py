"""How far Gazebo and the built-in simulator agree: `python -m benchmarks.gazebo_agreement`.

Further arguments are Hydra overrides for both, such as `circuit=random:7`.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from scipy.ndimage import binary_erosion, distance_transform_edt

from iliar.camera import jpeg
from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.road.circuits import load_circuit
from iliar.sim.base import Simulator
from iliar.vehicle.messages import REVERSE, Command, State

PERIOD_S = 0.05
# A black road on white ground, and nothing else.
PLAIN_SCENE = [
    *(f"scene.{name}=[1,1,1]" for name in ("verge", "sky", "haze", "foliage")),
    *(f"scene.{name}_per_km=0" for name in ("trees", "posts", "buildings")),
    *(f"scene.{name}=0" for name in ("grain", "edge_line_m", "centre_line_m", "shoulder_m")),
    "scene.asphalt=[0,0,0]",
    "scene.visibility_m=1e6",
]
# Farther off, the whole width of a crossing road is less than a pixel high.
EDGE_RANGE_M = 30.0

# The starting speed, the duration, and the command at each time.
Manoeuvre = tuple[float, float, Callable[[float], Command]]
MANOEUVRES: dict[str, Manoeuvre] = {
    "full throttle": (0, 4, lambda _: Command(0, 1)),
    "coasting": (20, 5, lambda _: Command()),
    "braking": (15, 5, lambda _: Command(0, 0, 2500)),
    "emergency stop": (20, 4, lambda _: Command(0, 0, 8000)),
    "steady corner": (10, 5, lambda _: Command(1.6, 0.15)),
    "fast corner": (25, 4, lambda _: Command(-0.3, 0.3)),
    "slalom": (10, 6, lambda time_s: Command(1.5 * math.sin(2 * time_s), 0.15)),
    "braking in a corner": (12, 4, lambda time_s: Command(1.2, 0.15, 1500 * (time_s > 1.5))),
    "full lock": (3, 5, lambda _: Command(10, 0.08)),
    "reversing": (0, 5, lambda _: Command(4, 0.25, 0, REVERSE)),
}


@contextmanager
def both_simulators(overrides: Sequence[str]) -> Iterator[tuple[Simulator, Simulator]]:
    ours, gazebo = (
        compose(EvaluateConfig, [f"sim={x}", *overrides]) for x in ("builtin", "gazebo")
    )
    world = ours.build_world(load_circuit(ours.circuit), ours.seed)
    with ours.build_sim(world) as first, gazebo.build_sim(world) as second:
        yield first, second


def motion_errors(sims: Sequence[Simulator], manoeuvre: Manoeuvre) -> tuple[float, float]:
    """The largest gaps in speed and in yaw rate, each as a share of the first car's peak."""
    speed_mps, duration_s, command_at = manoeuvre
    motions = np.zeros((2, round(duration_s / PERIOD_S), 2))
    for sim, motion in zip(sims, motions, strict=True):
        sim.place(sim.world.on_centre_line(0, speed_mps))
        for index in range(len(motion)):
            sim.step(command_at(index * PERIOD_S), PERIOD_S)
            motion[index] = sim.state.speed_mps, sim.state.yaw_rate_radps
    peaks = np.maximum(np.abs(motions[0]).max(axis=0), 0.01)
    speed, yaw_rate = np.abs(motions[1] - motions[0]).max(axis=0) / peaks
    return speed, yaw_rate


def edge_gaps_px(sims: Sequence[Simulator], poses: int) -> np.ndarray:
    """For each pixel on a road edge in one picture, how far away the other picture's edge is."""
    road, rig, rng = sims[0].world.road, sims[0].world.rig, np.random.default_rng(0)
    down_rad = math.atan(rig.height_m / EDGE_RANGE_M) - math.radians(rig.pitch_down_deg)
    first_row = math.ceil(rig.height_px / 2 + rig.focal_px * math.tan(down_rad))
    # A pixel is road if it has under half the light that open ground has there.
    for sim in sims:
        sim.place(State(*(road.xy_m.max(axis=0) + 1000)))
    halves = [_grey(sim.frames().centre) / 2 for sim in sims]
    gaps_px = []
    for progress_m in np.linspace(0, road.length_m, poses, endpoint=False):
        at = road.sample(progress_m)
        x_m, y_m = at.offset(rng.uniform(-0.6, 0.6) * at.left_width_m).tolist()
        pose = State(x_m, y_m, float(at.heading_rad) + rng.uniform(-0.3, 0.3))
        for sim in sims:
            sim.place(pose)
        for pictures in zip(*(sim.frames() for sim in sims), strict=True):
            edges = [_edge(_grey(each) < half) for each, half in zip(pictures, halves, strict=True)]
            for edge, other in (edges, edges[::-1]):
                gaps_px.append(distance_transform_edt(~other)[first_row:][edge[first_row:]])
    return np.concatenate(gaps_px)


def _grey(picture: bytes) -> np.ndarray:
    return jpeg.decode(picture).mean(axis=2)


def _edge(road: np.ndarray) -> np.ndarray:
    return road & ~binary_erosion(road, border_value=1)


def main() -> None:
    with both_simulators([*PLAIN_SCENE, *sys.argv[1:]]) as sims:
        gaps_px = edge_gaps_px(sims, poses=100)
        print(f"road edges: {gaps_px.mean():.2f} px apart on average, {gaps_px.max():.1f} at most")
        for name, manoeuvre in MANOEUVRES.items():
            speed, yaw_rate = motion_errors(sims, manoeuvre)
            print(f"{name:<20} speed {speed:6.1%}   yaw rate {yaw_rate:6.1%}")


if __name__ == "__main__":
    main()
