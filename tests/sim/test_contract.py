"""What every simulator must do. `tests/gazebo` runs the same class against Gazebo."""

import math
from itertools import islice

import numpy as np
import pytest

from iliar.camera import jpeg
from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.road.circuits import load_circuit
from iliar.sim.loop import drive
from iliar.vehicle.messages import REVERSE, Command, State

PERIOD_S = 0.05


def hold(sim, command, duration_s, period_s=PERIOD_S):
    for _ in range(round(duration_s / period_s)):
        sim.step(command, period_s)
    return sim.state


def start(sim, speed_mps):
    sim.place(State(0.0, 0.0, 0.0, speed_mps))


def road_share(picture):
    """How much of the ground in view is grey and not green."""
    rgb = jpeg.decode(picture).astype(int)
    ground = rgb[len(rgb) // 2 :]
    return np.mean(ground[..., 1] - ground[..., 2] < 15)


class TestSimulator:
    name = "builtin"

    @pytest.fixture(scope="class")
    @classmethod
    def config(cls):
        overrides = ["circuit=circuit1", "camera.width_px=160", "camera.height_px=96"]
        return compose(EvaluateConfig, [f"sim={cls.name}", *overrides])

    @pytest.fixture(scope="class")
    @classmethod
    def started(cls, config):
        with config.build_sim(config.build_world(load_circuit(config.circuit), 0)) as sim:
            yield sim, sim.time_s, sim.state, sim.frames()

    @pytest.fixture
    def sim(self, started):
        return started[0]

    def test_starts_at_rest_on_the_start_line(self, started):
        sim, time_s, state, frames = started
        assert time_s == 0
        assert state == pytest.approx(sim.world.on_centre_line(0), abs=1e-6)
        assert road_share(frames.centre) > 0.8

    def test_only_steps_move_the_clock(self, sim):
        before_s = sim.time_s
        start(sim, 10)
        state = sim.state
        sim.frames()
        assert (sim.time_s, sim.state) == (before_s, state)
        sim.step(None, 0.25)
        assert sim.time_s == pytest.approx(before_s + 0.25)

    def test_a_period_that_is_no_multiple_of_the_step_does_not_drift(self, sim):
        distances_m = []
        for period_s in (PERIOD_S, 1 / 30, 1 / 160):
            start(sim, 10)
            distances_m.append(hold(sim, Command(), 2, period_s).x_m)
        assert distances_m == pytest.approx([distances_m[0]] * 3, abs=0.06)

    @pytest.mark.parametrize("state", [State(40, -30, 2.5, 12, 0.2, 0.1), State(0, 0, -9.0, -2)])
    def test_place_sets_the_state_whatever_came_before(self, sim, state):
        for _ in range(2):
            sim.place(state)
            assert sim.state == pytest.approx(state, abs=1e-6)
            hold(sim, Command(5, 0.5), 1.5)

    def test_place_straightens_the_wheels_and_drops_commands_in_flight(self, sim):
        start(sim, 5)
        hold(sim, Command(8, 1), 1)
        start(sim, 5)
        state = hold(sim, None, 1)
        assert state.heading_rad == pytest.approx(0, abs=1e-3)
        assert 4.5 < state.speed_mps < 5

    def test_a_command_acts_after_the_latency(self, sim):
        start(sim, 0)
        early = hold(sim, Command(0, 0.5), sim.world.vehicle.latency_s)
        assert early.speed_mps == pytest.approx(0, abs=1e-4)
        assert hold(sim, Command(0, 0.5), PERIOD_S).speed_mps > 0.1

    def test_throttle_gives_the_vehicles_torque(self, sim):
        start(sim, 0)
        state = hold(sim, Command(0, 0.5), sim.world.vehicle.latency_s + 1)
        assert state.speed_mps == pytest.approx((2000 - 166.8 - 60) / 0.36 / 1700, rel=0.03)

    def test_the_brake_overrides_throttle_and_holds_the_car(self, sim):
        start(sim, 8)
        stopped = hold(sim, Command(0, 1, 3000), 3)
        assert stopped.x_m == pytest.approx(8 * 0.45 + 7.9**2 / 2 / 5.2, rel=0.05)
        later = hold(sim, Command(0, 1, 3000), 1)
        assert later == pytest.approx(State(stopped.x_m), abs=2e-3)

    def test_reverse_gear_drives_backwards(self, sim):
        start(sim, 0)
        state = hold(sim, Command(0, 0.3, 0, REVERSE), 2)
        assert state.speed_mps < -1
        assert state.x_m < -1

    def test_silence_stops_the_car(self, sim):
        start(sim, 10)
        sim.step(Command(0, 0.3), PERIOD_S)
        assert hold(sim, None, 3).speed_mps == pytest.approx(0, abs=1e-3)

    @pytest.mark.parametrize("steering_rad", [3.0, -3.0, 50.0])
    def test_steering_turns_by_the_ratio_up_to_the_limit(self, sim, steering_rad):
        start(sim, 3)
        state = hold(sim, Command(steering_rad, 0.07), 2)
        expected_per_m = math.tan(min(steering_rad, 10.05) / 17.3) / 2.65
        assert state.yaw_rate_radps / state.speed_mps == pytest.approx(expected_per_m, rel=0.04)
        assert state.y_m * steering_rad > 0

    def test_steering_is_no_faster_than_its_rate(self, sim):
        start(sim, 3)
        state = hold(sim, Command(10, 0.07), sim.world.vehicle.latency_s + 0.3)
        reached_per_m = math.tan(0.3 * 13.963 / 17.3) / 2.65
        assert state.yaw_rate_radps / state.speed_mps == pytest.approx(reached_per_m, rel=0.12)

    def test_the_heading_keeps_counting(self, sim):
        start(sim, 5)
        assert hold(sim, Command(10, 0.15), 5).heading_rad > 1.2 * math.pi

    def test_tyres_saturate(self, sim):
        start(sim, 25)
        first = hold(sim, Command(6), 1)
        second = hold(sim, Command(6), 0.5)
        velocities_mps = [
            complex(state.speed_mps, state.lateral_speed_mps) * np.exp(1j * state.heading_rad)
            for state in (first, second)
        ]
        assert 7 < abs(velocities_mps[1] - velocities_mps[0]) / 0.5 < 11

    def test_a_command_that_is_not_finite_is_ignored(self, sim):
        start(sim, 5)
        assert 4.5 < hold(sim, Command(math.nan, math.inf), 1).speed_mps < 5

    def test_frames_are_jpegs_of_the_rigs_size(self, sim):
        assert [jpeg.decode(picture).shape for picture in sim.frames()] == [(96, 160, 3)] * 3

    def test_the_left_camera_looks_left(self, sim):
        line = sim.world.on_centre_line(0)
        sim.place(line._replace(y_m=line.y_m + 4.5))
        left, centre, right = map(road_share, sim.frames())
        assert left + 0.2 < centre < right - 0.2

    def test_frames_show_the_present_pose(self, sim):
        sim.place(sim.world.on_centre_line(100, 10))
        before = sim.frames()
        state = hold(sim, Command(), 0.1)
        moved = sim.frames()
        sim.place(State(900, 900))
        assert road_share(sim.frames().centre) < 0.05
        sim.place(state)
        pictures = (jpeg.decode(each.centre).astype(int) for each in (before, moved, sim.frames()))
        old, new, again = pictures
        assert np.abs(new - again).mean() < np.abs(new - old).mean() / 4

    def test_the_same_commands_give_the_same_drive(self, sim):
        ends = []
        for _ in range(2):
            start(sim, 8)
            ends.append(hold(sim, Command(1.5, 0.3), 2))
        assert ends[0] == pytest.approx(ends[1], abs=1e-3)

    def test_the_mpc_takes_a_corner(self, sim, config):
        sim.place(sim.world.on_centre_line(80, 10))
        controller = config.build_controller(sim.world.road)
        steps = list(islice(drive(sim, controller), 300))
        assert steps[-1].projection.progress_m > 220
        assert max(abs(step.projection.cte_m) for step in steps) < 0.25
