"""iliar's MPC and simulators, in the driving loop."""

import json
import statistics
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.gazebo_speed import timed_drive
from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.sim.gazebo.server import find_gazebo
from iliar.sim.loop import drive
from iliar.sim.noise import Noise, SteeringNoise

MPC_STEPS = 750


def mpc_steps(push_mps2: float, problems_file: str) -> float:
    """Mean milliseconds a step. The problems that it solved go into the file, for do-mpc."""
    config, road = compose(EvaluateConfig, ["controller=mpc"]), load_circuit("circuit3")
    vehicle, period_s = config.vehicle, config.driving.period_s
    mpc: Any = config.build_controller(road)
    pushes = Noise(lateral_mps2=push_mps2, correlation_s=1, spread=1)

    def mean_step_s() -> float:
        sim = config.build_sim(config.build_world(road, 0))
        sim.place(sim.world.on_centre_line(100.0, 8.0))
        mpc.reset()
        noise = SteeringNoise(pushes, vehicle, period_s, 0)
        steps = islice(drive(sim, mpc, disturb=noise), MPC_STEPS)
        return statistics.mean(step.controller_s for step in steps)

    step_s = statistics.median(mean_step_s() for _ in range(5))
    solve, problems = mpc.solver.solve, []

    def noting_solve(
        guess: Any, speed_mps: float, reference: Any, previous: Any, *more: Any
    ) -> Any:
        solution = solve(guess, speed_mps, reference, previous, *more)
        problems.append([speed_mps, reference.T.tolist(), previous.tolist(), solution[0][0]])
        return solution

    mpc.solver.solve = noting_solve
    mean_step_s()
    steps = len(mpc.solver.lower) // 2
    setting = {
        **vehicle.model_dump(include={"wheelbase_m", "steering_ratio"}),
        "weights": config.resolved()["controller"]["weights"],
        "bounds": [mpc.solver.lower[::steps].tolist(), mpc.solver.upper[::steps].tolist()],
    }
    Path(problems_file).write_text(
        json.dumps(setting | {"steps": steps, "step_s": period_s, "problems": problems})
    )
    return 1000 * step_s


def why_no_gazebo() -> str | None:
    try:
        find_gazebo()
    except UserError as error:
        return str(error)
    return None


def steps_per_s(sim: str, circuit: str, steps_from_each_start: int) -> float:
    # The cheapest driver, so that the time is the simulator's.
    config = compose(EvaluateConfig, [f"sim={sim}", "controller=pure_pursuit"])
    _, factor = timed_drive(config, load_circuit(circuit), steps_from_each_start)
    return factor * config.driving.rate_hz
