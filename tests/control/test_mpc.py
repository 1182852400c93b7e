import itertools

import casadi as ca
import numpy as np
import pytest

from iliar.control.base import Observation
from iliar.control.mpc_problem import tracking_errors
from iliar.road.circuits import load_circuit
from iliar.sim.loop import drive
from iliar.sim.noise import Noise, SteeringNoise
from iliar.vehicle.messages import State
from tests.driving import circle, configured, laps, rms, straight

STEPS = 30


def converged_solver(config):
    """The classic cost, written out again for IPOPT."""
    plan, given = ca.SX.sym("plan", 2 * STEPS), ca.SX.sym("given", 3 + 5 * STEPS)
    model = tracking_errors(STEPS, 0.05, config.vehicle.wheelbase_m)
    errors, _ = model(plan, given[0], ca.reshape(given[3:], STEPS, 5))
    wheel, acceleration = plan[:STEPS], plan[STEPS:]
    cost = (
        2000 * ca.sumsqr(errors)
        + 10000 * ca.sumsqr(wheel)
        + 2000 * ca.sumsqr(acceleration)
        + 100000 * ca.sumsqr(ca.diff(ca.vertcat(given[1], wheel)))
        + 2000 * ca.sumsqr(ca.diff(ca.vertcat(given[2], acceleration)))
    )
    options = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "tol": 1e-9}}
    return ca.nlpsol("converged", "ipopt", {"x": plan, "p": given, "f": cost / 2000}, options)


@pytest.mark.parametrize("push_mps2", [0.0, 1.5], ids=["corners", "recoveries"])
def test_the_first_command_is_that_of_a_converged_solve(push_mps2):
    config, road = configured(), load_circuit("circuit3")
    mpc, solves = config.build_controller(road), []
    fast_solve = mpc.solver.solve

    def noting_solve(guess, speed_mps, reference, previous, factor):
        solution = fast_solve(guess, speed_mps, reference, previous, factor)
        solves.append((np.r_[speed_mps, previous, reference.ravel()], guess, solution[0][0]))
        return solution

    mpc.solver.solve = noting_solve
    sim = config.build_sim(config.build_world(road, 0))
    sim.place(sim.world.on_centre_line(100.0, 8.0))
    noise = SteeringNoise(
        Noise(lateral_mps2=push_mps2, correlation_s=1, spread=1), config.vehicle, 0.05, 0
    )
    steps = list(itertools.islice(drive(sim, mpc, disturb=noise), 750))
    assert max(abs(step.label.command.steering_rad) for step in steps) > 3

    ipopt, gaps_rad = converged_solver(config), []
    for given, guess, wheel_rad in solves[::5]:
        best = ipopt(x0=guess, p=given, lbx=mpc.solver.lower, ubx=mpc.solver.upper)["x"]
        assert ipopt.stats()["success"]
        gaps_rad.append(17.3 * abs(float(best[0]) - wheel_rad))
    assert np.percentile(gaps_rad, 99) < 0.02


def test_compensation_is_what_keeps_it_on_the_road():
    on = laps("circuit=circuit2 laps=0.25")
    off = laps("circuit=circuit2 laps=0.25 controller.latency_s=0")
    assert rms(off["cte_m"]) > 10 * rms(on["cte_m"])


def test_at_20_mps_it_is_steady_only_because_it_calms_down():
    fast = "driving.cruise_mps=20 laps=0.4"
    calm = laps(fast, circle(150.0))
    assert calm["speed_mps"].max() > 19.5 and np.abs(calm["cte_m"]).max() < 0.5
    assert np.abs(laps(f"{fast} controller.calm_above_mps=99", circle(150.0))["cte_m"]).max() > 1


def test_a_lower_limit_on_lateral_acceleration_is_kept():
    log = laps("driving.max_lateral_mps2=2", circle(20.0))
    assert 1.3 < np.abs(log["speed_mps"] * log["yaw_rate_radps"]).max() <= 2


def test_a_failed_solve_follows_the_last_plan_which_ends_in_braking():
    mpc, state = configured().build_controller(straight()), State(20.0, 1.0, 0.0, 10.0)
    fast_solve, plans = mpc.solver.solve, []
    mpc.solver.solve = lambda *problem: plans.append(fast_solve(*problem)) or plans[-1]
    assert not mpc.step(Observation(0.0, 10.0, state)).fallback
    planned_rad = 17.3 * plans[0][0][1:STEPS]

    mpc.solver.solve = lambda *problem: None
    decisions = [mpc.step(Observation(tick / 20, 10.0, state)) for tick in range(1, 40)]
    assert all(each.fallback and not len(each.predicted_xy_m) for each in decisions)
    assert [each.command.steering_rad for each in decisions[: STEPS - 1]] == pytest.approx(
        planned_rad
    )
    assert decisions[-1].command.brake_nm > 2000


def test_the_solver_reports_a_problem_that_is_not_finite():
    solver = configured().build_controller(straight()).solver
    assert solver.solve(np.zeros(60), 10.0, np.full((5, STEPS), np.nan), np.zeros(2)) is None


def test_the_predicted_path_starts_after_the_delay_and_returns_to_the_line():
    mpc = configured().build_controller(straight())
    path_m = mpc.step(Observation(0.0, 10.0, State(20.0, 1.0, 0.0, 10.0))).predicted_xy_m
    assert path_m.shape == (STEPS, 2)
    assert path_m[0] == pytest.approx((25.0, 1.0), abs=0.05)
    assert abs(path_m[-1, 1]) < 0.2
