"""Mirrors a run's folder into MLflow."""

import logging
import os
import time
from collections.abc import Iterator
from typing import Any

import yaml
from filelock import FileLock

from iliar.learning.run_folder import RunFolder, read_json

# MLflow's own default, so that a bare `mlflow ui` in the same folder finds the runs.
LOCAL_STORE = "mlflow.db"

log = logging.getLogger(__name__)


def mirror(run: RunFolder, status: str) -> None:
    """Bring MLflow up to date with the folder. A failure is only a warning: nothing is lost."""
    try:
        _mirror(run, status)
    except Exception as error:
        log.warning("MLflow was not updated (%s); the results are in %s.", error, run.path)


def _mirror(run: RunFolder, status: str) -> None:
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Param

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    about, config = read_json(run.about), yaml.safe_load(run.config.read_bytes())
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{os.path.abspath(LOCAL_STORE)}"
    with FileLock(f"{LOCAL_STORE}.lock"):
        client = MlflowClient(uri)
        name = config["tracking"]["experiment"]
        experiment = client.get_experiment_by_name(name)
        experiment_id = experiment.experiment_id if experiment else client.create_experiment(name)
        found = client.search_runs([experiment_id], f"tags.`iliar.id` = '{about['id']}'")
        if found:
            run_id = found[0].info.run_id
        else:
            tags = {"iliar.id": about["id"], "iliar.folder": str(run.path)}
            run_id = client.create_run(experiment_id, tags=tags, run_name=about["name"]).info.run_id
            values = _flatten({**config, "data_fingerprint": about["data_fingerprint"]})
            client.log_batch(run_id, params=[Param(key, str(value)) for key, value in values])

        now_ms = int(time.time() * 1000)
        history = read_json(run.history) if run.history.exists() else []
        logged = len(client.get_metric_history(run_id, "val_loss"))
        points = [
            (key, value, step)
            for step, epoch in enumerate(history[logged:], start=logged)
            for key, value in epoch.items()
        ]
        if status == "FINISHED":
            final = read_json(run.metrics)
            points += [(f"best/{key}", final[key], 0) for key in ("val_loss", "val_mae", "val_r2")]
        metrics = [
            Metric(key, value, now_ms, step) for key, value, step in points if value is not None
        ]
        client.log_batch(run_id, metrics=metrics)
        if status != "RUNNING":
            for path in (run.config, run.histogram, run.metrics, run.model):
                if path.exists():
                    client.log_artifact(run_id, str(path))
            client.set_terminated(run_id, status)


def _flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
