"""A trained network at the wheel. It sees the cameras' JPEGs and its own speed, nothing else."""

import math

import numpy as np

from iliar.camera import jpeg
from iliar.camera.remount import Remount
from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.dead_reckoning import DeadReckoning
from iliar.control.knock_check import KNOCKED, KnockCheck
from iliar.control.path_driver import PathDriver
from iliar.control.picture_check import PictureCheck
from iliar.control.policy import Policy, Prediction
from iliar.control.safe_stop import SafeStop
from iliar.control.speed import hold_speed
from iliar.control.turning import STANDSTILL_MPS
from iliar.settings import Count, Fraction, NonNegative, Positive, UserPath
from iliar.vehicle.messages import Command, no_path

NO_PICTURE = "the cameras send no picture that decodes"
UNSURE = "the network does not recognise the road"
NOT_A_NUMBER = "the network gives no number"


class Autopilot(Controller):
    uses_road = False
    uses_cameras = True

    def __init__(
        self,
        task: Task,
        *,
        model_path: UserPath,
        max_throttle: Fraction,
        crawl_share: Fraction,
        speed_gain_per_s: Positive,
        threads: Count,
        follow_path: bool = True,
        latency_s: NonNegative | None = None,
        lookahead_gain_s: NonNegative = 0.2,
        use_confidence: bool = True,
    ) -> None:
        super().__init__(task)
        self.policy = Policy(model_path, threads)
        self._max_throttle = max_throttle
        self._crawl_mps = crawl_share * task.driving.cruise_mps
        self._gain_per_s = speed_gain_per_s
        self._follows_path = follow_path and self.policy.predicts_path
        self._latency_s = task.vehicle.latency_s if latency_s is None else latency_s
        self._lookahead_gain_s = lookahead_gain_s
        self._use_confidence = use_confidence
        trained = self.policy.setup
        ratio = task.vehicle.steering_ratio
        self._steering_scale = ratio / trained.vehicle.steering_ratio if trained else 1.0
        self._lane_offset_m = task.driving.lane_offset_m - (trained.lane_offset_m if trained else 0)
        self._remount, self._view_left_m = None, 0.0
        if trained and task.camera:
            # From another lane, the pictures are warped to the line that the network knows best.
            self._view_left_m = -self._lane_offset_m if self._follows_path else 0.0
            self._remount = Remount(task.camera, trained.camera, self._view_left_m)
        self.reset()

    def differences(self) -> list[str]:
        trained = self.policy.setup
        if trained is None:
            return []
        task = self.task.with_camera(self.task.camera or trained.camera)
        return [
            f"{key} is {here}, and was {'assumed to be ' * trained.is_assumed(key)}{then}"
            for key, here, then in task.setup.differences(trained)
        ]

    def reset(self) -> None:
        task = self.task
        self._reckoning = DeadReckoning(task.vehicle, self._latency_s)
        self._check = PictureCheck(task.vehicle.wheelbase_m)
        self._knock = (
            KnockCheck(task.vehicle.wheelbase_m)
            if self._use_confidence and self._follows_path
            else None
        )
        self._driver = PathDriver(
            task, self._latency_s, self._lookahead_gain_s, self._lane_offset_m, self._knock
        )
        self._stop = SafeStop()
        self._prediction = Prediction(0.0)
        self._last_command = Command()

    def step(self, observation: Observation) -> Decision:
        time_s = observation.time_s
        if observation.sent_instead is not None:
            self._last_command = observation.sent_instead
            self._driver.delay.replace_last(observation.sent_instead)
            if self._knock and observation.sent_instead.throttle > 0:
                self._knock.reset()  # whoever drives on may have mended the camera
        self._reckoning.advance(time_s, self._last_command, observation.speed_mps)
        fault = self._read_cameras(observation)
        confidence = self._prediction.confidence if self._use_confidence else math.nan
        doubt = UNSURE
        if self._knock and self._knock.confidence < np.fmin(confidence, 1):
            confidence, doubt = self._knock.confidence, KNOCKED
        self._stop.update(time_s, fault, confidence, doubt)

        pose, predicted_xy_m = self._reckoning.pose, no_path()
        if self._driver.path is None:
            steering_rad, target_mps = self._steer_directly()
            speed_mps = pose.speed_mps
        else:
            steering_rad, target_mps, speed_mps = self._driver.follow(time_s, pose)
            predicted_xy_m = self._driver.path_in_car_frame(pose)
        if self._stop.reason:
            braking_mps2 = self.task.driving.max_braking_mps2
            command = self.task.vehicle.command(steering_rad, -braking_mps2, 0.0)
        else:
            target_mps *= self._stop.speed_share
            command = hold_speed(self.task, steering_rad, speed_mps, target_mps, self._gain_per_s)
        self._last_command = command._replace(throttle=min(command.throttle, self._max_throttle))
        self._driver.delay.record(time_s, self._last_command)
        return Decision(
            self._last_command,
            predicted_xy_m,
            fallback=fault == NOT_A_NUMBER,
            confidence=0.0 if fault else confidence,
            stop_reason=self._stop.reason,
        )

    def _read_cameras(self, observation: Observation) -> str:
        """Take up what the network sees, or return why the pictures cannot be driven on."""
        if observation.frames is None:
            return NO_PICTURE
        try:
            views = jpeg.decode_views(observation.frames, self.policy.size_px)
        except jpeg.BrokenImage:
            return NO_PICTURE
        pose = self._reckoning.pose
        if fault := self._check.fault(views[1], observation.time_s, self._reckoning.odometer_m):
            return fault
        if self._remount:
            views = self._remount.apply(views)
        prediction = self.policy.predict_views(views, pose.speed_mps)
        if not all(np.isfinite(value).all() for value in prediction[:3] if value is not None):
            return NOT_A_NUMBER
        self._prediction = prediction
        trusted = not self._use_confidence or self._stop.trusts(prediction.confidence)
        # A repeated picture shows the road from where the car was, not from where it is.
        at_rest = abs(pose.speed_mps) < STANDSTILL_MPS
        current = self._check.changed or self._driver.path is None or at_rest
        if self._follows_path and trusted and current:
            assert prediction.path_xy_m is not None
            self._driver.see(
                prediction.path_xy_m + np.array([0, self._view_left_m]), pose, observation.time_s
            )
        return ""

    def _steer_directly(self) -> tuple[float, float]:
        """The steering and the speed to aim for, without a path."""
        driving, prediction = self.task.driving, self._prediction
        steering_rad = prediction.steering_rad * self._steering_scale
        if self._stop.reason:
            steering_rad = self._last_command.steering_rad
        curvature_per_m = abs(self.task.vehicle.curvature_per_m(steering_rad))
        corner_mps = math.sqrt(driving.max_lateral_mps2 / max(curvature_per_m, 1e-9))
        target_mps = min(driving.cruise_mps, corner_mps)
        if prediction.target_speed_mps is not None:
            # At a standstill the view never changes, so a network that asked for zero would stay.
            target_mps = min(target_mps, max(prediction.target_speed_mps, self._crawl_mps))
        return steering_rad, target_mps
