"""Short simulated drives that come in through `convert`, as a person's own would."""

import numpy as np

from benchmarks.own_recording import write_log
from iliar.config.compose import compose
from iliar.config.data import ConvertConfig
from iliar.workflows.convert import convert


def slalom(folder):
    x_m = np.arange(0, 500, 4.0)
    folder.mkdir(parents=True, exist_ok=True)
    points_m = np.c_[x_m, 10 * np.cos(x_m / 20) * np.cos(x_m / 150)]
    np.savetxt(folder / "slalom.csv", points_m, delimiter=",", header="x_m,y_m", comments="")
    return folder / "slalom.csv"


def logged(folder, frames, keyboard=False):
    """The log's folder, and the keys that truly describe its car."""
    return folder, write_log(folder, frames, keyboard, [f"circuit={slalom(folder.parent)}"])


def converted(log, out, *changes):
    folder, keys = log
    return convert(compose(ConvertConfig, [f"source={folder}", f"out={out}", *keys, *changes]))
