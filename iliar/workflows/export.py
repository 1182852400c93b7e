"""A run's best network, or a sweep's winner, as a file for the car."""

import glob
import logging
from pathlib import Path

from iliar.analysis.ranking import beats_constant
from iliar.config.training import ExportConfig
from iliar.errors import UserError
from iliar.learning.run_folder import RUNS, RunFolder, RunMetadata, checkpoint_in
from iliar.output_folder import output_folder
from iliar.workflows.rank import ALL, rank_sweep, runs_under

MODELS = Path("models")

log = logging.getLogger(__name__)


def export(config: ExportConfig) -> Path:
    run = RunFolder(config.run or RUNS)
    one_run = run.metadata.exists() or run.best_checkpoint.exists() or not run.path.is_dir()
    if config.sweep or not (config.run and one_run):
        run = RunFolder(_choose(run.path, config.sweep))
    source = checkpoint_in(run.path)

    from iliar.learning.checkpoint import load_checkpoint
    from iliar.learning.export import export_onnx

    checkpoint = load_checkpoint(source)
    folder = config.out or MODELS / f"{Path(checkpoint.provenance['run']).name}-{config.precision}"
    with output_folder(folder, [glob.escape(config.filename)], config.overwrite) as out:
        error_rad = export_onnx(checkpoint, out.staging / config.filename, config.precision)
    path = out.path / config.filename
    log.info("Wrote %s from %s; it steers within %.2g rad of PyTorch.", path, source, error_rad)
    if run.metadata.exists() and run.metrics.exists() and not beats_constant(run.read_metrics()):
        log.warning("This network steers no better than a constant; train longer, or on more data.")
    return path


def _choose(folder: Path, sweep: str | None) -> Path:
    """A sweep's winner. Without `sweep`, the newest run that beats a constant, or its sweep's."""
    runs = runs_under(folder)
    finished = [
        run
        for run, metadata in runs.items()
        if sweep in (None, ALL, *metadata.sweeps)
        if run.metrics.exists() and run.best_checkpoint.exists()
    ]
    if not finished:
        where = f"sweep={sweep}" if sweep else f"{folder}/"
        raise UserError(f"There is no finished run in {where}; `iliar rank` shows what there is.")
    finished.sort(key=lambda run: _last_used_s(runs[run]))
    good = [run for run in finished if beats_constant(run.read_metrics())]
    newest = (good or finished)[-1]
    if newest != finished[-1] and not sweep:
        log.info("Passing over %s, which steers no better than a constant.", finished[-1].path)
    if not (sweep := sweep or runs[newest].last_sweep):
        return newest.path
    ranking = rank_sweep(runs, sweep)
    if len(ranking.best) > 1:
        raise UserError(f"Name a run with run=. {ranking.conclusion()}")
    best = next(iter(ranking.best.values()), newest.path)
    log.info("From sweep %s: %s (%s).", sweep, best, runs[RunFolder(best)].name)
    return best


def _last_used_s(metadata: RunMetadata) -> float:
    return max([metadata.ended_s or 0, *(member.joined_s for member in metadata.sweeps.values())])
