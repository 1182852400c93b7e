"""The car's side, in Donkeycar's Python: its vehicle loop, with a socket for camera and motors."""

import json
import re
import sys
from multiprocessing.connection import Connection
from pathlib import Path

import donkeycar
import numpy as np
from donkeycar.templates.complete import DriveMode

from iliar.donkeycar_part import Pilot


class Hardware:
    def __init__(self, connection):
        self.connection, self.time_s = connection, 0.0

    def run(self):
        self.time_s, shape, *others = json.loads(self.connection.recv_bytes())
        pixels = np.frombuffer(self.connection.recv_bytes(), np.uint8)
        return pixels.reshape(shape) if shape else None, *others


class Motors:
    def __init__(self, connection):
        self.connection = connection

    def run(self, steering, throttle):
        peak_mb = (
            int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
        )
        self.connection.send_bytes(json.dumps([steering, throttle, peak_mb]).encode())


def main(descriptor, model, overrides, calibration):
    connection = Connection(int(descriptor))
    hardware, car = Hardware(connection), donkeycar.Vehicle()
    user = ["user/mode", "user/angle", "user/throttle"]
    car.add(hardware, outputs=["cam/image_array", *user, "enc/speed"])
    car.add(
        Pilot(model, *overrides.split(), **json.loads(calibration), clock=lambda: hardware.time_s),
        inputs=["cam/image_array", "user/mode", "user/throttle", "enc/speed"],
        outputs=["pilot/angle", "pilot/throttle"],
    )
    pilot = ["pilot/angle", "pilot/throttle"]
    car.add(DriveMode(), inputs=[*user, *pilot], outputs=["steering", "throttle"])
    car.add(Motors(connection), inputs=["steering", "throttle"])
    car.start(rate_hz=10_000)  # the simulator sets the pace


if __name__ == "__main__":
    main(*sys.argv[1:])
