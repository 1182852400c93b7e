"""`dataset_index.csv`: where each valid frame of a folder is, built once and kept up to date."""

import logging
import os
import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock
from pyarrow import csv
from pydantic import BaseModel

from iliar import files
from iliar.car_setup import CarSetup
from iliar.output_folder import RECORD, complete_replacement
from iliar.progress import progress_bar
from iliar.recording import chunk
from iliar.recording.sidecar import Sidecar, read_sidecar, sidecar_path
from iliar.vehicle.messages import Measurements

INDEX_NAME = "dataset_index.csv"
# Used instead if another program has a file of the usual name, as the classic system does.
OTHER_INDEX_NAME = ".iliar_dataset_index.csv"
OWN_HEADER = b'"file","position","offset","cameras","crc32",'
INDEX_VERSION = 3
SCHEMA = pa.schema(
    [("file", pa.string())]
    + [(name, pa.int64()) for name in ("position", "offset", "cameras", "crc32", "picture_crc32")]
    + [(name, pa.float64()) for name in ("time_s", *Measurements._fields)]
)

log = logging.getLogger(__name__)


class ChunkSummary(BaseModel):
    stamp: list[int]  # tells when the chunk or its sidecar has changed
    frame_count: int
    valid_count: int
    checksum: int
    sidecar_checksum: int | None  # of what a version 2 sidecar adds to the labels
    setup: CarSetup | None
    source: str | None
    deliberate_recoveries: bool
    damage: list[chunk.Damage]


class _Manifest(BaseModel):
    version: int
    csv_crc32: int
    chunks: dict[str, ChunkSummary]


Index = tuple[dict[str, ChunkSummary], pa.Table]


def find_chunks(root: Path) -> list[str]:
    """Paths relative to `root`, with chunk_2 before chunk_10. Hidden files are not data."""
    names = []
    visited = {root.resolve()}
    for folder, subfolders, filenames in os.walk(root, followlinks=True):
        if RECORD in filenames:
            # A kill may have left the folder half replaced, so finish that and list it again.
            complete_replacement(Path(folder))
            _, subfolders[:], filenames = next(os.walk(folder))
        fresh = {Path(folder, name).resolve(): name for name in sorted(subfolders, reverse=True)}
        subfolders[:] = [n for path, n in fresh.items() if path not in visited and n[0] != "."]
        visited.update(fresh)
        relative = Path(folder).relative_to(root)
        names += [relative / name for name in filenames if re.fullmatch(r"[^.].*\.bin", name)]
    names.sort(key=lambda path: (natural_key(str(path.parent)), natural_key(path.name)))
    return [path.as_posix() for path in names]


def natural_key(name: str) -> list[str | int]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"([0-9]+)", name))]


def load_index(root: Path, names: list[str]) -> Index:
    """The summary of each named chunk, and their valid frames in the same order."""
    stamps = {name: _stamp(root / name) for name in names}
    stored = _read(root)
    if _is_current(stored, stamps):
        return stored
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(root / f".{INDEX_NAME}.lock"))
        except OSError:
            return _update(root, stored, stamps)  # read-only data is indexed in memory
        # Another job may have built it while we waited.
        if not _is_current(stored := _read(root), stamps):
            stored = _update(root, stored, stamps)
            _write(root, stored)
        return stored


def _stamp(path: Path) -> list[int]:
    stats = [file.stat() for file in (path, sidecar_path(path)) if file.exists()]
    return [value for stat in stats for value in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)]


def _is_current(index: Index, stamps: dict[str, list[int]]) -> bool:
    return [(name, summary.stamp) for name, summary in index[0].items()] == list(stamps.items())


def _read(root: Path) -> Index:
    """The stored index. One that is missing, stale in form or damaged counts as empty."""
    try:
        manifest = _Manifest.model_validate_json(_manifest_path(root).read_bytes())
        text = _index_path(root).read_bytes()
    except (OSError, ValueError):
        return {}, SCHEMA.empty_table()
    if (manifest.version, manifest.csv_crc32) != (INDEX_VERSION, zlib.crc32(text)):
        return {}, SCHEMA.empty_table()
    return manifest.chunks, csv.read_csv(
        pa.BufferReader(text),
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(column_types=SCHEMA),
    )


def _write(root: Path, index: Index) -> None:
    sink = pa.BufferOutputStream()
    csv.write_csv(index[1], sink)
    text = sink.getvalue().to_pybytes()
    manifest = _Manifest(version=INDEX_VERSION, csv_crc32=zlib.crc32(text), chunks=index[0])
    try:
        files.write_bytes(_index_path(root), text)
        files.write_text(_manifest_path(root), manifest.model_dump_json())
    except OSError as error:
        log.warning("The index of %s was not saved: %s.", root, error.strerror)


def _index_path(root: Path) -> Path:
    usual = root / INDEX_NAME
    if not os.path.lexists(usual):
        return usual
    if usual.is_file() and not usual.is_symlink():
        with usual.open("rb") as file:
            if file.read(len(OWN_HEADER)) == OWN_HEADER:
                return usual
    return root / OTHER_INDEX_NAME


def _manifest_path(root: Path) -> Path:
    return root / f".{INDEX_NAME}.json"


def _update(root: Path, stored: Index, stamps: dict[str, list[int]]) -> Index:
    parts: dict[str, tuple[ChunkSummary, pa.Table]] = {}
    first_row = 0
    for name, summary in stored[0].items():
        if summary.stamp == stamps.get(name):
            parts[name] = summary, stored[1].slice(first_row, summary.valid_count)
        first_row += summary.valid_count
    changed = [name for name in stamps if name not in parts]
    with ThreadPoolExecutor(2) as pool, progress_bar("Indexing", len(changed), "chunk") as bar:
        scans = pool.map(lambda name: _scan(root, name, stamps[name]), changed)
        for name, part in zip(changed, scans, strict=True):
            parts[name] = part
            bar.update()
    # In one piece, because pyarrow before 24 writes an empty piece as a copy of the one before.
    table = pa.concat_tables([parts[name][1] for name in stamps]).combine_chunks()
    return {name: parts[name][0] for name in stamps}, table


def _scan(root: Path, name: str, stamp: list[int]) -> tuple[ChunkSummary, pa.Table]:
    damage = []
    try:
        sidecar = read_sidecar(root / name)
    except ValueError:
        sidecar, damage = None, [chunk.Damage(0, 0, "its sidecar is unreadable and was ignored")]
    with chunk.opened(root / name) as data:
        contents = chunk.scan(data, sidecar.crc32 if sidecar else None)

    whole = np.array([entry[:5] for entry in contents.entries], np.int64).reshape(-1, 5)
    position, _, _, checksums, _ = whole.T
    values = np.array([entry.measurements for entry in contents.entries]).reshape(-1, 6)
    values[~np.isfinite(values)] = np.nan
    time_s = np.array(sidecar.time_s, float)[position] if sidecar else np.full(len(whole), np.nan)
    columns = [pa.repeat(name, len(whole)), *whole.T, time_s, *values.T]
    summary = ChunkSummary(
        stamp=stamp,
        frame_count=contents.frame_count,
        valid_count=len(whole),
        checksum=zlib.crc32(checksums.astype("<u4").tobytes()),
        sidecar_checksum=_labels_checksum(sidecar),
        setup=sidecar.origin.setup if sidecar else None,
        source=sidecar.origin.source if sidecar else None,
        deliberate_recoveries=sidecar is not None and sidecar.origin.deliberate_recoveries,
        damage=damage + contents.damage,
    )
    return summary, pa.table(columns, schema=SCHEMA)


def _labels_checksum(sidecar: Sidecar | None) -> int | None:
    if sidecar is None or sidecar.format_version == 1:
        return None
    labels = sidecar.model_dump_json(include={"origin": {"setup"}, "geometry": True})
    return zlib.crc32(labels.encode())
