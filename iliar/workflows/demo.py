"""From nothing to a network that laps a circuit it has never seen."""

import logging
from pathlib import Path

from iliar import files
from iliar.config.compose import compose
from iliar.config.pipeline import DaggerConfig, DemoConfig
from iliar.config.schemas import CollectConfig, DrivingConfig, EvaluateConfig
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.learning.run_folder import RunFolder
from iliar.output_folder import output_folder
from iliar.recording.dataset import open_dataset
from iliar.recording.recorded_drives import recorded_drives
from iliar.road.circuits import load_circuits
from iliar.road.path import Road
from iliar.workflows import evaluate
from iliar.workflows.collect import collect
from iliar.workflows.dagger import dagger
from iliar.workflows.lifecycle import log_if_untrained
from iliar.workflows.train import train

RESULTS = ("model.onnx", *evaluate.RESULTS)

log = logging.getLogger(__name__)


def demo(config: DemoConfig) -> Path:
    config.check_targets()
    roads = evaluate.load_checked_circuits(_final_drive(config, Path()))
    claim = ", which the network has never seen" if _check_unseen(config, roads) else ""
    with output_folder(config.out, RESULTS, config.overwrite, "results/demo") as out:
        run = _learn(config, out.path)
        log.info("Driving %s%s.", ", ".join(road.name for road in roads), claim)
        drive, trained = _final_drive(config, run.model), run.read_metrics()
        kept = {k: v for k, v in trained.items() if k.startswith("val_") or k == "beats_constant"}
        laps = evaluate.drive_circuits(drive, roads)
        metrics = evaluate.write_results(drive, laps, out.staging, **kept)
        files.copy(run.model, out.staging / "model.onnx")
    evaluate.log_results(drive, metrics, out.path)
    report = (out.path / "report.html").resolve().as_uri()
    log.info("The network is %s. Open %s", out.path / "model.onnx", report)
    log_if_untrained(metrics)
    return out.path


def _learn(config: DemoConfig, out: Path) -> RunFolder:
    run = {"out": None, "tracking": {"name": f"demo {config.tracking.name or ''}"[:200].strip()}}
    if config.rounds:
        return dagger(config.part(DaggerConfig, circuit=config.train_circuit, **run))
    roots = config.data.roots
    if not roots:
        # Never in place of earlier data, which an earlier run's config names.
        folder = files.free_path(out / "data")
        roots = [collect(config.part(CollectConfig, circuit=config.train_circuit, out=folder))]
    return train(config.part(TrainConfig, data={"root": roots}, **run))


def _final_drive(config: DemoConfig, model: Path) -> EvaluateConfig:
    """The same car and world, in the scene as it is given."""
    shared = {key: getattr(config, key) for key in (*DrivingConfig.model_fields, "laps", "workers")}
    changes = {"controller": config.autopilot.changed(model_path=model), "variety": 0.0}
    return compose(EvaluateConfig).model_copy(update=shared | changes)


def _check_unseen(config: DemoConfig, roads: list[Road]) -> bool:
    """Refuse a circuit that is trained on. False if the data or first weights leave it open."""
    to_collect = (
        []
        if config.train_circuit == "random"
        else load_circuits(config.train_circuit, config.vehicle)
    )
    recorded = recorded_drives(open_dataset(config.data.roots)) if config.data.roots else None
    for road in roads:
        if road.key in {each.key for each in to_collect}:
            raise UserError(f"{road.name} is in train_circuit too; choose another circuit=.")
        if recorded and recorded.include(road):
            raise UserError(f"{road.name} is in data.root too; choose another circuit=.")
    return config.start_from is None and (recorded is None or recorded.all_known)
