import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from iliar.analysis.scores import score_drives
from iliar.donkeycar_part import Pilot
from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.workflows.evaluate import run_laps
from tests.donkeycar.simulated import Donkeycar
from tests.driving import configured

QUICKLY = "frames=3000 episode_frames=100 variety=0 trainer.max_epochs=10 closing_drive=none"
CAR = {"cruise_mps": 1.0, "full_throttle_mps": 3.0}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    command = [sys.executable, "-m", "iliar.demo", "vehicle=small_car", *QUICKLY.split()]
    subprocess.run([*command, "laps=0.05", "out=demo"], cwd=folder, check=True)
    return folder / "demo/model.onnx"


def drive(model, overrides="", seconds=60, **options):
    config = configured(f"vehicle=small_car {overrides}")
    road = load_circuit("random:3", config.vehicle)
    with closing(Donkeycar(config.build_task(), model, **options)) as car:
        return run_laps(config, road, car, lambda step, _: step.time_s < seconds)[0], car


@pytest.mark.parametrize("encoder", [False, True])
def test_it_laps_an_unseen_track(model, encoder):
    log, car = drive(model, encoder=encoder)
    scores = score_drives([log])
    assert scores["finished"] and scores["departures"] == 0
    assert scores["mean_speed_mps"] > 1 and scores["cte_rms_m"] < 0.1
    assert car.peak_mb < 200


def test_a_blind_car_stops_on_the_track_and_does_not_reverse(model):
    log, _ = drive(model, "stress.fault=black stress.fault_at_s=3", seconds=7)
    assert log["speed_mps"].max() > 1
    assert np.abs(log["speed_mps"][log["time_s"] > 5]).max() < 0.01
    assert log["speed_mps"].min() >= 0 and not log["departed"].any()


def test_a_person_drives_then_keeps_the_throttle_then_hands_over(model):
    def person(time_s):
        return ("user", "local_angle", "local")[min(int(time_s // 2), 2)], 0.05, 0.15

    log, _ = drive(model, person=person)
    by_hand, pedals = log["time_s"] < 1.9, log["time_s"] < 3.9
    assert (log["steering_rad"][by_hand] < 0).all() and (log["throttle"][pedals] == 0.15).all()
    assert log.finished and not log["departed"].any()


def test_the_car_stays_still_until_the_camera_gives_a_picture(model):
    pilot = Pilot(model, **CAR)
    assert pilot.run(None, "local") == pilot.run(None, None) == (0, 0)


def test_mistakes_are_told_in_one_line(model):
    with pytest.raises(UserError, match="IMAGE_W"):
        Pilot(model, **CAR).run(np.zeros((100, 100, 3), np.uint8))
    with pytest.raises(UserError, match="IMAGE_DEPTH"):
        Pilot(model, **CAR).run(np.zeros((120, 160), np.uint8))
    with pytest.raises(UserError, match="start_throttle"):
        Pilot(model, **CAR, start_throttle=20)
    with pytest.raises(UserError, match="one camera"):
        Pilot("tests/stored/run_v1/model.onnx", **CAR)
