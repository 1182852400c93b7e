"""A run never validates on frames that the weights it starts from were trained on."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from iliar.errors import UserError
from iliar.learning import trained_frames
from iliar.learning.run_folder import RunFolder
from iliar.learning.selection import select
from iliar.recording.dataset import open_dataset
from iliar.workflows.train import train
from tests.training import TRAIN_ONLY, record, tiny_config

STORED = Path(__file__).parents[2] / "stored"
SHORT = f"{TRAIN_ONLY} trainer.max_epochs=1"


def validation_rows(checkpoint, root, overrides=""):
    dataset, settings = open_dataset([root]), tiny_config(root, overrides).data
    seen = trained_frames.before(checkpoint, dataset, settings).seen
    return select(dataset, settings, seen).validation.tolist()


def test_the_whole_chain_of_runs_counts(data):
    first = train(tiny_config(data, f"{SHORT} out=first"))
    other_split = next(
        keys
        for keys in (f"data.split_seed={seed}" for seed in range(1, 9))
        if validation_rows(None, data, keys) != validation_rows(None, data)
    )
    second = train(tiny_config(record(Path("other"), "seed=5"), f"{SHORT} start_from=first"))
    shutil.copy(second.best_checkpoint, "alone.ckpt")
    third = train(tiny_config(data, f"{SHORT} {other_split} start_from=alone.ckpt"))
    fingerprints = [run.read_metrics()["validation_fingerprint"] for run in (first, third)]
    assert fingerprints[0] == fingerprints[1]


def test_a_released_runs_frames_are_found_from_its_config():
    run = RunFolder(shutil.copytree(STORED / "dagger_v1", Path("dagger_v1")))
    data, last = run.round(0) / "data", RunFolder(run.round(1) / "run")
    (held_out,) = last.read_config()["data"]["validation_recordings"]
    dataset = open_dataset([data])
    for checkpoint in (run.best_checkpoint, last.best_checkpoint):
        for seed in range(3):
            rows = validation_rows(checkpoint, data, f"data.split_seed={seed}")
            assert dataset.name(np.array(rows)) == held_out


def test_a_released_checkpoint_alone_validates_only_on_what_it_cannot_have_seen(data):
    alone = Path(shutil.copy(STORED / "dagger_v1/checkpoints/best.ckpt", "alone.ckpt"))
    old = shutil.copytree(STORED / "dagger_v1/round_00/data", Path("old"))
    with pytest.raises(UserError, match=r"data\.validation_recordings"):
        validation_rows(alone, old)
    assert validation_rows(alone, old, "data.validation_recordings=[episode_0000]") == [0, 1, 2, 3]

    dataset = open_dataset([data])
    before = trained_frames.before(alone, dataset, tiny_config(data).data)
    assert len(before.seen) == 0
    # Its successors must not forget that they do not know.
    torch.save({"iliar": {"trained_frames": before.plus(dataset, np.arange(9))}}, "next.ckpt")
    with pytest.raises(UserError, match=r"data\.validation_recordings"):
        validation_rows(Path("next.ckpt"), old)
