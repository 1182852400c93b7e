"""Shows training frames from nearby poses, which teaches recoveries that nobody drove."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn import functional

from iliar.camera import warp
from iliar.camera.bend import Bend
from iliar.learning.batches import Batch
from iliar.learning.outputs import Confidence, Shift
from iliar.learning.settings import AugmentSettings
from iliar.learning.spec import ModelSpec

WIDE_SHARE, WIDE_FACTOR = 0.3, 2.5  # of the warps, which stray so many times as far
MAX_TILT_DEVIATIONS = 1.75
# Hills and bumps do not shrink with a long lens, so on real roads turns and tilts are shares of at
# least these fields of view.
LEAST_VIEWS_DEG = (35.0, 40.0)
BENT_SHARE = WIDENED_SHARE = 0.6  # of the warps
# A bend that is drawn to start behind the car starts at it.
BEND_START_WHEELBASES, BEND_LENGTH_WHEELBASES = (-6.0, 4.0), (4.0, 12.0)
KNOCK_DEG = (7.0, 30.0)
KNOCKS_PER_FAULT = 0.4
KNOCK_AXIS_SHARES = {
    3: (0.6, 0.2, 0.2),
    1: (0.0, 0.5, 0.5),
}  # yaw, pitch, roll; by the number of views


class Viewpoints:
    def __init__(self, spec: ModelSpec, settings: AugmentSettings, mounts: np.ndarray) -> None:
        """`mounts` has each row's true height, pitch and side yaw, or NaN if they are unknown."""
        assert spec.setup is not None
        self._spec, self._settings, self._mounts = spec, settings, mounts
        self._rig, self._wheelbase_m = spec.setup.camera, spec.setup.vehicle.wheelbase_m
        # Data in which only some recordings have side cameras names only the centre one.
        names = ("left", "centre", "right") if spec.views == 3 else ("centre",)
        self._cameras = warp.stacked(self._rig.model_copy(update={"names": names}).cameras)
        # Through a long lens, only the lane's usual width tells how far off the car is, and a hill
        # moves the horizon too far to know each row's distance.
        long_lens = self._rig.field_of_view_deg < LEAST_VIEWS_DEG[0]
        self._may_reshape_road = not (long_lens or np.any(self._cameras.yaw_rad))
        self._outputs = spec.named_outputs()
        self._knock_share = (
            KNOCKS_PER_FAULT * settings.fault_share * (Confidence.name in self._outputs)
        )

    def __call__(self, batch: Batch, rng: np.random.Generator) -> Batch:
        """From the stored part of each view to the network's, as uint8."""
        assert batch.rows is not None
        mounts, draws = self._mounts[batch.rows], rng.random(len(batch.rows))
        chosen = (draws < self._settings.warp_share + self._knock_share) & np.isfinite(mounts[:, 0])
        images = self._spec.crop_stored(batch.images).clone(memory_format=torch.contiguous_format)
        if not chosen.any():
            return batch._replace(images=images)

        def on_device(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(images.device, non_blocking=True)

        count, knocked = chosen.sum(), draws[chosen] < self._knock_share
        left_m, turn_rad, wanted = self._draw_poses(count, rng)
        knocks_rad = _draw_knocks_rad(knocked, self._spec.views, rng)
        wanted = wanted._replace(
            yaw_rad=wanted.yaw_rad + knocks_rad[0],
            pitch_down_rad=wanted.pitch_down_rad + knocks_rad[1],
            roll_rad=wanted.roll_rad + knocks_rad[2],
        )
        widening = self._draw_widenings(count, rng)
        if widening is not None:
            # A longer lens sees what this one would if everything were further to the side.
            wanted = wanted._replace(tan_half_width=wanted.tan_half_width / widening[:, None])
        bend, taken = self._draw_bends(count, rng), self._as_mounted(mounts[chosen])

        samples = on_device(np.flatnonzero(chosen))
        views = batch.images[samples].unflatten(1, (-1, 3)).float()
        warped = self._warp(views, taken, wanted, bend)
        self._fill_from_side_cameras(warped, views, taken, wanted, knocks_rad[0])
        images[samples] = warped.add_(0.5).byte().flatten(1, 2)

        moves = on_device(np.array([left_m, turn_rad], np.float32))
        shift, labels = Shift(moves[0], moves[1], batch.speed_mps[samples]), {}
        spoilt = on_device(np.flatnonzero(chosen)[knocked])
        arcs = bend and Bend._make(on_device(np.array(bend, np.float32)))
        for name, values in batch.labels.items():
            output = self._outputs[name]
            moved = output.shift(values[samples], shift)
            if arcs:
                moved = output.bend(moved, arcs, shift.speed_mps)
            if widening is not None:
                moved = output.widen(moved, on_device(widening))
            labels[name] = values.index_copy(0, samples, moved)
            labels[name][spoilt] = output.blind_label
        return batch._replace(images=images, labels=labels)

    def _as_mounted(self, mounts: np.ndarray) -> warp.Camera:
        height_m, pitch_deg, side_deg = mounts.T[..., None]
        sides = np.arange(self._spec.views)[::-1] - self._spec.views // 2
        return self._cameras._replace(
            height_m=height_m,
            pitch_down_rad=np.radians(pitch_deg),
            yaw_rad=np.radians(side_deg) * sides,
        )

    def _draw_poses(
        self, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, warp.Camera]:
        """How far each car moves and turns to the left, and its cameras there, tilted a little."""
        settings = self._settings
        spread = np.where(rng.random(count) < WIDE_SHARE, WIDE_FACTOR, 1.0)
        left_m = rng.normal(0, spread * settings.warp_offset_wheelbases * self._wheelbase_m)
        least_deg = np.multiply(LEAST_VIEWS_DEG, self._spec.from_hindsight)
        turn_view_rad, tilt_view_rad = np.radians(least_deg.clip(self._rig.field_of_view_deg))
        turn_rad = rng.normal(0, spread * settings.warp_turn_share * turn_view_rad)
        tilt = rng.normal(size=(2, count, 1)).clip(-MAX_TILT_DEVIATIONS, MAX_TILT_DEVIATIONS)
        pitch_rad, roll_rad = tilt * settings.warp_tilt_share * tilt_view_rad
        tilted = self._cameras.tilted(pitch_rad, settings.warp_roll_factor * roll_rad)
        return left_m, turn_rad, warp.moved(tilted, left_m[:, None], turn_rad[:, None])

    def _fill_from_side_cameras(
        self,
        warped: torch.Tensor,
        views: torch.Tensor,
        taken: warp.Camera,
        wanted: warp.Camera,
        knock_yaw_rad: np.ndarray,
    ) -> None:
        """A side camera saw what a turned centre one would.

        Without that, the network would learn to spot the picture's smeared edge, not the turn.
        """
        count, middle = len(views), self._spec.width_px // 2
        for sample in np.flatnonzero(knock_yaw_rad.any(axis=1)).tolist():
            to_left = knock_yaw_rad[sample, 1] > 0
            side, half = (0, np.s_[..., :middle]) if to_left else (2, np.s_[..., middle:])
            cameras = _pick(taken, count, sample, side), _pick(wanted, count, sample, 1)
            from_side = self._warp(views[sample, side][None, None], *cameras)[0, 0]
            warped[sample, 1][half] = from_side[half]

    def _draw_widenings(self, count: int, rng: np.random.Generator) -> np.ndarray | None:
        if self._settings.warp_widening == 1 or not self._may_reshape_road:
            return None
        exponents = rng.random(count) * (rng.random(count) < WIDENED_SHARE)
        return (self._settings.warp_widening**exponents).astype(np.float32)

    def _draw_bends(self, count: int, rng: np.random.Generator) -> Bend | None:
        share, rig = self._settings.warp_bend_share, self._rig
        if not share or not self._may_reshape_road:
            return None
        turn_rad = rng.normal(0, share * np.radians(rig.field_of_view_deg), (count, 1))
        turn_rad *= rng.random((count, 1)) < BENT_SHARE
        start_m = self._wheelbase_m * rng.uniform(*BEND_START_WHEELBASES, (count, 1)).clip(0)
        length_m = self._wheelbase_m * rng.uniform(*BEND_LENGTH_WHEELBASES, (count, 1))
        return Bend(turn_rad / length_m, start_m, length_m)

    def _warp(
        self, views: torch.Tensor, taken: warp.Camera, wanted: warp.Camera, bend: Bend | None = None
    ) -> torch.Tensor:
        """For (samples, views, 3, height, width)."""
        spec = self._spec
        how = warp.between(taken, wanted).cropped(spec.stored_window, spec.window)
        slides = np.zeros(1)
        if bend:
            left, right, top, bottom = spec.window
            down = top + (bottom - top) * (np.arange(spec.height_px) + 0.5) / spec.height_px
            first = warp.Camera._make(np.broadcast_to(a, views.shape[:2])[:, :1] for a in wanted)
            slides = bend.row_slides(first, down).repeat(spec.views, 0) * 2 / (right - left)
        warped = warp_views(views.flatten(0, 1), how, spec.shape[1:], slides)
        return warped.unflatten(0, views.shape[:2])


def _draw_knocks_rad(knocked: np.ndarray, views: int, rng: np.random.Generator) -> np.ndarray:
    """Yaw, pitch and roll, each (samples, views), of the centre camera or of all.

    In one frame, turning them all looks like turning the car; the autopilot finds that out itself.
    """
    count = len(knocked)
    angles_rad = np.radians(rng.uniform(*KNOCK_DEG, count)) * rng.choice([-1, 1], count) * knocked
    axes = rng.choice(3, count, p=KNOCK_AXIS_SHARES[views])
    all_cameras = (axes > 0) & (rng.random(count) < 0.5)
    hit = all_cameras[:, None] | (np.arange(views) == views // 2)
    return (np.arange(3)[:, None] == axes)[..., None] * angles_rad[:, None] * hit


def _pick(cameras: warp.Camera, count: int, sample: int, view: int) -> warp.Camera:
    return warp.Camera._make(np.broadcast_to(each, (count, 3))[sample, view] for each in cameras)


def warp_views(
    views: torch.Tensor, how: warp.Warp, size_px: tuple[int, ...], slides: ArrayLike = 0.0
) -> torch.Tensor:
    """`warp.warp_pictures` for (N, 3, height, width) floats, on whichever device holds them.

    `slides` (N, rows) take each row's content from so much further right.
    """
    down, across = ((2 * np.arange(size) + 1) / size - 1 for size in size_px)
    below = down[:, None, None] >= how.horizon.reshape(-1, 1, 1, 1)
    by_row = np.where(below, how.ground.reshape(-1, 1, 3, 3), how.sky.reshape(-1, 1, 3, 3))
    starts = by_row[..., 1] * down[:, None] + by_row[..., 2]
    starts += by_row[..., 0] * np.expand_dims(slides, -1)
    start, slope, columns = (
        torch.from_numpy(each.astype(np.float32)).to(views.device, non_blocking=True)
        for each in (starts[..., None], by_row[..., :1], across)
    )
    points = torch.addcmul(start, slope, columns)
    grid = (points[:, :, :2] / points[:, :, 2:].clamp_(min=1e-3)).transpose(2, 3)
    return functional.grid_sample(views, grid, padding_mode="border", align_corners=False)
