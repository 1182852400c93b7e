"""The one driving loop: collection, evaluation and DAgger all run through it."""

import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from iliar.control.base import Controller, Decision, Observation
from iliar.control.speed import SpeedProfile
from iliar.road.path import Projection, Tracker
from iliar.sim.base import Simulator
from iliar.sim.sensors import PoseSensor
from iliar.vehicle.messages import Command, Measurements, State, Telemetry

Disturbance = Callable[[Command, float], Command]


class Step(NamedTuple):
    """One instant of a drive. Until the next is asked for, the simulator still shows it."""

    time_s: float
    state: State
    projection: Projection  # onto the line to follow
    label: Decision  # the teacher's if there is one, or else the driver's
    sent: Command
    departed: bool  # the car's centre is off the road; the next step starts on its line
    controller_s: float

    def telemetry(self) -> Telemetry:
        state, command = self.state, self.label.command
        off_rad = state.heading_rad - self.projection.heading_rad
        cte_rate_mps = state.speed_mps * math.sin(off_rad) + state.lateral_speed_mps * math.cos(
            off_rad
        )
        measurements = Measurements(
            *command[:3], state.speed_mps, self.projection.cte_m, cte_rate_mps
        )
        return Telemetry(measurements, *state[:3], self.label.predicted_xy_m, self.label.confidence)


def drive(
    sim: Simulator,
    driver: Controller,
    *,
    teacher: Controller | None = None,
    disturb: Disturbance | None = None,
    start_m: float | None = None,
    sensor: PoseSensor | None = None,
) -> Iterator[Step]:
    """Drive from where the car is, for as long as steps are asked for and the simulator has any.

    A `teacher` rides along and says what it would do. `disturb` changes the driver's command on
    its way to the car, unknown to both. `start_m` settles the branch if the start is a crossing.
    A `sensor` gives the driver its pose; without one it knows the truth, as a teacher always does.
    """
    driving = driver.task.driving
    road = sim.world.road.lane(driving.lane_offset_m)
    profile = SpeedProfile(road, driving)
    rear_axle, centre = Tracker(road, start_m), Tracker(road, start_m)
    half_wheelbase_m = sim.world.vehicle.wheelbase_m / 2
    last_command: Command | None = None
    while True:
        state = sim.state
        projection = rear_axle.update(*state[:3])
        departed = sim.has_departed(
            centre.update(*state.ahead(half_wheelbase_m), state.heading_rad)
        )

        observation = _observe(sim, driver)
        if sensor is not None and observation.state is not None:
            observation = observation._replace(state=sensor.read(sim.time_s, state))
        started_s = time.perf_counter()
        label = decision = driver.step(observation)
        controller_s = time.perf_counter() - started_s
        if not driver.uses_road:
            label = decision.in_world_frame(state)
        if teacher is not None:
            label = teacher.step(_observe(sim, teacher)._replace(sent_instead=last_command))
        sent = last_command = decision.command
        if disturb is not None:
            sent = disturb(sent, state.speed_mps)
        yield Step(sim.time_s, state, projection, label, sent, departed, controller_s)
        if sim.has_ended:
            return
        sim.step(sent, driving.period_s)
        if departed:
            speed_mps = min(max(state.speed_mps, 0.0), float(profile.at(projection.progress_m)))
            offset_m = driving.lane_offset_m
            sim.put_back(sim.world.on_centre_line(projection.progress_m, speed_mps, offset_m))
            last_command = None
            for part in (driver, teacher, sensor):
                if part is not None:
                    part.reset()


def _observe(sim: Simulator, controller: Controller) -> Observation:
    state = sim.state
    return Observation(
        sim.time_s,
        state.speed_mps,
        state if controller.uses_road else None,
        sim.frames() if controller.uses_cameras else None,
        sim.sent_instead,
    )
