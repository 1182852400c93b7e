"""Checks a sweep's jobs before the first starts, and gives each its name and folder."""

import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from iliar.config.compose import Schema, validate
from iliar.errors import UserError
from iliar.keys import short_key

MAX_JOBS = 1000  # SLURM's usual limit on an array
SAMPLE_JOBS = 8  # checked for a sweeper that chooses its jobs as it goes
MAX_NAME_LENGTH = 200
# These say where and how a job runs, not what it does, so they are no part of its name.
NOT_IN_NAMES = re.compile(
    r"[+~]*(hydra|out|overwrite|workers|tracking|closing_drive|data\.cache_gb)\b"
)


class Sweep(NamedTuple):
    name: str  # the same command gives the same name
    swept_keys: list[str]
    shared_outs: set[Path]  # that several jobs have


def plan_sweep(schema: type[Schema], config: DictConfig) -> tuple[Sweep, list[Schema]]:
    """From the config that Hydra's sweeper gets: the sweep, and its jobs' checked configs."""
    params = [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    parsed = parser.parse_overrides([*params, *task_overrides(config.hydra)])
    by_key = {override.get_key_element(): override for override in parsed}
    swept = [key for key, override in by_key.items() if override.is_sweep_override()]
    axes = [[f"{key}={value}" for value in _values(each)] for key, each in by_key.items()]
    is_grid = config.hydra.runtime.choices["hydra/sweeper"] == "basic"
    if not all(axes) or (is_grid and math.prod(map(len, axes)) > MAX_JOBS):
        raise UserError(f"A sweep takes 1 to {MAX_JOBS} jobs; change the values that it lists.")
    samples = ([axis[number % len(axis)] for axis in axes] for number in range(SAMPLE_JOBS))
    jobs = list(itertools.product(*axes) if is_grid else samples)

    named = sorted({each for axis in axes for each in axis if not NOT_IN_NAMES.match(each)})
    words = [re.sub(r".*\W", "", key) for key in sorted(swept)[:4]] or ["sweep"]
    sweep = Sweep("-".join([*words, short_key(repr(named), length=6)]), swept, shared_outs=set())
    configs = [
        job_config(schema, _compose_job(config, job, number), job, sweep)
        for number, job in enumerate(jobs)
    ]
    outs = [out for each in configs if (out := getattr(each, "out", None))]
    return sweep._replace(shared_outs={out for out in outs if outs.count(out) > 1}), configs


def task_overrides(hydra_config: Any) -> list[str]:
    """With any `${...}` in them unresolved."""
    return list(map(str, OmegaConf.to_container(hydra_config.overrides.task) or ()))


def job_config(
    schema: type[Schema], values: Any, overrides: Sequence[str], sweep: Sweep | None
) -> Schema:
    """The checked config, named by its overrides."""
    used = str(OmegaConf.masked_copy(values, list(schema.model_fields)))  # with its `${key...}`
    for override in overrides:
        key = re.split(r"[=.@/]", override.lstrip("+~"))[0]
        if key in values and key not in schema.model_fields and f"${{{key}." not in used:
            raise UserError(f"{schema.name} does not use {key}; remove '{override}'.")
    config = validate(schema, values)
    named = [each for each in overrides if not NOT_IN_NAMES.match(each)]
    swept = [each for each in overrides if sweep and each.partition("=")[0] in sweep.swept_keys]
    changes: dict[str, Any] = {}
    if sweep and (out := getattr(config, "out", None)) in sweep.shared_outs:
        changes["out"] = out / _folder_name(swept)
    if tracking := getattr(config, "tracking", None):
        labels = {
            "name": tracking.name or _run_name(swept or named) or None,
            "sweep": tracking.sweep or (sweep.name if sweep else None),
            "overrides": named,
        }
        changes["tracking"] = tracking.model_copy(update=labels)
    return config.model_copy(update=changes)


def _values(override: Any) -> list[str]:
    """An interval's middle stands for all of it."""
    if override.is_interval_sweep():
        start, end = override.value().start, override.value().end
        return [str(type(start)((start + end) / 2))]
    if override.is_sweep_override():
        return list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    return [override.get_value_element_as_str()]


def _compose_job(sweep: DictConfig, overrides: Sequence[str], number: int) -> Any:
    """Until the next call, its `${hydra:...}` resolve as they will under a launcher."""
    numbered = [f"hydra.job.id={number}", f"hydra.job.num={number}"]
    all_overrides = [*sweep.hydra.overrides.hydra, *numbered, *overrides]
    job = hydra.compose(sweep.hydra.job.config_name, all_overrides, return_hydra_config=True)
    OmegaConf.copy_cache(sweep, job)  # for the same `${now:...}`
    job.hydra.runtime.output_dir = str(Path(job.hydra.sweep.dir, str(job.hydra.sweep.subdir)))
    HydraConfig.instance().set_config(job)
    return OmegaConf.masked_copy(job, [str(key) for key in job if key != "hydra"])


def _run_name(overrides: Sequence[str]) -> str:
    """A long one keeps its end, where people put what they vary."""
    name, half = " ".join(overrides), MAX_NAME_LENGTH // 2 - 2
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:half]}...{name[-half:]}"


def _folder_name(swept: list[str]) -> str:
    """Free of '=' and ',', which would have to be quoted in the next command."""
    name = "_".join(swept).replace("=", "-")
    plain = re.sub(r"[^A-Za-z0-9_.+-]+", "-", name)[:100]
    return name if plain == name else f"{plain}-{short_key(repr(swept), length=6)}"
