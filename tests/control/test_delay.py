import math

import pytest

from iliar.control.delay import DelayPredictor
from iliar.vehicle.messages import Command, State
from tests.driving import configured, straight


@pytest.mark.parametrize(
    ("vehicle", "speed_mps", "swing_rad"), [("audibot", 5, 3), ("rover", 2, 0.4)]
)
def test_it_knows_where_the_commands_in_flight_will_take_the_car(vehicle, speed_mps, swing_rad):
    config = configured(f"vehicle={vehicle} vehicle.latency_s=0.45")
    sim = config.build_sim(config.build_world(straight(), 0))
    sim.place(State(speed_mps=speed_mps))
    predictor, predicted, reached = DelayPredictor(config.vehicle, 0.45), [], []
    for tick in range(80):
        predicted.append(predictor.predict(sim.time_s, sim.state))
        reached.append(sim.state)
        command = config.vehicle.command(swing_rad * math.sin(tick / 8), 0.3, sim.state.speed_mps)
        predictor.record(sim.time_s, command)
        sim.step(command, 0.05)
    for foreseen, actual in zip(predicted[10:], reached[19:], strict=False):
        assert math.dist(foreseen[:2], actual[:2]) < 0.06
        assert foreseen.heading_rad == pytest.approx(actual.heading_rad, abs=0.04)


def test_a_command_that_was_replaced_is_not_replayed():
    predictor = DelayPredictor(configured().vehicle, 0.45)
    predictor.record(0.0, Command(5.0))
    predictor.replace_last(Command(-5.0))
    assert predictor.predict(0.3, State(speed_mps=10.0)).y_m < -0.2
