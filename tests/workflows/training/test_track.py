import os
import shutil
import socket
from pathlib import Path

import pytest
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from iliar import files
from iliar.learning.run_folder import About, RunFolder
from iliar.learning.tracking import one_line, tracked
from tests.training import artifacts, command, curve, mlflow_runs


@pytest.fixture
def run(tmp_path):
    os.chdir(files.new_folder(tmp_path, "cluster"))
    folder = RunFolder(Path("runs/one"))
    folder.write_config({"tracking": {"experiment": "iliar"}})
    folder.write_about(About(name="one"))
    files.write_json(folder.history, [{"val_loss": 3.0}, {"val_loss": 2.0}])
    return folder


def test_a_store_follows_its_runs_and_opens_after_a_copy(run, tmp_path):
    assert command("track", []) is None
    assert mlflow_runs(Path.cwd())[1]["one"].info.status == "KILLED"
    files.write_json(run.history, [*run.read_history(), {"val_loss": 1.0}])
    files.write_json(run.metrics, {"val_loss": 1.0})
    run.model.write_bytes(b"model")
    assert command("track", []) is None

    os.chdir(shutil.copytree(tmp_path / "cluster", tmp_path / "laptop"))
    shutil.rmtree(tmp_path / "cluster")
    _artifact_repos_cache.clear()  # as a new process would have it
    assert command("track", []) is None
    client, runs = mlflow_runs(Path.cwd())
    assert runs["one"].info.status == "FINISHED"
    assert curve(client, runs["one"]) == [(0, 3.0), (1, 2.0), (2, 1.0)]
    assert "model.onnx" in artifacts(client, runs["one"])
    assert runs["one"].info.artifact_uri.startswith(f"{tmp_path}/laptop/mlruns/")
    assert not (tmp_path / "cluster").exists()


def test_a_slurm_job_leaves_sqlite_alone(run, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with run.claimed(), tracked(run, mlflow=True):
        files.write_json(run.metrics, {"val_loss": 2.0})
    assert os.listdir() == ["runs"]


def test_a_server_that_is_down_is_told_in_one_line(run, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        error = command("track", [])
    assert "did not take 1 of 1 runs" in error
    assert "\n" not in error and "secret" not in error


def test_errors_are_kept_to_their_first_line():
    assert one_line(ValueError("first\nsecond")) == "ValueError: first"
