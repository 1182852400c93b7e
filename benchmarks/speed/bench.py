"""Runs the sides of a comparison, and makes the inputs that stages share."""

import copy
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

PROJECT = Path(__file__).resolve().parents[2]
PEER_REMEDIES = {
    "do-mpc": "run `make bench`, which installs it",
    "donkeycar": "put python3.12 on PATH, or run `make bench PYTHON312=/path/to/python3.12`",
}
# Albumentations, which donkeycar imports, looks for a newer version of itself unless told not to.
ENVIRONMENT = {"NO_ALBUMENTATIONS_UPDATE": "1", "MPLBACKEND": "agg", "CUDA_VISIBLE_DEVICES": ""}
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
UNTRACKED = ("closing_drive=none", "tracking.enabled=false")
GENERATED = "random:900000001-900000003"
ROAD_KEYS = (
    *("conversion.speed_mps=12.5", "vehicle.wheelbase_m=2.85", "vehicle.steering_ratio=14.8"),
    *("camera.field_of_view_deg=17", "camera.height_m=1.4", "camera.pitch_down_deg=0.2"),
)
FIRST_RELEASE = "ec9b904"
POLL_S = 0.01


class Skipped(Exception):
    """Says what is missing, and how to get it."""


class Failed(Exception):
    pass


class Side(NamedTuple):
    value: Any
    peak_mb: float | None = None  # resident, of its largest process

    def map(self, function: Callable[[Any], Any]) -> "Side":
        return self._replace(value=function(self.value))


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


class Bench:
    def __init__(self, folder: Path, resnet_run: Path | None) -> None:
        self.folder, self.resnet_run = folder, resnet_run
        self._environment = ENVIRONMENT | {"PYTHONPATH": str(PROJECT)}

    def with_avx2_only(self) -> "Bench":
        """As on a processor without bf16 or AVX-512."""
        older = copy.copy(self)
        older._environment = self._environment | AVX2_ONLY
        return older

    def with_first_release(self) -> "Bench":
        """With the code of version 0.1, on the same libraries."""
        code, released = self.folder / "release", copy.copy(self)
        if not code.exists():
            archive = self.folder / "release.tar"
            try:
                self.run("git", "-C", PROJECT, "archive", "--output", archive, FIRST_RELEASE)
            except Failed as error:
                raise Skipped("Version 0.1 is not here; clone the whole history.") from error
            shutil.unpack_archive(archive, code, filter="data")
        released._environment = self._environment | {"PYTHONPATH": str(code)}
        return released

    def run(
        self, *command: Any, status: int = 0, stop: Callable[[float], bool] | None = None
    ) -> Side:
        """Seconds until the command ends, or until `stop`, given the seconds so far, ends it."""
        words = [str(word) for word in command]
        environment = os.environ | self._environment
        with tempfile.TemporaryFile("w+") as log:
            began_s = time.perf_counter()
            child = subprocess.Popen(
                words, cwd=self.folder, env=environment, stdout=log, stderr=log, process_group=0
            )
            ended = 0
            try:
                while not ended and not (stop and stop(time.perf_counter() - began_s)):
                    time.sleep(POLL_S)
                    ended, result, usage = os.wait4(child.pid, os.WNOHANG)
                elapsed_s = time.perf_counter() - began_s
            finally:
                if not ended:
                    os.killpg(child.pid, signal.SIGTERM)
                    _, result, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(result)
            if ended and child.returncode != status:
                log.seek(0)
                raise Failed(f"{' '.join(words)}\n{log.read()[-2000:]}")
        return Side(elapsed_s, usage.ru_maxrss / 1024)

    def iliar(self, *words: Any, **options: Any) -> Side:
        return self.run(sys.executable, "-m", "iliar", *words, **options)

    def call(self, function: str, *arguments: Any, peer: str | None = None) -> Side:
        """What "module:function" of this package returns, in a new process."""
        answer = self.folder / "answer.json"
        side = self.run(
            self.peer_python(peer) if peer else sys.executable,
            *("-m", f"{__package__}.timing", f"{__package__}.{function}"),
            json.dumps(arguments, default=str),
            answer,
        )
        return side._replace(value=json.loads(answer.read_text()))

    def peer_python(self, peer: str) -> Path:
        environment = PROJECT / f".venv-{peer}"
        if not (environment / ".installed").exists():
            raise Skipped(f"{peer} is not installed; {PEER_REMEDIES[peer]}.")
        return environment / "bin" / "python"

    def made(self, name: str, *words: Any) -> Path:
        """The folder that a command writes, which runs only for the first stage that asks."""
        out = self.folder / name
        if not out.exists():
            self.iliar(*words, f"out={name}")
        return out

    def frames(self, count: int) -> Path:
        return self.made(f"frames_{count}", "collect", f"frames={count}", "episode_frames=100")

    def metrics(self, name: str, *words: Any) -> dict[str, Any]:
        """Of a command that can leave out its report."""
        return json.loads((self.made(name, *words, "report=false") / "metrics.json").read_text())

    def drive(self, model: Path, circuits: str, *words: str) -> dict[str, Any]:
        words += (f"controller.model_path={model.name}", f"circuit={circuits}")
        return self.metrics(f"drive_{model.name}", "evaluate", *words)

    def real(self, name: str) -> Path:
        path = Path(os.environ.get("ILIAR_REAL_DATA", ""), name).resolve()
        if not path.exists():
            raise Skipped(f"Set ILIAR_REAL_DATA to a folder that has {name} in it.")
        return path

    def tub(self) -> tuple[Path, Path]:
        """A copy of the real tub, and the same as chunks."""
        folder = self.folder / "tub"
        if not folder.exists():
            shutil.copytree(self.real("donkeycar"), folder)
            for path in (folder, *folder.rglob("*")):
                path.chmod(0o700)  # donkeycar opens a tub for writing, even to read it
        return folder, self.made("tub_data", "convert", "source=tub")

    def road(self) -> Path:
        """The real road video as chunks."""
        source = f"source='{self.real('road/drive.csv')}'"
        return self.made("road_data", "convert", source, *ROAD_KEYS)
