"""Which frames a network learns from: exclusion, cleaning, the validation split and balancing."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from iliar.car_setup import CarSetup
from iliar.errors import UserError
from iliar.learning.settings import DataSettings
from iliar.recording.dataset import Dataset
from iliar.recording.mixing import common_setup, refuse_relabelled, same_moments

BLOCKS_PER_VALIDATION_SET = 4


@dataclass(frozen=True)
class Selection:
    """Rows of the dataset's table. `train` is not yet balanced; `validation` never is."""

    setup: CarSetup | None  # of the car that the data is from, if it says
    steering_rad: np.ndarray  # of every row of the table, at that car's steering ratio
    excluded: np.ndarray
    repeated: np.ndarray
    off_line: np.ndarray
    train: np.ndarray
    validation: np.ndarray


def select(dataset: Dataset, settings: DataSettings, seen: np.ndarray | None = None) -> Selection:
    """`seen` has the `picture_crc32` of frames that the first weights were trained on."""
    table = dataset.table
    excluded = named_rows(dataset, settings.exclude, "data.exclude")
    setup, steering_rad = common_setup(dataset, ~excluded)
    refuse_relabelled(dataset, ~excluded, steering_rad)
    repeated = np.zeros(len(table), bool)
    if settings.drop_repeats:
        repeated[~excluded] = table[["crc32", "steering_rad"]][~excluded].duplicated()
    # A NaN compares as false, so frames without a CTE stay.
    max_cte_m = settings.for_car(setup).max_cte_m
    off_line = (table.cte_m.abs() > max_cte_m).to_numpy() & ~excluded & ~repeated
    if settings.keep_recoveries:
        off_line &= ~table.deliberate_recoveries.to_numpy()
    usable = ~excluded & ~repeated & ~off_line
    unseen, gap_frames = usable, settings.validation_gap_frames
    if seen is not None:
        trained_on = same_moments(dataset, table.picture_crc32.isin(seen).to_numpy())
        unseen = usable & ~_near(dataset, trained_on, gap_frames)
    if settings.validation_recordings:
        named = settings.validation_recordings
        held_out = named_rows(dataset, named, "data.validation_recordings") & unseen
    else:
        held_out = _hold_out(dataset, unseen, usable.sum(), settings)
    if seen is not None and held_out.sum() < 2 <= usable.sum():
        raise UserError(
            "The run in start_from has trained on all the frames that could validate this one; "
            "add new recordings to data.root, or repeat that run's data keys."
        )
    held_out = same_moments(dataset, held_out) & unseen
    train = usable & ~_near(dataset, held_out, gap_frames)
    if settings.drop_repeats:  # a camera that stands still repeats its picture with other values
        train &= ~table.picture_crc32.isin(table.picture_crc32[held_out]).to_numpy()
    masks = (excluded, repeated, off_line, train, held_out)
    return Selection(setup, steering_rad, *map(np.flatnonzero, masks))


def copied_rows(dataset: Dataset, selection: Selection) -> np.ndarray:
    """Repeats of earlier driving. A logger that outruns its camera only repeats the last frame."""
    rows, checksums = selection.repeated, dataset.table.crc32.to_numpy()
    return rows[checksums[rows] != checksums[rows - 1]]


def balance(
    rows: np.ndarray, steering_rad: np.ndarray, settings: DataSettings, rng: np.random.Generator
) -> np.ndarray:
    """`rows` with fewer straights and repeated turns, shuffled."""
    is_turn = np.abs(steering_rad[rows]) > settings.turn_rad
    straights = rows[~is_turn]
    kept_count = round(len(straights) * (1 - settings.drop_straight_share))
    kept = rng.choice(straights, kept_count, replace=False)
    return rng.permutation(np.r_[kept, np.repeat(rows[is_turn], settings.oversample)])


def named_rows(dataset: Dataset, ranges: list[str], key: str) -> np.ndarray:
    """A mask of the frames that FOLDER, FOLDER:FIRST-LAST or FIRST-LAST name."""
    table = dataset.table
    mask = np.zeros(len(table), bool)
    paths = [(f"/{name}/", f"{Path(name).resolve().as_posix()}/") for name in dataset.recordings]
    for text in ranges:
        span = re.fullmatch(r"(?:(.*):)?(\d+)-(\d+)", text)
        folders = _folders_named(paths, (span[1] or "") if span else text)
        if len(folders) > 1:
            first, second, *_ = folders
            raise UserError(
                f"{key}: '{text}' could be {first} or {second}; give more of the folder's path."
            )
        recordings = next(iter(folders.values()), [])
        if not recordings or (span and len(recordings) > 1):
            raise UserError(
                f"{key}: '{text}' matches {len(recordings)} recordings; name a folder of chunks, "
                f"with a range of frames if you like, as {dataset.recordings[0]}:100-250."
            )
        rows = table.recording.isin(recordings)
        if span:
            rows &= table.frame.between(int(span[2]), int(span[3]))
        if not rows.any():
            raise UserError(f"{key}: '{text}' holds no frame; `iliar audit` shows frame numbers.")
        mask |= rows.to_numpy()
    return mask


def _folders_named(paths: list[tuple[str, str]], name: str) -> dict[str, list[int]]:
    """The folders that a path, or a run of whole names in one, can mean, and their recordings."""
    if not name:
        return {".": list(range(len(paths)))}
    whole = f"{Path(name).expanduser().resolve().as_posix()}/"
    if found := [n for n, (_, absolute) in enumerate(paths) if absolute.startswith(whole)]:
        return {name: found}
    wanted = f"/{Path(name).as_posix().strip('/')}/"
    folders: dict[str, list[int]] = {}
    for number, (given, _) in enumerate(paths):
        if wanted in given:
            folders.setdefault(given[1 : given.index(wanted) + len(wanted) - 1], []).append(number)
    return folders


def _hold_out(
    dataset: Dataset, candidates: np.ndarray, frame_count: int, settings: DataSettings
) -> np.ndarray:
    """Whole recordings, or contiguous blocks of those too long to give up whole."""
    rows = np.flatnonzero(candidates)
    wanted = max(1, round(settings.validation_share * frame_count))
    # Short blocks would cost more in gaps than they hold.
    block = max(
        wanted // BLOCKS_PER_VALIDATION_SET, min(wanted, 2 * settings.validation_gap_frames)
    )
    starts = np.flatnonzero(np.diff(dataset.table.recording.to_numpy()[rows])) + 1
    units = []
    for recording in np.split(rows, starts):
        whole = len(recording) <= 1.5 * wanted
        units += np.array_split(recording, 1 if whole else round(len(recording) / max(block, 1)))

    held_out, count = np.zeros(len(candidates), bool), 0
    for index in np.random.default_rng(settings.split_seed).permutation(len(units)):
        if count and count + len(units[index]) / 2 > wanted:
            break
        held_out[units[index]] = True
        count += len(units[index])
    return held_out


def _near(dataset: Dataset, marked: np.ndarray, gap_frames: int) -> np.ndarray:
    """A mask of the frames within `gap_frames` of a marked one in the same recording."""
    frame = dataset.table.frame.to_numpy()
    place = dataset.table.recording.to_numpy() * (frame.max(initial=0) + gap_frames + 1) + frame
    marks = place[marked]
    before = np.searchsorted(marks, place - gap_frames, "left")
    return np.searchsorted(marks, place + gap_frames, "right") > before
