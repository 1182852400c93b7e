"""What every node has: the composed config, ROS parameters over it, and a clean exit."""

import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Generic, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from iliar.config.command import exit_on_error, show_messages
from iliar.config.ros import NodeConfig, changed, compose_node, flat_values
from iliar.errors import UserError

from .arguments import launch_arguments
from .inputs import CHECK_PERIOD_S, Inputs

DESTROY_TIMEOUT_S = 3

ConfigType = TypeVar("ConfigType", bound=NodeConfig)


class IliarNode(Node, Generic[ConfigType]):
    def __init__(
        self,
        name: str,
        schema: type[ConfigType],
        *,
        controller: str | None = None,
        only_controller: str | None = None,
    ) -> None:
        """`controller` is the one to use unless `overrides` names another."""
        super().__init__(name)
        self.finished = False
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        defaults = launch_arguments() | ({"controller": controller} if controller else {})
        fixed = ParameterDescriptor(read_only=True, dynamic_typing=True)
        self.arguments = {
            key: str(self.declare_parameter(key, default, fixed).value)
            for key, default in defaults.items()
        }
        self.config = compose_node(schema, self.arguments, only_controller)
        self._keys: dict[str, str] = {}
        self.inputs = Inputs(self)
        self.every(CHECK_PERIOD_S, self.inputs.check)

    def expose(self, keys: dict[str, str]) -> None:
        """Make config keys into ROS parameters of these names, then call `configure`."""
        defaults, values = flat_values(self.config), {}
        for name, key in keys.items():
            described = ParameterDescriptor(description=f"config key {key}", dynamic_typing=True)
            values[key] = self.declare_parameter(name, defaults[key], described).value
        self._keys = keys
        self._change(values)
        self.add_on_set_parameters_callback(self._on_parameters)

    def keys_in(self, group: str) -> dict[str, str]:
        """Each single value of a config group, by its name within the group."""
        return {
            key.removeprefix(f"{group}."): key
            for key, value in flat_values(self.config).items()
            if key.startswith(f"{group}.")
            and "._" not in key
            and isinstance(value, float | int | str)
        }

    def configure(self, config: ConfigType) -> None:
        """Take up a config, at the start and when a parameter is set. `UserError` refuses it."""

    def close(self) -> None:
        """Called once, while messages can still be sent and received."""

    def every(self, period_s: float, callback: Callable[[], Any]) -> Timer:
        """In real time, which goes on when simulated time stops."""
        return self.create_timer(period_s, callback, clock=self._steady_clock)

    def now_s(self) -> float:
        """ROS time: simulated if `use_sim_time` is set."""
        return self.get_clock().now().nanoseconds / 1e9

    def _change(self, values: dict[str, Any]) -> None:
        config = changed(self.config, values)
        self.configure(config)
        self.config = config

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {self._keys[p.name]: p.value for p in parameters if p.name in self._keys}
        try:
            if values:
                self._change(values)
        except UserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


@contextmanager
def explain_missing_packages() -> Iterator[None]:
    """A car may have only what its autopilot needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"This node needs {error.name}, which is not installed; docs/ros.md has the command."
        ) from error


def _destroy(node: Node) -> None:
    """Fast DDS 2.14 can spin here for ever if another node leaves at the same moment.

    It then holds Python's lock, so only a signal's default action can end the process.
    """
    signal.alarm(DESTROY_TIMEOUT_S)
    node.destroy_node()
    signal.alarm(0)


def run(make_node: Callable[[], IliarNode[Any]], interrupted: Callable[[], bool]) -> None:
    show_messages()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    with exit_on_error(), explain_missing_packages(), ExitStack() as cleanup:
        cleanup.callback(rclpy.shutdown)
        node, executor = make_node(), SingleThreadedExecutor()
        cleanup.callback(_destroy, node)
        cleanup.callback(node.close)
        executor.add_node(node)
        gc.freeze()  # a full collection over all that was imported would stall a command
        gc.enable()
        node.get_logger().info("Ready.")
        while not (interrupted() or node.finished):
            executor.spin_once()
