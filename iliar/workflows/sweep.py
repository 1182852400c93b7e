"""What the command that starts a training sweep does before, during and after its jobs."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from submitit.core.utils import UncompletedJobError

from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.learning import tracking
from iliar.learning.run_folder import RUNS, checkpoint_in, find_runs
from iliar.recording.dataset import open_dataset
from iliar.workflows.closing_drive import plan_drive
from iliar.workflows.prefetch import fetch_model_weights
from iliar.workflows.rank import rank_sweep

log = logging.getLogger(__name__)


@contextmanager
def supervised(configs: Sequence[TrainConfig]) -> Iterator[None]:
    _check(configs)
    # Where there is no accounting, it would repeat sacct's own complaint three times over.
    logging.getLogger("submitit").setLevel(logging.ERROR)
    folders = sorted({config.out or RUNS for config in configs})
    sweeps = {str(config.tracking.sweep): config.tracking.enabled for config in configs}
    log.info("Sweep %s has %d job(s).", ", ".join(sweeps), len(configs))
    with ExitStack() as stack:
        # SLURM's jobs leave a SQLite store to this one process.
        for sweep in filter(sweeps.get, sweeps):
            stack.enter_context(tracking.mirrored_sweep(sweep, folders))
        try:
            yield
        except UncompletedJobError as error:
            said = _first_words(error)
            if said.startswith("sbatch"):
                raise UserError(
                    f"SLURM did not take the sweep ({said}); check the hydra.launcher keys."
                ) from error
            raise UserError(
                f"{said}. Its log is under multirun/. Any other jobs carry on; when they have "
                "ended, the same command again resumes the rest and brings all into MLflow."
            ) from error
        except RuntimeError as error:
            if 'detect "srun"' not in str(error):
                raise
            raise UserError("There is no SLURM here; leave hydra/launcher out.") from error
        finally:
            runs = find_runs(folders)
            for sweep in sweeps:
                if any(sweep in about.sweeps for about in runs.values()):
                    log.info("\n%s", rank_sweep(runs, sweep).text())


def _check(configs: Sequence[TrainConfig]) -> None:
    """Find what would fail a job at its start. It also leaves the index and the weights ready."""
    by_data = {tuple(config.data.roots): config for config in configs}
    for roots in by_data:
        dataset = open_dataset(roots)
        drives = {
            config.closing_drive.model_dump_json(): config
            for config in configs
            if tuple(config.data.roots) == roots
        }
        for config in drives.values():
            plan_drive(config, dataset)
    for config in configs:
        if config.start_from is None:
            fetch_model_weights(config.model.model_dump())
        else:
            checkpoint_in(config.start_from)


def _first_words(error: Exception) -> str:
    lines = str(error).strip().split("\n")
    return re.sub(r" with path \S+", "", " ".join(lines[:2])).rstrip(".:- ")[:300]
