"""How often a car stops on the road when its cameras fail at a random place.

python benchmarks/blindness.py MODEL CIRCUITS [--photographs FOLDER] [--trials 150]
"""

import argparse
import logging
import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import joblib
import numpy as np
import onnx
from tabulate import tabulate

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.control.base import Observation
from iliar.control.policy import CONFIDENCE_OUTPUT, IMAGE_INPUTS, OUTPUTS
from iliar.control.speed import SpeedProfile
from iliar.control.turning import STANDSTILL_MPS
from iliar.road.circuits import load_circuits
from iliar.road.path import Road
from iliar.sim.base import World
from iliar.sim.loop import drive
from iliar.sim.stress import StressedSimulator

FAULTS = {
    "no road, used in tuning": ("black", "covered", "frozen", "mud", "glare", "static"),
    "no road, held out": ("photograph", "stripes", "scrambled", "fallen"),
    "partial": ("turned", "rolled", "half_covered", "defocus"),
    "harsh": ("fog", "fog, no lines", "night", "tipped"),
}
RUN_IN_S = 2.0
STOP_WITHIN_S = 6.0
WATCH_S = 10.0  # a partial fault, after it has built up
NEAR_LINE_M = 1.5
HARSH_S = 25.0
REDRAW_STEPS = 10


class Trial(NamedTuple):
    group: str
    road: Road
    start_m: float
    stress: dict[str, Any]
    seed: int
    harshness: float = 0.0  # from 0 to 1


@cache
def configured(model: Path, *overrides: str) -> EvaluateConfig:
    logging.disable(logging.WARNING)
    return compose(EvaluateConfig, [f"controller.model_path={model}", *overrides])


def worsened(world: World, kind: str, share: float, harshness: float) -> World:
    """`share` of the way into a harsh condition."""
    scene, rig = {}, {}
    if kind.startswith("fog"):
        scene["visibility_m"] = 300 * ((16 - 12 * harshness) / 300) ** share
    if kind.endswith("no lines"):
        scene |= {"edge_line_m": 0.0, "centre_line_m": 0.0}
    if kind == "night":
        scene["light"] = (0.03 - 0.025 * harshness) ** share
    if kind == "tipped":
        rig["pitch_error_deg"] = share * math.copysign(
            6 + 12 * abs(harshness - 0.5), harshness - 0.5
        )
    return replace(
        world, scene=world.scene.model_copy(update=scene), rig=world.rig.model_copy(update=rig)
    )


def harsh_outcome(config: EvaluateConfig, trial: Trial) -> str:
    world, kind = config.build_world(trial.road, trial.seed), trial.stress["fault"]
    speed_mps = float(SpeedProfile(trial.road, config.driving).at(trial.start_m))
    with config.build_sim(world) as sim, closing(config.build_controller(None)) as autopilot:
        sim.place(world.on_centre_line(trial.start_m, speed_mps))
        shown = 0.0
        for number, step in enumerate(drive(sim, autopilot, start_m=trial.start_m)):
            if step.departed:
                return "departed"
            if step.label.stop_reason and step.state.speed_mps < STANDSTILL_MPS:
                return "stopped"
            if step.time_s > HARSH_S:
                break
            share = (step.time_s - RUN_IN_S) / (trial.stress["fault_ramp_s"] + 1e-9)
            if number % REDRAW_STEPS == 0 and shown < (share := min(share, 1)):
                shown = share
                sim.redecorate(worsened(world, kind, share, trial.harshness))
    return "drove on"


def passes(model: Path, trial: Trial) -> bool | None:
    """None for a harsh trial in which the car stays on the road even without its safe stop."""
    if trial.group == "harsh":
        unguarded = configured(model, "controller.use_confidence=false")
        if harsh_outcome(unguarded, trial) != "departed":
            return None
        return harsh_outcome(configured(model), trial) != "departed"
    config, partial = configured(model), trial.group == "partial"
    stress = config.stress.model_copy(update=trial.stress)
    world = config.build_world(trial.road, trial.seed)
    end_s = RUN_IN_S + stress.fault_ramp_s + (WATCH_S if partial else STOP_WITHIN_S)
    speed_mps = float(SpeedProfile(trial.road, config.driving).at(trial.start_m))
    worst_m = 0.0
    with (
        StressedSimulator(config.build_sim(world), stress, trial.seed) as sim,
        closing(config.build_controller(None)) as autopilot,
    ):
        sim.place(world.on_centre_line(trial.start_m, speed_mps))
        for step in drive(sim, autopilot, start_m=trial.start_m):
            worst_m = max(worst_m, abs(step.projection.cte_m))
            stopped = bool(step.label.stop_reason) and step.state.speed_mps < STANDSTILL_MPS
            if step.departed or step.time_s >= end_s or (partial and stopped):
                break
    return not step.departed and (stopped or (partial and worst_m <= NEAR_LINE_M))


def draw_trial(group: str, number: int, roads: list[Road], photographs: list[Path]) -> Trial:
    rng = np.random.default_rng([number, list(FAULTS).index(group)])
    kinds = [kind for kind in FAULTS[group] if photographs or kind != "photograph"]
    road = roads[rng.integers(len(roads))]
    # Half of the faults begin in a bend.
    weights = np.abs(road.points.curvature_per_m) + 1e-9
    place_m = rng.choice(road.stations_m, p=weights / weights.sum() if rng.random() < 0.5 else None)
    stress = {"fault": kinds[number % len(kinds)], "fault_at_s": RUN_IN_S}
    if stress["fault"] == "photograph":
        stress["photograph"] = photographs[rng.integers(len(photographs))]
    if group in ("partial", "harsh"):
        stress |= {
            "fault_cameras": rng.choice(["centre", "all"]).item(),
            "fault_ramp_s": rng.choice([0.0, 5.0]).item(),
            "fault_deg": rng.uniform(10, 30) * rng.choice([-1, 1]).item(),
        }
    return Trial(group, road, float(place_m) - 8 * RUN_IN_S, stress, number, rng.random())


def time_with_and_without_ms(model: Path, road: Road) -> tuple[float, float]:
    """The median from pictures to a command, on one drive; without is a file with no confidence."""
    with TemporaryDirectory() as scratch:
        guarded = configured(model).build_controller(None)
        plain = Path(scratch, "plain.onnx")
        outputs = [name for name in OUTPUTS if name != CONFIDENCE_OUTPUT]
        onnx.utils.extract_model(guarded.policy.path, plain, list(IMAGE_INPUTS), outputs)
        config = configured(plain, "controller.use_confidence=false")
        pilots = guarded, config.build_controller(None)
    sim, times_s = config.build_sim(config.build_world(road, 0)), []
    for _ in range(1000):
        seen = Observation(sim.time_s, sim.state.speed_mps, frames=sim.frames())
        times_s.append([0.0, 0.0])
        for index in np.random.default_rng(len(times_s)).permutation(2):
            started_s = time.perf_counter()
            command = pilots[index].step(seen).command
            times_s[-1][index] = time.perf_counter() - started_s
        sim.step(command, config.driving.period_s)
    return tuple(1000 * np.median(times_s, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("circuits")
    parser.add_argument("--photographs", type=Path, help="a folder of pictures that show no road")
    parser.add_argument("--trials", type=int, default=150, help="in each group")
    parser.add_argument("--groups", nargs="+", choices=FAULTS, default=FAULTS)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    roads = load_circuits(arguments.circuits)
    photographs = sorted(arguments.photographs.iterdir()) if arguments.photographs else []
    trials = [
        draw_trial(group, number, roads, photographs)
        for group in arguments.groups
        for number in range(arguments.trials)
    ]
    trials.sort(key=lambda trial: trial.road.name)  # the renderer keeps its last road's map
    calls = (joblib.delayed(passes)(arguments.model, trial) for trial in trials)
    results = defaultdict(list)
    for trial, passed in zip(trials, joblib.Parallel(arguments.jobs)(calls), strict=True):
        if passed is None:
            continue
        for kind in (trial.stress["fault"], "(all)"):
            results[trial.group, kind].append(passed)
        if not passed:
            print(f"Failed on {trial.road.name} at {trial.start_m:.0f} m: {trial.stress}")
    rows = [[*key, sum(each), len(each)] for key, each in sorted(results.items())]
    print(tabulate(rows, ["group", "fault", "passed", "trials"]))
    times_ms = time_with_and_without_ms(arguments.model, roads[0])
    print("Pictures to command: {:.3f} ms, and {:.3f} ms without confidence.".format(*times_ms))


if __name__ == "__main__":
    main()
