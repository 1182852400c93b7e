"""Records the cameras, labelled from `/telemetry`, as chunks."""

import math
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from std_msgs.msg import Float64MultiArray

from iliar import files
from iliar.config.ros import NO_SIMULATOR, RecorderConfig, SimulatorConfig, compose_node
from iliar.recording.chunk import MAX_STEERING_RAD, Sample
from iliar.recording.pairing import Pairing
from iliar.recording.sidecar import Origin
from iliar.recording.stretches import StretchRecorder
from iliar.vehicle.messages import Measurements, Telemetry

from .cameras import Cameras, Shot
from .node import IliarNode
from .topics import BACKLOG, TELEMETRY

# A longer gap between frames starts a new recording.
LONGEST_GAP_S = 0.3
# Telemetry that has arrived may take this long to get its turn.
SETTLING_S = 1.0
REVERSING_MPS = -0.05


class RecordOptimized(IliarNode[RecorderConfig]):
    def __init__(self) -> None:
        super().__init__("record_optimized", RecorderConfig)
        config = self.config
        self._pairing = Pairing[Shot](config.ros.max_telemetry_age_s)
        self._origin = Origin(
            source="ros",
            deliberate_recoveries=config.disturb and config.noise.lateral_mps2 > 0,
            details=self._details(),
        )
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
            # One turn for each message that may be waiting, on the cameras and the telemetry.
            for _ in range(4 * BACKLOG.depth):
                self.executor.spin_once(timeout_sec=0)
            self._store_settled(math.inf)
        self.get_logger().info(
            f"Wrote {recorder.frame_count} frames to {recorder.folder}; skipped {self._skipped}."
        )
        if not recorder.frame_count:
            recorder.folder.rmdir()

    def _details(self) -> dict[str, Any]:
        details = {"arguments": self.arguments, "config": self.config.resolved()}
        if self.arguments["sim"] in ("", NO_SIMULATOR):
            return details
        from iliar.road.circuits import load_circuit  # SciPy loads slowly

        # So that training can end with a drive in the world that was recorded.
        world = compose_node(SimulatorConfig, self.arguments)
        config = self.config.resolved() | world.resolved()
        return details | {"circuit": load_circuit(world.circuit).name, "config": config}

    def _on_shot(self, shot: Shot) -> None:
        self._pairing.add_frame(shot.arrived_s, shot)
        self._store_settled(shot.arrived_s - SETTLING_S)

    def _on_telemetry(self, message: Float64MultiArray, arrived_s: float) -> None:
        self._pairing.add_telemetry(arrived_s, Telemetry.from_values(message.data).measurements)
        self._store_settled(arrived_s)

    def _store_settled(self, heard_until_s: float) -> None:
        for shot, measurements in self._pairing.take(heard_until_s):
            if self.finished:
                return
            if measurements is None:
                self._skip("they have no fresh telemetry (ros.max_telemetry_age_s)")
            elif not abs(measurements.steering_rad) <= MAX_STEERING_RAD:
                self._skip(f"their telemetry's steering is {measurements.steering_rad}")
            elif measurements.speed_mps < REVERSING_MPS:
                self._skip("the car is reversing")
            else:
                self._store(shot, measurements)

    def _skip(self, reason: str) -> None:
        self._skipped += 1
        self.inputs.warn("skip", f"Skipping frames: {reason}.")

    def _store(self, shot: Shot, measurements: Measurements) -> None:
        if not 0 < shot.stamp_s - self._stamp_s <= LONGEST_GAP_S:
            self._recorder.pause()
        self._stamp_s = shot.stamp_s
        self._recorder.add(self._origin, Sample(measurements, shot.frames), shot.stamp_s)
        self.finished = self._recorder.frame_count == self.config.frames
