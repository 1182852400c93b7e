import numpy as np
import pytest

from iliar.errors import UserError
from tests.chunks import image
from tests.recording.converters.sources import LOCK_RAD, converted, sidecar, tub


def driven(count, throttles=None):
    throttles = throttles or [0.5] * count
    return [{"user/angle": i / 100, "user/throttle": throttles[i]} for i in range(count)]


def kept(dataset):
    return [round(100 * steering_rad / -LOCK_RAD) for steering_rad in dataset.table.steering_rad]


def test_deleted_records_and_the_tubs_own_pilot_are_no_damage(tmp_path):
    records = driven(6)
    records[4]["user/mode"] = "local"
    dataset = converted(tub(tmp_path, records, 3, deleted_indexes=[1]))
    assert kept(dataset) == [0, 2, 3, 5]
    assert dataset.cameras == 1 and dataset.frames(3) == (b"", image(5, (24, 32)), b"")


def test_a_tub_is_assumed_to_be_a_small_car_at_20_hz(tmp_path):
    records = [each | {"_timestamp_ms": 1e12 + 3 * i} for i, each in enumerate(driven(4))]
    dataset = converted(tub(tmp_path, records))
    setup = sidecar(dataset).origin.setup
    assert (setup.vehicle.wheelbase_m, setup.camera.height_m, setup.rate_hz) == (0.17, 0.16, 20)
    assert all(map(setup.is_assumed, ("vehicle.wheelbase_m", "driving.rate_hz", "speed_mps")))
    assert list(dataset.table.speed_mps) == [0.55] * 4
    assert np.diff(dataset.table.time_s) == pytest.approx(0.05)
    slower = converted(tmp_path / "tub", "overwrite=true", "conversion.speed_mps=0.7")
    assert list(slower.table.speed_mps) == [0.7] * 4


def test_an_encoder_and_real_time_stamps_are_believed(tmp_path):
    extra = [{"_timestamp_ms": 1e12 + 100 * i, "enc/speed": 1 - i} for i in range(3)]
    dataset = converted(tub(tmp_path, [a | b for a, b in zip(driven(3), extra, strict=True)]))
    setup = sidecar(dataset).origin.setup
    assert list(dataset.table.speed_mps) == [1, 0]
    assert setup.rate_hz == 10 and not {"speed_mps", "driving.rate_hz"} & set(setup.assumed)


def test_a_dab_of_negative_throttle_brakes_and_more_is_reversing(tmp_path):
    throttles = [0.5, -0.5, 0, -0.5, 0.5, *[-0.5] * 12, 0.5]
    dataset = converted(tub(tmp_path, driven(18, throttles)))
    assert kept(dataset) == [0, 1, 2, 4, 17]
    full_brake_nm = sidecar(dataset).origin.setup.vehicle.max_brake_nm
    assert (dataset.table.throttle[1], dataset.table.brake_nm[1]) == (0, full_brake_nm / 2)


@pytest.mark.parametrize("damage", [lambda path: path.write_text(""), lambda path: path.unlink()])
def test_a_lost_catalogue_is_counted_and_named(tmp_path, damage):
    root = tub(tmp_path, driven(6), 3, deleted_indexes=[5])
    damage(root / "catalog_1.catalog")
    with pytest.raises(UserError, match=r"2 of 5 frames are damaged .*catalog_1\.catalog"):
        converted(root)


def test_a_power_cut_costs_no_whole_record(tmp_path):
    root = tub(tmp_path, driven(6), 3, paths=["catalog_0.catalog"], current_index=3)
    with (root / "catalog_1.catalog").open("ab") as catalogue:
        catalogue.write(bytes(300))
    assert kept(converted(root)) == [0, 1, 2, 3, 4, 5]


def test_a_renamed_key_is_refused_with_the_keys_that_there_are(tmp_path):
    root = tub(tmp_path, [{"user/steering": 0.03}])
    with pytest.raises(UserError, match=r"no key user/angle; it has .*user/steering"):
        converted(root)
    mapped = "user/steering:steering"
    with pytest.raises(UserError, match="no key enc/sped"):
        converted(root, f"conversion.columns=[{mapped},enc/sped:speed]")
    assert kept(converted(root, f"conversion.columns=[{mapped}]")) == [3]
