"""Simulated driving saved as a person's logger would: one camera, speed and steering, no more.

    python -m benchmarks.own_recording logs/clean
    python -m benchmarks.own_recording logs/keyboard --keyboard

It writes a table with its images for each generated circuit, and prints the `convert` command.
"""

import argparse
import csv
import math
from collections import deque
from itertools import islice
from pathlib import Path

import numpy as np

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.control.base import Controller, Decision, Observation
from iliar.road.circuits import load_circuit
from iliar.sim.loop import drive
from iliar.vehicle.actuators import Actuators

REACTION_S = 0.2
SHORTEST_TAP_S = 0.1
DEAD_BAND_RAD_S = 0.08  # of steering that is overdue, before a key goes down
WANDER_M, WANDER_PERIODS_S = 0.5, (7.0, 11.0, 19.0)  # RMS
CAR_KEYS = (
    *("vehicle.wheelbase_m", "vehicle.steering_ratio", "vehicle.latency_s", "camera.height_m"),
    *("camera.pitch_down_deg", "camera.field_of_view_deg", "camera.forward_m"),
)


class KeyboardDriver(Controller):
    """An expert's wishes, late and aimed at a wandering line, as taps of full lock."""

    def __init__(self, expert: Controller, seed: int) -> None:
        super().__init__(expert.task)
        self._expert = expert
        self._phases = np.random.default_rng(seed).uniform(0, math.tau, len(WANDER_PERIODS_S))
        self.reset()

    def reset(self) -> None:
        self._expert.reset()
        late_steps = round(REACTION_S * self.task.driving.rate_hz)
        self._wishes_rad = deque([0.0] * late_steps)
        self._wheel = Actuators(self.task.vehicle.model_copy(update={"latency_s": 0.0}))
        self._overdue, self._key, self._pressed_s = 0.0, 0.0, -math.inf

    def step(self, observation: Observation) -> Decision:
        time_s, state, period_s = observation.time_s, observation.state, self.task.driving.period_s
        assert state is not None
        waves = np.sin(math.tau * time_s / np.array(WANDER_PERIODS_S) + self._phases)
        left_m = WANDER_M * math.sqrt(2 / len(waves)) * waves.sum()
        believed_m = state.to_world_frame(-1j * left_m)
        believed = state._replace(x_m=believed_m.real, y_m=believed_m.imag)
        wish = self._expert.step(observation._replace(state=believed)).command
        self._wishes_rad.append(wish.steering_rad)
        wanted_rad = self._wishes_rad.popleft()

        wheel_rad = self._wheel.advance(time_s, period_s).steering_rad
        self._overdue += (wanted_rad - wheel_rad) * period_s
        # The wheel steers on while it returns to the middle.
        returning = wheel_rad * abs(wheel_rad) / (2 * self.task.vehicle.max_steering_rate_radps)
        urge = self._overdue + wanted_rad * SHORTEST_TAP_S - returning
        if time_s >= self._pressed_s + SHORTEST_TAP_S - 1e-6:
            key = math.copysign(1, urge) if abs(urge) > DEAD_BAND_RAD_S else 0.0
            key = key if key * wanted_rad >= 0 or abs(wanted_rad) < 0.5 else 0.0
            if key and key != self._key:
                self._pressed_s = time_s
            self._key = key
        command = wish._replace(steering_rad=self._key * self.task.vehicle.max_steering_rad)
        self._wheel.send(command, time_s)
        return Decision(command)


def write_log(folder: Path, frames: int, keyboard: bool, overrides: list[str]) -> list[str]:
    """One unbroken drive. Returns the keys that describe its car to `convert`."""
    config = compose(EvaluateConfig, ["camera=front_only", "controller=pure_pursuit", *overrides])
    if keyboard:
        late_s = config.vehicle.latency_s + REACTION_S + SHORTEST_TAP_S
        config = config.model_copy(
            update={"controller": config.controller.changed(latency_s=late_s)}
        )
    road = load_circuit(str(config.circuit))
    driver = config.build_controller(road)
    folder.mkdir(parents=True)
    sim = config.build_sim(config.build_world(road, config.seed))
    with sim, (folder / "driving_log.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["time_s", "image", "steering_rad", "speed_mps"])
        steps = drive(sim, KeyboardDriver(driver, config.seed) if keyboard else driver)
        for number, step in enumerate(islice(steps, frames)):
            if step.departed:
                raise RuntimeError(f"The driver left {road.name} after {step.time_s:.0f} s.")
            (folder / f"{number:05d}.jpg").write_bytes(sim.frames().centre)
            values = (step.sent.steering_rad, step.state.speed_mps)
            table.writerow([step.time_s, f"{number:05d}.jpg", *values])
    values = config.build_task().setup.by_key()
    return [f"{key}={values[key]}" for key in CAR_KEYS]


def write_logs(folder: Path, seeds: range, keyboard: bool, overrides: list[str]) -> list[str]:
    """A minute on each generated circuit. Returns the keys for `convert`."""
    expert = [] if keyboard else ["controller=mpc"]
    for seed in seeds:
        words = [f"circuit=random:{seed}", f"seed={seed}", *expert, *overrides]
        keys = write_log(folder / f"drive_{seed}", 1200, keyboard, words)
    return keys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keyboard", action="store_true")
    parser.add_argument("--circuits", type=int, default=10, help="a minute on each")
    parser.add_argument("--first", type=int, default=1, help="the first circuit's seed")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.circuits)
    keys = write_logs(options.folder, seeds, options.keyboard, [])
    print(f"iliar convert source={options.folder}", *keys)


if __name__ == "__main__":
    main()
