import itertools

import numpy as np
import pytest

from iliar.control.base import Controller, Decision
from iliar.sim.loop import drive
from iliar.sim.sensors import PoseSensor
from iliar.vehicle.messages import Command, State
from tests.driving import configured, straight, task


class Fixed(Controller):
    def __init__(self, steering_rad, uses_road=True):
        super().__init__(task())
        self.command, self.uses_road = Command(steering_rad, 0.15), uses_road
        self.seen, self.resets = [], 0

    def step(self, observation):
        self.seen.append(observation)
        return Decision(self.command)

    def reset(self):
        self.resets += 1


def steps_of(driver, count, **options):
    config = configured()
    sim = config.build_sim(config.build_world(straight(), 0))
    sim.place(State(speed_mps=8.0))
    return list(itertools.islice(drive(sim, driver, **options), count))


def test_a_departure_is_the_centre_leaving_the_road_and_puts_the_car_back():
    driver = Fixed(1.0)
    steps = steps_of(driver, 80)
    (index,) = [i for i, step in enumerate(steps) if step.departed]
    before, off, back = (step.state for step in steps[index - 1 : index + 2])
    assert before.ahead(2.65 / 2)[1] <= 5 < off.ahead(2.65 / 2)[1]
    assert back[:4] == pytest.approx((off.x_m, 0, 0, off.speed_mps), abs=1e-6)
    assert driver.resets == 1


def test_the_label_is_the_teachers_and_noise_reaches_only_the_car():
    driver, teacher = Fixed(0.1), Fixed(-0.3)
    steps = steps_of(driver, 30, teacher=teacher, disturb=lambda c, _: c._replace(steering_rad=0.5))
    assert {step.telemetry().measurements.steering_rad for step in steps} == {-0.3}
    assert {step.sent.steering_rad for step in steps} == {0.5}
    assert steps[-1].state.y_m > 0
    assert [seen.sent_instead for seen in teacher.seen[:2]] == [None, driver.command]


def test_a_controller_sees_only_what_it_says_it_uses():
    driver = Fixed(0.0, uses_road=False)
    steps_of(driver, 2)
    assert driver.seen[0] == (0.0, 8.0, None, None, None)
    assert driver.seen[1].time_s == 0.05


def test_a_sensor_misleads_the_driver_but_not_the_teacher_or_the_scores():
    driver, teacher = Fixed(0.0), Fixed(0.0)
    sensor = PoseSensor(configured("sensors.position_rate_hz=1").sensors, 0)
    last = steps_of(driver, 10, teacher=teacher, sensor=sensor)[-1]
    assert driver.seen[-1].state.x_m == 0
    assert teacher.seen[-1].state.x_m == last.state.x_m > 3


def test_the_rate_of_cte_in_telemetry_is_its_derivative():
    values = np.array([step.telemetry().measurements for step in steps_of(Fixed(-1.0), 40)])
    assert values[-1, 4] < -1
    assert np.gradient(values[:, 4], 0.05)[1:-1] == pytest.approx(values[1:-1, 5], abs=0.03)
