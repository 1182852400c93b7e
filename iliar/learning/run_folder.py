"""A training run's own folder. It holds all the results; MLflow only mirrors it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from iliar.errors import UserError

RUNS = Path("runs")
FORMAT_VERSION = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def about(self) -> Path:
        """JSON: the format version, the run's key and name, and the data's fingerprint."""
        return self.path / "run.json"

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def history(self) -> Path:
        return self.path / "history.json"

    @property
    def histogram(self) -> Path:
        return self.path / "steering_histogram.png"

    @property
    def best_checkpoint(self) -> Path:
        return self.path / "checkpoints" / "best.ckpt"

    @property
    def last_checkpoint(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @property
    def model(self) -> Path:
        return self.path / "model.onnx"

    @property
    def metrics(self) -> Path:
        """Written last: a run that has it is finished."""
        return self.path / "metrics.json"


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def newest_run() -> RunFolder:
    finished = [run for run in map(RunFolder, RUNS.glob("*")) if run.metrics.exists()]
    if not finished:
        raise UserError(
            f"There is no finished run in {RUNS}/; give run=PATH, or run `iliar train`."
        )
    return max(finished, key=lambda run: run.metrics.stat().st_mtime)


def checkpoint_in(path: Path) -> Path:
    """`path` if it is a file, or else the best checkpoint of the run that it is."""
    checkpoint = RunFolder(path).best_checkpoint if path.is_dir() else path
    if not checkpoint.is_file():
        raise UserError(f"There is no checkpoint at {checkpoint}; name a run's folder or a .ckpt.")
    return checkpoint
