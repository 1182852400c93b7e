from hypothesis import given
from hypothesis import strategies as st

from iliar.camera.sync import Synchroniser


def image(number):
    return str(number).encode()


@given(
    period_s=st.sampled_from([0.1, 0.05, 1 / 30, 1 / 60]),
    shots=st.lists(st.tuples(st.permutations(range(3)), st.sampled_from([3, 3, 2, 1]))),
)
def test_exactly_the_complete_frames_come_out_at_any_rate(period_s, shots):
    shots = [((0, 1, 2), 3)] * 2 + shots
    synchroniser, frames = Synchroniser(0.04), []
    for number, (order, arriving) in enumerate(shots):
        for camera in order[:arriving]:
            if match := synchroniser.add(camera, number * period_s, image(number)):
                frames.append(match[1])
    assert frames == [(image(n),) * 3 for n, (_, arriving) in enumerate(shots) if arriving == 3]


def test_free_running_cameras_match_within_the_slop():
    synchroniser = Synchroniser(0.04)
    matches = [
        synchroniser.add(camera, number * 0.05 + camera * 0.016, image(number))
        for number in range(10)
        for camera in range(3)
    ]
    assert [*filter(None, matches)] == [(n * 0.05, (image(n),) * 3) for n in range(10)]


def test_a_repeated_stamp_is_no_new_frame_but_one_that_jumps_back_is():
    synchroniser = Synchroniser(0.04)
    last = [
        [synchroniser.add(camera, stamp_s, b"x") for camera in range(3)][-1]
        for stamp_s in (9.0, 9.0, 0.0, 0.05)
    ]
    assert [match and match[0] for match in last] == [9.0, None, 0.0, 0.05]
