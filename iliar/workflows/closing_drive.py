"""The laps that end a training run, because loss alone does not say which network drives."""

import itertools
import json
import logging
from collections import Counter
from dataclasses import dataclass
from typing import Any

from iliar import files
from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.run_folder import RunFolder
from iliar.recording.dataset import Dataset
from iliar.recording.sidecar import read_sidecar
from iliar.road.circuits import load_circuits

HELD_OUT = "held_out"
# Far from the small seeds that people type, and below those that `collect` draws.
FIRST_HELD_OUT_SEED = 900_000_001
RECORDED_GROUPS = ("vehicle", "camera", "driving", "scene")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClosingDrive:
    config: EvaluateConfig | None  # None skips it
    skipped_because: str = ""

    @property
    def key(self) -> str:
        """The same for drives whose scores can be compared."""
        assert self.config is not None
        return short_key(self.config.model_dump_json(exclude={"workers", "report"}))

    def is_owed(self, run: RunFolder) -> bool:
        return self.config is not None and run.read_metrics().get("drive_key") != self.key

    def run(self, run: RunFolder) -> dict[str, Any]:
        """Drive `run.model`, and return what that adds to the run's metrics."""
        if self.config is None:
            log.info("No closing drive: %s.", self.skipped_because)
            return {}
        from iliar.workflows import evaluate

        if (run.drive / "metrics.json").exists() and run.metrics.exists():
            run.drive.replace(files.new_folder(run.path, "earlier_drive"))
        with_model = self.config.controller.changed(model_path=run.model)
        config = self.config.model_copy(update={"controller": with_model})
        laps = evaluate.drive_circuits(config, evaluate.load_checked_circuits(config))
        metrics = evaluate.write_results(config, laps, run.drive)
        evaluate.log_results(config, metrics, run.drive)
        return {"drive": metrics, "drive_key": self.key}


def plan_drive(config: TrainConfig, dataset: Dataset) -> ClosingDrive:
    """Whatever is wrong with the drive shows here, before any training."""
    settings = config.closing_drive
    if settings.circuit is None:
        return ClosingDrive(None, "closing_drive.circuit is null")
    seen, recorded = _recorded_with(dataset)
    if recorded is None and settings.circuit == HELD_OUT:
        return ClosingDrive(
            None,
            "this data is converted or names no simulator, so simulated laps would say little; "
            "to drive anyway, add closing_drive.circuit=circuit3",
        )
    drive = compose_drive(config, recorded or {})
    if settings.circuit != HELD_OUT:
        if known := [road.name for road in load_circuits(settings.circuit) if road.name in seen]:
            log.warning("The closing drive is not held out: the data has %s.", ", ".join(known))
        return ClosingDrive(drive.model_copy(update={"circuit": settings.circuit}))
    if recorded and recorded["sim"].get("_target_") != drive.sim.target:
        return ClosingDrive(
            None,
            "this data is from another simulator; to drive there, add "
            "'closing_drive.overrides=[\"sim=gazebo\"]'",
        )
    generated = (f"random:{seed}" for seed in itertools.count(FIRST_HELD_OUT_SEED))
    unseen = itertools.islice((n for n in generated if n not in seen), settings.held_out_count)
    return ClosingDrive(drive.model_copy(update={"circuit": list(unseen)}))


def compose_drive(config: TrainConfig, recorded: dict[str, Any]) -> EvaluateConfig:
    """`evaluate`'s defaults, then the recorded car and world, then the user's overrides."""
    wanted = config.closing_drive.overrides
    chosen = {override.partition("=")[0] for override in wanted}
    if not_ours := chosen & {"circuit", "laps", "controller", "controller.model_path", "out"}:
        raise UserError(
            f"closing_drive.overrides cannot set {not_ours.pop()}; use closing_drive.circuit or "
            "closing_drive.laps, or run `iliar evaluate` afterwards."
        )
    defaults = compose(EvaluateConfig).resolved() if recorded else {}
    as_recorded = [
        f"{group}.{key}={json.dumps(value)}"
        for group in RECORDED_GROUPS
        if group not in chosen
        for key, value in recorded.get(group, {}).items()
        if key in defaults[group] and _is_numeric(value)
    ]
    own = [f"laps={config.closing_drive.laps}", f"workers={json.dumps(config.workers)}"]
    try:
        return compose(EvaluateConfig, ["controller=autopilot", *own, *as_recorded, *wanted])
    except UserError as error:
        raise UserError(f"For the closing drive: {error}") from error


def _recorded_with(dataset: Dataset) -> tuple[set[str], dict[str, Any] | None]:
    """The circuits that the sidecars name, and the settings behind most of the simulated frames."""
    circuits, frames = set(), Counter[str]()
    for chunk in dataset.chunks:
        try:
            sidecar = read_sidecar(chunk)
        except ValueError:
            continue  # the index has told of it
        details = sidecar.origin.details if sidecar else {}
        if sidecar and "circuit" in details:
            circuits.add(str(details["circuit"]))
            config = details.get("config")
            groups = config.items() if isinstance(config, dict) else ()
            kept = {k: v for k, v in groups if k in (*RECORDED_GROUPS, "sim") and type(v) is dict}
            if "sim" in kept:
                frames[json.dumps(kept, sort_keys=True)] += len(sidecar.time_s)
    return circuits, json.loads(frames.most_common(1)[0][0]) if frames else None


def _is_numeric(value: Any) -> bool:
    """Text from a sidecar could be an interpolation, which Hydra would resolve."""
    if isinstance(value, list):
        return all(map(_is_numeric, value))
    return value is None or isinstance(value, int | float)
