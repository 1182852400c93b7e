"""Crowds, kills and outages, with real processes and a real MLflow server."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests import training
from tests.slurm import jobs
from tests.slurm.jobs import PATIENCE_S, only_run, started, wait_for
from tests.training import NO_DRIVE, command, in_epoch, tiny


def test_four_jobs_at_once_share_an_empty_store_and_index_the_data_once(data):
    fresh = shutil.copytree(data, "data", ignore=shutil.ignore_patterns("*dataset_index*"))
    with ExitStack() as stack, Path("log").open("a") as log:
        crowd = [
            stack.enter_context(
                started("train", tiny(fresh, f"{NO_DRIVE} seed={seed}"), stderr=log)
            )
            for seed in range(4)
        ]
        statuses = [job.wait(PATIENCE_S) for job in crowd]
    printed = Path("log").read_text()
    assert statuses == 4 * [0] and "Warning" not in printed, printed
    assert printed.count("Indexing:   0%") == 1
    _, runs = training.mlflow_runs(Path.cwd())
    assert [run.info.status for run in runs.values()] == 4 * ["FINISHED"]


def test_sigterm_and_then_sigkill_leave_one_run_with_the_same_weights(data, unbroken):
    arguments = tiny(data, NO_DRIVE)
    for stop, status in ((signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        Path("pause").write_text(in_epoch(2))
        with started("train", arguments, stderr=subprocess.PIPE) as job:
            jobs.wait_for_pause(lambda job=job: job.poll() is None)
            job.send_signal(stop)
            job.communicate(timeout=PATIENCE_S)  # which also waits for the tracker
        assert job.returncode == status
        Path("paused").unlink()
        (tracked,) = training.mlflow_runs(Path.cwd())[1].values()
        assert tracked.info.status == "KILLED"
    assert len(only_run().read_history()) == 2
    assert command("train", arguments) is None
    training.assert_same_training(only_run(), unbroken)
    client, runs = training.mlflow_runs(Path.cwd())
    assert [run.info.run_id for run in runs.values()] == [tracked.info.run_id]
    assert training.curve(client, tracked) == training.curve_of(unbroken)


@contextmanager
def mlflow_server(port):
    Path("server").mkdir(exist_ok=True)
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", f"--port={port}", "--workers=1"],
        cwd="server",
        env=os.environ | {"MLFLOW_TRACKING_URI": "", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        start_new_session=True,
    )

    def answers():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(answers)
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_a_server_that_stops_mid_run_loses_nothing(data, unbroken, monkeypatch):
    port = 5000  # free, in this network namespace
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"http://127.0.0.1:{port}")
    Path("pause").write_text(in_epoch(3))
    with ExitStack() as stack:
        with mlflow_server(port):
            job = stack.enter_context(
                started("train", tiny(data, NO_DRIVE), stderr=subprocess.PIPE)
            )
            jobs.wait_for_pause(lambda: job.poll() is None)
            wait_for(
                lambda: [run for run in training.mlflow_runs(uri)[1].values() if run.data.metrics]
            )
        Path("paused").unlink()
        warnings = job.communicate(timeout=PATIENCE_S)[1].decode()
    assert job.returncode == 0 and "run `iliar track` later" in warnings
    with mlflow_server(port):
        assert command("track", []) is None
        client, runs = training.mlflow_runs(uri)
        (tracked,) = runs.values()
        assert tracked.info.status == "FINISHED"
        assert training.curve(client, tracked) == training.curve_of(unbroken)
        assert "model.onnx" in training.artifacts(client, tracked)
