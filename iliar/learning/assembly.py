"""Puts a network and its data together for training."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.component import Component
from iliar.errors import UserError
from iliar.learning.checkpoint import describe, load_checkpoint
from iliar.learning.data import DrivingData
from iliar.learning.network import Network
from iliar.learning.recipe import Recipe
from iliar.learning.run_folder import checkpoint_in
from iliar.learning.settings import NetworkSettings
from iliar.learning.spec import ModelSpec
from iliar.recording.dataset import Dataset

SAMPLE_FRAMES = 64
MIN_USUAL_SPEED_MPS = 0.05


def assemble(
    recipe: Recipe, dataset: Dataset, run_name: str
) -> tuple[Network, DrivingData, dict[str, Any]]:
    """The network to start from, its data, and the description that its checkpoints carry."""
    if recipe.start_from is None:
        spec = specify(dataset, recipe.model, recipe.network)
        network = new_network(recipe.model, spec, recipe.seed)
    else:
        network = trained_network(checkpoint_in(recipe.start_from), recipe.model, recipe.network)
    data = DrivingData(dataset, recipe.data, recipe.augment, network.spec, recipe.seed)
    data.setup("fit")
    provenance = {
        "run": run_name,
        "model": recipe.model.target,
        "data_fingerprint": dataset.fingerprint,
        "recipe": recipe.model_dump_json(include={"seed", "network", "augment", "optimizer"}),
    }
    return network, data, describe(recipe.model, network.spec, sample_frames(data), provenance)


def specify(dataset: Dataset, model: Component, settings: NetworkSettings) -> ModelSpec:
    speed_mps = dataset.table.speed_mps
    usual_mps = float(speed_mps.mean())
    # Data whose speed is missing, or was left at zero, cannot teach one.
    has_speed = usual_mps > MIN_USUAL_SPEED_MPS
    if settings.speed_input and (speed_mps.isna().any() or not has_speed):
        raise UserError(
            "network.speed_input needs a speed in every frame; turn it off for this data."
        )
    return ModelSpec(
        settings=settings,
        views=dataset.cameras,
        downscale=settings.downscale or getattr(model.factory, "downscale", 1),
        crop_top=getattr(model.factory, "crop_top", 0.0)
        if settings.crop_top is None
        else settings.crop_top,
        usual_speed_mps=usual_mps if has_speed else None,
    )


def new_network(model: Component, spec: ModelSpec, seed: int) -> Network:
    torch.manual_seed(seed)
    module = model.build(spec)
    if hasattr(module, "load_pretrained"):
        module.load_pretrained()
    return Network(module, spec)


def trained_network(checkpoint: Path, model: Component, settings: NetworkSettings) -> Network:
    network = load_checkpoint(checkpoint).network
    if type(network.model) is not model.factory or network.spec.settings != settings:
        raise UserError(
            f"{checkpoint} was trained with another model= or other network keys; "
            "repeat those of its config.yaml."
        )
    return network


def sample_frames(data: DrivingData) -> list[tuple[Frames, float]]:
    """Valid training frames, with turns among them, and their speeds."""
    samples = []
    for row in data.epoch_rows(0):
        frames = data.dataset.frames(row)
        try:
            jpeg.decode_views(frames, (8, 8))
        except jpeg.BrokenImage:
            continue
        samples.append((frames, float(np.nan_to_num(data.dataset.table.speed_mps.iloc[row]))))
        if len(samples) == SAMPLE_FRAMES:
            break
    return samples
