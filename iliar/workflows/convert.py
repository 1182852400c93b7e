"""Another tool's recordings as chunks."""

import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from iliar.config.data import ConvertConfig
from iliar.errors import UserError
from iliar.progress import progress_bar
from iliar.recording.converters.base import Converted, Skipped, Source
from iliar.recording.converters.recognise import find_sources
from iliar.recording.recorder import Recorder
from iliar.recording.sidecar import Origin
from iliar.workflows.folders import output_folder

RECORDINGS = "converted_*"

log = logging.getLogger(__name__)


def convert(config: ConvertConfig) -> Path:
    found = find_sources(config.source)
    sources = [(path, read(path, config.conversion, config.vehicle)) for path, read in found]
    is_new = config.out is None or not config.out.exists()
    out = output_folder(config, "data", sources[0][1].kind, f"{RECORDINGS}/*.bin")
    try:
        # Hidden until all of it is there, so that a failure leaves no half to train on.
        with tempfile.TemporaryDirectory(prefix=".converting-", dir=out) as scratch:
            count = sum(_write(config, path, source, Path(scratch)) for path, source in sources)
            for earlier in out.glob(RECORDINGS):
                shutil.rmtree(earlier)
            for recording in Path(scratch).iterdir():
                recording.replace(out / recording.name)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()
    log.info("Wrote %d frames to %s; `iliar audit data.root=%s` checks them.", count, out, out)
    return out


def _write(config: ConvertConfig, path: Path, source: Source, folder: Path) -> int:
    origin = Origin(source=source.kind, details={"name": path.name, "scales": source.scales})
    skipped: Counter[tuple[str, bool]] = Counter()
    first_seen: dict[str, str] = {}

    def sound_frames() -> Generator[Converted, None, None]:
        with progress_bar(f"Converting {source.kind}", source.frame_count, "frame") as bar:
            for item in source.frames:
                bar.update()
                if isinstance(item, Skipped):
                    skipped[item.reason, item.is_damage] += 1
                    first_seen.setdefault(item.reason, item.where)
                else:
                    yield item

    count = 0
    with closing(sound_frames()) as frames:
        for _, session in groupby(frames, key=lambda item: item.session):
            name = RECORDINGS.replace("*", f"{len(list(folder.iterdir())):04d}")
            with Recorder(folder, name, config.recorder, origin) as recorder:
                for item in session:
                    recorder.add(item.sample, item.time_s)
            count += recorder.frame_count

    told = "; ".join(
        f"{number} for '{reason}', first at {first_seen[reason]}"
        for (reason, _), number in skipped.most_common(5)
    )
    damaged = sum(number for (_, is_damage), number in skipped.items() if is_damage)
    limit = config.data.max_damaged_share
    if count == 0:
        raise UserError(f"{path} gave no frame ({told or 'it is empty'}); check that it is whole.")
    if damaged > limit * (count + damaged):
        raise UserError(
            f"{damaged} of {count + damaged} frames are damaged ({told}), over the limit of "
            f"{limit:.0%}; restore them, or raise data.max_damaged_share."
        )
    if skipped:
        log.log(logging.WARNING if damaged else logging.INFO, "Left out %s.", told)
    return count
