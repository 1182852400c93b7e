"""Short ways for tests to get a config, a road and a drive."""

from functools import cache

import numpy as np

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.control.base import Task
from iliar.road.circuits import load_circuit
from iliar.road.fit import fit_road
from iliar.workflows.evaluate import drive_laps


@cache
def configured(overrides=""):
    return compose(EvaluateConfig, ["report=false", *overrides.split()])


def task(overrides="", road=None):
    config = configured(overrides)
    return Task(config.vehicle, config.driving, road)


def laps(overrides="", road=None):
    config = configured(overrides)
    return drive_laps(config, road or load_circuit(config.circuit), lambda _: None)[0]


def straight(length_m=300.0):
    return fit_road([(0, 0), (length_m, 0)])


def circle(radius_m):
    angles_rad = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    return fit_road(radius_m * np.c_[np.sin(angles_rad), 1 - np.cos(angles_rad)])


def figure_of_eight(size_m=80.0):
    """It starts on its own crossing."""
    angles_rad = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    return fit_road(size_m * np.c_[np.sin(angles_rad), np.sin(2 * angles_rad) / 2])


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
