"""Trains and drives everything on the results page. Running it again resumes it.

    python benchmarks/study.py FOLDER_OF_REAL_CIRCUITS [--jobs 8] [--only Ablations]
    iliar track runs=results/study/scores
    python benchmarks/results_page.py

A change to iliar's code or configs starts it afresh.
Real circuits are only ever driven, by networks whose recipes were fixed beforehand.
"""

import argparse
import json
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
SEEDS = (0, 1, 2)
GENERATED = "random:900000001-900000003"
THREE = ("BrandsHatch", "Norisring", "Oschersleben")
FIVE = (*THREE, "Budapest", "YasMarina")
CONDITIONS = (
    *(f"scene={name}" for name in ("fog", "dusk", "shadows", "unmarked")),
    *(f"camera={name}" for name in ("pitched_up", "pitched_down")),
    "stress.extra_delay_s=0.1",
    "stress.dropped_frame_share=0.3",
    "stress.kick_rad=1",
    "stress.blocked_camera=left",
)
# What to change in `collect`, and in `train`.
ABLATIONS = {
    "default": ("", ""),
    "no noise": ("noise=none", ""),
    "plain MPC as teacher": ("controller=mpc", ""),
    "gentler noise": ("noise.lateral_mps2=0.22 noise.spread=3", ""),
    "a tenth of the looks": ("look_frames=250", ""),
    "one look": ("variety=0", ""),
    "no balancing": ("", "data.drop_straight_share=0 data.oversample=1"),
    "classic balancing": ("", "data.drop_straight_share=0.8 data.oversample=2"),
    "no augmentation": ("", "augment=none"),
    "classic augmentation": ("", "augment=classic"),
    "classic loss (β = 1)": ("", "optimizer.smooth_l1_beta=1"),
    "MSE loss": ("", "optimizer.loss=mse"),
    "MAE loss": ("", "optimizer.loss=mae"),
    "classic optimiser": ("", "optimizer=adam"),
}
WHOLE_CACHE = "data.cache_gb=8"  # changes only the time
# As many frames in all as the default has.
DAGGER = "rounds=2 frames=12000 round_frames=6000"


class Trial(NamedTuple):
    part: str
    label: str
    seed: int
    collect: str | None  # None leaves it to `dagger`
    train: str
    circuits: str
    drive: str = ""
    workers: int = 1


def trials(real: Path) -> list[Trial]:
    """The longest first."""

    def some(names: tuple[str, ...]) -> str:
        return json.dumps([str(real / f"{name}.csv") for name in names], separators=(",", ":"))

    def final(
        label: str, seed: int, recipe: str, collect: str = "", train: str = WHOLE_CACHE
    ) -> Trial:
        steps = (f"{recipe} {collect}", f"{recipe} {train}")
        drive = recipe if "fast" in recipe else ""
        return Trial("Final", label, seed, *steps, json.dumps(str(real)), drive, workers=5)

    best = final("best", 0, "experiment=best")
    classic = ("experiment=classic", "frames=240000", f"model=pilotnet {WHOLE_CACHE}")
    return [
        final("classic", 0, *classic),
        *(best._replace(seed=seed) for seed in SEEDS),
        final("fast", 0, "experiment=fast"),
        *(
            Trial("Architectures", model, 0, "", f"model={model}", some(THREE), workers=3)
            for model in ("multicam", "transformer", "resnet9ch", "pilotnet")
        ),
        *(Trial("Ablations", "DAgger", seed, None, DAGGER, GENERATED) for seed in SEEDS),
        *(
            Trial("Ablations", label, seed, *changes, GENERATED)
            for label, changes in ABLATIONS.items()
            for seed in SEEDS
        ),
        *(
            best._replace(part="Conditions", label=each, circuits=some(FIVE), drive=each, workers=2)
            for each in CONDITIONS
        ),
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
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr[-2000:]}")
            done.touch()
    return out


def run(trial: Trial) -> None:
    workers = f"workers={trial.workers}"
    quiet = ("closing_drive=none", "tracking.enabled=false", workers)
    if trial.collect is None:
        model = step("dagger", f"{trial.train} seed={trial.seed}", *quiet)
    else:
        data = step("collect", trial.collect, f"workers={max(trial.workers, 3)}")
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
    shown = (f"{key} {drive[key]:.3g}" for key in ("departures", "cte_rms_m", "mean_speed_mps"))
    print(name, *shown, sep="; ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="trials at once")
    parser.add_argument("--only", help="one part of the page")
    arguments = parser.parse_args()
    chosen = [each for each in trials(arguments.circuits) if arguments.only in (None, each.part)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for future in [pool.submit(run, trial) for trial in chosen]:
            future.result()


if __name__ == "__main__":
    main()
