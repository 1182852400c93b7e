"""Checks a launch's arguments before it starts any node. It is no node itself."""

from iliar.config.command import exit_on_error
from iliar.config.ros import LaunchConfig, compose_node
from iliar.road.circuits import load_circuit

from .arguments import launch_arguments
from .model_file import with_model_found


def main() -> None:
    with exit_on_error():
        config = with_model_found(compose_node(LaunchConfig, launch_arguments()))
        config.build_controller(load_circuit(config.circuit)).close()
