import contextlib
import os
import sys
from pathlib import Path

import pytest

from iliar.learning.run_folder import RunFolder
from iliar.workflows.train import train
from tests.training import TRAIN_ONLY, tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401


@pytest.fixture(autouse=True)
def private_cluster(monkeypatch):
    if "ClusterName=private" not in Path(os.environ.get("SLURM_CONF", os.devnull)).read_text():
        pytest.exit("These tests submit jobs; run them with `make test-slurm`.", returncode=1)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture(scope="module")
def unbroken(data, tmp_path_factory):  # noqa: F811
    """The run that every interrupted one must equal."""
    with contextlib.chdir(tmp_path_factory.mktemp("unbroken")):
        return RunFolder(train(tiny_config(data, TRAIN_ONLY)).path.resolve())
