"""Trains and drives everything on the results page. Running it again resumes it.

    python benchmarks/study.py FOLDER_OF_REAL_CIRCUITS [--jobs 8] [--only Ablations]
    iliar track runs=results/study/scores
    python benchmarks/results_page.py

A change to iliar's code or configs starts it afresh.
Real circuits are only ever driven, by networks whose recipes were fixed beforehand.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import yaml
from filelock import FileLock

import iliar
from iliar.code_key import package_key
from iliar.config.training import TrackingSettings
from iliar.keys import short_key
from iliar.learning.run_folder import RunFolder, RunMetadata
from iliar.road.circuits import load_circuits
from iliar.road.road_key import roads_key
from iliar.workflows import lifecycle

OUT = Path("results/study")
PACKAGE = Path(iliar.__file__).parent
CODE = package_key(PACKAGE)
EXPERIMENT = f"study-{CODE}"  # so that the page never mixes the results of two versions
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}
SEEDS = (0, 1, 2)
GENERATED = "random:900000001-900000003"
FIVE = ("BrandsHatch", "Budapest", "Norisring", "Oschersleben", "YasMarina")
CONDITIONS = (
    *(f"scene={name}" for name in ("fog", "dusk", "shadows", "unmarked")),
    *(f"camera={name}" for name in ("pitched_up", "pitched_down")),
    "controller.follow_path=false",
)
OTHER_CARS = (
    *(f"vehicle.latency_s={latency_s}" for latency_s in (0.1, 0.8)),
    "vehicle.steering_ratio=12",
    *(f"camera.height_m={height_m}" for height_m in (1.0, 2.2)),
    "stress=shake",
    *(f"driving.lane_offset_m={offset_m}" for offset_m in (-2, 2)),
    "driving.cruise_mps=20",
)
NO_WARPS, STEERING = "augment.warp_share=0", "network.path=false"
ABLATIONS = {
    "path, warps (the default)": "",
    "path, no warps": NO_WARPS,
    "steering, warps": STEERING,
    "steering, no warps": f"{STEERING} {NO_WARPS}",
}


class Trial(NamedTuple):
    part: str
    label: str
    seed: int
    collect: str
    train: str
    circuits: str
    drive: str = ""


def trials(real: Path) -> list[Trial]:
    every = json.dumps(str(real))
    five = json.dumps([str(real / f"{name}.csv") for name in FIVE], separators=(",", ":"))
    demos = [Trial("Final", "demo", seed, "", "", every) for seed in SEEDS]
    best, fast = "experiment=best", "experiment=fast"
    return [
        *demos,
        Trial("Final", "best", 0, best, best, every),
        Trial("Final", "fast", 0, fast, fast, every, fast),
        *(
            demo._replace(part="Cars", label=each, circuits=five, drive=each)
            for demo in demos
            for each in OTHER_CARS
        ),
        *(
            demos[0]._replace(part="Conditions", label=each, circuits=five, drive=each)
            for each in CONDITIONS
        ),
        *(Trial("Ablations", label, 0, "", keys, GENERATED) for label, keys in ABLATIONS.items()),
    ]


def step(verb: str, overrides: str, *more: str, inputs: str = "") -> Path:
    """The folder of a command, which runs unless this code has run it on these `inputs` before.

    `more` changes no result.
    """
    words = overrides.split()
    out = OUT / verb / short_key(repr([words, inputs, CODE]))
    done = out.with_suffix(".done")
    out.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(out.with_suffix(".lock")):
        if package_key(PACKAGE) != CODE:
            raise RuntimeError("iliar's code has changed since the study began; start it again.")
        if not (done.exists() and out.exists()):
            afresh = ["overwrite=true"] if verb in ("collect", "evaluate") else []
            command = [sys.executable, "-m", "iliar", verb, *words, *more, *afresh, f"out={out}"]
            result = subprocess.run(command, capture_output=True, text=True, env=ONE_THREAD)
            if result.returncode:
                raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr[-2000:]}")
            done.touch()
    return out


def run(trial: Trial) -> None:
    """On one core, so that a seed gives the same network whether the machine is busy or not."""
    workers = "workers=1"
    quiet = ("closing_drive=none", "tracking.enabled=false", workers)
    data = step("collect", f"{trial.collect} seed={trial.seed}", workers)
    model = step("train", f"{trial.train} seed={trial.seed} data.root={data}", *quiet)
    laps = f"{trial.drive} controller.model_path={model} circuit={trial.circuits}"
    circuits = roads_key(load_circuits(yaml.safe_load(trial.circuits)))
    driven = step("evaluate", laps, "report=false", workers, inputs=circuits)
    drive = RunFolder(driven).read_metrics()

    name = f"{trial.part}: {trial.label}, seed {trial.seed}"
    wanted = RunMetadata(name=name, key=short_key(f"{name} {driven}"))
    tracking = TrackingSettings(enabled=False, experiment=EXPERIMENT, name=None, sweep=None)
    with lifecycle.claim_run(OUT / "scores" / wanted.key, wanted, False, tracking) as score:
        if not score.metrics.exists():
            config = {"tracking": {"experiment": EXPERIMENT}, "trial": trial._asdict()}
            with lifecycle.running(score, wanted, config, tracking):
                lifecycle.finish(score, config, RunFolder(model).read_metrics() | {"drive": drive})
    shown = (
        f"{key} {drive[key]:.3g}" for key in ("departures", "stops", "cte_rms_m", "mean_speed_mps")
    )
    print(name, *shown, sep="; ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="trials at once")
    parser.add_argument("--only", help="one part of the page")
    parser.add_argument("--seeds", type=int, nargs="+", choices=SEEDS, default=SEEDS)
    arguments = parser.parse_args()
    chosen = [each for each in trials(arguments.circuits) if arguments.only in (None, each.part)]
    chosen = [each for each in chosen if each.seed in arguments.seeds]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for future in [pool.submit(run, trial) for trial in chosen]:
            future.result()


if __name__ == "__main__":
    main()
