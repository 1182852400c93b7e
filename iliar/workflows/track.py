"""Rebuild or complete the MLflow store from the runs' folders."""

import logging

from iliar.config.training import TrackConfig
from iliar.errors import UserError
from iliar.learning.tracking import mirror, one_line
from iliar.workflows.rank import runs_under

log = logging.getLogger(__name__)


def track(config: TrackConfig) -> None:
    runs = runs_under(config.runs)
    shown, failures = 0, {}
    for run in runs:
        try:
            shown += mirror(run)
        except Exception as error:  # one run's trouble must not keep the others out
            failures[run.path] = one_line(error)
    if failures:
        path, reason = next(iter(failures.items()))
        raise UserError(
            f"MLflow did not take {len(failures)} of {len(runs)} runs ({path}: {reason}); "
            "check that folder and MLFLOW_TRACKING_URI, and run this again."
        )
    log.info("MLflow has %d run(s) from %s; `mlflow ui` shows them.", shown, config.runs)
    if deleted := len(runs) - shown:
        log.info("%d run(s) were deleted in MLflow; its State filter can restore them.", deleted)
