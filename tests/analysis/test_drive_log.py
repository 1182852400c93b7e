from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields

from iliar.analysis.drive_log import COLUMNS, DriveLog, load_drives
from iliar.errors import UserError
from tests.driving import circle, laps, straight


@pytest.fixture(scope="module")
def log():
    return laps("controller=pure_pursuit laps=0.2", circle(30.0))


class Touch:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_saved_drive_gives_back_its_road_steps_and_predictions(log, tmp_path):
    log.save(tmp_path / "drives" / "01.npz")
    (loaded,) = load_drives(tmp_path)
    assert loaded.steps.tobytes() == log.steps.tobytes() and loaded.finished
    assert loaded.road.closed and loaded.road.length_m == log.road.length_m
    time_s, last = list(loaded.telemetry())[-1]
    assert (time_s, last.measurements.cte_m) == (log["time_s"][-1], log["cte_m"][-1])
    assert np.hypot(*(last.predicted_xy_m - (0, 30)).T) == pytest.approx([30] * 6, abs=0.3)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored, mark: stored.pop("road"),
        lambda stored, mark: stored.update(steps=np.array([Touch(mark)])),
        lambda stored, mark: stored.update(steps=stored["steps"][::-1]),
        lambda stored, mark: stored.update(steps=stored["steps"][:0]),
        lambda stored, mark: stored.update(steps=np.zeros(5)),
        lambda stored, mark: stored.update(road=np.zeros((5, 4))),
        lambda stored, mark: stored.update(predictions_m=np.zeros(3)),
    ],
)
def test_a_damaged_drive_is_refused_and_never_unpickled(log, tmp_path, damage):
    path, mark = tmp_path / "drive.npz", tmp_path / "unpickled"
    log.save(path)
    stored = dict(np.load(path))
    damage(stored, mark)
    np.savez(path, **stored)
    with pytest.raises(UserError, match="is not a saved drive"):
        DriveLog.load(path)
    assert not mark.exists()


def test_a_cut_file_an_empty_folder_and_a_wrong_path_are_told_apart(log, tmp_path):
    with pytest.raises(UserError, match="holds no saved drive"):
        load_drives(tmp_path)
    path = tmp_path / "drive.npz"
    with pytest.raises(UserError, match="There is no saved drive"):
        load_drives(path)
    log.save(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(UserError, match="is not a saved drive"):
        load_drives(path)


def test_a_drive_saved_without_confidence_opens(tmp_path):
    log = laps("controller=pure_pursuit", straight(20))
    replace(log, steps=repack_fields(log.steps[list(COLUMNS[:-2])])).save(tmp_path / "old.npz")
    assert DriveLog.load(tmp_path / "old.npz").steps.tobytes() == log.steps.tobytes()
