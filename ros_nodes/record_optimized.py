"""Records the cameras, labelled from `/telemetry`, as chunks."""

import math
import time
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from std_msgs.msg import Float64MultiArray, String

from iliar import files
from iliar.config.ros import RecorderConfig
from iliar.control.mux import AUTOPILOT, GEAR
from iliar.recording.chunk import MAX_STEERING_RAD, Sample
from iliar.recording.line_ahead import frame_geometry
from iliar.recording.pairing import Pairing
from iliar.recording.sidecar import Geometry
from iliar.recording.stretches import StretchRecorder
from iliar.road.path import Road, Tracker
from iliar.vehicle.messages import DRIVE, REVERSE, Telemetry

from .cameras import Cameras, Shot
from .commands import listen_to_commands
from .node import IliarNode
from .origins import Origins
from .paths import RoadListener
from .poses import Poses
from .topics import BACKLOG, DRIVER, LATCHED, TELEMETRY, pedal_namespace

# A longer gap between frames starts a new recording.
LONGEST_GAP_S = 0.3
# Telemetry that has arrived may take this long to get its turn.
SETTLING_S = 1.0
REVERSING_MPS = -0.05


class Waiting(NamedTuple):
    """A frame that waits for its label, and how the car was being driven when it came."""

    shot: Shot
    by_expert: bool
    gear: int


class RecordOptimized(IliarNode[RecorderConfig]):
    def __init__(self) -> None:
        super().__init__("record_optimized", RecorderConfig)
        config = self.config
        self._pairing = Pairing[Waiting](config.ros.max_telemetry_age_s)
        self._origins = Origins(config, self.arguments)
        self._poses = Poses(self)
        self._gear = DRIVE  # a car that reports no speed shows in no other way that it reverses
        listen_to_commands(self.inputs, pedal_namespace(config.ros), self._on_command)
        self._expert_drives = self._origins.expert_offset_m is not None
        self._tracker: Tracker | None = None  # on the expert's line
        if self._expert_drives:
            RoadListener(self, self._on_road)
            self.inputs.listen(String, DRIVER, self._on_driver, LATCHED)
        folder = files.new_folder(config.out or Path("data"), time.strftime("ros-%Y%m%d-%H%M%S"))
        self._recorder = StretchRecorder(folder.resolve(), config.recorder)
        self._stamp_s = math.nan
        self._skipped = 0
        need = self.inputs.need("telemetry")
        self.inputs.listen(
            Float64MultiArray, TELEMETRY, self._on_telemetry, BACKLOG, need, timed=True
        )
        Cameras(self, self._on_shot, BACKLOG)
        self.get_logger().info(f"Recording to {self._recorder.folder}")

    def close(self) -> None:
        with closing(self._recorder) as recorder:
            # One turn for each message that may be waiting, on the cameras, telemetry and odometry.
            for _ in range(5 * BACKLOG.depth):
                self.executor.spin_once(timeout_sec=0)
            self._store_settled(math.inf)
        self.get_logger().info(
            f"Wrote {recorder.frame_count} frames to {recorder.folder}; skipped {self._skipped}."
        )
        if not recorder.frame_count:
            recorder.folder.rmdir()

    def _on_road(self, road: Road) -> None:
        self._tracker = Tracker(road.lane(self._origins.expert_offset_m or 0.0))

    def _on_driver(self, message: String) -> None:
        self._expert_drives = message.data in (AUTOPILOT, "")

    def _on_command(self, channel: str, value: Any) -> None:
        if channel == GEAR:
            self._gear = value

    def _on_shot(self, shot: Shot) -> None:
        self._pairing.add_frame(shot.arrived_s, Waiting(shot, self._expert_drives, self._gear))
        self._store_settled(shot.arrived_s - SETTLING_S)

    def _on_telemetry(self, message: Float64MultiArray, arrived_s: float) -> None:
        self._pairing.add_telemetry(arrived_s, Telemetry.from_values(message.data).measurements)
        self._store_settled(arrived_s)

    def _store_settled(self, heard_until_s: float) -> None:
        for (shot, by_expert, gear), measurements in self._pairing.take(heard_until_s):
            if self.finished:
                return
            if shot.frames is None:
                self._skip("an image is broken")
            elif measurements is None:
                self._skip("they have no fresh telemetry (ros.max_telemetry_age_s)")
            elif not abs(measurements.steering_rad) <= MAX_STEERING_RAD:
                self._skip(f"their telemetry's steering is {measurements.steering_rad}")
            elif gear == REVERSE or measurements.speed_mps < REVERSING_MPS:
                self._skip("the car is reversing")
            else:
                self._store(shot, Sample(measurements, shot.frames), by_expert)

    def _skip(self, reason: str) -> None:
        self._skipped += 1
        self.inputs.warn("skip", f"Skipping frames: {reason}.")

    def _store(self, shot: Shot, sample: Sample, by_expert: bool) -> None:
        if not 0 < shot.stamp_s - self._stamp_s <= LONGEST_GAP_S:
            self._recorder.pause()
        self._stamp_s = shot.stamp_s
        origin = self._origins.get(shot.fitted(self.config.camera), shot.undistorted, by_expert)
        self._recorder.add(origin, sample, shot.stamp_s, self._geometry(shot.stamp_s, by_expert))
        self.finished = self._recorder.frame_count == self.config.frames

    def _geometry(self, stamp_s: float, by_expert: bool) -> Geometry | None:
        if (state := self._poses.at(stamp_s)) is None:
            return None
        wheelbase_m = self.config.vehicle.wheelbase_m
        if self._tracker is None:
            return frame_geometry(state, wheelbase_m)
        progress_m = self._tracker.update(*state[:3]).progress_m
        line = self._tracker.road if by_expert else None
        return frame_geometry(state, wheelbase_m, line, progress_m)
