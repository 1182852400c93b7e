"""Chooses a network's crop and outputs to suit its data."""

import logging
import math

import numpy as np

from iliar.car_setup import CarSetup
from iliar.component import Component
from iliar.errors import UserError
from iliar.learning.selection import Selection
from iliar.learning.settings import NetworkSettings
from iliar.learning.spec import ModelSpec, PathScale
from iliar.recording.dataset import Dataset
from iliar.recording.geometry import read_geometry, why_no_path

MIN_USUAL_SPEED_MPS = 0.05
MIN_PATH_SHARE = 0.2  # of the training frames, that must have a label for a path to be learnt
MIN_SPREAD_WHEELBASES = 0.15
MIN_SPREAD_RAD = 0.03  # as seen from the car
HINDSIGHT_BLUR_POINTS = 0.8
MIN_STEERING_SHARE = 0.01  # of full lock
# The crop: shares of a view that it keeps above the horizon, and cuts off each side so that a
# warp's edges stay out of sight.
SKY_SHARE, SKY_SHARE_IF_ASSUMED = 0.055, 0.15
GROUND_SHARE_IF_ASSUMED = 0.06  # more would take in a bonnet, which gives a warp away
SIDE_SHARES = {1: 3 / 32, 3: 1 / 16}  # by the number of views
MIN_KEPT_SHARE = 0.375

log = logging.getLogger(__name__)


def specify(
    dataset: Dataset, selection: Selection, model: Component, settings: NetworkSettings
) -> ModelSpec:
    speed_mps = dataset.table.speed_mps
    usual_mps = float(speed_mps.mean())
    # Data whose speed is missing, or was left at zero, cannot teach one.
    has_speed = usual_mps > MIN_USUAL_SPEED_MPS
    if settings.speed_input and (speed_mps.isna().any() or not has_speed):
        raise UserError(
            "network.speed_input needs a speed in every frame; turn it off for this data."
        )
    crop = {"crop_top": getattr(model.factory, "crop_top", 0.0)}
    to_road = settings.crop_to_road
    if settings.crop_top is not None:
        crop["crop_top"] = settings.crop_top
    elif selection.setup and (
        to_road or (to_road is None and hasattr(model.factory, "crop_to_road"))
    ):
        crop = _crop_to_road(selection.setup) | {"crop_sides": SIDE_SHARES[dataset.cameras]}
    path_scale = _path_scale(dataset, selection) if settings.path else None
    if settings.path and path_scale is None:
        log.info("This network learns steering but no path: %s.", _missing(dataset))
    from_hindsight, local_contrast = _from_hindsight(dataset, selection), settings.local_contrast
    if local_contrast is None:
        # Across the simulator's many model tracks, a surface's colour tells the lane from a tile.
        model_tracks = selection.setup and selection.setup.vehicle.scale < 1 and not from_hindsight
        wanted = settings.normalise and getattr(model.factory, "local_contrast", False)
        local_contrast = wanted and not model_tracks
    return ModelSpec(
        local_contrast=local_contrast,
        settings=settings,
        views=dataset.cameras,
        downscale=settings.downscale or getattr(model.factory, "downscale", 1),
        usual_speed_mps=usual_mps if has_speed else None,
        setup=selection.setup,
        path_scale=path_scale,
        from_hindsight=from_hindsight,
        **crop,
    )


def respecify(spec: ModelSpec, dataset: Dataset, selection: Selection) -> ModelSpec:
    """For training on: the same shape, for the car of the new data."""
    if spec.path_scale and _path_scale(dataset, selection) is None:
        raise UserError(
            f"The network in start_from predicts a path, but {_missing(dataset)}. Or "
            "start from one that was trained with network.path=false."
        )
    from_hindsight = _from_hindsight(dataset, selection)
    return spec.model_copy(update={"setup": selection.setup, "from_hindsight": from_hindsight})


def _from_hindsight(dataset: Dataset, selection: Selection) -> bool:
    labelled = read_geometry(dataset).in_hindsight[selection.train]
    return bool(2 * labelled.sum() > len(labelled))


def _crop_to_road(setup: CarSetup) -> dict[str, float]:
    """From just above the horizon to the ground a wheelbase ahead; nearer ground says little."""
    camera = setup.camera.cameras[0]

    def share_above(down_rad: float) -> float:
        return (1 + math.tan(down_rad - camera.pitch_down_rad) / camera.tan_half_height) / 2

    assumed = setup.is_assumed("camera.pitch_down_deg")
    top = share_above(0.0) - (SKY_SHARE_IF_ASSUMED if assumed else SKY_SHARE)
    top = min(max(top, 0.0), 1 - MIN_KEPT_SHARE)
    bottom = share_above(math.atan2(camera.height_m, setup.vehicle.wheelbase_m))
    bottom += assumed * GROUND_SHARE_IF_ASSUMED
    return {"crop_top": top, "crop_bottom": max(1 - max(bottom, top + MIN_KEPT_SHARE), 0.0)}


def _path_scale(dataset: Dataset, selection: Selection) -> PathScale | None:
    if selection.setup is None:
        return None
    lines = read_geometry(dataset).lines_ahead_m[selection.train].astype(float)
    known = np.isfinite(lines[..., 0])
    if not len(lines) or known[:, 1].mean() < MIN_PATH_SHARE or not known.any(axis=0).all():
        return None
    ahead, left = np.moveaxis(lines / selection.setup.vehicle.wheelbase_m, -1, 0)
    mean_ahead = np.nanmean(ahead, axis=0)
    least = np.maximum(MIN_SPREAD_WHEELBASES, MIN_SPREAD_RAD * mean_ahead)
    spread_left = np.maximum(np.nanmean(np.abs(left), axis=0), least)
    scale = PathScale(
        mean_ahead=mean_ahead.tolist(),
        spread_ahead=np.maximum(np.nanmean(abs(ahead - mean_ahead), axis=0), spread_left).tolist(),
        spread_left=spread_left.tolist(),
    )
    if not _from_hindsight(dataset, selection):
        return scale
    # On a main road the steering is so slight that, in radians, the path's loss would drown it.
    least_rad = MIN_STEERING_SHARE * selection.setup.vehicle.max_steering_rad
    steering_rad = max(float(np.abs(selection.steering_rad[selection.train]).mean()), least_rad)
    return scale.model_copy(
        update={"blur_points": HINDSIGHT_BLUR_POINTS, "steering_rad": steering_rad}
    )


def _missing(dataset: Dataset) -> str:
    return why_no_path(dataset) or "the car too seldom drives far without a break; record longer"
