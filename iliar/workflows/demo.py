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
from iliar.road.circuits import load_circuits
from iliar.road.path import Road
from iliar.workflows import evaluate
from iliar.workflows.collect import collect
from iliar.workflows.dagger import dagger
from iliar.workflows.folders import output_folder
from iliar.workflows.train import train

log = logging.getLogger(__name__)


def demo(config: DemoConfig) -> Path:
    roads = evaluate.load_checked_circuits(_final_drive(config, Path()))
    _refuse_seen(config, roads)
    out = output_folder(config, "results", "demo", "model.onnx", "metrics.json", "report.html")
    run = _learn(config, out)

    log.info("Driving %s, which the network has never seen.", ", ".join(r.name for r in roads))
    drive = _final_drive(config, run.model)
    laps = evaluate.drive_circuits(drive, roads)
    files.copy(run.model, out / "model.onnx")
    learnt = {key: value for key, value in run.read_metrics().items() if key.startswith("val_")}
    evaluate.log_results(drive, evaluate.write_results(drive, laps, out, **learnt), out)
    log.info(
        "The network is %s. Open %s", out / "model.onnx", (out / "report.html").resolve().as_uri()
    )
    return out


def _learn(config: DemoConfig, out: Path) -> RunFolder:
    name = {"name": f"demo {config.tracking.name or ''}".strip()}
    if config.rounds:
        return dagger(
            config.part(DaggerConfig, circuit=config.train_circuit, out=None, tracking=name)
        )
    # The demo's own folder was free or may be replaced, so data in it is from a broken attempt.
    step = config.part(
        CollectConfig, circuit=config.train_circuit, out=out / "data", overwrite=True
    )
    roots = config.data.roots or [collect(step)]
    return train(config.part(TrainConfig, out=None, data={"root": roots}, tracking=name))


def _final_drive(config: DemoConfig, model: Path) -> EvaluateConfig:
    """The same car and world, in the scene as it is given."""
    shared = {key: getattr(config, key) for key in (*DrivingConfig.model_fields, "laps", "workers")}
    changes = {"controller": config.autopilot.changed(model_path=model), "variety": 0.0}
    return compose(EvaluateConfig).model_copy(update=shared | changes)


def _refuse_seen(config: DemoConfig, roads: list[Road]) -> None:
    if config.train_circuit != "random":
        seen = {road.xy_m.tobytes() for road in load_circuits(config.train_circuit)}
        for road in roads:
            if road.xy_m.tobytes() in seen:
                raise UserError(f"{road.name} is in train_circuit too; choose another circuit=.")
