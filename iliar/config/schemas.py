"""What each command reads from the composed config. A command ignores the other groups."""

from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field

from iliar.camera.rig import Rig
from iliar.component import Component
from iliar.control.base import Controller, Driving, Task
from iliar.recording.recorder import RecorderSettings
from iliar.road.path import Road
from iliar.settings import Count, Fraction, Seed, Settings, UserPath
from iliar.sim.base import Simulator, World
from iliar.sim.noise import Noise
from iliar.sim.scene import Scene, vary
from iliar.vehicle.parameters import Vehicle


class Config(Settings):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)
    name: ClassVar[str]  # of the primary file in iliar/conf

    def resolved(self) -> dict[str, Any]:
        """Plain values, laid out as in the config files."""
        return self.model_dump(mode="json")


class CommandConfig(Config):
    out: UserPath | None
    overwrite: bool


class DrivingConfig(Config):
    """A controller, a car and a world to drive in."""

    seed: Seed
    circuit: str | list[str]
    vehicle: Vehicle
    camera: Rig
    driving: Driving
    scene: Scene
    variety: Fraction
    controller: Component
    sim: Component

    def build_controller(self, road: Road | None) -> Controller:
        known_road = road if self.controller.factory.uses_road else None
        return self.controller.build(Task(self.vehicle, self.driving, known_road))

    def build_world(self, road: Road, seed: int) -> World:
        return World(road, self.vehicle, self.camera, vary(self.scene, self.variety, seed), seed)

    def build_sim(self, world: World) -> Simulator:
        return self.sim.build(world)


class CollectConfig(DrivingConfig, CommandConfig):
    name = "collect"

    frames: Annotated[int, Field(ge=1, le=10**8)]
    episode_frames: Count
    workers: Count | None
    noise: Noise
    recorder: RecorderSettings


class EvaluateConfig(DrivingConfig, CommandConfig):
    name = "evaluate"

    laps: Annotated[float, Field(gt=0, le=1000)]
    workers: Count | None
