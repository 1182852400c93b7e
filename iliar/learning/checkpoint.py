"""What a checkpoint holds besides Lightning's own state, and how it is read back."""

import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError
from torch import nn

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.component import Component
from iliar.errors import UserError
from iliar.learning.network import Network
from iliar.learning.spec import ModelSpec
from iliar.recording import seen_pictures

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    # Real frames with their speeds, on which an export is calibrated and checked.
    samples: list[tuple[Frames, float]]
    provenance: dict[str, str]


def describe(
    model: Component,
    spec: ModelSpec,
    samples: Sequence[tuple[Frames, float]],
    provenance: dict[str, str],
) -> dict[str, Any]:
    """Only tensors and plain values, so that it loads with `weights_only=True`."""
    size_px = (spec.settings.size_px, spec.settings.size_px)

    def small(frame: bytes) -> torch.Tensor:
        content = frame and jpeg.encode(jpeg.decode(frame, size_px), quality=90)
        return torch.from_numpy(np.frombuffer(content, np.uint8).copy())

    return {
        "format_version": FORMAT_VERSION,
        "model": model.model_dump(mode="json"),
        "spec": spec.model_dump(mode="json"),
        "samples": [([*map(small, frames)], speed_mps) for frames, speed_mps in samples],
        "provenance": provenance,
    }


def load_checkpoint(path: Path) -> Checkpoint:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        description = stored["iliar"]
    except OSError:
        raise
    except Exception as error:  # a damaged archive can fail in almost any way
        raise UserError(
            f"{path} is damaged or is no iliar checkpoint; name a run's folder, or a .ckpt in it."
        ) from error
    if description["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a later iliar; upgrade to read it.")

    weights = {
        key.removeprefix("network."): value
        for key, value in stored["state_dict"].items()
        if key.startswith("network.")  # a user's loss may have some of its own
    }
    try:
        spec = ModelSpec.model_validate(description["spec"])
        network = Network(_model(path, description["model"]).build(spec), spec)
        network.load_state_dict(weights)
    except (ValidationError, RuntimeError) as error:
        raise UserError(
            f"{path} does not fit its model's class as it is now; "
            "use the code that trained it, or train again."
        ) from error
    samples = [
        (Frames(*(frame.numpy().tobytes() for frame in frames)), speed_mps)
        for frames, speed_mps in description["samples"]
    ]
    provenance = {**description["provenance"], "epoch": str(stored["epoch"])}
    if (frames := description.get("trained_frames")) and frames["complete"]:
        pictures = frames["pictures"].numpy()
        provenance[seen_pictures.METADATA_KEY] = seen_pictures.describe_seen(pictures)
    return Checkpoint(network.eval(), samples, provenance)


def _model(path: Path, keys: dict[str, Any]) -> Component:
    """A checkpoint names its model's class, and must not get to call anything else that way."""
    try:
        factory = pkgutil.resolve_name(keys["_target_"])
    except (ImportError, AttributeError, ValueError):
        factory = None
    if not (inspect.isclass(factory) and issubclass(factory, nn.Module)):
        raise UserError(
            f"{path} needs the model class {keys['_target_']}, which is not here; "
            "run this from the folder that has it."
        )
    return Component.model_validate(keys)
