import numpy as np
import pytest

from iliar.config.compose import compose
from iliar.config.schemas import CollectConfig
from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from iliar.recording.sidecar import read_sidecar
from iliar.road.generator import generate_road
from iliar.workflows.collect import _draw_road, _random_appearance, collect
from tests.driving import rms, straight


def collected(out, overrides):
    keys = f"out={out} workers=1 camera.width_px=16 camera.height_px=16 {overrides}"
    return open_dataset([collect(compose(CollectConfig, keys.split()))])


def test_the_seed_decides_the_data_however_many_cores_share_it(tmp_path):
    one, two, other = (
        collected(tmp_path / str(number), f"frames=61 episode_frames=20 {keys}")
        for number, keys in enumerate(("", "workers=2", "seed=1"))
    )
    assert len(one.table) == 61 and one.damage == []
    assert one.fingerprint == two.fingerprint != other.fingerprint


def test_frames_are_shared_among_the_circuits(tmp_path):
    dataset = collected(tmp_path, "frames=31 circuit=[circuit1,random:7]")
    sidecars = [*map(read_sidecar, dataset.chunks)]
    shares = {each.origin.details["circuit"]: len(each.time_s) for each in sidecars}
    assert shares == {"circuit1": 16, "random:7": 15}


def test_noise_moves_the_car_but_the_label_steers_back(tmp_path):
    keys = "frames=300 episode_frames=300 circuit=circuit1 variety=0"
    clean = collected(tmp_path / "clean", f"{keys} noise=none").table
    noisy = collected(tmp_path / "noisy", f"{keys} noise.spread=1 noise.lateral_mps2=1").table
    assert rms(noisy.cte_m) > 5 * rms(clean.cte_m)
    assert noisy.deliberate_recoveries.all() and not clean.deliberate_recoveries.any()
    # On the opening straight the label is explained by the error alone, with no noise in it.
    errors, label_rad = noisy[["cte_m", "cte_rate_mps"]][:180], noisy.steering_rad[:180]
    gains = np.linalg.lstsq(errors, label_rad)[0]
    assert (gains < 0).all() and rms(label_rad - errors @ gains) < 0.15 * rms(label_rad)


def test_earlier_data_is_replaced_only_when_asked_and_possible(tmp_path):
    collected(tmp_path, "frames=9 episode_frames=3")
    for keys, cause in (("", "overwrite=true"), ("overwrite=true circuit=nowhere", "no such")):
        with pytest.raises(UserError, match=cause):
            collected(tmp_path, f"frames=2 {keys}")
    assert len(open_dataset([tmp_path]).table) == 9
    assert len(collected(tmp_path, "frames=2 overwrite=true").table) == 2


def test_appearances_gather_round_the_given_one_and_still_reach_far():
    config, road, rng = compose(CollectConfig), straight(), np.random.default_rng(0)
    worlds = [_random_appearance(config, road, False, rng) for _ in range(400)]
    off_deg = np.abs([world.rig.pitch_down_deg - 10 for world in worlds])
    assert (off_deg < 0.5).mean() > 0.35 and 1.9 < off_deg.max() <= 2
    assert min(world.scene.visibility_m for world in worlds) < 45


def test_drawn_roads_have_tight_corners_that_are_narrow_and_some_whose_inner_edge_is_a_point():
    config, rng, widths_m, pointed = compose(CollectConfig), np.random.default_rng(0), [], 0
    for seed in range(40):
        at = _draw_road(config, seed, False, rng).points
        tight = np.abs(at.curvature_per_m) > 1 / 12
        widths_m += [*(at.left_width_m + at.right_width_m)[tight]]
        pointed += (at.left_width_m * np.abs(at.curvature_per_m)).max() > 1
    assert min(widths_m) < 9 and 5 <= pointed <= 20


def test_without_variety_a_drawn_road_is_the_generators_own():
    config, rng = compose(CollectConfig, ["variety=0"]), np.random.default_rng(0)
    for seed in range(10):
        drawn, plain = _draw_road(config, seed, False, rng), generate_road(seed)
        assert np.array_equal(drawn.points, plain.points)


def test_a_lopsided_road_always_shows_where_its_centre_line_is():
    config, road, rng = compose(CollectConfig), straight(), np.random.default_rng(0)
    for lopsided in (False, True):
        scenes = [_random_appearance(config, road, lopsided, rng).scene for _ in range(60)]
        assert all(scene.centre_line_m > 0 for scene in scenes) == lopsided
        assert all(scene.centre_line_m + scene.edge_line_m > 0 for scene in scenes)
