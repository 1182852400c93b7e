"""What makes two trainings the same run: the recipe, the seed, the data and the first weights."""

import hashlib
import json
from typing import Any

from iliar.config.training import TrainConfig
from iliar.keys import short_key
from iliar.learning.run_folder import About, checkpoint_in
from iliar.recording.dataset import Dataset

# Where a run is kept, computed, watched and tried out does not change what it learns.
NOT_IN_KEY: Any = {
    **dict.fromkeys(["out", "overwrite", "workers", "tracking", "closing_drive"], True),
    **dict.fromkeys(["seed", "start_from"], True),  # which go in otherwise
    "data": {"root", "cache_gb"},
    "trainer": {"accelerator"},
}


def identify(config: TrainConfig, dataset: Dataset) -> tuple[str, About]:
    """The name of the run's folder, and its `run.json` if it starts now."""
    parts = [config.model_dump(mode="json", exclude=NOT_IN_KEY), dataset.fingerprint]
    if config.start_from is not None:
        with checkpoint_in(config.start_from).open("rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").hexdigest())
    recipe_key, key = _digest(parts), _digest([*parts, config.seed])
    folder_name = f"{config.model.factory.__module__.rpartition('.')[2]}-{key}"
    about = About(
        name=config.tracking.name or folder_name,
        key=key,
        recipe_key=recipe_key,
        data_fingerprint=dataset.fingerprint,
        overrides=config.tracking.overrides,
    )
    return folder_name, about


def _digest(values: list[Any]) -> str:
    return short_key(json.dumps(values, sort_keys=True))
