"""Fixtures that the tests of training import."""

import copy
import hashlib
from pathlib import Path

import pytest
import torch

from iliar.learning import export
from tests.training import record

_trace, _traced = export._trace, {}


def trace_each_network_once(checkpoint, feed):
    """Many tests train the same weights. Each export is still checked against its own network."""
    network = checkpoint.network
    weights = b"".join(each.numpy().tobytes() for each in network.state_dict().values())
    key = (type(network.model), repr(network), repr(network.spec), hashlib.sha256(weights).digest())
    if key not in _traced:
        _traced[key] = _trace(checkpoint, feed)
    return copy.deepcopy(_traced[key])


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
        patch.setattr(export, "_trace", trace_each_network_once)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
