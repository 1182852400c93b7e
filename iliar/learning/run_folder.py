"""A training run's own folder. It holds all the results; MLflow only mirrors it."""

import logging
import os
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from iliar import files
from iliar.errors import UserError
from iliar.output_folder import STAGING_PREFIX, OutputFolder

RUNS = Path("runs")
FORMAT_VERSION = 2

Status = Literal["RUNNING", "FINISHED", "FAILED", "KILLED"]  # as MLflow has them

log = logging.getLogger(__name__)


class SweepJob(BaseModel):
    joined_s: float = Field(default_factory=time.time)
    overrides: list[str]


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class RunMetadata(_Versioned):
    """What `run.json` holds. Times are in it because copying a folder changes its files' own."""

    name: str
    key: str = ""  # of the recipe, the seed, the data, the first weights and the user's code
    recipe_key: str = ""  # the same for runs that differ only in their seed
    data_fingerprint: str = ""
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    overrides: list[str] = []
    sweeps: dict[str, SweepJob] = {}  # a later sweep reuses the runs that it has in common
    slurm_job: str | None = Field(default_factory=lambda: os.environ.get("SLURM_JOB_ID"))
    started_s: float = Field(default_factory=time.time)
    ended_s: float | None = None
    error: str | None = None

    @property
    def last_sweep(self) -> str | None:
        return max(self.sweeps, key=lambda name: self.sweeps[name].joined_s, default=None)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def metadata(self) -> Path:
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
    def drive(self) -> Path:
        """The folder of the closing drive, laid out as `evaluate` leaves one."""
        return self.path / "drive"

    def round(self, number: int) -> Path:
        """Of DAgger. It holds the round's `data` and its `run`."""
        return self.path / f"round_{number:02d}"

    @property
    def metrics(self) -> Path:
        """Written last, once the training, the export and the closing drive are done."""
        return self.path / "metrics.json"

    @property
    def is_staged(self) -> bool:
        """Whether it is to replace another run when it has finished."""
        return self.path.name.startswith(STAGING_PREFIX)

    @property
    def is_finished(self) -> bool:
        return self.metrics.exists() and self.model.exists()

    def read_metadata(self) -> RunMetadata:
        text = self.metadata.read_bytes()
        try:
            if _Versioned.model_validate_json(text).format_version > FORMAT_VERSION:
                raise UserError(
                    f"{self.metadata} was written by a later iliar; upgrade to read it."
                )
            return RunMetadata.model_validate_json(text)
        except ValidationError as error:
            raise _damaged(self.metadata) from error

    def write_metadata(self, metadata: RunMetadata) -> None:
        files.write_json(self.metadata, metadata.model_dump())

    def update_metadata(self, **changes: Any) -> None:
        self.write_metadata(self.read_metadata().model_copy(update=changes))

    def write_config(self, resolved: dict[str, Any]) -> None:
        files.write_text(self.config, yaml.safe_dump(resolved, sort_keys=False))

    def read_config(self) -> dict[str, Any]:
        try:
            return dict(yaml.safe_load(self.config.read_bytes()))
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise _damaged(self.config) from error

    def read_metrics(self) -> dict[str, Any]:
        return _read_json(self.metrics, dict[str, Any]) if self.metrics.exists() else {}

    def read_history(self) -> list[dict[str, Any]]:
        return _read_json(self.history, list[dict[str, Any]]) if self.history.exists() else []

    def status(self) -> Status:
        # Asked first, or a run that finishes meanwhile would look killed.
        locked = OutputFolder(self.path).is_locked()
        metadata = self.read_metadata()
        if metadata.error is not None:
            return "FAILED"
        if locked and metadata.ended_s is None:
            return "RUNNING"
        return "FINISHED" if self.metrics.exists() else "KILLED"


def _read_json(path: Path, shape: Any) -> Any:
    try:
        return TypeAdapter(shape).validate_json(path.read_bytes())
    except ValidationError as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged; copy it again, or train with overwrite=true.")


def find_runs(folders: Iterable[Path]) -> dict[RunFolder, RunMetadata]:
    """The runs at or under these folders. A damaged one is named and left out."""
    found = {}
    for path in sorted({path for folder in folders for path in folder.rglob("run.json")}):
        run = RunFolder(path.parent)
        try:
            found[run] = run.read_metadata()
        except UserError as error:
            log.warning("%s", error)
    return found


def checkpoint_in(path: Path) -> Path:
    """`path` if it is a file, or else the best checkpoint of the run that it is."""
    checkpoint = RunFolder(path).best_checkpoint if path.is_dir() else path
    if not checkpoint.is_file():
        raise UserError(f"There is no checkpoint at {checkpoint}; name a run's folder or a .ckpt.")
    return checkpoint
