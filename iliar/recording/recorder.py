"""Gathers frames and writes them as chunks, away from the thread that drives."""

import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from iliar import files
from iliar.errors import UserError
from iliar.recording.chunk import MAX_FRAMES, Sample, pack_chunk, pack_sample
from iliar.recording.sidecar import FORMAT_VERSION, Geometry, Origin, Sidecar, sidecar_path
from iliar.settings import Settings

MAX_CHUNKS_WAITING = 2


class RecorderSettings(Settings):
    frames_per_chunk: Annotated[int, Field(ge=1, le=MAX_FRAMES)]


class Recorder:
    """One unbroken recording, in a new folder of its own under `parent`."""

    def __init__(self, parent: Path, name: str, settings: RecorderSettings, origin: Origin) -> None:
        self.folder = files.new_folder(parent, name)
        self.frame_count = 0
        self._settings = settings
        self._origin = origin
        self._samples: list[bytes] = []
        self._times_s: list[float | None] = []
        self._geometry: list[Geometry] = []
        self._chunk_count = 0
        self._writer = ThreadPoolExecutor(1, "recorder")
        self._writes: deque[Future[None]] = deque()

    def add(
        self, sample: Sample, time_s: float | None = None, geometry: Geometry | None = None
    ) -> None:
        """Waits only if the disk falls whole chunks behind. Raises if a write has failed."""
        self._samples.append(pack_sample(sample))
        self._times_s.append(time_s)
        self._geometry.append(geometry or Geometry())
        self.frame_count += 1
        if len(self._samples) >= self._settings.frames_per_chunk:
            self.flush()
        while self._writes and (self._writes[0].done() or len(self._writes) > MAX_CHUNKS_WAITING):
            self._writes.popleft().result()

    def flush(self) -> None:
        """Start writing the frames gathered so far as a chunk."""
        if self._samples:
            gathered = self._samples, self._times_s, self._geometry
            self._samples, self._times_s, self._geometry = [], [], []
            path = self.folder / f"chunk_{self._chunk_count:05d}.bin"
            self._chunk_count += 1
            self._writes.append(self._writer.submit(self._write, path, *gathered))

    def close(self) -> None:
        self.flush()
        self._writer.shutdown()
        while self._writes:
            self._writes.popleft().result()
        if self.frame_count == 0 and self.folder.is_dir() and not any(self.folder.iterdir()):
            self.folder.rmdir()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _write(
        self,
        path: Path,
        samples: list[bytes],
        times_s: list[float | None],
        geometry: list[Geometry],
    ) -> None:
        sidecar = Sidecar(
            format_version=FORMAT_VERSION,
            origin=self._origin,
            time_s=times_s,
            crc32=[zlib.crc32(sample) for sample in samples],
            geometry=geometry if any(map(any, geometry)) else None,
        )
        try:
            # The sidecar appears first, so that a chunk is never seen without it.
            with files.atomic_path(path) as partial:
                partial.write_bytes(pack_chunk(samples))
                files.write_text(sidecar_path(path), sidecar.model_dump_json() + "\n")
        except OSError as error:
            raise UserError(
                f"Cannot write {path}: {error.strerror}. Earlier chunks are intact; "
                "free some space or record to another folder."
            ) from error
