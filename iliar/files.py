"""Writing files so that a reader sees all of one or none of it."""

import itertools
import json
import math
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file by itself
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def copy(source: Path, path: Path) -> None:
    with atomic_path(path) as partial:
        shutil.copyfile(source, partial)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    """Write strict JSON: a number that is not finite becomes null."""
    write_text(path, json.dumps(_finite(content), indent=indent) + "\n")


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def free_path(path: Path) -> Path:
    """`path`, or `path-2` and so on: the first that does not exist."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


def new_folder(parent: Path, name: str) -> Path:
    """Create `name`, or `name-2` and so on. No two callers get the same folder."""
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (folder := free_path(parent / name)).mkdir()
            return folder
