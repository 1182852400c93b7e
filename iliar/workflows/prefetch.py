"""Download pretrained weights where there is internet, for jobs that run where there is none."""

import filecmp
import logging
from pathlib import Path
from typing import Any

from iliar import files
from iliar.config.training import PrefetchConfig
from iliar.learning.models.weights import fetch_weights, timm_repository
from iliar.output_folder import output_folder

log = logging.getLogger(__name__)


def prefetch(config: PrefetchConfig) -> None:
    path = fetch_model_weights(config.model)
    if path is None:
        log.info("This model has no pretrained weights, so there is nothing to fetch.")
    elif config.out is None:
        log.info("The weights are in %s; jobs that see this folder need no internet.", path.parent)
    else:
        copy = config.out / f"{config.model.get('name', 'resnet18')}.safetensors"
        if not (copy.is_file() and filecmp.cmp(path, copy, shallow=False)):
            with output_folder(config.out, [copy.name], config.overwrite) as out:
                files.copy(path, out.staging / copy.name)
        log.info("Wrote %s; train with model.weights=%s", copy, copy)


def fetch_model_weights(keys: dict[str, Any]) -> Path | None:
    """For a bundled model's config keys. What a user's own model loads is its own affair."""
    if not (keys.get("pretrained") and str(keys.get("_target_")).startswith("iliar.")):
        return None
    return fetch_weights(str(keys["weights"] or timm_repository(keys["name"])))
