"""What makes a function a Hydra application that speaks plainly."""

import argparse
import gc
import logging
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from iliar.config.compose import CONFIG_MODULE, QUICK, Schema, implied, plain_errors
from iliar.config.sweep import Sweep, as_typed, job_config, plan_sweep
from iliar.errors import UserError

INTERRUPTED_STATUS = 130
# What base.yaml says, for a config file that does not build on it, such as a run's own.
NO_HYDRA_FILES = ["hydra.run.dir=.", "hydra.output_subdir=null", "hydra/job_logging=none"]


def run_command(schema: type[Schema], job: str, around_sweep: str | None = None) -> None:
    """Run a job on the config that the command line asks for, once or as a sweep.

    `job` is "module:function", imported only then, so that help and mistakes come at once.
    `around_sweep` names a context manager that gets the configs of all a sweep's jobs.
    """
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra raises, and we do the telling
    sys.path.append(os.getcwd())  # where a user's own `_target_` lives
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to clean up
    arguments = _tidy_command_line()
    with exit_on_error():
        show_messages()
        sweep, configs = plan_sweep(schema, arguments)
        around = nullcontext()
        if around_sweep and configs:
            around = pkgutil.resolve_name(around_sweep)(configs)
        with around:
            task = partial(_run_job, schema, job, sweep)
            application = hydra.main(f"pkg://{CONFIG_MODULE}", schema.name, version_base="1.3")
            application(lambda values: task(values))()  # Hydra wants a plain function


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


def _tidy_command_line() -> argparse.Namespace:
    """Hydra reads overrides only in one unbroken row, so flags among them go to the front."""
    arguments = get_args_parser().parse_intermixed_args()
    flags = [word for word in sys.argv[1:] if word not in arguments.overrides]
    standalone = NO_HYDRA_FILES if arguments.config_name else []
    arguments.overrides = standalone + implied(arguments.overrides)
    sys.argv[1:] = flags + arguments.overrides
    return arguments


def _run_job(schema: type[Schema], job: str, sweep: Sweep | None, values: DictConfig) -> None:
    show_messages()
    logging.getLogger().setLevel(logging.WARNING)  # Hydra lets every library's chatter through
    running = HydraConfig.get()
    overrides, in_sweep = as_typed(running.overrides.task), running.mode == RunMode.MULTIRUN
    with _failing_alone(overrides) if in_sweep else exit_on_error():
        if not in_sweep and running.runtime.choices["hydra/launcher"] != "basic":
            raise UserError("A launcher only starts sweeps, and this would run here; add -m.")
        job_config(schema, values, overrides, sweep, QUICK)
        config = job_config(schema, values, overrides, sweep)
        pkgutil.resolve_name(job)(config)


@contextmanager
def _failing_alone(overrides: list[str]) -> Iterator[None]:
    """Tell at once. The launcher then carries on with the other jobs, and raises at the end."""
    gc.collect()  # the last job's frames and GPU memory, which reference cycles hold on to
    try:
        yield
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # the launcher keeps the error to the end
        plain = isinstance(error, UserError | OSError)
        print(f"Error: {error}" if plain else traceback.format_exc(), file=sys.stderr)
        reason = str(error).strip().partition("\n")[0] if plain else type(error).__name__
        raise UserError(f"The job '{' '.join(overrides)}' failed: {reason}") from None
