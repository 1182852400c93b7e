"""A run's best network as a file for the car."""

import glob
import logging
from pathlib import Path

from iliar.config.training import ExportConfig
from iliar.learning.run_folder import checkpoint_in, newest_run
from iliar.workflows.folders import refuse_overwriting

MODELS = Path("models")

log = logging.getLogger(__name__)


def export(config: ExportConfig) -> Path:
    source = checkpoint_in(config.run or newest_run().path)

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
