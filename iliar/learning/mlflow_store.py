"""Makes MLflow show what a run's folder holds. Doing it again changes nothing."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml
from mlflow import MlflowClient
from mlflow.entities import Experiment, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from iliar.learning.run_folder import RunFolder

# MLflow 3 opens on its pages for language models, and only the browser can change that.
EXPERIMENT_TAGS = {
    "mlflow.experimentKind": "custom_model_development",
    "mlflow.note.content": "Choose Model training, at the top left, to see the runs.",
}
RUN_ID_TAG, STATE_TAG, EARLIER_IDS_TAG = "iliar.id", "iliar.state", "iliar.earlier_experiments"
ARTIFACT_PATTERNS = ("*.yaml", "*.png", "*.onnx", "*.html", "metrics.json", "drive/*.*")
MAX_PARAM_LENGTH = 6000  # MLflow cuts a longer value


def update(client: MlflowClient, run: RunFolder, state: str, artifacts: Path | None) -> bool:
    """False if the user has deleted the run in MLflow. `artifacts` is None for a server."""
    status, metadata = run.status(), run.read_metadata()
    config = yaml.safe_load(run.config.read_bytes())
    config["data_fingerprint"] = metadata.data_fingerprint
    params = {key: str(value)[:MAX_PARAM_LENGTH] for key, value in _flatten(config, ".")}
    experiment = _experiment(client, config["tracking"]["experiment"], artifacts)
    tracked = _tracked_run(client, experiment, run, params)
    if tracked is None or tracked.data.tags.get(STATE_TAG) == state:
        return tracked is not None
    run_id, now_ms = tracked.info.run_id, _ms(time.time())
    tags = {
        "sweep": metadata.last_sweep,
        "sweeps": " ".join(metadata.sweeps),
        "overrides": " ".join(metadata.overrides),
        "error": metadata.error,
        "iliar.folder": str(run.path.resolve()),
    }
    client.log_batch(
        run_id,
        metrics=[Metric(k, v, now_ms, step) for k, v, step in _new_points(client, tracked, run)],
        params=[] if tracked.data.params else [Param(*each) for each in params.items()],
        tags=[RunTag(key, value) for key, value in tags.items() if value],
    )
    if metadata.error is None and "error" in tracked.data.tags:
        client.delete_tag(run_id, "error")
    client.update_run(run_id, status, metadata.name)
    if status != "RUNNING":
        for pattern in ARTIFACT_PATTERNS:
            for path in run.path.glob(pattern.replace("*", "[!.]*", 1)):
                client.log_artifact(run_id, str(path), os.path.dirname(pattern) or None)
        client.set_terminated(run_id, status, _ms(metadata.ended_s or time.time()))
    client.set_tag(run_id, STATE_TAG, state)  # last, so that an update that broke off is repeated
    return True


def _experiment(client: MlflowClient, name: str, artifacts: Path | None) -> Experiment:
    """An active experiment of that name, whose artifacts are in the right folder."""
    found, tags = client.get_experiment_by_name(name), EXPERIMENT_TAGS
    if found and found.lifecycle_stage == "deleted":
        # It still holds the name. Restoring it restores its runs, which should stay deleted.
        client.restore_experiment(found.experiment_id)
        while runs := client.search_runs([found.experiment_id]):
            for run in runs:
                client.delete_run(run.info.run_id)
    location = Path(unquote(found.artifact_location).removeprefix("file://") if found else "")
    is_local = artifacts and location.is_absolute() and artifacts.name in location.parts[-2:]
    if found and is_local and artifacts not in (location, location.parent):
        # The store was moved, and MLflow cannot change an experiment's path to its artifacts.
        client.rename_experiment(found.experiment_id, f"{name} (before move {found.experiment_id})")
        tags, found = found.tags | {EARLIER_IDS_TAG: " ".join(_experiment_ids(found))}, None
    if found is None:
        with suppress(MlflowException):  # another job was quicker
            client.create_experiment(name, artifacts.as_uri() if artifacts else None, tags)
    if (experiment := client.get_experiment_by_name(name)) is None:
        raise MlflowException(f"the experiment {name} cannot be created")
    return experiment


def _experiment_ids(experiment: Experiment) -> list[str]:
    return [experiment.experiment_id, *experiment.tags.get(EARLIER_IDS_TAG, "").split()]


def _tracked_run(
    client: MlflowClient, experiment: Experiment, run: RunFolder, params: dict[str, str]
) -> Run | None:
    """MLflow cannot change a run's parameters or experiment, so such a run is replaced."""
    metadata, experiment_id = run.read_metadata(), experiment.experiment_id
    query = f"tags.`{RUN_ID_TAG}` = '{metadata.id}'"
    found = client.search_runs(_experiment_ids(experiment), query, ViewType.ALL)
    active = [each for each in found if each.info.lifecycle_stage == "active"]
    if found and not active:
        return None
    here = (each for each in active if each.info.experiment_id == experiment_id)
    current = next((each for each in here if each.data.params in ({}, params)), None)
    if current is None:
        tags = (active[0].data.tags if active else {}) | {RUN_ID_TAG: metadata.id, STATE_TAG: ""}
        current = client.create_run(experiment_id, _ms(metadata.started_s), tags)  # notes are tags
    for replaced in (each.info for each in active if each is not current):
        client.delete_tag(replaced.run_id, RUN_ID_TAG)
        client.delete_run(replaced.run_id)
        if not client.search_runs([replaced.experiment_id], max_results=1):
            client.delete_experiment(replaced.experiment_id)
    return current


def _new_points(client: MlflowClient, tracked: Run, run: RunFolder) -> Iterator[tuple[Any, ...]]:
    """Key, value and step. A final value that has a curve too goes under `best/`."""
    history = [_numbers(epoch) for epoch in run.read_history()]
    curves = {key for epoch in history for key in epoch}
    for key in curves:
        logged = {point.step for point in client.get_metric_history(tracked.info.run_id, key)}
        for step, epoch in enumerate(history):
            if step not in logged:
                yield key, epoch.get(key, math.nan), step
    for key, value in _numbers(run.read_metrics()).items():
        final_key = f"best/{key}" if key in curves else key
        if tracked.data.metrics.get(final_key) != value:
            yield final_key, value, 0


def _numbers(values: dict[str, Any]) -> dict[str, float]:
    return {k: float(v) for k, v in _flatten(values, "/") if isinstance(v, int | float)}


def _flatten(values: dict[str, Any], separator: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, separator, f"{prefix}{key}{separator}")
        else:
            yield f"{prefix}{key}", value


def _ms(time_s: float) -> int:
    return round(1000 * time_s)
