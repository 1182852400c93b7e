"""Fixtures that the tests of training import."""

from pathlib import Path

import pytest
import torch

from tests.training import record


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return record(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module", autouse=True)
def own_store():
    """Never the developer's own MLflow server, and `Probe` importable in other processes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.delenv("SLURM_JOB_ID", raising=False)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        # Here and in other processes alike, or sums would round differently and runs not compare.
        patch.setenv("OMP_NUM_THREADS", "1")
        torch.set_num_threads(1)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
