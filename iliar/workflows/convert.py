"""Another tool's recordings as chunks."""

import logging
import math
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from itertools import chain, groupby
from pathlib import Path

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.car_setup import CarSetup
from iliar.config.data import ConvertConfig
from iliar.errors import UserError
from iliar.output_folder import output_folder
from iliar.progress import progress_bar
from iliar.recording.chunk import Sample
from iliar.recording.converters import base
from iliar.recording.converters.base import Converted, Request, Skipped, Source
from iliar.recording.converters.recognise import find_sources
from iliar.recording.recorder import Recorder
from iliar.recording.sidecar import Geometry, Origin

RECORDINGS = ["converted_[0-9][0-9][0-9][0-9]*"]
# A sensor's noise at a standstill is no reversing.
REVERSING_MPS = -0.1
# The figures that path labels depend on.
KEYS_TO_CHECK = (
    "vehicle.wheelbase_m",
    "vehicle.steering_ratio",
    "camera.field_of_view_deg",
    "camera.height_m",
    "camera.pitch_down_deg",
    base.RATE_KEY,
)

log = logging.getLogger(__name__)


def convert(config: ConvertConfig) -> Path:
    request = Request(config.conversion, config.setup_for)
    sources = [(path, read(path, request)) for path, read in find_sources(config.source)]
    config.refuse_unused_keys({source.kind for _, source in sources})
    default = f"data/{sources[0][1].kind}"
    with output_folder(config.out, RECORDINGS, config.overwrite, default=default) as out:
        count = sum(_write(config, path, source, out.staging) for path, source in sources)
    log.info(
        "Wrote %d frames to %s; `iliar audit data.root=%s` checks them.", count, *[out.path] * 2
    )
    return out.path


def _write(config: ConvertConfig, path: Path, source: Source, folder: Path) -> int:
    log.info("%s: %s, %d frames %s.", path, source.kind, source.frame_count, source.understood)
    if source.has_speed and config.conversion.speed_mps is not None:
        log.warning("%s has a speed, so conversion.speed_mps only fills its gaps.", path)
    skipped: Counter[tuple[str, bool]] = Counter()
    first_seen: dict[str, str] = {}

    def valid_frames() -> Generator[Converted, None, None]:
        with progress_bar(f"Converting {source.kind}", source.frame_count, "frame") as bar:
            for item in _finished(config, path, source):
                bar.update()
                if isinstance(item, Skipped):
                    skipped[item.reason, item.is_damage] += 1
                    first_seen.setdefault(item.reason, item.where)
                else:
                    yield item

    count, setup = 0, None
    with closing(valid_frames()) as frames:
        for _, session in groupby(frames, key=lambda item: item.session):
            first = next(session)
            setup = setup or _setup(config, source, first.sample.frames)
            details = {
                "name": path.name,
                "scales": source.scales,
                "steering_offset_rad": config.conversion.steering_offset_rad,
            }
            origin = Origin(source=source.kind, setup=setup, details=details)
            name = f"converted_{len(list(folder.iterdir())):04d}"
            with Recorder(folder, name, config.recorder, origin) as recorder:
                for item in chain([first], session):
                    recorder.add(item.sample, item.time_s, Geometry(pose=item.pose))
            count += recorder.frame_count

    told = "; ".join(
        f"{number} for '{reason}', first at {first_seen[reason]}"
        for (reason, _), number in skipped.most_common(8)
    )
    damaged = sum(number for (_, is_damage), number in skipped.items() if is_damage)
    limit = config.data.max_damaged_share
    if setup is None:
        raise UserError(f"{path} gave no frame ({told or 'it is empty'}); check that it is whole.")
    if damaged > limit * (count + damaged):
        raise UserError(
            f"{damaged} of {count + damaged} frames are damaged ({told}), over the limit of "
            f"{limit:.0%}; restore them, or raise data.max_damaged_share."
        )
    if skipped:
        log.log(logging.WARNING if damaged else logging.INFO, "Left out %s.", told)
    _tell_assumptions(config, source, setup)
    return count


def _finished(
    config: ConvertConfig, path: Path, source: Source
) -> Generator[Converted | Skipped, None, None]:
    """The source's frames, after the rules that hold for every kind of source."""
    stand_in_mps, first_shape = config.conversion.speed_mps, None
    offset_rad = config.conversion.steering_offset_rad
    for item in source.frames:
        if isinstance(item, Skipped):
            yield item
            continue
        values, frames = item.sample
        where = f"{path} at {item.time_s:.2f} s"
        height_px, width_px = jpeg.size_px(frames.centre)
        first_shape = first_shape or width_px / height_px
        if values.speed_mps < REVERSING_MPS:
            yield Skipped(base.IN_REVERSE, where, is_damage=False)
        elif not math.isclose(width_px / height_px, first_shape, rel_tol=0.01):
            yield Skipped("picture of another shape than the first", where)
        else:
            values = values._replace(steering_rad=values.steering_rad - offset_rad)
            if stand_in_mps is not None and math.isnan(values.speed_mps):
                values = values._replace(speed_mps=stand_in_mps)
            if config.camera.get("names") == ["centre"]:
                frames = Frames(centre=frames.centre)
            yield item._replace(sample=Sample(values, frames))


def _setup(config: ConvertConfig, source: Source, frames: Frames) -> CarSetup:
    height_px, width_px = jpeg.size_px(frames.centre)
    pictures = {
        "camera.names": [name for name, image in frames._asdict().items() if image],
        "camera.width_px": width_px,
        "camera.height_px": height_px,
    }
    has_stand_in = not source.has_speed and config.conversion.speed_mps is not None
    assumed = (*source.assumed, *[base.SPEED] * has_stand_in)
    return config.setup_for(source.kind, {**source.found, **pictures}, assumed)


def _tell_assumptions(config: ConvertConfig, source: Source, setup: CarSetup) -> None:
    values = setup.by_key()
    if assumed := [f"{key}={values[key]:g}" for key in KEYS_TO_CHECK if setup.is_assumed(key)]:
        log.info("Assumed %s; set those that you know.", " ".join(assumed))
    if not source.has_speed and config.conversion.speed_mps is None:
        log.info("It has no speed; conversion.speed_mps= would stand in for one.")
