import math

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from iliar.analysis.saliency import highlighted, saliency_rad
from iliar.analysis.scores import score_drives
from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.control.base import Observation
from iliar.control.picture_check import FROZEN, PictureCheck
from iliar.control.policy import IMAGE_INPUTS, Policy
from iliar.errors import UserError
from tests.chunks import sample
from tests.driving import configured, laps, straight

FRAMES = sample(0, size_px=(128, 128)).frames


def model(path, nodes, outputs, inputs=IMAGE_INPUTS, shape=(1, 3, 128, 128), **metadata):
    graph = helper.make_graph(
        nodes,
        "by someone else",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
    )
    whole = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(whole, metadata)
    save(whole, path)
    return path


def constant(name, *values, dtype=np.float32):
    return helper.make_node(
        "Constant", [], [name], value=numpy_helper.from_array(np.array(values, dtype))
    )


def first_command(tmp_path, speed_mps, overrides="", **outputs):
    path = model(tmp_path / "m.onnx", [constant(*item) for item in outputs.items()], outputs)
    autopilot = configured(f"controller.model_path={path} {overrides}").build_controller(None)
    return autopilot.step(Observation(0.0, speed_mps, frames=FRAMES)).command


def test_it_slows_as_it_steers_or_when_the_network_asks(tmp_path):
    assert first_command(tmp_path, 9.0, output=0.0).throttle > 0
    turning = first_command(tmp_path, 9.0, output=4.0)
    assert turning.steering_rad == 4 and turning.throttle == 0 < turning.brake_nm
    assert first_command(tmp_path, 9.0, output=0.0, target_speed=6.0).brake_nm > 0
    assert first_command(tmp_path, 0.0, output=0.0, target_speed=0.0).throttle > 0
    assert first_command(tmp_path, 0.0, "controller.max_throttle=0.1", output=0.0).throttle == 0.1


def test_a_network_that_gives_nan_stops_the_car(tmp_path):
    command = first_command(tmp_path, 9.0, output=math.nan)
    assert command[:2] == (0, 0) and command.brake_nm > 2500


def test_a_model_that_breaks_the_contract_is_refused(tmp_path):
    path, steering = tmp_path / "m.onnx", [constant("output", 0.0)]
    for arguments, cause in (
        ((steering, ["output"], ["image"]), "its inputs are"),
        ((steering, ["output"], IMAGE_INPUTS, (1, 128, 128, 3)), "not float32"),
        (([constant("angle", 0.0)], ["angle"]), "without 'output'"),
        (([constant("output", 0.0, 1.0)], ["output"]), "not one float"),
    ):
        with pytest.raises(UserError, match=cause):
            Policy(model(path, *arguments))


def test_saliency_finds_the_only_pixel_that_a_model_reads(tmp_path):
    corner = (("first", 0, 0, 100, 10), ("last", 1, 1, 101, 11))
    nodes = [constant(*each, dtype=np.int64) for each in corner]
    nodes.append(helper.make_node("Slice", ["right", "first", "last"], ["output"]))
    changes_rad = saliency_rad(Policy(model(tmp_path / "m.onnx", nodes, ["output"])), FRAMES, 0.0)
    assert np.argwhere(changes_rad).tolist() == [[2, 4, 0]]


def test_saliency_shows_only_the_cameras_that_there_are_in_their_own_shape():
    changes_rad = np.zeros((3, 6, 6))
    changes_rad[1, 0, 5] = 1
    one = Frames(centre=jpeg.encode(np.zeros((120, 160, 3), np.uint8), 90))
    picture = highlighted(one, changes_rad)
    assert picture.shape == (120, 160, 3) and picture[0, -1].any() and not picture[-1, 0].any()


def straight_ahead(tmp_path):
    """Someone else's model, which never steers."""
    return model(tmp_path / "m.onnx", [constant("output", 0.0)], ["output"])


@pytest.mark.parametrize("fault", ["black", "white", "covered", "frozen"])
def test_a_plainly_blind_car_brakes_in_time_and_drives_on_when_it_sees(tmp_path, caplog, fault):
    stress = (
        f"stress.fault={fault} stress.fault_cameras=centre stress.fault_at_s=5 stress.fault_for_s=5"
    )
    with caplog.at_level("WARNING", "iliar"):
        drive = laps(f"controller.model_path={straight_ahead(tmp_path)} {stress}", straight(120))
    time_s, braking = drive["time_s"], drive["brake_nm"] > 0
    assert 5 <= time_s[braking][0] <= 5.25 and braking[(time_s >= 5.25) & (time_s < 10)].all()
    assert not drive["speed_mps"][(time_s > 8.5) & (time_s < 10)].any()
    assert drive.finished and score_drives([drive])["stops"] == 1
    assert [("frozen" if fault == "frozen" else "blank") in text for text in caplog.messages] == [
        True
    ]


@pytest.mark.parametrize(
    "condition",
    [
        "scene=dusk scene.edge_line_m=0 scene.centre_line_m=0",
        "scene=fog",
        "stress.blocked_camera=left",
        "stress.dropped_frame_share=0.15",
        "driving.cruise_mps=1",
    ],
)
def test_a_hard_view_from_a_standing_start_brings_no_stop(tmp_path, condition):
    length_m = 15 if "cruise" in condition else 80
    drive = laps(
        f"controller.model_path={straight_ahead(tmp_path)} {condition}", straight(length_m)
    )
    assert drive.finished and not drive["blind"].any()


def test_a_still_picture_with_fresh_sensor_noise_is_frozen():
    still = cv2.resize(jpeg.decode(sample(0).frames.centre), (128, 128))
    check, rng = PictureCheck(2.65), np.random.default_rng(0)
    noisy = (
        (still + rng.normal(0, 3, still.shape)).clip(0, 255).astype(np.uint8) for _ in range(7)
    )
    faults = [check.fault(picture, n / 20, n / 2) for n, picture in enumerate(noisy)]
    assert faults == [""] * 5 + [FROZEN] * 2


def test_a_picture_that_does_not_decode_brakes(tmp_path):
    autopilot = configured(f"controller.model_path={straight_ahead(tmp_path)}").build_controller(
        None
    )
    decision = autopilot.step(Observation(0.0, 9.0, frames=FRAMES._replace(left=b"\xff\xd8")))
    assert decision.command.brake_nm > 0 and "decodes" in decision.stop_reason
