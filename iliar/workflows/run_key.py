"""What makes two trainings the same run: the recipe, seed, data, first weights and user's code."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from iliar.code_key import user_code_key
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.run_folder import RUNS, RunFolder, RunMetadata, checkpoint_in
from iliar.recording.dataset import Dataset

# Where a run is kept, computed, watched and tried out does not change what it learns.
NOT_IN_KEY: Any = {
    **dict.fromkeys(["out", "overwrite", "workers", "tracking", "closing_drive"], True),
    **dict.fromkeys(["logger", "teleop"], True),
    **dict.fromkeys(["seed", "start_from", "rounds"], True),  # which count in other ways
    "data": {"root", "cache_gb"},
    "trainer": {
        *("accelerator", "enable_progress_bar", "enable_model_summary"),
        *("log_every_n_steps", "profiler", "num_sanity_val_steps"),
    },
}


def identify(config: TrainConfig, dataset: Dataset | None, *more: str) -> tuple[str, RunMetadata]:
    """The name of the run's folder, and its `run.json` if it starts now."""
    recipe, data = _recipe(config), dataset.fingerprint if dataset else ""
    parts = [recipe, data, user_code_key(recipe), *_first_weights(config), *more]
    key = _digest([*parts, config.seed])
    kind = config.model.factory.__module__.rpartition(".")[2]
    name = f"{kind if config.name == 'train' else config.name}-{key}"
    return name, RunMetadata(
        name=config.tracking.name or name,
        key=key,
        recipe_key=_digest(parts),
        data_fingerprint=data,
        overrides=config.tracking.overrides,
    )


def is_same_run(config: TrainConfig, wanted: RunMetadata, run: RunFolder) -> bool:
    stored = run.read_metadata()
    if stored.format_version > 1 or stored.data_fingerprint != wanted.data_fingerprint:
        return stored.key == wanted.key
    # Version 0.1 hashed other settings and no code, so its config is read and compared instead.
    try:
        then = type(config).model_validate(run.read_config())
        first = run if config.name == "train" else RunFolder(run.round(0) / "run")
        same_start = not first.metadata.exists() or _has_old_key(first, config)
    except (OSError, KeyError, ValidationError):
        return False
    return same_start and (_recipe(then), then.seed) == (_recipe(config), config.seed)


def default_folder(config: TrainConfig, name: str, wanted: RunMetadata) -> Path:
    """`name` in `runs/`, unless version 0.1 began this run there under its own name."""
    if not (RUNS / name).exists() and not user_code_key(_recipe(config)):
        for path in RUNS.glob(name.replace(wanted.key, "[0-9a-f]" * len(wanted.key))):
            with suppress(UserError, OSError):
                if is_same_run(config, wanted, RunFolder(path)):
                    return path
    return RUNS / name


def _has_old_key(run: RunFolder, config: TrainConfig) -> bool:
    """Whether version 0.1 made this run from its `config.yaml` and `config`'s first weights."""
    then, stored = run.read_config(), run.read_metadata()
    recipe = {key: then[key] for key in ("data", "augment", "network", "optimizer", "trainer")}
    del recipe["data"]["root"], recipe["data"]["cache_gb"], recipe["trainer"]["accelerator"]
    parts = [recipe | {"model": then["model"]}, stored.data_fingerprint, *_first_weights(config)]
    return stored.key == _digest([*parts, then["seed"]])


def _first_weights(config: TrainConfig) -> list[str]:
    if config.start_from is None:
        return []
    with checkpoint_in(config.start_from).open("rb") as file:
        return [hashlib.file_digest(file, "sha256").hexdigest()]


def _recipe(config: TrainConfig) -> dict[str, Any]:
    """Without defaults, so that a key that a later version adds leaves runs' keys as they are."""
    return config.model_dump(mode="json", exclude=NOT_IN_KEY, exclude_defaults=True)


def _digest(values: list[Any]) -> str:
    return short_key(json.dumps(values, sort_keys=True))
