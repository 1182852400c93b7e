"""Recordings in the forms that the sides of a comparison read."""

import csv
import json
from pathlib import Path

import cv2
import numpy as np

from benchmarks import own_recording
from iliar.learning.selection import named_rows
from iliar.recording.dataset import open_dataset


def write_simulated(folder: str, minutes: int, overrides: list[str]) -> list[str]:
    """Clean laps as a person's logger saves them. Returns the keys for `convert`."""
    return own_recording.write_logs(Path(folder), range(1, minutes + 1), False, overrides)


def write_plain_log(root: str, exclude: list[str], folder: str) -> None:
    """The centre JPEGs of converted data, and `frames.json` with their steering and speed."""
    dataset, frames = open_dataset([Path(root)]), []
    Path(folder).mkdir()
    for row in np.flatnonzero(~named_rows(dataset, exclude, "exclude")):
        Path(folder, f"{row}.jpg").write_bytes(dataset.frames(row).centre)
        values = dataset.table.iloc[row]
        frames.append((f"{row}.jpg", float(values.steering_rad), float(values.speed_mps)))
    Path(folder, "frames.json").write_text(json.dumps(frames))


def write_repeated_video(table: str, times: int, folder: str) -> None:
    """A video and its table of a row for each frame, played so many times in a row."""
    source, target = Path(table), Path(folder, Path(table).name)
    target.parent.mkdir()
    with source.open(newline="") as file:
        rows = list(csv.DictReader(file))
    length_s = float(rows[-1]["time_s"]) * len(rows) / (len(rows) - 1)
    with target.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for lap in range(times):
            writer.writerows(
                row | {"time_s": float(row["time_s"]) + lap * length_s} for row in rows
            )

    video, frames = cv2.VideoCapture(str(source.with_suffix(".mp4"))), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    codec, size_px = cv2.VideoWriter.fourcc(*"mp4v"), frames[0].shape[1::-1]
    out = cv2.VideoWriter(str(target.with_suffix(".mp4")), codec, len(rows) / length_s, size_px)
    for frame in frames * times:
        out.write(frame)
    out.release()
