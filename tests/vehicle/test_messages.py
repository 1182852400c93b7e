import math

import numpy as np

from iliar.vehicle.messages import Measurements, Telemetry


def test_telemetry_starts_with_the_chunks_six_values_and_round_trips():
    telemetry = Telemetry(Measurements(1, 2, 3, 4, 5, 6), 7, 8, 9, np.array([[10, 11], [12, 13]]))
    assert telemetry.to_values() == list(range(1, 14))
    assert Telemetry.from_values(range(1, 14)).to_values() == list(range(1, 14))


def test_what_a_short_array_lacks_is_nan_and_half_a_point_is_dropped():
    short = Telemetry.from_values([0.5, 0.25])
    assert short.measurements[:2] == (0.5, 0.25)
    assert math.isnan(short.measurements.cte_m) and math.isnan(short.x_m)
    assert Telemetry.from_values(range(12)).predicted_xy_m.tolist() == [[9, 10]]
