"""A result belongs to the code and data that made it, and is replaced only by a whole one."""

import importlib
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from iliar.config.compose import compose
from iliar.config.pipeline import DaggerConfig, DemoConfig
from iliar.errors import UserError
from iliar.learning.run_folder import RunFolder
from iliar.road.circuits import load_circuit
from iliar.workflows.dagger import dagger
from iliar.workflows.demo import demo
from iliar.workflows.run_key import identify
from iliar.workflows.train import train
from tests import training
from tests.training import RECORDING, TINY, TRAIN_ONLY, command, snapshot, tiny_config

STORED = Path(__file__).parents[2] / "stored"
SHORT = f"{TRAIN_ONLY} trainer.max_epochs=1"
QUICK_DRIVE = 'closing_drive.laps=0.002 closing_drive.overrides=["report=false"]'
OWN_PARTS = """
import torch
from iliar.control.pure_pursuit import PurePursuit
from iliar.learning.models.pilotnet import PilotNet
from own_helper import GAIN

class Model(PilotNet): pass
class Expert(PurePursuit): pass
class Loss(torch.nn.L1Loss): pass
class Transform(torch.nn.Identity): pass
"""


def dagger_config(overrides):
    keys = f"{RECORDING} {TINY} {SHORT} rounds=0 round_frames=40 {overrides}"
    return compose(DaggerConfig, keys.split())


def again(verb, folder, *overrides):
    """The documented way to repeat a run."""
    return command(
        verb, ["--config-dir", str(folder), "--config-name", "config", f"out={folder}", *overrides]
    )


def write_circuit(name, scale=1.0):
    np.savetxt(name, scale * load_circuit("circuit1").xy_m[::8], delimiter=",", header="x,y")


@pytest.fixture
def edit(monkeypatch):
    """Writes the user's two modules, and forgets them as a new process would."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(parts="", helper="GAIN = 1"):
        Path("own_parts.py").write_text(OWN_PARTS + parts)
        Path("own_helper.py").write_text(helper)
        for name in ("own_parts", "own_helper"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()

    write()
    return write


@pytest.fixture
def released():
    return RunFolder(shutil.copytree(STORED / "dagger_v1", Path("dagger_v1")))


def test_an_edited_model_trains_a_new_run_and_leaves_the_old(data, edit):
    keys = f"{SHORT} model._target_=own_parts.Model"
    first = train(tiny_config(data, keys))
    before = snapshot(first.path)
    edit("# only a comment")
    assert train(tiny_config(data, keys)) == first
    edit("Model.forward = lambda self, views: -PilotNet.forward(self, views)")
    with pytest.raises(UserError, match="already exists"):
        train(tiny_config(data, f"{keys} out={first.path}"))
    assert train(tiny_config(data, keys)).read_history() != first.read_history()
    assert snapshot(first.path) == before


@pytest.mark.parametrize(
    "part",
    [
        "optimizer.loss=own_parts.Loss",
        "++augment.transforms.mine._target_=own_parts.Transform",
        "controller._target_=own_parts.Expert",
    ],
)
def test_any_own_part_counts_with_the_modules_that_it_imports(edit, part):
    first, _ = identify(dagger_config(part), None)
    edit(helper="GAIN = 2")
    assert identify(dagger_config(part), None)[0] != first


def test_a_changed_circuit_file_is_driven_again(data):
    config = tiny_config(data, f"{SHORT} {QUICK_DRIVE} closing_drive.circuit=mine.csv")
    write_circuit("mine.csv")
    first = train(config).read_metrics()
    write_circuit("mine.csv", scale=2.0)
    second = train(config).read_metrics()
    assert second["drive_key"] != first["drive_key"] and second["val_loss"] == first["val_loss"]
    assert second["drive"]["distance_m"] > 1.5 * first["drive"]["distance_m"]


def test_a_lost_model_is_exported_again(data):
    run = train(tiny_config(data, SHORT))
    weights = run.best_checkpoint.read_bytes()
    run.model.unlink()
    assert train(tiny_config(data, SHORT)).model.exists()
    assert run.best_checkpoint.read_bytes() == weights


def test_a_run_is_replaced_only_by_a_whole_one_which_can_resume(data):
    run = train(tiny_config(data, f"{SHORT} out=run"))
    Path("run/checkpoints/kept.ckpt").write_bytes(kept := run.best_checkpoint.read_bytes())
    before = snapshot(run.path)
    longer = tiny_config(data, f"{TRAIN_ONLY} out=run overwrite=true trainer.max_epochs=3")
    Path("crash").write_text(training.in_epoch(3))
    with pytest.raises(RuntimeError, match="planted"):
        train(longer)
    assert before.items() <= snapshot(run.path).items() and run.status() == "FINISHED"
    # From the start, it would crash again.
    assert len(train(longer).read_history()) == 3
    assert Path("run/checkpoints/kept.ckpt").read_bytes() == kept
    assert [*run.path.rglob("run.json")] == [run.metadata]


def test_evaluate_keeps_out_of_an_interrupted_run(data):
    Path("crash").write_text(training.in_epoch(1))
    with pytest.raises(RuntimeError, match="planted"):
        train(tiny_config(data, f"{SHORT} out=run"))
    assert "training run" in command("evaluate", ["out=run", "overwrite=true", "laps=0.01"])
    assert not RunFolder(Path("run")).metrics.exists()


@pytest.mark.parametrize("verb", ["train", "dagger", "demo"])
def test_the_last_line_says_that_a_network_learnt_nothing(data, capsys, verb):
    keys = f"{SHORT} model._target_=tests.training.NearlyConstant out=out"
    keys += {"train": "", "dagger": " rounds=0", "demo": " laps=0.002"}[verb]
    assert command(verb, training.tiny(data, keys)) is None
    assert "no better than a constant" in capsys.readouterr().out.splitlines()[-1]
    run = RunFolder(Path("out"))
    assert run.model.exists() and run.read_metrics()["beats_constant"] is False


def test_dagger_notices_new_first_weights(data):
    other = training.record(Path("other"), "seed=5")
    train(tiny_config(other, f"{SHORT} out=first"))
    old = dagger(dagger_config(f"data.root={data} start_from=first"))
    train(tiny_config(other, f"{SHORT} out=first seed=1 overwrite=true"))
    new = dagger(dagger_config(f"data.root={data} start_from=first"))
    assert new != old and old.read_history() != new.read_history()


def test_dagger_adds_a_closing_drive_without_training_again(data):
    run = dagger(dagger_config(f"data.root={data}"))
    model = run.model.read_bytes()
    dagger(dagger_config(f"data.root={data} {QUICK_DRIVE} closing_drive.circuit=circuit1"))
    assert run.read_metrics()["drive"]["circuits"][0]["circuit"] == "circuit1"
    assert run.read_config()["closing_drive"]["circuit"] == "circuit1"
    assert "round_drive/cte_rms_m" in run.read_history()[0] and run.model.read_bytes() == model


def test_a_requeued_dagger_keeps_its_rounds(monkeypatch):
    config = dagger_config("rounds=1 round_epochs=2 out=run overwrite=true")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    Path("crash").write_text(training.in_epoch(2))
    with pytest.raises(RuntimeError, match="planted"):
        dagger(config)
    first_round = snapshot(Path("run/round_00"))
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert len(dagger(config).read_history()) == 2
    assert snapshot(Path("run/round_00")) == first_round


def test_the_demo_refuses_a_circuit_that_its_data_has_under_another_name():
    write_circuit("recorded.csv")
    shutil.copy("recorded.csv", "renamed.csv")
    training.record(Path("data"), "circuit=recorded.csv frames=4")
    with pytest.raises(UserError, match=r"renamed is in data\.root too"):
        demo(compose(DemoConfig, ["data.root=data", "circuit=renamed.csv"]))


def test_the_demo_claims_nothing_about_data_without_sidecars(data, caplog):
    caplog.set_level(logging.INFO)
    shutil.copytree(data, "chunks", ignore=shutil.ignore_patterns("*.json"))
    demo(compose(DemoConfig, training.tiny("chunks", f"{SHORT} laps=0.002")))
    assert "Driving circuit3." in caplog.text


@pytest.mark.parametrize("part", ["round_00/run", "round_01/run", ""])
def test_a_released_run_still_counts_as_finished(released, capsys, part):
    before, folder = snapshot(released.path), released.path / part
    for _ in range(2):
        assert again("train" if part else "dagger", folder) is None
        assert "already finished" in capsys.readouterr().out
    after = snapshot(released.path)
    changed = {path.name for path in after if after[path] != before.get(path)}
    assert changed <= {"run.json", "dataset_index.csv"}


def test_a_released_run_is_found_under_its_old_name_and_resumes(released):
    old = RunFolder(released.round(0) / "run")
    key, scores = old.read_metadata().key, old.read_metrics()
    run = RunFolder(shutil.copytree(old.path, Path("runs", f"pilotnet-{key}")))
    run.metrics.unlink()
    assert command("train", ["--config-dir", str(run.path), "--config-name", "config"]) is None
    assert run.read_metrics()["val_loss"] == scores["val_loss"]
    assert "already exists" in again("train", old.path, "optimizer.lr=0.5")


def test_a_released_dagger_takes_more_rounds(released):
    assert again("dagger", released.path, "rounds=2") is None
    assert len(released.read_metrics()["rounds"]) == 3


def test_a_released_dagger_can_be_overwritten_and_then_continued(released):
    dagger(dagger_config(f"out={released.path} overwrite=true"))
    assert [path.name for path in released.path.glob("round_*")] == ["round_00"]
    assert not released.drive.exists()
    first = RunFolder(released.round(0) / "run")
    assert first.read_config()["data"]["root"] == [str(released.round(0) / "data")]
    assert len(dagger(dagger_config(f"out={released.path} rounds=1")).read_history()) == 2
    assert len(dagger(dagger_config(f"out={released.path} overwrite=true")).read_history()) == 1
    assert not released.round(1).exists()


def test_the_stored_run_of_version_2_counts_as_finished(capsys):
    shutil.copytree(STORED / "dagger_v1/round_00/data", "tiny")
    assert again("train", shutil.copytree(STORED / "run_v2", Path("run"))) is None
    assert "already finished" in capsys.readouterr().out


def test_a_failed_collection_leaves_the_one_that_it_was_to_replace(data, edit):
    before = snapshot(shutil.copytree(data, Path("data")))
    edit("Expert.step = lambda *_: 1 / 0")
    with pytest.raises(ZeroDivisionError):
        training.record(Path("data"), "overwrite=true controller._target_=own_parts.Expert")
    assert snapshot(Path("data")) == before


def test_the_study_does_not_reuse_what_other_code_made():
    top = STORED.parents[1]
    shutil.copytree(top / "iliar", "iliar")  # with the compiled renderer
    shutil.copy(top / "benchmarks/study.py", ".")

    def collected():
        script = f"import study; print(study.step('collect', '{RECORDING} frames=1'))"
        return Path(subprocess.check_output([sys.executable, "-c", script], text=True).strip())

    first = collected()
    with Path("iliar/conf/base.yaml").open("a") as file:
        file.write("added: true\n")
    assert (second := collected()) != first and any(second.rglob("*.bin"))
