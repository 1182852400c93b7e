"""Starting commands as a user would, and waiting for what they do."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from iliar.learning.run_folder import RUNS, find_runs

SCRIPTS = Path(__file__).parents[2] / "slurm"
PATIENCE_S = 900  # only so that a hang ends


@contextmanager
def started(verb, arguments, **options):
    process = subprocess.Popen([sys.executable, "-m", f"iliar.{verb}", *arguments], **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def iliar(verb, arguments=()):
    with started(verb, arguments) as process:
        return process.wait(PATIENCE_S)


def slurm(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def sbatch(script, arguments, *options):
    return slurm(
        "sbatch", "--parsable", "--cpus-per-task=1", *options, SCRIPTS / script, *arguments
    )


def in_queue(job):
    return job in slurm("squeue", "--noheader", "--format=%F").split()


def finish(job):
    """Wait for a job, and return what it printed."""
    wait_for(lambda: not in_queue(job))
    printed = "".join(path.read_text() for path in Path().glob(f"slurm-{job}*.out"))
    records = slurm("scontrol", "--oneliner", "show", "job", job).splitlines()
    assert all("JobState=COMPLETED" in record for record in records), printed
    return printed


def wait_for(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.2)
    return result


def wait_for_pause(alive):
    wait_for(lambda: Path("paused").exists() or not alive())
    assert alive(), "the job ended before it paused"


def only_run():
    (run,) = find_runs([RUNS])
    return run
