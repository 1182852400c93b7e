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

from iliar.errors import UserError
from iliar.learning import mlflow_store
from iliar.learning.run_folder import RunFolder, find_runs

PERIOD_S = 2.0
PERIOD_S_PER_RUN = 0.2  # so that a large sweep does not hammer a shared file system
RETRY_S = 30.0
LAST_UPDATE_S = 600.0
LAST_UPDATE_WHEN_STOPPED_S = 3.0

log = logging.getLogger(__name__)
_mirrored_here: dict[str, Sequence[Path]] = {}  # sweeps and their folders


def must_wait_for_login_node() -> bool:
    """Nodes that write one SQLite file over a network file system corrupt it."""
    on_sqlite = mlflow_store.tracking_uri().startswith("sqlite")
    return on_sqlite and "SLURM_JOB_ID" in os.environ


@contextmanager
def tracked(run: RunFolder, mlflow: bool) -> Iterator[None]:
    """Note in a claimed run's `run.json` how the block ends, and mirror the folder meanwhile."""
    run.update_about(error=None, ended_s=None)
    with mirrored_run(run) if mlflow else nullcontext():
        try:
            yield
        except Exception as error:
            run.update_about(error=one_line(error))
            raise
        finally:
            run.update_about(ended_s=time.time())


def mirrored_run(run: RunFolder) -> AbstractContextManager[None]:
    """Mirror a run during the block and at its end."""
    folders = (each for name in run.read_about().sweeps for each in _mirrored_here.get(name, ()))
    if any(map(run.path.is_relative_to, folders)):
        return nullcontext()  # which saves a local sweep from loading MLflow for each job
    return _followed("", [run.path])


@contextmanager
def mirrored_sweep(sweep: str, folders: Sequence[Path]) -> Iterator[None]:
    _mirrored_here[sweep] = folders
    try:
        with _followed(sweep, folders):
            yield
    finally:
        del _mirrored_here[sweep]


@contextmanager
def _followed(sweep: str, folders: Sequence[Path]) -> Iterator[None]:
    if must_wait_for_login_node():
        yield
        return
    follower = subprocess.Popen(
        [sys.executable, "-m", __name__, sweep, *folders],
        stdin=subprocess.PIPE,
        start_new_session=True,  # to outlive Ctrl-C and note it
    )
    assert follower.stdin is not None
    wait_s = LAST_UPDATE_S
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        wait_s = LAST_UPDATE_WHEN_STOPPED_S
        raise
    finally:
        follower.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            follower.wait(wait_s)


def one_line(error: Exception) -> str:
    """Without the password that an address in it may carry."""
    text = re.sub(r"//[^/\s]*@", "//", str(error).strip().partition("\n")[0])
    return text if isinstance(error, UserError) else f"{type(error).__name__}: {text[:200]}"


def _follow(sweep: str, folders: list[Path]) -> None:
    """Until standard input closes, which it also does when the parent is killed."""
    parent_done = threading.Thread(target=sys.stdin.read, daemon=True)
    parent_done.start()
    states: dict[RunFolder, str] = {}
    warned = False
    while True:
        last = not parent_done.is_alive()
        pause_s = PERIOD_S + PERIOD_S_PER_RUN * len(states)
        try:
            _mirror_changes(sweep, folders, states)
        except Exception as error:
            if last or not warned:
                remedy = "run `iliar track` later" if last else "it will be tried again"
                log.warning(
                    "MLflow was not updated (%s). The run's folder has everything; %s.",
                    one_line(error),
                    remedy,
                )
            warned, pause_s = True, RETRY_S
        if last:
            return
        parent_done.join(pause_s)


def _mirror_changes(sweep: str, folders: list[Path], states: dict[RunFolder, str]) -> None:
    for run, about in find_runs(folders).items():
        if sweep in about.sweeps if sweep else run.path in folders:
            state = mlflow_store.state_of(run, run.status())
            if states.get(run) != state:
                mlflow_store.mirror(run)
                states[run] = state


if __name__ == "__main__":
    logging.basicConfig(format="Warning: %(message)s")
    _follow(sys.argv[1], [Path(folder) for folder in sys.argv[2:]])
