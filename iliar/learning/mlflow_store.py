"""Makes MLflow show what a run's folder holds. Doing it again changes nothing."""

import hashlib
import logging
import math
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock

from iliar.learning.run_folder import RunFolder, Status

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

# MLflow's own defaults, so that a bare `mlflow ui` in the same folder finds the runs.
DATABASE = Path("mlflow.db")
ARTIFACTS = Path("mlruns")
SQLITE = "sqlite:///"
# MLflow 3 opens on its pages for language models, and only the browser can change that.
TRAINING_EXPERIMENT = {
    "mlflow.experimentKind": "custom_model_development",
    "mlflow.note.content": "Choose Model training, at the top left, to see the runs.",
}
ARTIFACT_PATTERNS = ("*.yaml", "*.png", "*.onnx", "*.html", "metrics.json", "drive/*.*")
LOCK_TIMEOUT_S = 600


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}{DATABASE.absolute()}"


def mirror(run: RunFolder) -> None:
    # MLflow would retry a dead server for minutes. The folder keeps everything for the next try.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    uri = tracking_uri()
    # Jobs would race to create a database; a server only needs them to take turns at one run.
    guarded = uri.removeprefix(SQLITE) if uri.startswith(SQLITE) else run.path / ".mlflow"
    with FileLock(f"{guarded}.lock", timeout=LOCK_TIMEOUT_S):
        client = MlflowClient(uri)
        if uri == f"{SQLITE}{DATABASE.absolute()}":
            _follow_move()
        _update(client, run)


def state_of(run: RunFolder, status: Status) -> str:
    """Changes whenever there is something new to mirror."""
    parts = [path.read_bytes() for path in (run.about, run.history, run.metrics) if path.exists()]
    return hashlib.sha256(repr([status, run.path.resolve(), parts]).encode()).hexdigest()[:16]


def _follow_move() -> None:
    """MLflow stores absolute paths to artifacts, and has no call to mend a copied store's."""
    with closing(sqlite3.connect(DATABASE)) as database, database:
        for (location,) in database.execute("SELECT artifact_location FROM experiments").fetchall():
            old, new = Path(location).parent, ARTIFACTS.absolute()
            if old.is_absolute() and old.name == new.name and old != new:
                for table, key in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    database.execute(
                        f"UPDATE {table} SET {key} = :new || substr({key}, length(:old) + 1) "
                        f"WHERE instr({key}, :old) = 1",
                        {"old": f"{old}/", "new": f"{new}/"},
                    )


def _update(client: "MlflowClient", run: RunFolder) -> None:
    from mlflow.entities import Metric, Param, RunTag

    status = run.status()
    state, about = state_of(run, status), run.read_about()
    config = yaml.safe_load(run.config.read_bytes())
    tracked = _find_or_create(client, config["tracking"]["experiment"], run)
    if tracked.info.lifecycle_stage == "deleted" or tracked.data.tags.get("iliar.state") == state:
        return
    run_id, now_ms = tracked.info.run_id, _ms(time.time())
    values = _flatten({**config, "data_fingerprint": about.data_fingerprint}, ".")
    points = _new_points(client, run_id, run)
    tags = {
        "sweep": about.last_sweep,
        "sweeps": " ".join(about.sweeps),
        "overrides": " ".join(about.overrides),
        "error": about.error,
        "iliar.folder": str(run.path.resolve()),
    }
    client.log_batch(
        run_id,
        metrics=[Metric(key, value, now_ms, step) for key, value, step in points],
        params=[Param(key, str(value)) for key, value in values if key not in tracked.data.params],
        tags=[RunTag(key, value) for key, value in tags.items() if value],
    )
    if about.error is None and "error" in tracked.data.tags:
        client.delete_tag(run_id, "error")
    for pattern in ARTIFACT_PATTERNS if status != "RUNNING" else ():
        for path in run.path.glob(pattern):
            if not path.name.startswith("."):
                client.log_artifact(run_id, str(path), os.path.dirname(pattern) or None)
    client.update_run(run_id, status, about.name)
    if status != "RUNNING":
        client.set_terminated(run_id, status, _ms(about.ended_s or time.time()))
    # Last, so that an update that broke off is done again.
    client.set_tag(run_id, "iliar.state", state)


def _find_or_create(client: "MlflowClient", experiment_name: str, run: RunFolder) -> "Run":
    from mlflow.entities import ViewType
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(experiment_name) is None:
        with suppress(MlflowException):  # another job was quicker
            client.create_experiment(experiment_name, tags=TRAINING_EXPERIMENT)
    experiment = client.get_experiment_by_name(experiment_name)
    if experiment is None or experiment.lifecycle_stage == "deleted":
        raise MlflowException(f"the experiment {experiment_name} is deleted or cannot be created")
    about, experiment_id = run.read_about(), experiment.experiment_id
    found = client.search_runs([experiment_id], f"tags.`iliar.id` = '{about.id}'", ViewType.ALL)
    if found:
        return found[0]
    return client.create_run(
        experiment_id, _ms(about.started_s), {"iliar.id": about.id}, about.name
    )


def _new_points(
    client: "MlflowClient", run_id: str, run: RunFolder
) -> Iterator[tuple[str, float, int]]:
    """Key, value and step. A final value that has a curve too goes under `best/`."""
    history = run.read_history()
    curves = {key for epoch in history for key, _ in _numbers(epoch)}
    for key in curves:
        logged = {point.step for point in client.get_metric_history(run_id, key)}
        for step, epoch in enumerate(history):
            if step not in logged:
                yield key, dict(_numbers(epoch)).get(key, math.nan), step
    latest = client.get_run(run_id).data.metrics
    for key, value in _numbers(run.read_metrics()):
        final_key = f"best/{key}" if key in curves else key
        if latest.get(final_key) != value:
            yield final_key, value, 0


def _numbers(values: dict[str, Any]) -> Iterator[tuple[str, float]]:
    return ((k, float(v)) for k, v in _flatten(values, "/") if isinstance(v, int | float))


def _flatten(values: dict[str, Any], joint: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, joint, f"{prefix}{key}{joint}")
        else:
            yield f"{prefix}{key}", value


def _ms(time_s: float) -> int:
    return round(1000 * time_s)
