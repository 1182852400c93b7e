import shutil
from pathlib import Path

import pytest

from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from iliar.road.circuits import load_circuit
from iliar.workflows.closing_drive import FIRST_HELD_OUT_SEED, plan_drive
from iliar.workflows.closing_replay import ClosingReplay
from iliar.workflows.collect import FIRST_TRAINING_SEED
from tests.training import edit_json, record, tiny_config


def plan(folder, overrides=""):
    return plan_drive(tiny_config(folder, overrides), open_dataset([folder]))


def with_sidecars(data, change):
    folder = shutil.copytree(data, Path("edited"))
    for sidecar in folder.glob("*/*.json"):
        edit_json(sidecar, lambda content: change(content["origin"]))
    return folder


def test_it_drives_the_recorded_car_on_circuits_that_the_data_lacks():
    first = FIRST_HELD_OUT_SEED
    car = "vehicle.wheelbase_m=2.1 driving.cruise_mps=7 camera.pitch_down_deg=14"
    folder = record(Path("data"), f"frames=4 circuit=[random:{first},random:{first + 2}] {car}")
    drive = plan(folder, "closing_drive.held_out_count=2").config
    assert drive.circuit == [f"random:{first + 1}", f"random:{first + 3}"]
    assert first + 10**6 < FIRST_TRAINING_SEED
    assert (drive.vehicle.wheelbase_m, drive.driving.cruise_mps) == (2.1, 7)
    assert (drive.camera.pitch_down_deg, drive.camera.width_px) == (14, 32)

    faster = plan(folder, 'closing_drive.overrides=["driving.cruise_mps=12"]').config
    assert (faster.vehicle.wheelbase_m, faster.driving.cruise_mps) == (2.1, 12)


def test_converted_data_is_replayed_unless_a_circuit_is_named(data):
    folder = with_sidecars(data, lambda origin: origin.update(source="udacity", details={}))
    assert isinstance(plan(folder), ClosingReplay)
    assert plan(folder, "closing_drive.circuit=circuit1").config.circuit == "circuit1"


def test_chunks_without_sidecars_skip_it(data):
    folder = shutil.copytree(data, Path("chunks"), ignore=shutil.ignore_patterns("*.json"))
    assert plan(folder).config is None


def test_a_sidecar_cannot_name_a_class_or_an_interpolation(data):
    def plant(origin):
        origin["details"]["config"]["sim"]["_target_"] = "other.Simulator"
        origin["details"]["config"]["vehicle"]["mass_kg"] = "${oc.env:HOME}"

    assert "another simulator" in plan(with_sidecars(data, plant)).skipped_because


def test_a_circuit_from_the_data_is_called_out(data, caplog):
    key = load_circuit("circuit2").key
    folder = with_sidecars(data, lambda origin: origin["details"].update(circuit_key=key))
    plan(folder, "closing_drive.circuit=[circuit1,circuit2]")
    assert "not held out: the data has circuit2." in caplog.text


@pytest.mark.parametrize("override", ["driving.cruise_mps=-1", "nonsense=1", "laps=2"])
def test_a_bad_override_is_refused_before_training(data, override):
    with pytest.raises(UserError, match=override.partition("=")[0]):
        plan(data, f'closing_drive.overrides=["{override}"]')
