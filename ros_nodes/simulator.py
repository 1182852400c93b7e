"""Whichever simulator the config names, in real time, on the car's topics."""

import math
import statistics

from rosgraph_msgs.msg import Clock

from iliar.config.ros import SimulatorConfig, changed
from iliar.control.speed import SpeedProfile
from iliar.road.circuits import load_circuit
from iliar.road.path import Tracker
from iliar.sim.base import Simulator

from . import topics
from .car_topics import CarTopics
from .geometry import to_stamp
from .node import IliarNode


class SimulatorNode(IliarNode[SimulatorConfig]):
    def __init__(self) -> None:
        super().__init__("simulator", SimulatorConfig)
        config = self.config
        if not config.spawn_car and "spawn_car" in config.sim.arguments:
            config = changed(config, {"sim.spawn_car": False})
        road = load_circuit(config.circuit, config.vehicle)
        self._sim = config.build_sim(config.build_world(road, config.seed))
        self._clock_publisher = self.create_publisher(Clock, "/clock", topics.RELIABLE)
        self._car: CarTopics | None = None
        if config.spawn_car and config.sim.arguments.get("spawn_car", True):
            self._sim.frames()  # the first can take seconds, and then no one should be waiting
            self._car = CarTopics(self, self._sim)
            self._laps = LapLog(self, self._sim)
        self._period_s = config.driving.period_s / config.ros.real_time_factor
        self._timer = self.every(self._period_s, self._step)

    def close(self) -> None:
        self._sim.close()

    def _step(self) -> None:
        """A command that answers one step's messages counts as sent at that step's time."""
        command = self._car.commands.take() if self._car else None
        self._sim.step(command, self.config.driving.period_s)
        if self._car:
            self._laps.watch()
        self._clock_publisher.publish(Clock(clock=to_stamp(self._sim.time_s)))
        if self._car:
            self._car.publish()
        # After a late step, the controller still needs its time to answer.
        if self._timer.time_until_next_call() / 1e9 < self._period_s / 4:
            self._timer.reset()


class LapLog:
    """Tells of laps and departures, and puts a car that left the road back on it."""

    def __init__(self, node: SimulatorNode, sim: Simulator) -> None:
        self._sim, self._logger = sim, node.get_logger()
        self._put_back = node.config.ros.put_back
        self._offset_m = node.config.driving.lane_offset_m
        self._line = sim.world.road.lane(self._offset_m)
        self._profile = SpeedProfile(self._line, node.config.driving)
        self._tracker, self._rear_axle = Tracker(self._line, 0.0), Tracker(self._line, 0.0)
        if self._offset_m:
            sim.place(sim.world.on_centre_line(0.0, 0.0, self._offset_m))
        self._laps = self._departures = 0
        self._lap_started_s: float | None = None
        self._off_road = False
        self._squared_cte_m2: list[float] = []

    def watch(self) -> None:
        sim, world, state = self._sim, self._sim.world, self._sim.state
        centre_m = state.ahead(world.vehicle.wheelbase_m / 2)
        here = self._tracker.update(*centre_m, state.heading_rad)
        if self._lap_started_s is None and state.speed_mps > 0.01:
            self._lap_started_s = sim.time_s
        if self._lap_started_s is not None:
            self._squared_cte_m2.append(self._rear_axle.update(*state[:3]).cte_m ** 2)
        if here.margin_m < 0 and not self._off_road:
            self._departures += 1
            self._logger.warning(f"The car left the road at {here.progress_m:.0f} m.")
        self._off_road = here.margin_m < 0
        if self._off_road and self._put_back:
            speed_mps = min(max(state.speed_mps, 0.0), float(self._profile.at(here.progress_m)))
            sim.place(world.on_centre_line(here.progress_m, speed_mps, self._offset_m))
        if self._lap_started_s and here.progress_m >= (self._laps + 1) * self._line.length_m:
            self._laps += 1
            lap_s = sim.time_s - self._lap_started_s
            cte_m = math.sqrt(statistics.fmean(self._squared_cte_m2))
            self._logger.info(
                f"Lap {self._laps}: {lap_s:.1f} s, mean speed {self._line.length_m / lap_s:.2f} "
                f"m/s, CTE RMS {cte_m:.3f} m, {self._departures} departures."
            )
            self._squared_cte_m2.clear()
            self._lap_started_s, self._departures = sim.time_s, 0
