"""Runs a workflow as a Hydra application, with errors of one line."""

import gc
import logging
import os
import pkgutil
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from iliar.config.compose import CONFIG_MODULE, Schema, plain_errors
from iliar.config.overrides import prepare
from iliar.config.sweep import Sweep, job_config, plan_sweep, task_overrides
from iliar.errors import UserError
from iliar.processes import collect_garbage_rarely

INTERRUPTED_STATUS = 130
# What base.yaml says, for a config file that does not build on it, such as a run's own.
NO_HYDRA_FILES = ["hydra.run.dir=.", "hydra.output_subdir=null", "hydra/job_logging=none"]


class SweepCallback(Callback):
    start_sweep: Callable[[DictConfig], None]  # set by `run_command`

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        # Hydra turns a callback's exception into a warning, so only an exit stops the sweep.
        try:
            with exit_on_error():
                SweepCallback.start_sweep(config)
        except Exception:
            sys.exit(traceback.format_exc())


def run_command(schema: type[Schema], job: str, around_sweep: str | None = None) -> None:
    """Run a job on the config that the command line asks for, once or as a sweep.

    `job` is "module:function", imported only when the config is valid. Hydra's sweeper gets what
    it returns. `around_sweep` names a context manager that gets the configs of a sweep's jobs.
    """
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra raises its errors instead of printing
    sys.path.append(os.getcwd())  # where a user's own `_target_` lives
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to clean up
    sys.argv[1:] = _for_hydra(sys.argv[1:])
    show_messages()
    collect_garbage_rarely()
    sweep: Sweep | None = None

    def start_sweep(config: DictConfig) -> None:
        nonlocal sweep
        sweep, configs = plan_sweep(schema, config)
        if around_sweep:
            until_exit.enter_context(pkgutil.resolve_name(around_sweep)(configs))

    @hydra.main(f"pkg://{CONFIG_MODULE}", schema.name, version_base="1.3")
    def run_job(values: DictConfig) -> Any:
        show_messages()  # again, because a launcher may run this in another process
        collect_garbage_rarely()
        logging.getLogger().setLevel(logging.WARNING)  # Hydra lets every library's chatter through
        running = HydraConfig.get()
        overrides, in_sweep = task_overrides(running), running.mode == RunMode.MULTIRUN
        with _as_sweep_job(overrides) if in_sweep else exit_on_error():
            if not in_sweep and running.runtime.choices["hydra/launcher"] != "basic":
                raise UserError("A launcher only starts sweeps, and this would run here; add -m.")
            config = job_config(schema, values, overrides, sweep)
            return pkgutil.resolve_name(job)(config)

    SweepCallback.start_sweep = start_sweep
    # Not in `on_multirun_end`, which Hydra skips if a job has failed.
    with exit_on_error(), ExitStack() as until_exit:
        run_job()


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


def _for_hydra(words: list[str]) -> list[str]:
    """Hydra reads overrides only in one unbroken row, so flags among them go to the end."""
    overrides = [word for word in words if re.match(r"~\w|[+\w][^=]*=", word)]
    flags = [word for word in words if word not in overrides]
    ours = [f"++hydra.callbacks.iliar._target_={__name__}.{SweepCallback.__name__}"]
    if any(flag.startswith(("--config-name", "-cn")) for flag in flags):
        ours += NO_HYDRA_FILES
    return [*ours, *prepare(overrides), *flags]


@contextmanager
def _as_sweep_job(overrides: list[str]) -> Iterator[None]:
    """Print an error at once. The launcher carries on with the rest, and raises it at the end."""
    gc.collect()  # the last job's frames and GPU memory, which reference cycles hold on to
    try:
        yield
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # the launcher keeps the error to the end
        plain = isinstance(error, UserError | OSError)
        print(f"Error: {error}" if plain else traceback.format_exc(), file=sys.stderr)
        reason = str(error).strip().partition("\n")[0] if plain else type(error).__name__
        raise UserError(f"The job '{' '.join(overrides)}' failed: {reason}") from None
