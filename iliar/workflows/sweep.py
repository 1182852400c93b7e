"""A training sweep: what a job returns to the sweeper, and what happens around the jobs."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from submitit.core.utils import UncompletedJobError

from iliar.analysis.ranking import objective, run_scores
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.learning import tracking
from iliar.learning.run_folder import RUNS, checkpoint_in, find_runs
from iliar.recording.dataset import open_dataset
from iliar.workflows.closing_drive import plan_drive
from iliar.workflows.prefetch import fetch_model_weights
from iliar.workflows.rank import rank_sweep
from iliar.workflows.train import train

log = logging.getLogger(__name__)


def trial(config: TrainConfig) -> float | None:
    """Train, and return the objective. None from a DDP worker, which may end before the scores."""
    metrics = train(config).read_metrics()
    if config.objective is None or not metrics:
        return objective(run_scores(metrics)) if metrics else None
    scores = metrics | metrics.get("drive", {}) | metrics.get("score", {})
    if (value := scores.get(config.objective)) is None:
        raise UserError(f"This run has no {config.objective}; use objective=val_mae, or a drive.")
    return value


@contextmanager
def supervised(configs: Sequence[TrainConfig]) -> Iterator[None]:
    _check(configs)
    # Where there is no accounting, it would repeat sacct's own complaint three times over.
    logging.getLogger("submitit").setLevel(logging.ERROR)
    folders = sorted({config.out or RUNS for config in configs})
    sweeps = {str(config.tracking.sweep): config.tracking.enabled for config in configs}
    log.info("Starting sweep %s.", ", ".join(sweeps))
    with ExitStack() as stack:
        # SLURM's jobs leave a SQLite store to this one process.
        for sweep in filter(sweeps.get, sweeps):
            stack.enter_context(tracking.mirrored(folders, sweep))
        try:
            yield
        except UncompletedJobError as error:
            first_lines = " ".join(str(error).strip().split("\n")[:2])
            said = re.sub(r" with path \S+", "", first_lines).rstrip(".:- ")[:300]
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
                if any(sweep in metadata.sweeps for metadata in runs.values()):
                    log.info("\n%s", rank_sweep(runs, sweep).text())


def _check(configs: Sequence[TrainConfig]) -> None:
    """Find what would fail a job at its start. It also leaves the index and the weights ready."""
    datasets = {roots: open_dataset(roots) for roots in {tuple(c.data.roots) for c in configs}}
    drives = {(tuple(c.data.roots), c.closing_drive.model_dump_json()): c for c in configs}
    for (roots, _), config in drives.items():
        plan_drive(config, datasets[roots])
    for config in configs:
        config.check_targets()
        if config.start_from is None:
            fetch_model_weights(config.model.model_dump())
        else:
            checkpoint_in(config.start_from)
