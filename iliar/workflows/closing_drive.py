"""The laps that end a training run, because loss alone does not say which network drives."""

import itertools
import json
import logging
import re
from dataclasses import dataclass
from typing import Any

from iliar.analysis.drive_log import load_drives
from iliar.code_key import user_code_key
from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.run_folder import RunFolder
from iliar.learning.selection import select
from iliar.recording.dataset import Dataset
from iliar.recording.recorded_drives import WORLD_GROUPS, recorded_drives
from iliar.road.circuits import load_circuits
from iliar.road.generator import generate_road
from iliar.road.path import Road
from iliar.road.road_key import roads_key
from iliar.workflows import evaluate
from iliar.workflows.closing_replay import KEY_LENGTH, ClosingReplay, plan_replay
from iliar.workflows.lifecycle import set_aside_drive

HELD_OUT = "held_out"
# Far from the small seeds that people type, and below those that `collect` draws.
FIRST_HELD_OUT_SEED = 900_000_001

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClosingDrive:
    config: EvaluateConfig | None  # None skips it
    skipped_because: str = ""
    # The `closing_drive` keys with which version 0.1 has driven it too. None in a sweep, whose
    # runs are all driven by the same code, to be compared.
    old_settings: dict[str, Any] | None = None

    def is_missing(self, run: RunFolder) -> bool:
        """Whether a finished run lacks the scores of this drive."""
        stored = run.read_metrics().get("drive_key", "")
        if self.config is None or not stored:
            return self.config is not None
        roads = load_circuits(self.config.circuit, self.config.vehicle)
        if len(stored) == KEY_LENGTH or not any(run.drive.glob("drives/*.npz")):
            return stored != _key(self.config, roads)
        # That key says nothing of the circuits, but the logs hold them.
        same_roads = roads_key([each.road for each in load_drives(run.drive)]) == roads_key(roads)
        return not (same_roads and run.read_config()["closing_drive"] == self.old_settings)

    def run(self, run: RunFolder) -> dict[str, Any]:
        """Drive `run.model`, and return what that adds to the run's metrics."""
        if self.config is None:
            log.info("No closing drive: %s.", self.skipped_because)
            set_aside_drive(run)
            return {}
        with_model = self.config.controller.changed(model_path=run.model)
        config = self.config.model_copy(update={"controller": with_model})
        roads = evaluate.load_checked_circuits(config)
        key, laps = _key(self.config, roads), evaluate.drive_circuits(config, roads)
        set_aside_drive(run)
        metrics = evaluate.write_results(config, laps, run.drive)
        evaluate.log_results(config, metrics, run.drive)
        return {"drive": metrics, "drive_key": key}


def plan_drive(config: TrainConfig, dataset: Dataset) -> ClosingDrive | ClosingReplay:
    """Whatever is wrong with the drive shows here, before any training."""
    settings = config.closing_drive
    if settings.circuit is None:
        return ClosingDrive(None, "closing_drive.circuit is null")
    recorded = recorded_drives(dataset)
    if recorded.config is None and settings.circuit == HELD_OUT:
        if any(dataset.setups):
            return plan_replay(config, dataset)
        return ClosingDrive(
            None,
            "this data names neither its car nor a simulator, so a drive would say little; "
            "to drive anyway, add closing_drive.circuit=circuit3",
        )
    world = dict(recorded.config or {})
    if setup := select(dataset, config.data).setup:
        line = {"rate_hz": setup.rate_hz, "lane_offset_m": setup.lane_offset_m}
        world |= setup.model_dump(mode="json", include={"vehicle", "camera"})
        world["driving"] = world.get("driving", {}) | line
    drive, circuit = compose_drive(config, world), settings.circuit
    if circuit != HELD_OUT:
        roads = load_circuits(circuit, drive.vehicle)
        if known := [road.name for road in roads if recorded.include(road)]:
            log.warning("The closing drive is not held out: the data has %s.", ", ".join(known))
    elif world["sim"].get("_target_") != drive.sim.target:
        return ClosingDrive(
            None,
            "this data is from another simulator; to drive there, add "
            "'closing_drive.overrides=[\"sim=gazebo\"]'",
        )
    else:
        seeds = itertools.count(FIRST_HELD_OUT_SEED)
        generated = (generate_road(seed, drive.vehicle.scale) for seed in seeds)
        unseen = (road.name for road in generated if not recorded.include(road))
        circuit = list(itertools.islice(unseen, settings.held_out_count))
    old_settings = None if config.tracking.sweep else settings.model_dump()
    return ClosingDrive(drive.model_copy(update={"circuit": circuit}), old_settings=old_settings)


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
        f"++{group}.{key}={json.dumps(value)}"
        for group in WORLD_GROUPS
        if group not in chosen
        for key, value in recorded.get(group, {}).items()
        if key in defaults[group] and _is_plain(value)
    ]
    own = [f"laps={config.closing_drive.laps}", f"workers={json.dumps(config.workers)}"]
    try:
        return compose(EvaluateConfig, ["controller=autopilot", *own, *as_recorded, *wanted])
    except UserError as error:
        raise UserError(f"For the closing drive: {error}") from error


def _key(config: EvaluateConfig, roads: list[Road]) -> str:
    """The same for drives whose scores can be compared."""
    settings = config.model_dump(mode="json", exclude={"workers", "report"}, exclude_defaults=True)
    parts = [settings, user_code_key(settings), roads_key(roads)]
    return short_key(json.dumps(parts, sort_keys=True), KEY_LENGTH)


def _is_plain(value: Any) -> bool:
    """Other text from a sidecar could be an interpolation, which Hydra would resolve."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    is_word = isinstance(value, str) and re.fullmatch(r"\w+", value, re.ASCII) is not None
    return is_word or value is None or isinstance(value, int | float)
