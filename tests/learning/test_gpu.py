"""A GPU trains on what a CPU would, and a run can move between the two."""

from pathlib import Path

import numpy as np
import pytest
import torch

from iliar.learning.assembly import assemble
from iliar.recording.dataset import open_dataset
from iliar.workflows.train import train
from tests.chunks import record, sample
from tests.driving import configured
from tests.training import TRAIN_ONLY, in_epoch, tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture
def own_drive(tmp_path):
    """One camera and no line, so training also bends the road and mirrors any lane."""
    samples = [sample(n, np.sin(n / 9), np.nan, cameras=1, size_px=(32, 32)) for n in range(400)]
    record(tmp_path / "own", samples, setup=configured("camera=front_only").build_task().setup)
    return tmp_path / "own"


@pytest.mark.parametrize("source", ["data", "own_drive"])
def test_warps_faults_and_their_labels_are_those_of_a_cpu(request, source):
    root = request.getfixturevalue(source)
    config = tiny_config(root, "augment.warp_share=0.7 augment.fault_share=0.2")
    module = assemble(config, open_dataset([root]), "test")[1]

    def augmented(device, seed):
        batch = module.load(module.epoch_rows(seed)[:64]).apply(lambda each: each.to(device))
        return module._augmented(batch, np.random.default_rng(seed)).apply(torch.Tensor.cpu)

    for seed in range(30):  # enough for every kind of fault
        on_cpu, on_gpu = augmented("cpu", seed), augmented("cuda", seed)
        torch.testing.assert_close(on_gpu.images, on_cpu.images, rtol=0, atol=0.02)
        torch.testing.assert_close(
            on_gpu.labels, on_cpu.labels, rtol=1e-3, atol=1e-3, equal_nan=True
        )


@pytest.mark.parametrize(("first", "second"), [("gpu", "gpu"), ("gpu", "cpu"), ("cpu", "gpu")])
def test_a_run_resumes_on_either_device(data, caplog, first, second):  # noqa: F811
    keys = f"{TRAIN_ONLY} trainer.precision=auto trainer.accelerator="
    Path("crash").write_text(in_epoch(3))
    with pytest.raises(RuntimeError, match="planted"):
        train(tiny_config(data, keys + first))
    Path("crash").unlink()
    with caplog.at_level("INFO"):
        run = train(tiny_config(data, keys + second))
    assert "after epoch 2" in caplog.text and len(run.read_history()) == 4
    assert run.read_metrics()["onnx_max_difference_rad"] < 1e-3
