import math

import pytest

from iliar.control.base import Observation
from iliar.vehicle.messages import State
from tests.driving import configured, straight


@pytest.mark.parametrize(("response_s", "share"), [(0, 1), (0.5, 2.65 / 4.5)])
def test_it_steers_by_heading_and_the_front_axles_error(response_s, share):
    keys = f"controller=stanley controller.latency_s=0 controller.response_s={response_s}"
    stanley = configured(keys).build_controller(straight())
    command = stanley.step(Observation(0.0, 9.0, State(20.0, 1.0, 0.1, 9.0))).command
    plain_rad = -0.1 - math.atan(0.8 * (1 + 2.65 * math.sin(0.1)) / (1 + 9))
    assert command.steering_rad == pytest.approx(17.3 * share * plain_rad)
