"""How many times real time the MPC drives in Gazebo, with three pictures taken at every step.

`python -m benchmarks.gazebo_speed 'circuit=[circuit1,circuit2]'` takes Hydra overrides.
"""

import sys
import time
from itertools import islice

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.road.circuits import load_circuits
from iliar.road.path import Road
from iliar.sim.loop import drive

STARTS = 10  # spread round the lap, because the scenery in view sets the cost
STEPS = 40  # from each


def timed_drive(config: EvaluateConfig, road: Road, steps: int) -> tuple[float, float]:
    """The seconds until the first pictures, and the multiple of real time from then on."""
    world, controller = config.build_world(road, config.seed), config.build_controller(road)
    began_s = time.perf_counter()
    with config.build_sim(world) as sim:
        sim.frames()
        ready_s, first_s = time.perf_counter(), sim.time_s
        for start in range(STARTS):
            start_m = start / STARTS * road.length_m
            sim.place(world.on_centre_line(start_m, config.driving.cruise_mps / 2))
            controller.reset()
            for _ in islice(drive(sim, controller, start_m=start_m), steps):
                sim.frames()
        return ready_s - began_s, (sim.time_s - first_s) / (time.perf_counter() - ready_s)


def main() -> None:
    config = compose(EvaluateConfig, ["sim=gazebo", *sys.argv[1:]])
    for road in load_circuits(config.circuit):
        start_s, factor = timed_drive(config, road, STEPS)
        print(f"{road.name}: starts in {start_s:.1f} s, runs at {factor:.1f}× real time")


if __name__ == "__main__":
    main()
