"""From overrides to a checked config, with every mistake told in one line."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from pydantic import ValidationError

from iliar.config.overrides import prepare
from iliar.config.schemas import Config
from iliar.errors import UserError

CONFIG_MODULE = "iliar.conf"
Schema = TypeVar("Schema", bound=Config)


def compose(schema: type[Schema], overrides: Sequence[str] = ()) -> Schema:
    """What a command would get from these Hydra overrides."""
    # Inside a command Hydra is initialised already, with the user's `--config-dir`.
    initialised = (
        nullcontext()
        if GlobalHydra.instance().is_initialized()
        else hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3")
    )
    with plain_errors(), initialised:
        return validate(schema, hydra.compose(schema.name, prepare(overrides)))


def validate(schema: type[Schema], values: DictConfig | dict[str, Any]) -> Schema:
    plain: Any = values
    if isinstance(values, DictConfig):
        plain = OmegaConf.to_container(values, resolve=True)
    plain = {key: value for key, value in plain.items() if value != MISSING}
    try:
        return schema.model_validate(plain)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(part for part in map(str, problem["loc"]) if re.fullmatch(r"\w+", part))
        value = problem["input"]
        if problem["type"] == "missing" or value == MISSING:
            raise UserError(f"{key} is not set; add {key}=... to the command.") from error
        if problem["type"] == "extra_forbidden":
            raise UserError(f"There is no key {key}; --cfg job lists the keys.") from error
        if problem["type"] == "path_type":
            raise UserError(f"{key}={value} is not a path; put the name in quotes.") from error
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
            """brackets, commas or '=' in it: "key='value'"."""
        )
    unknown, cause = re.match(r"Could not override '(.*?)'", first_line), error.__cause__
    if unknown and isinstance(cause, ConfigAttributeError | ConfigKeyError):
        known = map(str, cause.parent_node or ())
        close = difflib.get_close_matches(str(cause.key), known, n=1, cutoff=0.7)
        meant = close and unknown[1].replace(str(cause.key), close[0])
        hint = f"did you mean {meant}?" if meant else "--cfg job lists the keys."
        return f"There is no key {unknown[1]} here; {hint}"
    if sweep := re.match(r"Ambiguous value for argument '(.*)'", first_line):
        return f"'{sweep[1]}' has several values; add -m to sweep them, or write a list as [a,b]."
    return f"{first_line.rstrip('.')}; --help lists the groups, and --cfg job the keys."
