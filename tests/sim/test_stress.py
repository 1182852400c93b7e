import cv2
import numpy as np
import pytest

from iliar.camera import jpeg
from iliar.errors import UserError
from iliar.sim.camera_faults import FAULTS
from iliar.sim.stress import StressedSimulator
from iliar.vehicle.messages import Command, State
from tests.driving import configured, laps, straight


def stressed(overrides):
    config = configured(overrides)
    world = config.stress.delayed(config.build_world(straight(), 0))
    return StressedSimulator(config.build_sim(world), config.stress, 0)


@pytest.mark.parametrize("extra_s", [0.0, 0.3])
def test_extra_delay_postpones_the_start(extra_s):
    sim = stressed(f"stress.extra_delay_s={extra_s}")
    while sim.state.speed_mps == 0:
        sim.step(Command(throttle=1.0), 0.05)
    assert sim.time_s == pytest.approx(0.5 + extra_s)


def test_dropped_frames_repeat_and_a_blocked_camera_is_black():
    sim = stressed("stress.dropped_frame_share=0.4 stress.blocked_camera=right")
    sim.place(State(speed_mps=10.0))
    seen = []
    for _ in range(150):
        sim.step(Command(throttle=0.2), 0.05)
        seen.append(sim.frames())
    assert 1 - len(set(seen)) / len(seen) == pytest.approx(0.4, abs=0.1)
    assert jpeg.decode(seen[0].right).max() == 0 < jpeg.decode(seen[0].left).max()


def test_kicks_push_the_car_left_then_right():
    drive = laps("stress.kick_rad=1 controller=pure_pursuit", straight())
    for start_s, side in ((0, 0), (10, 1), (20, -1)):
        cte_m = drive["cte_m"][(drive["time_s"] > start_s) & (drive["time_s"] < start_s + 5)]
        assert np.sign(round(cte_m[np.abs(cte_m).argmax()], 1)) == side


@pytest.mark.parametrize("fault", [*FAULTS, "turned", "photograph"])
def test_a_fault_strikes_only_its_camera_and_only_for_its_time(fault, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.arange(3600, dtype=np.uint8).reshape(30, 40, 3))
    timing = "stress.fault_at_s=0.1 stress.fault_for_s=0.1 stress.fault_cameras=centre"
    sims = (
        stressed(f"stress.fault={fault} {timing} stress.photograph={tmp_path}/a.png"),
        stressed(""),
    )
    changed = []
    for _ in range(5):
        changed.append([a != b for a, b in zip(*(sim.frames() for sim in sims), strict=True)])
        for sim in sims:
            sim.step(None, 0.05)
    assert [*zip(*changed, strict=True)] == [(0,) * 5, (0, 0, 1, 1, 0), (0,) * 5]


def test_shaking_cameras_dip_under_braking():
    def horizon_row(overrides):
        sim = stressed(f"scene.trees_per_km=0 {overrides}")
        sim.place(State(speed_mps=20.0))
        for _ in range(24):
            sim.step(Command(brake_nm=5000.0), 0.05)
        return (jpeg.decode(sim.frames().centre)[:, :20, 2] > 130).sum() / 20

    assert 2 < horizon_row("") - horizon_row("stress=shake") < 5  # 2.5° at 76 pixels a radian


def test_an_unknown_fault_lists_the_known_ones():
    with pytest.raises(UserError, match="one of black, white"):
        configured("stress.fault=snow")
