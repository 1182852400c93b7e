"""What training does differently for a person's drive, which has no expert's line."""

import numpy as np
import pytest
import torch

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.learning.assembly import assemble
from iliar.learning.lanes import in_any_lane
from iliar.recording.chunk import Sample
from iliar.recording.dataset import open_dataset
from iliar.recording.hindsight import reckon, steady_steering_rad
from iliar.vehicle.messages import Measurements
from tests.chunks import record, sample
from tests.driving import configured
from tests.training import tiny_config

SETUP = configured("camera=front_only").build_task().setup
TAPS_RAD = np.where(np.arange(400) % 10 < 2, 10.0, 0.0)


def assembled(folder, assumed, overrides=""):
    samples = [sample(n, TAPS_RAD[n], np.nan, cameras=1, size_px=(32, 32)) for n in range(400)]
    record(folder, samples, setup=SETUP.model_copy(update={"assumed": assumed}))
    keys = f"augment.warp_share=0 augment.fault_share=0 {overrides}"
    return assemble(tiny_config(folder, keys), open_dataset([folder]), "test")[:2]


def test_steady_steering_drives_the_line_that_the_taps_drove():
    time_s, speed_mps = np.arange(400) / 20, np.full(400, 5.0)
    steady_rad = steady_steering_rad(SETUP.vehicle, time_s, TAPS_RAD)[100:300]
    assert np.ptp(steady_rad) < 0.05 and steady_rad.mean() < TAPS_RAD.mean() / 4
    tapped, steady = (
        reckon(SETUP, time_s, speed_mps, np.resize(each, 400))[[100, 300], 2]
        for each in (TAPS_RAD, steady_rad)
    )
    assert np.diff(steady) == pytest.approx(np.diff(tapped), rel=0.03)


def test_training_labels_are_steady_and_validation_labels_are_as_recorded(tmp_path):
    _, data = assembled(tmp_path, ())
    train, validation = data.selection.train, data.selection.validation
    assert np.ptp(data.load(train[train > 50][:30]).labels["steering_rad"].numpy()) < 0.1
    assert (data.load(validation).labels["steering_rad"].numpy() == TAPS_RAD[validation]).all()


def test_mirrored_frames_of_an_unknown_lane_teach_the_bend_but_not_the_lane(tmp_path):
    network, data = assembled(tmp_path, ("driving.lane_offset_m",), "augment.mirror_share=0.5")
    batch = data._augmented(data.load(data.selection.train[50:70]), np.random.default_rng(0))
    mirrored, before = batch.other_lane, batch.labels
    assert 0 < mirrored.sum() < 20 and torch.equal(mirrored, before["steering_rad"] < 0)

    # The network holds that its lane is 3 m to the right.
    lane_m = torch.full((20, 1, 1), -3.0, requires_grad=True)
    path_m = before["path_xy_m"].nan_to_num() + lane_m * torch.tensor([0.0, 1.0])
    moved, after = in_any_lane(network.outputs, batch, before | {"path_xy_m": path_m})
    errors_m = (moved["path_xy_m"] - after["path_xy_m"])[:, :5, 1]
    assert torch.allclose(errors_m, torch.where(mirrored, 0.0, -3.0)[:, None], atol=1e-5)
    assert torch.equal(after["steering_rad"] < before["steering_rad"], mirrored)
    # Whatever the error of its bend, nothing pushes the lane of a mirrored frame.
    errors_m.sum().backward()
    assert torch.equal(lane_m.grad.flatten() == 0, mirrored)


def test_a_drive_along_the_middle_is_mirrored_in_full(tmp_path):
    _, data = assembled(tmp_path, (), "augment.mirror_share=1")
    batch = data._augmented(data.load(data.selection.train[50:70]), np.random.default_rng(0))
    assert (batch.labels["steering_rad"] < 0).all() and not batch.other_lane.any()


@pytest.mark.parametrize(("view_deg", "bent"), [(80, True), (17, False)])
def test_a_straight_drive_gets_bends_whose_steering_and_path_agree(tmp_path, view_deg, bent):
    setup = configured(f"camera=front_only camera.field_of_view_deg={view_deg}").build_task().setup
    samples = [sample(n, 0.0, np.nan, cameras=1, size_px=(32, 32)) for n in range(400)]
    record(tmp_path, samples, setup=setup)
    keys = "augment.fault_share=0 augment.warp_offset_wheelbases=0 augment.warp_turn_share=0"
    _, data, _ = assemble(tiny_config(tmp_path, keys), open_dataset([tmp_path]), "test")
    labels = data._augmented(data.load(data.selection.train[:80]), np.random.default_rng(0)).labels
    steering_rad, left_m = labels["steering_rad"], labels["path_xy_m"][:, 8, 1].nan_to_num()
    assert bool(steering_rad.abs().max() > 1) == bool(left_m.abs().max() > 2) == bent
    assert (steering_rad * left_m >= 0).all()


def test_a_corner_tightens_as_much_as_the_picture_widens(tmp_path):
    picture = np.zeros((128, 128, 3), np.uint8)
    picture[:, 50:54] = 255  # its middle is 12 pixels left of the picture's
    frames = Frames(centre=jpeg.encode(picture, 95))
    record(tmp_path, 400 * [Sample(Measurements(0.5, speed_mps=5.0), frames)], setup=SETUP)
    unused = ("offset_wheelbases", "turn_share", "tilt_share", "bend_share")
    keys = " ".join(f"augment.warp_{key}=0" for key in unused)
    keys += " augment.fault_share=0 data.drop_repeats=false network.size_px=128"
    network, data, _ = assemble(tiny_config(tmp_path, keys), open_dataset([tmp_path]), "test")
    plain = data.load(data.selection.train[:40])
    batch = data._viewpoints(plain, np.random.default_rng(0))

    factors = batch.labels["steering_rad"] / plain.labels["steering_rad"]
    assert factors.min() == 1 and 2 < factors.max() <= 2.5
    row = batch.images[:, 0, -1].float()
    left_px = row @ (row.shape[1] / 2 - 0.5 - torch.arange(row.shape[1])) / row.sum(dim=1)
    assert left_px.tolist() == pytest.approx(12 / network.spec.downscale * factors, rel=0.02)

    before_m, after_m = (torch.view_as_complex(b.labels["path_xy_m"]) for b in (plain, batch))
    torch.testing.assert_close(after_m.diff().abs(), before_m.diff().abs(), rtol=0.01, atol=0)
    for was_m, now_m, factor in zip(before_m, after_m, factors, strict=True):
        wanted_m = factor.item() * np.interp(now_m.real, was_m.real, was_m.imag)
        assert now_m.imag.tolist() == pytest.approx(wanted_m, abs=0.05)


def test_a_long_lens_is_not_widened(tmp_path):
    setup = configured("camera=front_only camera.field_of_view_deg=17").build_task().setup
    samples = [sample(n, 0.1, np.nan, cameras=1, size_px=(32, 32)) for n in range(400)]
    record(tmp_path, samples, setup=setup)
    keys = "augment.fault_share=0 augment.warp_offset_wheelbases=0 augment.warp_turn_share=0"
    _, data, _ = assemble(tiny_config(tmp_path, keys), open_dataset([tmp_path]), "test")
    batch = data._viewpoints(data.load(data.selection.train[:40]), np.random.default_rng(0))
    assert batch.labels["steering_rad"].numpy() == pytest.approx(0.1)


def test_widening_leaves_the_unknown_end_of_a_path_unknown(tmp_path):
    network, data = assembled(tmp_path, ())
    path_m = data.load(data.selection.train[50:52]).labels["path_xy_m"]
    path_m[:, 6:] = torch.nan
    widened_m = network.outputs["path_xy_m"].widen(path_m, torch.tensor([1.0, 2.0]))
    assert torch.equal(widened_m.isnan(), path_m.isnan())
    torch.testing.assert_close(widened_m[0], path_m[0], equal_nan=True)


def test_the_crop_leaves_out_a_bonnet_even_if_the_pitch_is_assumed(tmp_path):
    samples = [sample(n, 0.0, np.nan, cameras=1, size_px=(32, 32)) for n in range(400)]
    udacity = "camera.field_of_view_deg=98 camera.height_px=64 camera.pitch_down_deg=8"
    setup = configured(f"camera=front_only camera.height_m=1.25 {udacity}").build_task().setup
    record(tmp_path, samples, setup=setup.model_copy(update={"assumed": ("camera",)}))
    network, *_ = assemble(tiny_config(tmp_path), open_dataset([tmp_path]), "test")
    assert 0.15 < network.spec.crop_bottom < 0.25
