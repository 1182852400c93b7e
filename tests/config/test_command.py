import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--help", 0, "The same command again resumes it"),
        ("data.oversample=0", 1, "Error: data.oversample=0"),
        ("model.dropout=2", 1, "Error: model.dropout=2"),
        ("model=multicam model.encoder.heads=3", 1, "Error: model.encoder.heads=3"),
        ("seed=0,1 -m data.oversample=1,0", 1, "Error: data.oversample=0"),
    ],
)
def test_help_and_mistakes_wait_for_no_heavy_import(tmp_path, arguments, status, said):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "iliar.train", *arguments.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hydra" in imported and not imported & {"torch", "mlflow", "pandas"}
    assert result.returncode == status
    assert said in result.stdout + result.stderr
    assert not list(tmp_path.iterdir())
