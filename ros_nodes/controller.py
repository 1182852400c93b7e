"""Any controller as a node: `autopilot`, `expert`, `mpc`, `pure_pursuit` and `stanley`."""

import math
from typing import TYPE_CHECKING

from nav_msgs.msg import Odometry

from iliar.camera.rig import Frames
from iliar.config.ros import DriverConfig, assumed_keys, changed
from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.turning import warn_if_too_tight
from iliar.road.path import Road, Tracker
from iliar.sim.loop import Step
from iliar.vehicle.messages import Telemetry

from . import topics
from .diagnostics import Diagnostics
from .driver import Driver
from .geometry import to_seconds
from .model_file import with_model_found
from .paths import PredictedPath, RoadListener
from .readings import Readings

if TYPE_CHECKING:
    from .cameras import Shot

SLOW_FRAMES = 5  # in a row, before the camera's rate is blamed


class ControllerNode(Driver):
    """Steps on each frame if its controller uses the cameras, and on odometry if not."""

    def __init__(self, name: str, **controller: str) -> None:
        super().__init__(name, **controller)
        self._kind = kind = self.config.controller.factory
        self._controller: Controller | None = None
        self._road: Road | None = None
        self._tracker: Tracker | None = None
        self._shot: Shot | None = None  # the last one that was whole
        self._logged: list[str] = []
        self._slow_frames = 0
        self._path, self._diagnostics = PredictedPath(self), Diagnostics(self)
        self.expose(self.keys_in("controller"))
        wants_odometry = kind.uses_road or not kind.uses_cameras
        self._readings = Readings(self, on_odometry=self._on_odometry if wants_odometry else None)
        if kind.uses_road:
            RoadListener(self, self._on_road)
        if kind.uses_cameras:
            from .cameras import Cameras  # the experts start sooner without OpenCV

            self._assume_the_trained_camera()
            Cameras(self, self._on_shot, topics.LATEST, self.is_due)

    def configure(self, config: DriverConfig) -> None:
        if self._kind.uses_road and self._road is None:
            return
        component = with_model_found(config).controller
        rig = self._shot.fitted(config.camera.nominal) if self._shot else config.camera.nominal
        controller = component.build(Task(config.vehicle, config.driving, self._road, rig))
        self.close()
        self._controller = controller
        model = component.arguments.get("model_path")
        self._log_once(f"Driving with {model or self._kind.__name__}.")
        if self._shot and (differences := controller.differences()):
            self._log_once(f"The model was trained for another car: {'; '.join(differences)}.")

    def reset(self) -> None:
        if self._controller is not None:
            self._controller.reset()
        if self._tracker is not None:
            self._tracker = Tracker(self._tracker.road)

    def close(self) -> None:
        if self._controller is not None:
            self._controller.close()

    def _log_once(self, text: str) -> None:
        if text not in self._logged[-2:]:
            self._logged.append(text)
            self.get_logger().info(text)

    def _assume_the_trained_camera(self) -> None:
        """For a real camera, what the model's file says is a better guess than our defaults."""
        from iliar.control.autopilot import Autopilot

        if isinstance(self._controller, Autopilot) and (trained := self._controller.policy.setup):
            keys = assumed_keys(self.config, self.arguments)
            values = {key: trained.by_key()[key] for key in keys if key.startswith("camera.")}
            self.config = changed(self.config, values)

    def _on_road(self, road: Road) -> None:
        line = road.lane(self.config.driving.lane_offset_m)
        warn_if_too_tight(line, self.config.vehicle)
        self._road, self._tracker = road, Tracker(line)
        self.configure(self.config)

    def _on_odometry(self, odometry: Odometry) -> None:
        time_s = to_seconds(odometry.header.stamp) or self.now_s()
        if not self._kind.uses_cameras and self.is_due(time_s):
            self._step(time_s, None)

    def _on_shot(self, shot: "Shot") -> None:
        from iliar.camera.jpeg import BrokenImage

        if shot.frames is not None:
            last, self._shot = self._shot, shot
            if last is None or last.size_px != shot.size_px:
                self.configure(self.config)
            else:
                self._check_rate(shot.arrived_s - last.arrived_s)
        try:
            self._step(shot.stamp_s, shot.frames or Frames())
        except BrokenImage as error:  # the autopilot stops by itself, but a user's class may not
            self.inputs.warn("broken", f"Dropping frames: {error}; check the cameras.")

    def _check_rate(self, interval_s: float) -> None:
        lapse_s = self.config.mux.lapse_s
        self._slow_frames = self._slow_frames + 1 if interval_s > 0.95 * lapse_s else 0
        if self._slow_frames >= SLOW_FRAMES:
            self.inputs.warn(
                "rate",
                f"Frames come {interval_s:.2f} s apart, and the mux brakes after {lapse_s:g} s "
                f"without one; speed the camera up, or set mux.lapse_s={1.5 * interval_s:.2f}.",
            )

    def _step(self, time_s: float, frames: Frames | None) -> None:
        if self._controller is None:
            return
        state = self._readings.state if self._kind.uses_road else None
        speed_mps = self._readings.speed_or_commanded_mps if state is None else state.speed_mps
        if state is not None and not math.isfinite(sum(state)):
            topic = self.config.ros.odometry_topic
            self.inputs.warn("state", f"Not driving: {topic} is stale or not finite.")
            return
        observation = Observation(time_s, speed_mps, state, frames, self.sent_instead)
        decision = self._controller.step(observation)
        self.send(decision.command, speed_mps)
        self.report(self._to_telemetry(observation, decision))
        self._path.publish(decision.predicted_xy_m, time_s, in_car_frame=state is None)
        self._diagnostics.update(decision)
        if decision.fallback:
            self.inputs.warn("fallback", "The controller failed a step and used its fallback.")

    def _to_telemetry(self, observation: Observation, decision: Decision) -> Telemetry:
        time_s, state = observation.time_s, observation.state
        if state is None or self._tracker is None:
            return self._readings.telemetry(decision)
        here = self._tracker.update(*state[:3])
        return Step(time_s, state, here, decision, decision.command, False, 0.0).telemetry()
