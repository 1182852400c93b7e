import math

import numpy as np
import pytest

from iliar.config.compose import compose
from iliar.config.data import AuditConfig
from iliar.errors import UserError
from iliar.learning.selection import balance, select
from iliar.recording.dataset import open_dataset
from tests.chunks import record, sample
from tests.driving import configured

ONE = sample(0)


def settings(*overrides):
    return compose(AuditConfig, ["data.drop_repeats=false", *overrides]).data


def with_cte(cte_m):
    return ONE._replace(measurements=ONE.measurements._replace(cte_m=cte_m))


@pytest.mark.parametrize("lengths", [[1500], [100] * 20, [1200, 40, 40, 40], [150]])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_no_training_frame_is_near_a_validation_frame(tmp_path, lengths, seed):
    for length in lengths:
        record(tmp_path, [ONE] * length)
    dataset = open_dataset([tmp_path])
    chosen = select(dataset, settings(f"data.split_seed={seed}", "data.validation_share=0.1"))
    place = (dataset.table.recording * 10**6 + dataset.table.frame).to_numpy()
    assert np.abs(place[chosen.train, None] - place[chosen.validation]).min() > 20
    assert 0.07 < len(chosen.validation) / sum(lengths) < 0.13
    assert len(chosen.train) > 0.6 * sum(lengths)
    assert min(map(len, dataset.runs(chosen.validation))) >= 15
    if len(lengths) == 20:
        assert [*map(len, dataset.runs(chosen.validation))] == [100, 100]


def test_cleaning_keeps_deliberate_recoveries_and_unknown_errors_except_in_classic(tmp_path):
    frames = [with_cte(cte_m) for cte_m in (0, 2.7, -2.8, math.nan)]
    record(tmp_path, frames, "a")
    record(tmp_path, frames, "b", recoveries=True)
    dataset = open_dataset([tmp_path])
    assert list(select(dataset, settings()).off_line) == [2]
    assert list(select(dataset, settings("experiment=classic")).off_line) == [2, 6]


def test_data_recorded_twice_does_not_leak_into_validation(tmp_path):
    for first in [*range(0, 100, 10)] * 2:
        record(tmp_path, map(sample, range(first, first + 10)))
    dataset = open_dataset([tmp_path])
    chosen = select(dataset, compose(AuditConfig).data)
    train, validation = ({*map(dataset.frames, rows)} for rows in (chosen.train, chosen.validation))
    assert (len(chosen.repeated), len(train | validation)) == (100, 100) and not train & validation


def test_classic_balancing_drops_four_fifths_of_straights_and_doubles_turns():
    steering_rad = np.r_[np.full(100, 0.3), np.full(10, -0.31)]
    rng = np.random.default_rng(0)
    counts = np.bincount(balance(np.arange(110), steering_rad, settings("data=classic"), rng))
    assert (counts[:100].sum(), counts[:100].max()) == (20, 1) and (counts[100:] == 2).all()


def test_ranges_are_excluded_by_the_names_that_the_audit_gives(tmp_path):
    for name in ("morning", "evening"):
        record(tmp_path, [ONE] * 30, name, per_chunk=10)
    dataset = open_dataset([tmp_path])
    for name in ("morning:5-14", dataset.name(np.arange(35, 45))):
        chosen = select(dataset, settings(f"data.exclude=['{name}']"))
        assert list(chosen.excluded) == list(range(35, 45))
        assert not set(chosen.excluded) & {*chosen.train, *chosen.validation}
    assert len(select(dataset, settings("data.exclude=[evening]")).excluded) == 30
    for wrong in ("ning:1-2", "1-2", "morning:40-50"):
        with pytest.raises(UserError, match=r"data\.exclude"):
            select(dataset, settings(f"data.exclude=[{wrong}]"))


def test_a_name_that_fits_several_folders_is_refused(tmp_path):
    for collection in ("monday", "tuesday"):
        record(tmp_path / collection, [ONE] * 30, "episode_0003")
    dataset = open_dataset([tmp_path])
    with pytest.raises(UserError, match=r"monday/episode_0003 or .*tuesday/episode_0003"):
        select(dataset, settings("data.exclude=[episode_0003]"))
    assert select(dataset, settings("data.exclude=[tuesday/episode_0003]")).excluded[0] == 30


def test_a_source_converted_twice_is_refused_by_both_names(tmp_path):
    for name, sign in (("wrong", -1), ("mended", 1)):
        record(tmp_path, [sample(n, sign * math.sin(n)) for n in range(60)], name)
    dataset = open_dataset([tmp_path])
    with pytest.raises(UserError, match=r"mended and .*wrong hold the same pictures"):
        select(dataset, settings())
    assert len(select(dataset, settings("data.exclude=[wrong]")).validation)


def test_one_drive_in_two_scenes_stays_on_one_side_of_the_split(tmp_path):
    for scene in (0, 1000):
        for first in range(0, 100, 10):
            drive = [sample(n, cte_m=0.1 + n / 100) for n in range(first, first + 10)]
            others = [sample(scene + n).frames for n in range(first, first + 10)]
            record(tmp_path, [s._replace(frames=f) for s, f in zip(drive, others, strict=True)])
    dataset = open_dataset([tmp_path])
    chosen, cte_m = select(dataset, compose(AuditConfig).data), dataset.table.cte_m
    assert len(chosen.validation) and not {*cte_m[chosen.train]} & {*cte_m[chosen.validation]}


def test_frames_that_the_first_weights_saw_do_not_validate(tmp_path):
    record(tmp_path, map(sample, range(400)))
    dataset = open_dataset([tmp_path])
    first = select(dataset, settings())
    seen = dataset.table.picture_crc32.to_numpy()[first.train]
    second = select(dataset, settings("data.split_seed=3"), seen)
    assert len(second.validation) and not {*second.validation} & {*first.train}
    with pytest.raises(UserError, match="start_from"):
        select(dataset, settings(), dataset.table.picture_crc32.to_numpy())


def test_a_steering_ratio_converts_and_other_cars_are_refused(tmp_path):
    def recorded(name, first, count, overrides=""):
        setup = configured(overrides).build_task().setup
        record(tmp_path, [sample(n, 1.2) for n in range(first, first + count)], name, setup=setup)
        return open_dataset([tmp_path])

    recorded("a", 0, 50)
    chosen = select(recorded("b", 50, 20, "vehicle.steering_ratio=12"), settings())
    assert chosen.setup.vehicle.steering_ratio == 17.3
    assert chosen.steering_rad[[0, -1]] == pytest.approx([1.2, 1.73])
    for number, other in enumerate(("vehicle=rover", "driving.lane_offset_m=-2.5")):
        dataset = recorded(f"other{number}", 100, 20, other)
        with pytest.raises(UserError, match=rf"/a and .*other{number} are of different cars"):
            select(dataset, settings(*["data.exclude=[other0]"] * number))
