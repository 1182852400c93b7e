"""A run's best network, or a sweep's winner, as a file for the car."""

import glob
import logging
from pathlib import Path

from iliar.config.training import ExportConfig
from iliar.errors import UserError
from iliar.learning.run_folder import RUNS, About, RunFolder, checkpoint_in
from iliar.workflows.folders import refuse_overwriting
from iliar.workflows.rank import rank_sweep, runs_under

MODELS = Path("models")

log = logging.getLogger(__name__)


def export(config: ExportConfig) -> Path:
    source = checkpoint_in(_choose(config))

    from iliar.learning.checkpoint import load_checkpoint
    from iliar.learning.export import export_onnx

    checkpoint = load_checkpoint(source)
    out = config.out or MODELS / f"{Path(checkpoint.provenance['run']).name}-{config.precision}"
    refuse_overwriting(config, out, glob.escape(config.filename))
    path = out / config.filename
    difference_rad = export_onnx(checkpoint, path, config.precision)
    log.info(
        "Wrote %s from %s; it steers within %.2g rad of PyTorch.", path, source, difference_rad
    )
    return path


def _choose(config: ExportConfig) -> Path:
    folder = config.run or RUNS
    one_run = RunFolder(folder).about.exists() or RunFolder(folder).best_checkpoint.exists()
    if config.run and not config.sweep and (one_run or not folder.is_dir()):
        return folder
    runs = runs_under(folder)
    sweep = config.sweep
    if sweep is None:
        finished = [run for run in runs if run.metrics.exists() and run.best_checkpoint.exists()]
        if not finished:
            raise UserError(f"No run in {folder}/ is finished; resume one, or name it with run=.")
        newest = max(finished, key=lambda run: _last_used_s(runs[run]))
        if (sweep := runs[newest].last_sweep) is None:
            return newest.path
    winner = rank_sweep(runs, sweep).winner
    if winner is None:
        raise UserError(f"No run of sweep {sweep} is finished; `iliar rank` shows why.")
    log.info("The winner of sweep %s is %s (%s).", sweep, winner.path, runs[winner].name)
    return winner.path


def _last_used_s(about: About) -> float:
    return max([about.ended_s or 0, *(member.joined_s for member in about.sweeps.values())])
