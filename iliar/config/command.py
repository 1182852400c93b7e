"""What makes a function a Hydra application that speaks plainly."""

import logging
import os
import pkgutil
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from iliar.config.compose import CONFIG_MODULE, Schema, implied, plain_errors, validate
from iliar.errors import UserError

INTERRUPTED_STATUS = 130


def run_command(schema: type[Schema], job: str) -> None:
    """Run a job on the config that the command line asks for, once or as a sweep.

    `job` is "module:function", imported only then, so that help and mistakes come at once.
    """
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra raises, and we do the telling
    sys.argv[1:] = implied(sys.argv[1:])
    sys.path.append(os.getcwd())  # where a user's own `_target_` lives

    def task(values: DictConfig) -> None:
        # A sweep's launcher has to see the exception, to carry on with the other jobs.
        with nullcontext() if HydraConfig.get().mode == RunMode.MULTIRUN else exit_on_error():
            _run_job(schema, job, values)

    with exit_on_error():
        hydra.main(f"pkg://{CONFIG_MODULE}", schema.name, version_base="1.3")(task)()


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the program with one line, if the user can mend what went wrong."""
    try:
        with plain_errors():
            yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"Error: {error.filename}: {error.strerror}; check that path and its permissions.")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED_STATUS)


def show_messages() -> None:
    logger = logging.getLogger("iliar")
    if not logger.handlers:
        results, warnings = logging.StreamHandler(sys.stdout), logging.StreamHandler(sys.stderr)
        results.addFilter(lambda record: record.levelno < logging.WARNING)
        warnings.setLevel(logging.WARNING)
        warnings.setFormatter(logging.Formatter("Warning: %(message)s"))
        logger.handlers, logger.propagate = [results, warnings], False
        logger.setLevel(logging.INFO)


def _run_job(schema: type[Schema], job: str, values: DictConfig) -> None:
    show_messages()
    _refuse_unused(schema, HydraConfig.get().overrides.task)
    config = validate(schema, values)
    pkgutil.resolve_name(job)(config)


def _refuse_unused(schema: type[Schema], overrides: Sequence[str]) -> None:
    for override in overrides:
        key = re.split(r"[=.@/]", override.lstrip("+~"))[0]
        if key not in schema.model_fields and key != "experiment":
            raise UserError(f"{schema.name} does not use {key}; remove '{override}'.")
