import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.config.ros import MuxConfig, compose_node
from iliar.control.mux import AUTOPILOT, BRAKE, GEAR, HUMAN, STEERING, THROTTLE, Mux, MuxSettings
from iliar.vehicle.messages import DRIVE, REVERSE, Command

CONFIG = compose_node(MuxConfig, {})
VEHICLE, SETTINGS = CONFIG.vehicle, CONFIG.mux
STOP = {THROTTLE: 0.0, BRAKE: 4000.0}
CRUISE = Command(0.2, 0.3)

messages = st.tuples(
    st.sampled_from([HUMAN, AUTOPILOT, AUTOPILOT]),
    st.sampled_from(Command._fields),
    st.floats() | st.sampled_from([0.0, 0.5, 1.0, math.nan]),
)
# None is a tick. The clock stands still, runs or jumps back between events.
histories = st.lists(
    st.tuples(st.sampled_from([0, 0.001, 0.05, 0.13, 0.31, -7.0]), st.none() | messages),
    max_size=60,
)


@pytest.fixture
def mux():
    return Mux(SETTINGS, VEHICLE)


def replay(mux, history):
    """Yield the time that has really passed, the clock, the event and the mux's answer."""
    passed_s = clock_s = 0.0
    for change_s, message in history:
        passed_s, clock_s = passed_s + max(change_s, 0), clock_s + change_s
        outputs = mux.offer(*message, clock_s) if message else mux.tick(clock_s)
        yield passed_s, clock_s, message, outputs


@given(histories)
def test_the_car_is_only_told_what_it_can_do(history):
    mux = Mux(SETTINGS, VEHICLE)
    for *_, outputs in replay(mux, history):
        assert abs(outputs.get(STEERING, 0)) <= VEHICLE.max_steering_rad
        assert 0 <= outputs.get(THROTTLE, 0) <= 1
        assert 0 <= outputs.get(BRAKE, 0) <= VEHICLE.max_brake_nm
        assert outputs.get(GEAR, DRIVE) in (DRIVE, REVERSE)
        assert outputs.items() <= mux.command._asdict().items()


@given(histories)
def test_the_human_blocks_the_autopilot_for_the_timeout_and_no_longer(history):
    human_s = -math.inf
    for passed_s, _, message, outputs in replay(Mux(SETTINGS, VEHICLE), history):
        if message and message[0] == HUMAN:
            human_s = passed_s
        elif message and abs(passed_s - human_s - 0.5) > 1e-6:
            assert bool(outputs) == (passed_s - human_s > 0.5)


@given(histories, st.floats(1, 8000))
def test_the_humans_brake_always_passes(history, brake_nm):
    *_, (_, _, _, outputs) = replay(
        Mux(SETTINGS, VEHICLE), [*history, (0, (HUMAN, BRAKE, brake_nm))]
    )
    assert outputs[BRAKE] == brake_nm


@given(histories)
def test_silence_brakes_and_keeps_braking(history):
    events = replay(Mux(SETTINGS, VEHICLE), [*history, *[(0.05, None)] * 30])
    assert [outputs for *_, outputs in events][len(history) + 3 :] == [STOP] * 27


@given(histories)
def test_a_tick_never_opens_the_throttle_or_steers(history):
    for _, _, message, outputs in replay(Mux(SETTINGS, VEHICLE), history):
        if message is None:
            assert outputs.get(THROTTLE, 0) == 0 and STEERING not in outputs


def test_it_brakes_from_the_start(mux):
    assert mux.tick(0.0) == STOP and mux.driver is None


def test_a_live_source_passes_untouched(mux):
    for step in range(20):
        assert mux.offer_command(AUTOPILOT, CRUISE, step * 0.05) == CRUISE._asdict()
        assert mux.tick(step * 0.05 + 0.04) == {}
    assert (mux.driver, mux.command) == (AUTOPILOT, CRUISE)


def test_one_human_channel_takes_them_all(mux):
    mux.offer_command(AUTOPILOT, Command(0.2, 0.3, 10.0), 0.0)
    assert mux.offer(HUMAN, STEERING, -1.0, 0.01) == {STEERING: -1.0, THROTTLE: 0.0, GEAR: DRIVE}
    mux.tick(0.02)
    assert (mux.driver, mux.command) == (HUMAN, Command(-1.0))


@pytest.mark.parametrize("last", [Command(1.0, 0.8), Command(1.0, 0.0, 900.0)])
def test_the_throttle_is_zero_until_the_hand_back(mux, last):
    mux.offer_command(HUMAN, last, 0.0)
    for step in range(2, 10):
        mux.offer_command(AUTOPILOT, CRUISE, step * 0.05)
        assert mux.tick(step * 0.05) == {THROTTLE: 0.0, BRAKE: last.brake_nm}
    mux.offer_command(AUTOPILOT, CRUISE, 0.5)
    assert mux.command == CRUISE


def test_an_autopilot_that_names_no_gear_is_not_left_in_reverse_or_braked(mux):
    mux.offer_command(HUMAN, Command(gear=REVERSE), 0.0)
    assert mux.tick(0.9) == STOP
    mux.offer(AUTOPILOT, THROTTLE, 0.3, 1.0)
    mux.tick(1.01)
    assert mux.command == Command(0.0, 0.3, 0.0, DRIVE)


@pytest.mark.parametrize("nonsense", [math.nan, math.inf, -math.inf])
def test_nonsense_on_one_channel_stops_the_car_until_it_mends(mux, nonsense):
    mux.offer_command(AUTOPILOT, CRUISE, 0.0)
    for step in range(1, 10):
        mux.offer_command(AUTOPILOT, Command(nonsense, 1.0), step * 0.05)
        assert mux.command == Command(0.2, 0.0, 4000.0)
    mux.offer_command(AUTOPILOT, CRUISE, 0.5)
    assert mux.command == CRUISE


def test_out_of_range_commands_are_clamped(mux):
    mux.offer_command(AUTOPILOT, Command(-99.0, 7.0, -5.0), 0.0)
    assert mux.command == Command(-10.05, 1.0, 0.0)


def test_ranks_are_data():
    sources = {"stop_button": {"timeout_s": 2.0, "pedal_s": 0.1}, **SETTINGS.sources}
    mux = Mux(MuxSettings(**{**dict(SETTINGS), "sources": sources}), VEHICLE)
    mux.offer("stop_button", BRAKE, 8000.0, 0.0)
    assert mux.offer(HUMAN, THROTTLE, 1.0, 1.9) == {}
    assert mux.offer(HUMAN, THROTTLE, 1.0, 2.0)[THROTTLE] == 1.0
