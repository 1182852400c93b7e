from itertools import islice

import pytest

from iliar.control.base import Observation
from iliar.road.circuits import load_circuit
from iliar.sim.loop import drive
from iliar.sim.noise import Noise, SteeringNoise
from tests.driving import configured, laps, rms, straight


def test_it_laps_the_hardest_bundled_circuit():
    log = laps("controller=tube_mpc circuit=circuit3")
    assert log.finished and not log["departed"].any()
    assert rms(log["cte_m"]) < 0.05


@pytest.mark.parametrize("start", ["start.offset_m=3", "start.heading_deg=180"])
def test_it_recovers_from_a_bad_start_and_ends_an_open_road(start):
    log = laps(f"controller=tube_mpc {start}", straight(200.0))
    assert log.finished and not log["departed"].any()
    assert abs(log["cte_m"][-1]) < 0.05


@pytest.mark.parametrize(("controller", "forgets"), [("tube_mpc", True), ("mpc", False)])
def test_only_its_label_is_free_of_the_past(controller, forgets):
    config, road = configured(f"controller={controller}"), load_circuit("circuit2")
    sim = config.build_sim(config.build_world(road, 0))
    noise = Noise(lateral_mps2=1.0, correlation_s=0.5, spread=1.0)
    pushes = SteeringNoise(noise, config.vehicle, config.driving.period_s, 0)
    steps = list(islice(drive(sim, config.build_controller(road), disturb=pushes), 200, 700, 25))
    assert rms([step.projection.cte_m for step in steps]) > 0.2
    gaps_rad = [
        config.build_controller(road)
        .step(Observation(0.0, step.state.speed_mps, step.state))
        .command[0]
        - step.label.command.steering_rad
        for step in steps
    ]
    assert (rms(gaps_rad) < 0.06) == forgets
