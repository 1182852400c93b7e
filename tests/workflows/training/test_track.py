import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from iliar import files
from iliar.learning.run_folder import RunFolder, RunMetadata
from iliar.learning.tracking import one_line, tracked
from iliar.output_folder import OutputFolder
from tests.training import artifacts, command, curve, mlflow_runs


def plant(name):
    folder = RunFolder(Path("runs", name))
    folder.write_config({"tracking": {"experiment": "iliar"}})
    folder.write_metadata(RunMetadata(name=name))
    files.write_json(folder.history, [{"val_loss": 3.0}, {"val_loss": 2.0}])
    return folder


@pytest.fixture
def run(tmp_path):
    os.chdir(files.new_folder(tmp_path, "cluster"))
    return plant("one")


def test_a_store_follows_its_runs_and_opens_after_a_copy(run, tmp_path):
    assert command("track", []) is None
    assert mlflow_runs(Path.cwd())[1]["one"].info.status == "KILLED"
    files.write_json(run.history, [*run.read_history(), {"val_loss": 1.0}])
    files.write_json(run.metrics, {"val_loss": 1.0})
    run.model.write_bytes(b"model")
    assert command("track", []) is None

    client, runs = mlflow_runs(Path.cwd())
    notes = {"mlflow.note.content": "Weaves in hairpins", "keep": "yes"}
    for key, value in notes.items():
        client.set_tag(runs["one"].info.run_id, key, value)
        client.set_experiment_tag(runs["one"].info.experiment_id, key, value)

    os.chdir(shutil.copytree(tmp_path / "cluster", tmp_path / "laptop"))
    shutil.rmtree(tmp_path / "cluster")
    assert command("track", []) is None
    client, runs = mlflow_runs(Path.cwd())
    assert runs["one"].info.status == "FINISHED"
    assert curve(client, runs["one"]) == [(0, 3.0), (1, 2.0), (2, 1.0)]
    assert "model.onnx" in artifacts(client, runs["one"])
    assert runs["one"].info.artifact_uri.startswith(f"file://{tmp_path}/laptop/mlruns/")
    assert not (tmp_path / "cluster").exists()
    assert notes.items() <= runs["one"].data.tags.items()
    assert notes.items() <= client.get_experiment_by_name("iliar").tags.items()
    assert {each.name for each in client.search_experiments()} == {"Default", "iliar"}


def test_new_runs_appear_after_the_experiment_was_deleted(run, capsys):
    assert command("track", []) is None
    client, runs = mlflow_runs(Path.cwd())
    client.delete_experiment(runs["one"].info.experiment_id)
    plant("two")
    assert command("track", []) is None
    assert set(mlflow_runs(Path.cwd())[1]) == {"two"}
    assert "1 run(s) were deleted in MLflow" in capsys.readouterr().out


def test_a_later_closing_drive_is_shown_with_its_own_parameters(run):
    for circuit, scores in (("circuit1", {"departures": 4, "stops": 1}), ("b", {"departures": 0})):
        drive = {"circuit": circuit}
        run.write_config({"tracking": {"experiment": "iliar"}, "closing_drive": drive})
        files.write_json(run.metrics, {"drive": scores})
        assert command("track", []) is None
        client, runs = mlflow_runs(Path.cwd())
        shown = runs["one"].data
        assert shown.params["closing_drive.circuit"] == circuit
        assert shown.metrics == {"val_loss": 2.0} | {f"drive/{k}": v for k, v in scores.items()}
        assert shown.tags.get("note") == (None if circuit == "circuit1" else "mine")
        client.set_tag(runs["one"].info.run_id, "note", "mine")


def test_a_working_folder_may_have_the_characters_of_an_address(tmp_path):
    os.chdir(files.new_folder(tmp_path, "50%20 why? #1"))
    files.copy(Path(__file__).parents[3] / "mlruns/.gitignore", Path("mlruns/.gitignore"))
    plant("one").model.write_bytes(b"model")
    # The address is relative there, and MLflow keeps one connection for each in a process.
    read_back = """
from iliar.track import main; main(); main()
from mlflow import MlflowClient
client = MlflowClient("sqlite:///mlflow.db")
(run,) = client.search_runs([client.get_experiment_by_name("iliar").experiment_id])
assert "model.onnx" in [each.path for each in client.list_artifacts(run.info.run_id)]
"""
    subprocess.run([sys.executable, "-c", read_back], check=True)
    assert len(list(Path("mlruns").rglob("model.onnx"))) == 1
    assert os.listdir(tmp_path) == [Path.cwd().name]


def test_a_slurm_job_leaves_sqlite_alone(run, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with OutputFolder(run.path).locked(), tracked(run, mlflow=True):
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
