"""Checks a launch's arguments before it starts any node. It is no node itself."""

from iliar.config.command import exit_on_error
from iliar.config.ros import (
    DriverConfig,
    RecorderConfig,
    SimulatorConfig,
    TeleopConfig,
    compose_node,
    is_simulated,
    names_a_controller,
)
from iliar.control.base import Task

from .arguments import launch_arguments
from .model_file import with_model_found
from .node import explain_missing_packages
from .speed_messages import SpeedMessages


def main() -> None:
    arguments, road = launch_arguments(), None
    with exit_on_error(), explain_missing_packages():
        config = compose_node(TeleopConfig, arguments)
        compose_node(RecorderConfig, arguments)
        SpeedMessages(config)
        if is_simulated(arguments):
            compose_node(SimulatorConfig, arguments)
        if is_simulated(arguments) or arguments["circuit"]:
            from iliar.road.circuits import load_circuit  # a robot with no map has no SciPy

            road = load_circuit(config.circuit, config.vehicle)
            road.lane(config.driving.lane_offset_m)
        if names_a_controller(arguments):
            controller = with_model_found(compose_node(DriverConfig, arguments)).controller
            known_road = road if controller.factory.uses_road else None
            task = Task(config.vehicle, config.driving, known_road, config.camera.nominal)
            controller.build(task).close()
