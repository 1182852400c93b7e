"""For `sim=replay`: the roads and the car come from recordings, and not from the config."""

import logging
from dataclasses import replace
from typing import TypeVar

import numpy as np

from iliar.car_setup import LINE_KEY, CarSetup
from iliar.config.schemas import DrivingConfig
from iliar.errors import UserError
from iliar.learning.selection import named_rows
from iliar.recording.dataset import Dataset, open_dataset
from iliar.recording.geometry import why_no_path
from iliar.recording.mixing import common_setup
from iliar.road.path import Road
from iliar.sim.recorded_road import MIN_DURATION_S, recorded_roads

Config = TypeVar("Config", bound=DrivingConfig)

log = logging.getLogger(__name__)


def recorded_world(config: Config) -> tuple[Config, list[Road]]:
    dataset, chosen = open_recordings(config)
    roads = recorded_roads(dataset, chosen)
    if not roads:
        raise UserError(f"Nothing can be replayed: {why_no_replay(dataset)}.")
    return with_recorded_car(config, dataset, chosen), list(roads)


def open_recordings(config: DrivingConfig) -> tuple[Dataset, np.ndarray]:
    """The data, and a mask of its rows that are not excluded."""
    root, exclude = config.sim.arguments["root"], config.sim.arguments["exclude"]
    dataset = open_dataset(root if isinstance(root, list) else [root])
    dataset.check_damage(max_share=1.0)
    chosen = ~named_rows(dataset, exclude, "data.exclude")
    if not chosen.any():
        raise UserError("data.exclude leaves no frame; exclude less.")
    if None in dataset.setups:
        log.info("Some chunks do not name their car, so the vehicle and camera keys stand in.")
    return with_stand_in_car(dataset, config.build_task().setup), chosen


def with_stand_in_car(dataset: Dataset, setup: CarSetup) -> Dataset:
    """The same data, in which `setup` is assumed for the chunks that name no car."""
    if None not in dataset.setups or dataset.table.empty:
        return dataset
    names = ("left", "centre", "right") if dataset.cameras == 3 else ("centre",)
    camera = setup.camera.model_copy(update={"names": names})
    setup = setup.model_copy(update={"camera": camera, "assumed": ("vehicle", "camera", LINE_KEY)})
    return replace(dataset, setups=[each or setup for each in dataset.setups])


def with_recorded_car(config: Config, dataset: Dataset, chosen: np.ndarray) -> Config:
    setup = common_setup(dataset, chosen)[0]
    assert setup is not None
    driving = {"rate_hz": setup.rate_hz, "lane_offset_m": setup.lane_offset_m}
    if (top_mps := dataset.table.speed_mps[chosen].max()) > 0:
        driving["cruise_mps"] = float(top_mps)
    controller = config.controller
    if controller.arguments.get("latency_s") == config.vehicle.latency_s:  # as it is by default
        controller = controller.changed(latency_s=setup.vehicle.latency_s)
    return config.model_copy(
        update={
            "vehicle": setup.vehicle,
            "camera": setup.camera,
            "driving": config.driving.model_copy(update=driving),
            "controller": controller,
        }
    )


def why_no_replay(dataset: Dataset) -> str:
    return why_no_path(dataset) or f"the car never drives for {MIN_DURATION_S:g} s without a break"
