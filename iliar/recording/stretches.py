"""Records a drive whose good parts come and go, as one recording for each unbroken stretch."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from iliar.recording.chunk import Sample
from iliar.recording.recorder import Recorder, RecorderSettings
from iliar.recording.sidecar import Geometry, Origin


class StretchRecorder:
    def __init__(self, folder: Path, settings: RecorderSettings) -> None:
        self.folder = folder
        self.frame_count = 0
        self._settings = settings
        self._recorder: Recorder | None = None
        self._origin: Origin | None = None
        # Closing waits for the disk, and a stretch ends in the middle of a drive.
        self._closer = ThreadPoolExecutor(1, "stretches")
        self._closing: list[Future[None]] = []

    def add(
        self, origin: Origin, sample: Sample, time_s: float, geometry: Geometry | None = None
    ) -> None:
        """Another origin starts another stretch. Raises if a write has failed."""
        if origin is not self._origin:
            self.pause()
        if self._recorder is None:
            name = f"stretch_{len(self._closing):04d}"
            self._recorder = Recorder(self.folder, name, self._settings, origin)
            self._origin = origin
        self._recorder.add(sample, time_s, geometry)
        self.frame_count += 1
        if self._closing and self._closing[-1].done():
            self._closing[-1].result()

    def pause(self) -> None:
        if self._recorder is not None:
            self._closing.append(self._closer.submit(self._recorder.close))
            self._recorder = None

    def close(self) -> None:
        self.pause()
        self._closer.shutdown()
        for closing in self._closing:
            closing.result()
