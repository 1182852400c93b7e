"""The one owner of output folders: a command changes only files that iliar wrote.

A command names what it writes at the top of its folder, locks the folder, and writes into a hidden
staging folder. Only a whole result is moved into place. `.iliar.json` lists the files so placed,
with their checksums, and notes a move in progress so that it can be completed after a kill.
"""

import logging
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from iliar import files
from iliar.errors import UserError
from iliar.output_signatures import has_iliar_content, has_iliar_name

RECORD = ".iliar.json"
LOCK = ".iliar.lock"
STAGING_PREFIX = ".iliar-new-"
RUN_FILE = "run.json"
RUN_RESULTS = ("metrics.json", "model.onnx")

Checksums = dict[str, int]  # CRC-32, by path from the top of the folder

log = logging.getLogger(__name__)


class _Record(BaseModel):
    format_version: Annotated[int, Field(le=1)] = 1
    iliar_files: Checksums
    staging: Annotated[str, Field(pattern=r"^\.iliar-new-[0-9a-f]{8}$")] | None = None
    # Set once the staged result is whole: the files that it replaces.
    outgoing: Checksums | None = None


class Output(NamedTuple):
    path: Path  # where the result will be
    staging: Path  # where to write it


@contextmanager
def output_folder(
    path: Path | None,
    names: Sequence[str],
    overwrite: bool,
    default: str = "results/output",
    keep_interrupted: bool = False,
) -> Iterator[Output]:
    """Write a result into `staging`. It appears in `path` if the block succeeds.

    Args:
        path: The user's `out`. None makes a new folder, named by `default` and the time.
        names: Shell patterns for the files and folders that the result has at its top level.
        overwrite: Whether an earlier result of iliar's with these names may be replaced.
        keep_interrupted: For work that cannot be repeated. It is staged in a visible folder,
            which stays if the block fails or the process is killed.
    """
    folder = OutputFolder(path or dated_folder(Path(default)), names)
    with folder.locked(remove_if_empty=path is None or not path.exists()):
        folder.check(overwrite)
        folder.discard_staging()
        visible = files.new_folder(folder.path, "unfinished") if keep_interrupted else None
        try:
            yield Output(folder.path, visible or folder.staging())
            if visible:
                visible.replace(folder.staging())
            folder.publish()
        finally:
            folder.discard_staging()
            if visible and visible.exists() and not _remove_if_empty(visible):
                log.info("What was recorded so far is kept in %s.", visible)


def dated_folder(prefix: Path) -> Path:
    return files.new_folder(prefix.parent, f"{prefix.name}-{time.strftime('%Y%m%d-%H%M%S')}")


class OutputFolder:
    """The steps of `output_folder`, for a training run, which also resumes and writes in place."""

    def __init__(self, path: Path, names: Sequence[str] = ()) -> None:
        self.path, self._names = path, names
        self._is_run = RUN_FILE in names

    @contextmanager
    def locked(self, remove_if_empty: bool = False) -> Iterator[Self]:
        """Wait for any other command. The lock ends with the process, however that ends."""
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"out={self.path} is a file; name a folder.")
        self._refuse_run()  # at once, rather than after waiting for the training to end
        lock_file = self.path / LOCK
        if os.path.lexists(lock_file) and (lock_file.is_dir() or lock_file.lstat().st_size):
            raise _not_ours(lock_file)
        lock, waiting = FileLock(lock_file), False
        while not lock.is_locked:
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if not waiting:
                    log.info("Another job is working on %s; waiting for it.", self.path)
                waiting = True
                time.sleep(0.3)
        try:
            self._complete_move()
            yield self
        finally:
            if remove_if_empty and [*self.path.iterdir()] == [lock_file]:
                lock_file.unlink()
                _remove_if_empty(self.path)
            lock.release()

    def is_locked(self) -> bool:
        """Also true of a staging folder, while the folder that holds it is locked."""
        top = self.path.parent if self.path.name.startswith(STAGING_PREFIX) else self.path
        try:
            if (top / LOCK).exists():
                with FileLock(top / LOCK, timeout=0.2):
                    pass
        except Timeout:
            return True
        except OSError:  # someone else's results, which we may only read
            pass
        return False

    def check(self, overwrite: bool) -> list[Path]:
        """The files of an earlier result. Refuses a clash with anything that may not go."""
        self._refuse_run()
        earlier = [self.path / name for name in self._earlier()]
        if earlier and not overwrite:
            raise UserError(
                f"{earlier[0]} already exists; choose another out=, or add overwrite=true."
            )
        return earlier

    def staged(self) -> Path | None:
        """The unfinished result that an earlier attempt left."""
        name = self._read().staging
        return self.path / name if name and (self.path / name).is_dir() else None

    def staging(self) -> Path:
        if staged := self.staged():
            return staged
        name = STAGING_PREFIX + uuid.uuid4().hex[:8]
        self._write(_Record(iliar_files=self._read().iliar_files, staging=name))
        (self.path / name).mkdir()
        return self.path / name

    def discard_staging(self) -> None:
        record = self._read()
        if record.staging and record.outgoing is None:
            if staged := self.staged():
                shutil.rmtree(staged)
            self._write(_Record(iliar_files=record.iliar_files))

    def publish(self) -> None:
        """Replace the earlier result with the staged one."""
        staging = self.staging()
        outgoing = self._earlier(strict=False)
        kept = {name: crc for name, crc in self._read().iliar_files.items() if not self._owns(name)}
        incoming = {name: _checksum(staging / name) for name in _files_in(staging)}
        self._write(_Record(iliar_files=kept | incoming, staging=staging.name, outgoing=outgoing))
        try:
            self._complete_move()
        except (KeyboardInterrupt, SystemExit):
            self._complete_move()
            raise

    def _complete_move(self) -> None:
        """Safe to repeat from any point. No old file is left when the first new one arrives."""
        record = self._read()
        if record.staging is None or record.outgoing is None:
            return
        staging = self.path / record.staging
        incoming = _files_in(staging)
        arrived = record.iliar_files.keys() - set(incoming)
        tops = {name.partition("/")[0] for name in record.outgoing}
        outgoing = {
            name
            for entry in self.path.iterdir()
            if entry.name in tops
            for name in _files_in(entry, self.path)
            if name not in arrived and _has_checksum(self.path / name, record.outgoing.get(name))
        }
        for name in incoming:
            in_the_way = [each for each in Path(name).parents if (self.path / each).is_file()]
            in_the_way += [Path(name)] if os.path.lexists(self.path / name) else []
            if foreign := [each for each in in_the_way if each.as_posix() not in outgoing]:
                raise UserError(
                    f"{self.path / foreign[0]} is in the way of the new result, which waits in "
                    f"{staging}; move that file away, and repeat the command."
                )
        # metrics.json says that a result is whole, so it goes first and comes last.
        for name in sorted(outgoing, key=lambda name: name != "metrics.json"):
            (self.path / name).unlink()
            for parent in Path(name).parents[:-1]:
                _remove_if_empty(self.path / parent)
        for name in sorted(incoming, key=lambda name: name == "metrics.json"):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging / name, self.path / name)
        shutil.rmtree(staging, ignore_errors=True)
        self._write(_Record(iliar_files=record.iliar_files))

    def _earlier(self, strict: bool = True) -> Checksums:
        """Our files under the command's names. If `strict`, others' files there may be an error."""
        recorded = {name: crc for name, crc in self._read().iliar_files.items() if self._owns(name)}
        by_content = self._is_run or not recorded
        earlier = {}
        for entry in sorted(each for each in self.path.iterdir() if self._owns(each.name)):
            names = _files_in(entry, self.path)
            for name in names:
                path = self.path / name
                if by_content and has_iliar_content(path):
                    earlier[name] = _checksum(path)
                elif _has_checksum(path, recorded.get(name)):
                    earlier[name] = recorded[name]
                elif strict and (name in recorded or has_iliar_name(path)):
                    raise _not_ours(path, changed=name in recorded)
            # A user's file may stay in one of our folders, but we do not move into theirs.
            ours = any(name in earlier for name in names)
            ours |= self._is_run and entry.is_dir() and has_iliar_content(self.path / RUN_FILE)
            if strict and names and not ours:
                raise _not_ours(entry)
            if strict and entry.is_dir() and has_iliar_name(entry):
                raise _not_ours(entry)
        return earlier

    def _refuse_run(self) -> None:
        """A run's scores and model are its own, also before it has written them."""
        clash = not self._is_run and any(map(self._owns, RUN_RESULTS))
        if clash and has_iliar_content(self.path / RUN_FILE):
            raise UserError(f"{self.path} is the folder of a training run; choose another out=.")

    def _owns(self, name: str) -> bool:
        return any(fnmatchcase(name.partition("/")[0], pattern) for pattern in self._names)

    def _read(self) -> _Record:
        try:
            return _Record.model_validate_json((self.path / RECORD).read_bytes())
        except FileNotFoundError:
            return _Record(iliar_files={})
        except (ValidationError, IsADirectoryError) as error:
            raise UserError(
                f"{self.path / RECORD} is not a list of files that this iliar can read; "
                "move it away, or choose another out=."
            ) from error

    def _write(self, record: _Record) -> None:
        if record.iliar_files or record.staging:
            files.write_json(self.path / RECORD, record.model_dump())
        else:
            (self.path / RECORD).unlink(missing_ok=True)


def complete_replacement(path: Path) -> None:
    """For readers: if a kill has left the folder half replaced, move the rest into place."""
    folder = OutputFolder(path)
    try:
        half_replaced = folder._read().outgoing is not None
    except UserError:
        return  # another program's file
    if half_replaced:
        with folder.locked():
            pass


def _not_ours(path: Path, changed: bool = False) -> UserError:
    cause = "has changed since iliar wrote it" if changed else "was not written by iliar"
    return UserError(f"{path} {cause}, and is in the way; move it away, or choose another out=.")


def _files_in(entry: Path, top: Path | None = None) -> list[str]:
    """`entry`, or all that is under it but folders, as paths from `top`. A link is a file."""
    found = [entry] if os.path.lexists(entry) and not entry.is_dir() else []
    for folder, subfolders, names in os.walk(entry):
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        found += [Path(folder, name) for name in names + links]
    return sorted(path.relative_to(top or entry).as_posix() for path in found)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _has_checksum(path: Path, checksum: int | None) -> bool:
    plain_file = path.is_file() and not path.is_symlink()
    return checksum is not None and plain_file and _checksum(path) == checksum


def _remove_if_empty(folder: Path) -> bool:
    with suppress(OSError):
        folder.rmdir()
    return not folder.exists()
