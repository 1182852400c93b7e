import json
import shutil
from pathlib import Path

import pytest

from iliar.control.policy import Policy
from tests.training import TRAIN_ONLY, command, record
from tests.training_fixtures import own_folder, own_store  # noqa: F401


@pytest.fixture(autouse=True)
def users_files(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "examples", tmp_path, dirs_exist_ok=True)


def test_a_users_controller_drives_and_its_keys_are_checked():
    keys = ["--config-dir", "conf", "controller=carrot", "circuit=circuit1", "report=false"]
    assert command("evaluate", [*keys, "out=laps"]) is None
    metrics = json.loads(Path("laps/metrics.json").read_text())
    assert (metrics["laps"], metrics["departures"]) == (1, 0)
    assert "controller.gain=-1" in command("evaluate", [*keys, "controller.gain=-1"])


def test_a_users_model_trains_and_exports():
    record("data")
    keys = ["--config-dir", "conf", "model=linear", "trainer.max_epochs=1", *TRAIN_ONLY.split()]
    assert command("train", [*keys, "out=run"]) is None
    assert Policy(Path("run")).metadata["model"] == "my_parts.Linear"
