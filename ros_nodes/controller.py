"""Any controller as a node: `autopilot`, `expert`, `mpc`, `pure_pursuit` and `stanley`."""

import math

from nav_msgs.msg import Odometry

from iliar.camera.rig import Frames
from iliar.config.ros import DriverConfig
from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.turning import warn_if_too_tight
from iliar.road.path import Road, Tracker
from iliar.sim.loop import Step
from iliar.vehicle.messages import Telemetry

from . import topics
from .cameras import Cameras, Shot
from .driver import Driver
from .geometry import to_seconds
from .model_file import with_model_found
from .paths import RoadListener
from .readings import Readings


class ControllerNode(Driver):
    """Steps on each frame if its controller uses the cameras, and on odometry if not."""

    def __init__(self, name: str, **controller: str) -> None:
        super().__init__(name, **controller)
        self._kind = kind = self.config.controller.factory
        self._controller: Controller | None = None
        self._tracker: Tracker | None = None
        self.expose(self.keys_in("controller"))
        wants_odometry = kind.uses_road or not kind.uses_cameras
        self._readings = Readings(self, on_odometry=self._on_odometry if wants_odometry else None)
        if kind.uses_road:
            RoadListener(self, self._on_road)
        if kind.uses_cameras:
            Cameras(self, self._on_shot, topics.LATEST)

    def configure(self, config: DriverConfig) -> None:
        if self._kind.uses_road and self._tracker is None:
            return
        component = with_model_found(config).controller
        road = self._tracker.road if self._tracker else None
        controller = component.build(Task(config.vehicle, config.driving, road))
        self.close()
        self._controller = controller
        model = component.arguments.get("model_path")
        self.get_logger().info(f"Driving with {model or self._kind.__name__}.")

    def reset(self) -> None:
        if self._controller is not None:
            self._controller.reset()
        if self._tracker is not None:
            self._tracker = Tracker(self._tracker.road)

    def close(self) -> None:
        if self._controller is not None:
            self._controller.close()

    def _on_road(self, road: Road) -> None:
        warn_if_too_tight(road, self.config.vehicle)
        self._tracker = Tracker(road)
        self.configure(self.config)

    def _on_odometry(self, odometry: Odometry) -> None:
        if not self._kind.uses_cameras:
            self._step(to_seconds(odometry.header.stamp) or self.now_s(), None)

    def _on_shot(self, shot: Shot) -> None:
        from iliar.camera.jpeg import BrokenImage  # the experts start sooner without OpenCV

        try:
            self._step(shot.stamp_s, shot.frames)
        except BrokenImage as error:
            self.inputs.warn("broken", f"Dropping frames: {error}; check the cameras.")

    def _step(self, time_s: float, frames: Frames | None) -> None:
        if self._controller is None or not self.is_due(time_s):
            return
        state = self._readings.state if self._kind.uses_road else None
        speed_mps = self._readings.speed_mps if state is None else state.speed_mps
        if state is not None and not math.isfinite(sum(state)):
            self.inputs.warn("state", f"Not driving: {topics.ODOMETRY} is stale or not finite.")
            return
        observation = Observation(time_s, speed_mps, state, frames, self.sent_instead)
        decision = self._controller.step(observation)
        self.send(decision.command, speed_mps)
        self.report(self._to_telemetry(observation, decision))
        if decision.fallback:
            self.inputs.warn("fallback", "The controller failed a step and used its fallback.")

    def _to_telemetry(self, observation: Observation, decision: Decision) -> Telemetry:
        time_s, state = observation.time_s, observation.state
        if state is None or self._tracker is None:
            return self._readings.telemetry(decision)
        here = self._tracker.update(*state[:3])
        return Step(time_s, state, here, decision, decision.command, False, 0.0).telemetry()
