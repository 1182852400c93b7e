"""do-mpc on the problems that iliar's MPC solved, in order and warm-started, as it is meant to be.

It is handed the projected state and the sampled road, which iliar's time includes making.
"""

import json
import time
from pathlib import Path
from typing import Any

import casadi as ca
import do_mpc
import numpy as np


def solve(problems_file: str) -> dict[str, float]:
    given = json.loads(Path(problems_file).read_text())
    mpc = _controller(given)
    road = mpc.get_tvp_template()
    mpc.set_tvp_fun(lambda _: road)
    mpc.setup()
    mpc.set_initial_guess()
    durations_s, gaps_rad = [], []
    for speed_mps, reference, previous, our_wheel_rad in given["problems"]:
        # Nothing can change the cost of the first state, so any reference will do for it.
        road.master = ca.DM(np.ravel([reference[0], *reference]))
        mpc.u0 = np.array(previous)
        began_s = time.perf_counter()
        command = mpc.make_step(np.array([0.0, 0.0, 0.0, speed_mps]))
        durations_s.append(time.perf_counter() - began_s)
        if not mpc.solver_stats["success"]:
            raise RuntimeError(f"IPOPT ended with {mpc.solver_stats['return_status']}")
        gaps_rad.append(given["steering_ratio"] * abs(command[0, 0] - our_wheel_rad))
    return {"step_ms": 1000 * np.mean(durations_s[1:]), "p99_gap_rad": np.percentile(gaps_rad, 99)}


def _controller(given: dict[str, Any]) -> Any:
    step_s, weights = given["step_s"], given["weights"]
    model = do_mpc.model.Model("discrete")
    x, y, heading, speed = (model.set_variable("_x", n) for n in ("x", "y", "heading", "speed"))
    wheel, acceleration = (model.set_variable("_u", n) for n in ("wheel", "acceleration"))
    road_x, road_y, road_heading, curvature, target = ca.vertsplit(
        model.set_variable("_tvp", "road", (5, 1))
    )
    distance = (speed + acceleration * step_s / 2) * step_s
    turn = distance * ca.tan(wheel) / given["wheelbase_m"]
    model.set_rhs("x", x + distance * ca.cos(heading + turn / 2))
    model.set_rhs("y", y + distance * ca.sin(heading + turn / 2))
    model.set_rhs("heading", heading + turn)
    model.set_rhs("speed", speed + acceleration * step_s)

    along = (x - road_x) * ca.cos(road_heading) + (y - road_y) * ca.sin(road_heading)
    left = (y - road_y) * ca.cos(road_heading) - (x - road_x) * ca.sin(road_heading)
    tracking = (
        weights["cte"] * (left - curvature * along**2 / 2) ** 2
        + weights["heading"] * (heading - road_heading - curvature * along) ** 2
        + weights["speed"] * (speed - target) ** 2
    )
    model.set_expression("tracking", tracking)
    model.set_expression(
        "effort", weights["steering"] * wheel**2 + weights["acceleration"] * acceleration**2
    )
    model.setup()

    mpc = do_mpc.controller.MPC(model)
    mpc.settings.n_horizon, mpc.settings.t_step = given["steps"], step_s
    mpc.settings.supress_ipopt_output()
    tracking = model.aux["tracking"]
    mpc.set_objective(lterm=tracking + model.aux["effort"], mterm=tracking)
    mpc.set_rterm(wheel=weights["steering_change"], acceleration=weights["acceleration_change"])
    for side, bounds in zip(("lower", "upper"), given["bounds"], strict=True):
        mpc.bounds[side, "_u", "wheel"], mpc.bounds[side, "_u", "acceleration"] = bounds
    return mpc
