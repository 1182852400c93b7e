from pathlib import Path

import pytest

from iliar.config.ros import DriverConfig, MuxConfig, changed, compose_node
from iliar.errors import UserError


def test_overrides_win_over_launch_arguments():
    arguments = {"controller": "autopilot", "circuit": "a, b=${c}.sdf", "onnx_filename": "é.onnx"}
    config = compose_node(DriverConfig, arguments)
    assert config.circuit == "a, b=${c}.sdf"
    assert config.controller.arguments["model_path"] == Path("é.onnx")
    overrides = "circuit=random:7 controller.model_path=other.onnx"
    config = compose_node(DriverConfig, arguments | {"overrides": overrides})
    assert config.circuit == "random:7"
    assert config.controller.arguments["model_path"] == Path("other.onnx")


def test_one_string_of_overrides_suits_every_node():
    arguments = {"overrides": "controller=pid controller.gains.kp=0.1 vehicle.latency_s=0.3"}
    assert compose_node(MuxConfig, arguments).vehicle.latency_s == 0.3
    assert compose_node(DriverConfig, arguments).controller.arguments["gains"].kp == 0.1
    assert compose_node(DriverConfig, arguments, "pid").controller.arguments["gains"].kp == 0.1
    assert compose_node(DriverConfig, arguments, "mpc").controller.arguments["latency_s"] == 0.3


def test_mistakes_are_named():
    with pytest.raises(UserError, match="balance its quotes"):
        compose_node(MuxConfig, {"overrides": "circuit='a"})
    with pytest.raises(UserError, match=r"mux\.lapse_s=soon"):
        changed(compose_node(MuxConfig, {}), {"mux.lapse_s": "soon"})
