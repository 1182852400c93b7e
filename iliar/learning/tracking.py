"""Keeps MLflow up to date from a process of its own, so that training never waits for it."""

import logging
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.run_folder import RunFolder, find_runs
from iliar.processes import collect_garbage_rarely

# MLflow's own defaults, so that a plain `mlflow ui` in the same folder finds the runs.
DATABASE, ARTIFACTS = Path("mlflow.db"), Path("mlruns")
PERIOD_S = 2.0
PERIOD_S_PER_RUN = 0.2  # so that a large sweep does not hammer a shared file system
RETRY_S = 30.0
TIMEOUT_S = 600.0
TIMEOUT_WHEN_STOPPED_S = 3.0

log = logging.getLogger(__name__)
_mirrored_sweeps: dict[str, Sequence[Path]] = {}  # and their folders


def tracking_uri() -> str:
    # An address reads `%`, `?` and `#` as its own syntax; the relative path has none of them.
    path = DATABASE if re.search("[%?#]", os.getcwd()) else DATABASE.absolute()
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{path}"


def must_wait_for_login_node() -> bool:
    """Nodes that write one SQLite file over a network file system corrupt it."""
    return tracking_uri().startswith("sqlite") and "SLURM_JOB_ID" in os.environ


def mirror(run: RunFolder) -> bool:
    """Update MLflow now. False if the user has deleted the run there."""
    # MLflow would retry a dead server for minutes. The folder keeps everything for the next try.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    from iliar.learning.mlflow_store import MlflowClient, update

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    uri = tracking_uri()
    database = Path(uri.removeprefix("sqlite:///"))
    artifacts = ARTIFACTS.absolute() if database.absolute() == DATABASE.absolute() else None
    # Jobs would race to create a database; a server only needs them to take turns at one run.
    guarded = database if uri.startswith("sqlite:///") else run.path / ".mlflow"
    with FileLock(f"{guarded}.lock", timeout=TIMEOUT_S):
        return update(MlflowClient(uri), run, _state(run), artifacts)


@contextmanager
def tracked(run: RunFolder, mlflow: bool) -> Iterator[None]:
    """Note in a claimed run's `run.json` how the block ends, and mirror the folder meanwhile."""
    run.update_metadata(error=None, ended_s=None)
    with mirrored_run(run) if mlflow else nullcontext():
        try:
            yield
        except Exception as error:
            run.update_metadata(error=one_line(error))
            raise
        finally:
            run.update_metadata(ended_s=time.time())


def mirrored_run(run: RunFolder) -> AbstractContextManager[None]:
    """Mirror a run during the block and at its end, unless its sweep is being mirrored."""
    folders = _mirrored_sweeps.get(run.read_metadata().last_sweep or "", ())
    return nullcontext() if any(map(run.path.is_relative_to, folders)) else mirrored([run.path])


@contextmanager
def mirrored(folders: Sequence[Path], sweep: str = "") -> Iterator[None]:
    """Mirror these runs, or else the runs of `sweep` under these folders."""
    if must_wait_for_login_node():
        yield
        return
    follower = subprocess.Popen(
        [sys.executable, "-m", __name__, sweep, *folders],
        stdin=subprocess.PIPE,
        start_new_session=True,  # to outlive Ctrl-C and note it
    )
    _mirrored_sweeps[sweep] = folders if sweep else ()
    try:
        yield
    finally:
        _mirrored_sweeps.pop(sweep, None)
        stopped = isinstance(sys.exception(), KeyboardInterrupt | SystemExit)
        with suppress(subprocess.TimeoutExpired):
            follower.communicate(timeout=TIMEOUT_WHEN_STOPPED_S if stopped else TIMEOUT_S)


def one_line(error: Exception) -> str:
    """Without the password that an address in it may carry."""
    text = re.sub(r"//[^/\s]*@", "//", str(error).strip().partition("\n")[0])
    return text if isinstance(error, UserError) else f"{type(error).__name__}: {text[:200]}"


def _state(run: RunFolder) -> str:
    """Changes whenever there is something new to mirror."""
    paths = (run.metadata, run.config, run.history, run.metrics)
    contents = [path.read_bytes() for path in paths if path.exists()]
    return short_key(repr([run.status(), run.path.resolve(), contents]), length=16)


def _follow(sweep: str, folders: list[Path]) -> None:
    """Until standard input closes, which it also does when the parent is killed."""
    parent = threading.Thread(target=sys.stdin.read, daemon=True)
    parent.start()
    states: dict[RunFolder, str] = {}
    last = warned = False
    while not last:
        last, pause_s = not parent.is_alive(), PERIOD_S + PERIOD_S_PER_RUN * len(states)
        try:
            for run, metadata in find_runs(folders).items():
                wanted = sweep in metadata.sweeps if sweep else run.path in folders
                if wanted and states.get(run) != (state := _state(run)):
                    mirror(run)
                    states[run] = state
        except Exception as error:
            if last or not warned:
                remedy = "run `iliar track` later" if last else "it will be tried again"
                log.warning("MLflow was not updated (%s); %s.", one_line(error), remedy)
            warned, pause_s = True, RETRY_S
        parent.join(pause_s)


if __name__ == "__main__":
    logging.basicConfig(format="Warning: %(message)s")
    collect_garbage_rarely()
    _follow(sys.argv[1], [Path(folder) for folder in sys.argv[2:]])
