"""What each ROS 2 node reads from the composed config, and how launch arguments enter it."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from iliar.camera.rig import Rig
from iliar.component import Component
from iliar.config.compose import Schema, compose, validate
from iliar.config.schemas import Config, WorldConfig
from iliar.control.base import Driving
from iliar.control.mux import MuxSettings
from iliar.control.teleop import TeleopSettings
from iliar.errors import UserError
from iliar.recording.recorder import RecorderSettings
from iliar.settings import Count, Positive, Seed, Settings, UserPath
from iliar.sim.noise import Noise
from iliar.vehicle.parameters import Vehicle

NO_SIMULATOR = "none"
PEDALS = "pedals"
# Launch arguments that choose a config in a group.
ARGUMENT_GROUPS = ("controller", "sim", "vehicle", "camera")
# Launch arguments that set a key. `overrides` wins over them, because they all have defaults.
ARGUMENT_KEYS = {
    "circuit": "circuit",
    "onnx_filename": "controller.model_path",
    "spawn_car": "spawn_car",
    "disturb": "disturb",
    "out": "out",
    "frames": "frames",
    "command_type": "ros.command_type",
    "command_topic": "ros.command_topic",
    "image_topic": "ros.image_topic",
    "odometry_topic": "ros.odometry_topic",
    "world_frame": "ros.world_frame",
    "car_frame": "ros.car_frame",
}
ARGUMENTS = ("overrides", *ARGUMENT_GROUPS, *ARGUMENT_KEYS)


def _topic(name: str) -> str:
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError("it should be a topic's name, as `ros2 topic list` prints it")
    return name


def _frame(name: str) -> str:
    if not name.lstrip("/"):
        raise ValueError("it should name a TF frame")
    return name.lstrip("/")


Topic = Annotated[str, AfterValidator(_topic)]
Frame = Annotated[str, AfterValidator(_frame)]


class RosSettings(Settings):
    command_type: Literal["pedals", "twist", "twist_stamped", "ackermann"]
    command_topic: Topic | None
    image_topic: Topic
    odometry_topic: Topic
    world_frame: Frame
    car_frame: Frame
    real_time_factor: Annotated[float, Field(ge=0.01, le=10)]
    put_back: bool
    camera_slop_s: Positive
    max_frame_age_s: Positive
    max_telemetry_age_s: Positive
    lane_offset_m: float


class NodeConfig(Config):
    name = "ros"

    circuit: str | list[str]
    vehicle: Vehicle
    camera: Rig
    driving: Driving
    ros: RosSettings


class MuxConfig(NodeConfig):
    mux: MuxSettings


class TeleopConfig(MuxConfig):
    teleop: TeleopSettings


class NoisyConfig(NodeConfig):
    seed: Seed
    disturb: bool
    noise: Noise


class DriverConfig(NoisyConfig, MuxConfig):
    controller: Component


class RecorderConfig(NoisyConfig):
    out: UserPath | None
    frames: Count | None
    recorder: RecorderSettings


class SimulatorConfig(NodeConfig, WorldConfig):
    spawn_car: bool


def compose_node(
    schema: type[Schema], arguments: Mapping[str, str], only_controller: str | None = None
) -> Schema:
    """From launch arguments, of which an empty one counts as absent.

    A node with an `only_controller` leaves the overrides of any other controller to other nodes.
    """
    overrides = _overrides(arguments)
    keys = set(map(_key, overrides))
    for group in ARGUMENT_GROUPS:
        choice = (only_controller if group == "controller" else None) or arguments.get(group)
        if choice and choice != NO_SIMULATOR:
            overrides.insert(0, f"{group}={choice}")
    chosen = [each.partition("=")[2] for each in overrides if _key(each) == "controller"]
    if only_controller and chosen[-1] != only_controller:
        overrides = [f"controller={only_controller}", *_without("controller", overrides)]
    for group in {"controller", "sim"} - schema.model_fields.keys():
        overrides = _without(group, overrides)

    config = compose(schema, overrides)
    settable = flat_values(config).keys() - keys
    given = {key: arguments.get(name) for name, key in ARGUMENT_KEYS.items()}
    return changed(config, {key: text for key, text in given.items() if text and key in settable})


def is_simulated(arguments: Mapping[str, str]) -> bool:
    """Whether the launch starts a simulator from the same config."""
    return arguments.get("sim", "") not in ("", NO_SIMULATOR)


def names_a_controller(arguments: Mapping[str, str]) -> bool:
    overrides = _overrides(arguments)
    return bool(arguments.get("controller")) or _without("controller", overrides) != overrides


def assumed_keys(config: NodeConfig, arguments: Mapping[str, str]) -> list[str]:
    """The keys that describe a car and that the user did not give, unless it is simulated."""
    if is_simulated(arguments):
        return []
    known = {"camera.names", *map(_key, _overrides(arguments))}
    described = (key for key in flat_values(config) if key.startswith(("vehicle.", "camera.")))
    return [key for key in (*described, "driving.rate_hz") if key not in known]


def flat_values(config: Config) -> dict[str, Any]:
    """By dotted key."""

    def leaves(prefix: str, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in values.items():
            if isinstance(value, dict):
                yield from leaves(f"{prefix}{key}.", value)
            else:
                yield prefix + key, value

    return dict(leaves("", config.resolved()))


def changed(config: Schema, values: Mapping[str, Any]) -> Schema:
    """A checked copy with other values at these dotted keys."""
    plain = config.resolved()
    for key, value in values.items():
        *parents, last = key.split(".")
        group = plain
        for parent in parents:
            group = group[parent]
        group[last] = value
    return validate(type(config), plain)


def _overrides(arguments: Mapping[str, str]) -> list[str]:
    try:
        return shlex.split(arguments.get("overrides", ""))
    except ValueError as error:
        raise UserError(f"Cannot read overrides ({error}); balance its quotes.") from error


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _without(group: str, overrides: list[str]) -> list[str]:
    return [override for override in overrides if _key(override).partition(".")[0] != group]
