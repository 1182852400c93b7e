"""The frames under one or more folders, as one table."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from iliar.camera.rig import Frames
from iliar.car_setup import CarSetup
from iliar.errors import UserError
from iliar.keys import short_key
from iliar.recording import chunk
from iliar.recording.index import ChunkSummary, find_chunks, load_index

NAMED_IN_MESSAGES = 5

log = logging.getLogger(__name__)


class DamagedFrames(NamedTuple):
    path: Path
    position: int
    frame_count: int
    reason: str

    def __str__(self) -> str:
        last = self.position + self.frame_count - 1
        span = {0: "", 1: f" frame {last}"}.get(self.frame_count, f" frames {self.position}-{last}")
        return f"{self.path}{span}: {self.reason}"


@dataclass(eq=False)
class Dataset:
    """`table` has a row for each valid frame, in recorded order.

    Its columns: the six measurements, `time_s`, `cameras`, `crc32`, `picture_crc32` (of the centre
    JPEG), `deliberate_recoveries`, `chunk` (into `chunks` and `setups`) with `position` and
    `offset`, and `recording` (into `recordings`) with `frame`.
    """

    table: pd.DataFrame
    chunks: list[Path]
    setups: list[CarSetup | None]
    recordings: list[str]  # each is one folder of chunks
    sources: set[str | None]
    damage: list[DamagedFrames]
    frame_count: int  # valid or not
    fingerprint: str  # of the contents, wherever they are kept

    def __post_init__(self) -> None:
        self._chunk_of, self._offset_of = self.table.chunk.to_numpy(), self.table.offset.to_numpy()

    @property
    def cameras(self) -> int:
        return int(self.table.cameras.max())

    @property
    def lost_count(self) -> int:
        return sum(item.frame_count for item in self.damage)

    def frames(self, row: int) -> Frames:
        with self.chunks[self._chunk_of[row]].open("rb", buffering=0) as file:
            return chunk.read_sample(file, int(self._offset_of[row])).frames

    def runs(self, rows: np.ndarray) -> list[np.ndarray]:
        """Rising rows, cut into unbroken runs."""
        breaks = (np.diff(rows) > 1) | (np.diff(self.table.recording.to_numpy()[rows]) != 0)
        return np.split(rows, np.flatnonzero(breaks) + 1) if len(rows) else []

    def name(self, run: np.ndarray) -> str:
        """RECORDING:FIRST-LAST, as `data.exclude` takes it."""
        first, last = self.table.frame.to_numpy()[run[[0, -1]]]
        return f"{self.recordings[self.table.recording.iloc[run[0]]]}:{first}-{last}"

    def damaged(self, row: int, reason: str) -> DamagedFrames:
        position = int(self.table.position.iloc[row])
        return DamagedFrames(self.chunks[self._chunk_of[row]], position, 1, reason)

    def check_damage(self, max_share: float) -> None:
        """Name the damaged frames, and refuse the data if there are too many."""
        if not self.damage:
            return
        lost = self.lost_count
        named = "; ".join(map(str, self.damage[:NAMED_IN_MESSAGES]))
        more = len(self.damage) - NAMED_IN_MESSAGES
        text = f"{lost} of {self.frame_count} frames are damaged ({named}"
        text += f"; and {more} more)" if more > 0 else ")"
        if lost > max_share * self.frame_count or self.table.empty:
            raise UserError(
                f"{text}, over the limit of {max_share:.0%}. `iliar audit` lists them all; "
                "restore or remove those chunks, or raise data.max_damaged_share."
            )
        log.warning("%s; they are left out.", text)


def open_dataset(roots: Sequence[Path]) -> Dataset:
    if not roots:
        raise UserError("data.root=[] names no folder; try data.root=data.")
    tables, chunks, summaries = [], list[Path](), list[ChunkSummary]()
    for root in _distinct(roots):
        names = find_chunks(root) if root.is_dir() else []
        if not names:
            raise UserError(
                f"There are no *.bin chunks under data.root={root}; record some with "
                "`python -m iliar.collect`, or bring yours with "
                "`python -m iliar.convert source=PATH`."
            )
        by_name, table = load_index(root, names)
        tables.append(table.drop_columns("file").to_pandas())
        chunks += [root / name for name in by_name]
        summaries += by_name.values()

    frames_so_far: Counter[Path] = Counter()
    first_frames = []
    for path, summary in zip(chunks, summaries, strict=True):
        first_frames.append(frames_so_far[path.parent])
        frames_so_far[path.parent] += summary.frame_count
    number = {folder: index for index, folder in enumerate(frames_so_far)}
    recording_of = [number[path.parent] for path in chunks]
    recoveries = [summary.deliberate_recoveries for summary in summaries]

    table = pd.concat(tables, ignore_index=True)
    chunk_of = np.repeat(np.arange(len(chunks)), [summary.valid_count for summary in summaries])
    table["chunk"] = chunk_of
    table["recording"] = np.array(recording_of)[chunk_of]
    table["frame"] = np.array(first_frames)[chunk_of] + table.position
    table["deliberate_recoveries"] = np.array(recoveries)[chunk_of]
    contents = [recording_of, recoveries, [summary.checksum for summary in summaries]]
    # Left out where there are none, so that older data keeps its fingerprint and its runs.
    if sidecars := [each.sidecar_checksum for each in summaries if each.sidecar_checksum]:
        contents.append(sidecars)
    return Dataset(
        table,
        chunks,
        [summary.setup for summary in summaries],
        [folder.as_posix() for folder in number],
        {summary.source for summary in summaries},
        [
            DamagedFrames(path, *damage)
            for path, summary in zip(chunks, summaries, strict=True)
            for damage in summary.damage
        ],
        frames_so_far.total(),
        short_key(repr(contents), length=16),
    )


def _distinct(roots: Sequence[Path]) -> Iterator[Path]:
    """A frame that was read twice could land on both sides of the validation split."""
    resolved = [root.resolve() for root in roots]
    for index, (root, path) in enumerate(zip(roots, resolved, strict=True)):
        if path not in resolved[:index] and not any(other in path.parents for other in resolved):
            yield root
