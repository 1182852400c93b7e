"""Puts a network and its data together for training."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.component import Component
from iliar.errors import UserError
from iliar.learning import trained_frames
from iliar.learning.checkpoint import describe, load_checkpoint
from iliar.learning.data import DrivingData
from iliar.learning.network import Network
from iliar.learning.recipe import Recipe
from iliar.learning.run_folder import checkpoint_in
from iliar.learning.selection import select
from iliar.learning.settings import NetworkSettings
from iliar.learning.spec import ModelSpec
from iliar.learning.specify import respecify, specify
from iliar.recording.dataset import Dataset

SAMPLE_FRAMES = 64
# A checkpoint keeps the outputs and the crop that it has, whatever these keys say.
FIXED_BY_CHECKPOINT = {"crop_to_road", "local_contrast", "path", "confidence"}


def assemble(
    recipe: Recipe, dataset: Dataset, run_name: str, last_checkpoint: Path | None = None
) -> tuple[Network, DrivingData, dict[str, Any]]:
    """The network to start from, its data, and the description that its checkpoints carry."""
    start = checkpoint_in(recipe.start_from) if recipe.start_from else None
    trained = trained_network(start, recipe.model, recipe.network) if start else None
    before = trained_frames.before(start, dataset, recipe.data)
    selection = select(dataset, recipe.data, before.seen)
    if trained is None:
        spec = specify(dataset, selection, recipe.model, recipe.network)
        if last_checkpoint and last_checkpoint.exists():
            spec = _as_begun(spec, last_checkpoint)
        network = new_network(recipe.model, spec, recipe.seed)
    else:
        network = Network(trained.model, respecify(trained.spec, dataset, selection))
    data = DrivingData(dataset, selection, recipe.data, recipe.augment, network.spec, recipe.seed)
    data.setup("fit")
    provenance = {
        "run": run_name,
        "model": recipe.model.target,
        "data_fingerprint": dataset.fingerprint,
        "recipe": recipe.model_dump_json(include={"seed", "network", "augment", "optimizer"}),
    }
    description = describe(recipe.model, network.spec, sample_frames(data), provenance)
    return network, data, description | {"trained_frames": before.plus(dataset, selection.train)}


def _as_begun(spec: ModelSpec, checkpoint: Path) -> ModelSpec:
    """A resumed run keeps its crop and scales, which another version may have chosen otherwise."""
    with suppress(UserError):  # resuming will tell of a damaged file
        begun = load_checkpoint(checkpoint).network.spec
        return begun.model_copy(update={"setup": spec.setup})
    return spec


def new_network(model: Component, spec: ModelSpec, seed: int) -> Network:
    torch.manual_seed(seed)
    module = model.build(spec)
    if hasattr(module, "load_pretrained"):
        module.load_pretrained()
    return Network(module, spec)


def trained_network(checkpoint: Path, model: Component, settings: NetworkSettings) -> Network:
    network = load_checkpoint(checkpoint).network
    then, now = (
        each.model_dump(exclude=FIXED_BY_CHECKPOINT) for each in (network.spec.settings, settings)
    )
    if type(network.model) is not model.factory or then != now:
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
