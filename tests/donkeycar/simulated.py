"""A Donkeycar's vehicle loop, in its own Python, as a controller of iliar's simulator."""

import json
import math
import os
import subprocess
from multiprocessing import Pipe
from pathlib import Path

from iliar.camera import jpeg
from iliar.control.base import Controller, Decision
from iliar.vehicle.messages import REVERSE, Command

HERE = Path(__file__).parent


class Donkeycar(Controller):
    """`person` gives the mode, angle and throttle at a time; `encoder` reports the speed."""

    uses_road, uses_cameras = False, True

    def __init__(self, task, model, person=None, encoder=False, overrides="", **miscalibrated):
        super().__init__(task)
        vehicle = task.vehicle
        spare_nm = vehicle.drive_torque_nm - vehicle.rolling_torque_nm
        calibration = {
            "cruise_mps": task.driving.cruise_mps,
            "full_throttle_mps": spare_nm / vehicle.drive_torque_drop_nm_per_mps,
            "start_throttle": vehicle.rolling_torque_nm / vehicle.drive_torque_nm,
            "full_lock_deg": math.degrees(vehicle.max_road_wheel_rad),
        }
        self._person, self._encoder = person or (lambda _: ("local", 0.0, 0.0)), encoder
        self._connection, far_end = Pipe()
        arguments = [far_end.fileno(), model, overrides, json.dumps(calibration | miscalibrated)]
        self._process = subprocess.Popen(
            [os.environ["DONKEYCAR_PYTHON"], HERE / "manage.py", *map(str, arguments)],
            pass_fds=[far_end.fileno()],
            env=os.environ | {"PYTHONPATH": str(HERE.parents[1])},
        )
        far_end.close()

    def step(self, observation):
        time_s, speed_mps, _, frames, *_ = observation
        image = jpeg.decode(frames.centre)
        sensed = [time_s, image.shape, *self._person(time_s), speed_mps if self._encoder else None]
        self._connection.send_bytes(json.dumps(sensed).encode())
        self._connection.send_bytes(image.tobytes())
        angle, throttle, self.peak_mb = json.loads(self._connection.recv_bytes())
        assert abs(angle) <= 1 and abs(throttle) <= 1

        # Donkeycar steers right for positive angles. The motor brakes, and then reverses.
        vehicle = self.task.vehicle
        steering_rad = -angle * vehicle.max_steering_rad
        if throttle >= 0:
            return Decision(Command(steering_rad, throttle))
        if speed_mps > 0:
            return Decision(Command(steering_rad, 0.0, -throttle * vehicle.max_brake_nm))
        return Decision(Command(steering_rad, -throttle, gear=REVERSE))

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._connection.close()
