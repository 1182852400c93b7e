import json
import os
from pathlib import Path

import pytest

from iliar.config.compose import compose
from iliar.config.pipeline import DaggerConfig, DemoConfig
from iliar.errors import UserError
from iliar.learning.run_folder import RunFolder
from iliar.recording.dataset import open_dataset
from iliar.workflows.dagger import dagger
from iliar.workflows.demo import demo
from tests.training import NO_DRIVE, RECORDING, TINY, command, curve, mlflow_runs, snapshot
from tests.training_fixtures import own_folder, own_store  # noqa: F401


def test_a_small_demo_learns_to_drive_an_unseen_circuit():
    keys = (
        f"frames=5000 variety=0 trainer.max_epochs=5 circuit=circuit1 laps=0.5 workers=1 {NO_DRIVE}"
    )
    out = demo(compose(DemoConfig, [*keys.split(), "tracking.enabled=false"]))
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["laps"] == 0.5 and metrics["departures"] == 0
    assert metrics["cte_rms_m"] < 0.6 and metrics["mean_speed_mps"] > 7
    page = (out / "report.html").read_text()
    assert "data:image/webp" in page and "Where the network looks" in page
    assert (out / "model.onnx").is_file()


def test_the_demo_refuses_to_drive_what_it_trains_on():
    with pytest.raises(UserError, match="in train_circuit too"):
        demo(compose(DemoConfig, ["train_circuit=[circuit1,circuit3.sdf]"]))
    assert not os.listdir()


def test_dagger_adds_rounds_to_one_run_and_keeps_its_validation_frames():
    keys = f"{RECORDING} {TINY} controller=tube_mpc trainer.max_epochs=1 round_frames=80".split()
    keys.append("episode_frames=80")  # long enough to stray
    run = dagger(compose(DaggerConfig, [*keys, "rounds=0"]))
    first = snapshot(run.path / "round_00" / "run")
    assert dagger(compose(DaggerConfig, [*keys, "rounds=1"])) == run
    assert snapshot(run.path / "round_00" / "run") == first

    before, after = (RunFolder(run.path / f"round_0{n}" / "run").read_metrics() for n in (0, 1))
    assert after["train_frames"] == before["train_frames"] + 80
    assert after["validation_frames"] == before["validation_frames"]
    # A network that has learnt nothing strays, and the expert's label steers back.
    strayed = open_dataset([run.path / "round_01" / "data"]).table.query("abs(cte_m) > 0.3")
    assert len(strayed) and (strayed.cte_m * strayed.steering_rad < 0).mean() > 0.7

    client, runs = mlflow_runs(Path.cwd())
    (tracked,) = runs.values()
    assert curve(client, tracked) == [(0, before["val_loss"]), (1, after["val_loss"])]
    best = run.path / f"round_0{run.read_metrics()['best_round']}" / "run"
    assert run.model.read_bytes() == RunFolder(best).model.read_bytes()


@pytest.mark.parametrize("verb", ["demo", "dagger"])
@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ("+trainer.gradient_clip=1", "gradient_clip"),
        ("+optimizer.momentum=0.9", "momentum"),
        ("optimizer.loss=nowhere.Loss", "nowhere"),
        ("+optimizer.scheduler._target_=torch.optim.StepLR", "optimizer.scheduler"),
        ("+callbacks.mine._target_=nowhere.Mine", "callbacks.mine"),
        ("+augment.transforms.mine._target_=nowhere.Mine", "augment.transforms.mine"),
    ],
)
def test_a_mistake_in_a_training_part_is_refused_before_collecting(verb, mistake, named, capsys):
    assert named in command(verb, [*RECORDING.split()[2:], mistake])
    assert "Collecting" not in capsys.readouterr().err
