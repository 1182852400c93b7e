"""Download pretrained weights where there is internet, for jobs that run where there is none."""

import logging
import shutil
from pathlib import Path
from typing import Any

from iliar import files
from iliar.config.training import PrefetchConfig
from iliar.workflows.folders import refuse_overwriting

COPY_NAME = "resnet18.safetensors"

log = logging.getLogger(__name__)


def prefetch(config: PrefetchConfig) -> None:
    if config.out is not None:
        refuse_overwriting(config, config.out, COPY_NAME)
    path = fetch_model_weights(config.model)
    if path is None:
        log.info("This model has no pretrained weights, so there is nothing to fetch.")
    elif config.out is None:
        log.info("The weights are in %s; jobs that see this folder need no internet.", path.parent)
    else:
        with files.atomic_path(config.out / COPY_NAME) as partial:
            shutil.copyfile(path, partial)
        log.info(
            "Wrote %(copy)s; train with model.weights=%(copy)s", {"copy": config.out / COPY_NAME}
        )


def fetch_model_weights(keys: dict[str, Any]) -> Path | None:
    """For a bundled model's config keys. What a user's own model loads is its own affair."""
    if not (keys.get("pretrained") and str(keys.get("_target_")).startswith("iliar.")):
        return None
    from iliar.learning.models.resnet_trunk import fetch_weights

    return fetch_weights(str(keys["weights"]))
