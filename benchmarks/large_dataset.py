"""How indexing, reopening and an epoch grow with a dataset.

    python benchmarks/large_dataset.py FOLDER_OF_CHUNKS [MORE_FOLDERS]

It deletes each folder's index first. Copies of one recording will not do as data, because the
validation split holds out every copy of a frame.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from iliar.recording.dataset import open_dataset
from iliar.recording.index import INDEX_NAME

ONE_EPOCH = "trainer.max_epochs=1 closing_drive=none tracking.enabled=false"


def measure(root: Path) -> None:
    (root / INDEX_NAME).unlink(missing_ok=True)
    marks_s = [time.perf_counter()]
    for _ in range(2):
        frames = len(open_dataset([root]).table)
        marks_s.append(time.perf_counter())
    with tempfile.TemporaryDirectory() as out:
        keys = [*ONE_EPOCH.split(), f"data.root='{root}'", f"out={out}"]
        training = subprocess.Popen([sys.executable, "-m", "iliar.train", *keys])
        _, status, usage = os.wait4(training.pid, 0)
    if status:
        sys.exit("Training failed; its error is above.")
    marks_s.append(time.perf_counter())
    index_s, reopen_s, train_s = np.diff(marks_s)
    print(
        f"{frames} frames: index {index_s:.1f} s, reopen {reopen_s:.2f} s, "
        f"train for one epoch {train_s:.0f} s in {usage.ru_maxrss / 2**20:.1f} GB",
        flush=True,
    )


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        measure(Path(folder))
