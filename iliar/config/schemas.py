"""What each command reads from the composed config. A command ignores the other groups."""

import math
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from iliar.camera.rig import Rig
from iliar.component import Component
from iliar.control.base import Controller, Driving, Task
from iliar.control.mux import MuxSettings
from iliar.control.teleop import TeleopSettings
from iliar.recording.recorder import RecorderSettings
from iliar.road.path import Road
from iliar.settings import Count, Fraction, Positive, Seed, Settings, UserPath
from iliar.sim.base import Simulator, World
from iliar.sim.noise import Noise
from iliar.sim.scene import Scene, vary
from iliar.sim.sensors import Sensors
from iliar.sim.stress import Stress
from iliar.vehicle.parameters import Vehicle

TELEOP_TARGET = "iliar.control.by_hand.ByHand"


class Config(Settings):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)
    name: ClassVar[str]  # of the primary file in conf/

    def resolved(self) -> dict[str, Any]:
        """Plain values, laid out as in the config files."""
        return self.model_dump(mode="json")


class CommandConfig(Config):
    out: UserPath | None
    overwrite: bool


class WorldConfig(Config):
    """A car and a world to drive in."""

    seed: Seed
    circuit: str | list[str]
    vehicle: Vehicle
    camera: Rig
    driving: Driving
    scene: Scene
    variety: Fraction
    sim: Component

    def build_world(self, road: Road, seed: int) -> World:
        return World(road, self.vehicle, self.camera, vary(self.scene, self.variety, seed), seed)

    def build_task(self, road: Road | None = None) -> Task:
        return Task(self.vehicle, self.driving, road, self.camera.nominal)

    def check_sim(self) -> None:
        self.sim.factory.check(self.vehicle, self.scene)

    def build_sim(self, world: World) -> Simulator:
        self.check_sim()
        return self.sim.build(world)


class DrivingConfig(WorldConfig):
    """And a controller to drive it."""

    controller: Component
    teleop: TeleopSettings

    def build_controller(self, road: Road | None) -> Controller:
        known_road = road if self.controller.factory.uses_road else None
        return self.controller.build(self.build_task(known_road))


class CollectConfig(DrivingConfig, CommandConfig):
    name = "collect"

    frames: Annotated[int, Field(ge=1, le=10**8)]
    episode_frames: Count
    look_frames: Count
    sway_share: Fraction = 0.0
    workers: Count | None
    noise: Noise
    recorder: RecorderSettings


class Start(Settings):
    """Where the car stands on the start line. Both are positive to the left."""

    offset_m: Annotated[float, Field(ge=-50, le=50)]
    heading_deg: Annotated[float, Field(ge=-360, le=360)]


class LapsConfig(DrivingConfig, CommandConfig):
    laps: Annotated[float, Field(gt=0, le=1000)]
    sensors: Sensors
    stress: Stress
    start: Start
    report: bool = True

    @property
    def assumed_latency_s(self) -> float:
        """The vehicle's figure, unless the controller compensates for another."""
        compensated_s = self.controller.arguments.get("latency_s")
        with_late_fix_s = self.vehicle.latency_s + self.sensors.position_delay_s
        if not compensated_s or math.isclose(compensated_s, with_late_fix_s):
            return self.vehicle.latency_s
        return compensated_s


class EvaluateConfig(LapsConfig):
    name = "evaluate"

    workers: Count | None


class DriveConfig(LapsConfig):
    name = "drive"

    mux: MuxSettings
    recorder: RecorderSettings
    record: bool
    record_root: UserPath
    dashboard: bool
    pace: Positive
    replay: UserPath | None

    @model_validator(mode="before")
    @classmethod
    def _teleop_with_a_model_is_the_autopilot(cls, keys: Any) -> Any:
        """The person can take over from any controller, so nothing is lost."""
        controller = keys.get("controller", {})
        if controller.get("_target_") == TELEOP_TARGET and controller.get("model_path"):
            autopilot = keys["autopilot"] | {"model_path": controller["model_path"]}
            return keys | {"controller": autopilot}
        return keys


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError("it does not exist; give a saved drive, a ROS bag or a CSV file")
    return path


class LatencyConfig(Config):
    name = "latency"

    source: Annotated[UserPath, AfterValidator(_existing)]
    steering_topic: str
    motion_topic: str
    columns: list[str] = Field([])
    steering_scale: float = 1.0
    vehicle: Vehicle
