"""Checks all of a sweep's jobs before the first starts, and gives each its name and folder."""

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from iliar.config.compose import QUICK, Schema, config_files, validate
from iliar.errors import UserError
from iliar.keys import short_key

MAX_JOBS = 1000  # SLURM's usual limit on an array
MAX_NAME_LENGTH = 200
# These say where and how a job runs, not what it does, so they are no part of its name.
NOT_IN_NAMES = re.compile(
    r"[+~]*(hydra|out|overwrite|workers|tracking|closing_drive|data\.cache_gb)\b"
)


@dataclass
class Sweep:
    name: str  # the same command gives the same name
    swept_keys: set[str]
    sharing_out: set[tuple[str, ...]] = field(default_factory=set)  # jobs, by their overrides


def plan_sweep(
    schema: type[Schema], arguments: argparse.Namespace
) -> tuple[Sweep | None, list[Schema]]:
    """The sweep that a command line asks for, if it does, and the configs of its jobs."""
    only_shows = arguments.help or arguments.hydra_help or arguments.cfg or arguments.info
    if only_shows or not (arguments.multirun or "hydra.mode=MULTIRUN" in arguments.overrides):
        return None, []
    name = arguments.config_name or schema.name
    with config_files():
        loader = GlobalHydra.instance().config_loader()
        if arguments.config_dir:
            search_path = loader.get_search_path()
            folder = f"file://{Path(arguments.config_dir).absolute()}"
            search_path.prepend("command-line", folder, SearchPathQuery(provider="schema"))
            loader = ConfigLoaderImpl(search_path)
        master = loader.load_configuration(name, arguments.overrides, RunMode.MULTIRUN)
        if not master.hydra.sweeper._target_.endswith(BasicSweeper.__name__):
            return None, []  # it chooses its jobs as it goes
        given = [f"{key}={value}" for key, value in (master.hydra.sweeper.params or {}).items()]
        parsed = OverridesParser.create(loader).parse_overrides(
            [*given, *as_typed(master.hydra.overrides.task)]
        )
        _refuse_too_many(parsed)
        jobs = BasicSweeper.split_arguments(parsed, None)[0]
        swept = [each.get_key_element() for each in parsed if each.is_sweep_override()]
        sweep = Sweep(_sweep_name(swept, jobs), set(swept))
        values, outs = [], []
        for number, job in enumerate(jobs):
            values.append(_resolve(loader.load_sweep_config(master, job), number))
            outs.append(getattr(job_config(schema, values[-1], job, sweep, QUICK), "out", None))

    sweep.sharing_out = {
        tuple(job) for job, out in zip(jobs, outs, strict=True) if out and outs.count(out) > 1
    }
    return sweep, [job_config(schema, *job, sweep) for job in zip(values, jobs, strict=True)]


def as_typed(overrides: Any) -> list[str]:
    """Hydra keeps them in its config, where reading one would resolve its `${...}`."""
    return [str(each) for each in OmegaConf.to_container(overrides, resolve=False) or ()]


def _resolve(job: DictConfig, number: int) -> Any:
    """Plain values, with `${hydra:...}` filled in as a launcher will."""
    with open_dict(job), read_write(job.hydra):
        job.hydra.job.id = job.hydra.job.num = number
        job.hydra.runtime.output_dir = os.path.abspath(
            os.path.join(str(job.hydra.sweep.dir), str(job.hydra.sweep.subdir))
        )
    HydraConfig.instance().set_config(job)
    try:
        values = OmegaConf.masked_copy(job, [str(key) for key in job if key != "hydra"])
        return OmegaConf.to_container(values, resolve=True)
    finally:
        HydraConfig.instance().cfg = None


def job_config(
    schema: type[Schema],
    values: DictConfig | dict[str, Any],
    overrides: Sequence[str],
    sweep: Sweep | None,
    context: str | None = None,
) -> Schema:
    """The checked config, named by its overrides."""
    _refuse_unused(schema, overrides)
    config = validate(schema, values, context)
    told = [each for each in overrides if not NOT_IN_NAMES.match(each)]
    swept = [each for each in overrides if sweep and each.partition("=")[0] in sweep.swept_keys]
    changes: dict[str, Any] = {}
    out = getattr(config, "out", None)
    if sweep and out is not None and tuple(overrides) in sweep.sharing_out:
        changes["out"] = out / _folder_name(swept)
    if tracking := getattr(config, "tracking", None):
        labels = {
            "name": tracking.name or _run_name(swept or told) or None,
            "sweep": tracking.sweep or (sweep.name if sweep else None),
            "overrides": told,
        }
        changes["tracking"] = tracking.model_copy(update=labels)
    return config.model_copy(update=changes)


def _refuse_unused(schema: type[Schema], overrides: Sequence[str]) -> None:
    for override in overrides:
        key = re.split(r"[=.@/]", override.lstrip("+~"))[0]
        if key not in schema.model_fields and key != "experiment":
            raise UserError(f"{schema.name} does not use {key}; remove '{override}'.")


def _refuse_too_many(overrides: Sequence[Any]) -> None:
    count = 1
    for override in overrides:
        if override.is_sweep_override() and override.is_discrete_sweep():
            values = zip(override.sweep_string_iterator(), range(MAX_JOBS + 1), strict=False)
            count *= len(list(values))
    if not 0 < count <= MAX_JOBS:
        raise UserError(f"A sweep takes 1 to {MAX_JOBS} jobs; change the values that it lists.")


def _sweep_name(swept_keys: Sequence[str], jobs: Sequence[Sequence[str]]) -> str:
    told = sorted({each for job in jobs for each in job if not NOT_IN_NAMES.match(each)})
    words = [re.sub(r".*\W", "", key) for key in sorted(swept_keys)[:4]] or ["sweep"]
    return "-".join([*words, _digest(told)])


def _run_name(overrides: Sequence[str]) -> str:
    """A long one keeps its end, where people put what they vary."""
    name, half = " ".join(overrides), MAX_NAME_LENGTH // 2 - 2
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:half]}...{name[-half:]}"


def _folder_name(swept: Sequence[str]) -> str:
    """Free of '=' and ',', which would have to be quoted in the next command."""
    name = "_".join(swept).replace("=", "-")
    plain = re.sub(r"[^A-Za-z0-9_.+-]+", "-", name)[:100]
    return name if plain == name else f"{plain}-{_digest(swept)}"


def _digest(words: Sequence[str]) -> str:
    return short_key(repr(list(words)), length=6)
