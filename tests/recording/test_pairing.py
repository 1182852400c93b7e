import math

from hypothesis import given
from hypothesis import strategies as st

from iliar.recording.pairing import Pairing
from iliar.vehicle.messages import Measurements


@given(st.lists(st.tuples(st.integers(1, 150), st.booleans())))
def test_each_frame_gets_the_nearest_telemetry_or_none_if_that_is_stale(events):
    pairing, now, frames, telemetry, pairs = Pairing(100), 0, [], [], []
    for gap, is_frame in events:
        now += gap
        (frames if is_frame else telemetry).append(now)
        if is_frame:
            pairing.add_frame(now, now)
        else:
            pairing.add_telemetry(now, Measurements(now))
        pairs += pairing.take(now)
    pairs += pairing.take(math.inf)

    assert [frame for frame, _ in pairs] == frames
    for frame, label in pairs:
        nearest = min((abs(each - frame) for each in telemetry), default=math.inf)
        assert (label and abs(label.steering_rad - frame)) == (nearest if nearest <= 100 else None)
