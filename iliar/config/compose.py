"""From overrides to a checked config, with every mistake told in one line."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import resources
from typing import Any, TypeVar

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from pydantic import ValidationError

from iliar.config.schemas import Config
from iliar.errors import UserError

CONFIG_MODULE = "iliar.conf"
QUICK = "quick"  # a context of validation that leaves out the checks which import torch
Schema = TypeVar("Schema", bound=Config)


def compose(schema: type[Schema], overrides: Sequence[str] = ()) -> Schema:
    """What a command would get from these Hydra overrides."""
    with plain_errors(), config_files():
        return validate(schema, hydra.compose(schema.name, implied(overrides)))


def config_files() -> AbstractContextManager[Any]:
    """Inside a command they are open already, the user's `--config-dir` among them."""
    if GlobalHydra.instance().is_initialized():
        return nullcontext()
    return hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3")


def implied(overrides: Sequence[str]) -> list[str]:
    """A model to drive with means the autopilot, unless a controller is named."""
    keys = [override.partition("=")[0] for override in overrides]
    if "controller.model_path" in keys and "controller" not in keys:
        position = keys.index("controller.model_path")
        return [*overrides[:position], "controller=autopilot", *overrides[position:]]
    return list(overrides)


def validate(
    schema: type[Schema], values: DictConfig | dict[str, Any], context: str | None = None
) -> Schema:
    plain: Any = values
    if isinstance(values, DictConfig):
        plain = OmegaConf.to_container(values, resolve=True)
    plain = {key: value for key, value in plain.items() if value != MISSING}
    try:
        return schema.model_validate(plain, context=context)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(part for part in map(str, problem["loc"]) if re.fullmatch(r"\w+", part))
        value = problem["input"]
        if problem["type"] == "missing" or value == MISSING:
            raise UserError(f"{key} is not set; add {key}=... to the command.") from error
        if problem["type"] == "extra_forbidden":
            raise UserError(f"There is no key {key}; --help lists the keys.") from error
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        named = key if isinstance(value, dict) else f"{key}={value}"
        raise UserError(f"{named}: {reason}." if named else f"{reason}.") from error


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's errors, which run to many lines, into a `UserError`."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(_explain(error)) from error


def _explain(error: Exception) -> str:
    first_line = str(error).strip().split("\n")[0]
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = (error.missing_cfg_file or "").rpartition("/")
        return f"There is no {group}={choice}; choose from {', '.join(error.options)}."
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read '{error.override}'; write key=value, and quote a value that has "
            """accents, brackets, commas or '=' in it: "key='value'"."""
        )
    unknown = re.match(r"Could not override '(.*?)'", first_line)
    if unknown and isinstance(error.__cause__, ConfigAttributeError | ConfigKeyError):
        close = difflib.get_close_matches(unknown[1], _known_keys(), n=1, cutoff=0.75)
        hint = f"did you mean {close[0]}?" if close and close[0] != unknown[1] else ""
        return f"There is no key {unknown[1]} here; {hint or '--help lists the keys.'}"
    if sweep := re.match(r"Ambiguous value for argument '(.*)'", first_line):
        return f"'{sweep[1]}' has several values; add -m to sweep them, or write a list as [a,b]."
    return f"{first_line.rstrip('.')}; --help lists the groups and keys."


def _known_keys() -> set[str]:
    def keys_under(prefix: str, node: Any) -> Iterator[str]:
        for key, value in node.items() if isinstance(node, dict) else ():
            yield prefix + key
            yield from keys_under(f"{prefix}{key}.", value)

    known = set()
    for entry in resources.files(CONFIG_MODULE).iterdir():
        prefix = f"{entry.name}." if entry.is_dir() else ""
        known.add(prefix.rstrip("."))
        for file in entry.iterdir() if entry.is_dir() else [entry]:
            if file.name.endswith(".yaml"):
                known.update(keys_under(prefix, yaml.safe_load(file.read_text())))
    return known
