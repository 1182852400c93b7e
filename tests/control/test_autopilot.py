import math

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from iliar.analysis.saliency import saliency_rad
from iliar.control.base import Observation
from iliar.control.policy import IMAGE_INPUTS, Policy
from iliar.errors import UserError
from tests.chunks import sample
from tests.driving import configured

FRAMES = sample(0, size_px=(128, 128)).frames


def model(path, nodes, outputs, inputs=IMAGE_INPUTS, shape=(1, 3, 128, 128)):
    graph = helper.make_graph(
        nodes,
        "by someone else",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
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
    assert first_command(tmp_path, 9.0, output=math.nan) == (0, 0, 8000, 0)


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
