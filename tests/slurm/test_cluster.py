"""Jobs on a real SLURM."""

import os
import shutil
from pathlib import Path

from iliar.learning.run_folder import RUNS, find_runs
from iliar.recording.dataset import open_dataset
from tests import training
from tests.slurm import jobs
from tests.slurm.jobs import PATIENCE_S, finish, only_run, sbatch, slurm, started
from tests.training import NO_DRIVE, TRAIN_ONLY, command, in_epoch, tiny

PRESET = "-m hydra/launcher=slurm_cpu hydra.launcher.cpus_per_task=1"


def assert_one_unbroken_run(unbroken):
    training.assert_same_training(only_run(), unbroken)
    client, runs = training.mlflow_runs(Path.cwd())
    (tracked,) = runs.values()
    assert tracked.info.status == "FINISHED"
    assert training.curve(client, tracked) == training.curve_of(unbroken)


def test_an_array_of_four_gives_four_complete_runs(data):
    swept = "trainer.max_epochs=2 data.oversample=1,2 seed=0,1"
    assert jobs.iliar("train", tiny(data, f"{PRESET} {swept}")) == 0
    client, runs = training.mlflow_runs(Path.cwd())
    assert set(runs) == {f"data.oversample={n} seed={seed}" for n in (1, 2) for seed in (0, 1)}
    for tracked in runs.values():
        assert tracked.info.status == "FINISHED"
        assert len(training.curve(client, tracked)) == 2
        assert "drive/departures" in tracked.data.metrics
        assert {"model.onnx", "drive/report.html"} <= training.artifacts(client, tracked)
    assert len({metadata.slurm_job for metadata in find_runs([RUNS]).values()} - {None}) == 4


def test_a_sweeps_job_that_times_out_resumes_to_the_same_weights(data, unbroken):
    Path("pause").write_text(in_epoch(3))
    launcher = f"{PRESET} hydra.launcher.name=times-out"
    with started("train", tiny(data, f"{launcher} {NO_DRIVE}")) as sweep:
        jobs.wait_for_pause(lambda: sweep.poll() is None)
        job = slurm("squeue", "--noheader", "--format=%i", "--name=times-out")
        slurm("scancel", "--signal=USR2", job)  # what SLURM sends before the time limit
        assert sweep.wait(PATIENCE_S) == 0
    (log,) = Path("multirun").rglob("*_log.out")
    assert "after epoch 2" in log.read_text()
    assert_one_unbroken_run(unbroken)


def test_the_plain_script_requeues_itself_and_resumes_to_the_same_weights(data, unbroken):
    Path("pause").write_text(in_epoch(3))
    job = sbatch("train.sbatch", tiny(data, f"{NO_DRIVE} overwrite=true"))
    jobs.wait_for_pause(lambda: jobs.in_queue(job))
    slurm("scancel", "--batch", "--signal=USR1", job)
    assert "after epoch 2" in finish(job)
    assert not Path("mlflow.db").exists()
    assert command("track", []) is None
    assert_one_unbroken_run(unbroken)


def test_two_nodes_train_one_run_on_read_only_data_and_both_exit_if_it_is_finished(data):
    source = shutil.copytree(data, "source", ignore=shutil.ignore_patterns("*dataset_index*"))
    os.mkdir("data"), os.mkdir("rows")
    slurm("mount", "--bind", "--read-only", source, "data")
    try:
        two_nodes = ("--partition=both", "--nodes=2", "--ntasks-per-node=1")
        job = ("ddp.sbatch", tiny("data", NO_DRIVE), *two_nodes)
        printed, again = finish(sbatch(*job)), finish(sbatch(*job))
    finally:
        slurm("umount", "data")
    assert printed.count("Wrote runs/") == again.count("already finished") == 1
    assert len(only_run().read_history()) == 4
    first, second = (set(Path("rows", rank).read_text().splitlines()) for rank in "01")
    assert len(first) == len(second) == 4 * 60 and not first & second


def test_the_tasks_of_a_collection_record_different_laps():
    finish(sbatch("collect.sbatch", [*training.RECORDING.split(), "frames=10"], "--array=0-1"))
    parts = [open_dataset([part]) for part in Path("data").glob("collect-*/part_*")]
    assert [part.frame_count for part in parts] == [10, 10]
    assert parts[0].fingerprint != parts[1].fingerprint


def test_the_gpu_preset_asks_for_a_gpu_for_each_device_and_a_refusal_is_one_line(data):
    error = command(
        "train", tiny(data, f"-m hydra/launcher=slurm_gpu trainer.devices=2 {TRAIN_ONLY}")
    )
    assert error.startswith("Error: SLURM did not take the sweep") and "\n" not in error
    (script,) = Path("multirun").rglob("*.sh")
    assert "--gpus-per-node=2" in script.read_text()
    assert "--ntasks-per-node=2" in script.read_text()
