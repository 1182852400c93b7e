"""Small datasets for tests, written by hand to the documented layout or by the recorder."""

import struct

import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.recording.chunk import Sample
from iliar.recording.recorder import Recorder, RecorderSettings
from iliar.recording.sidecar import Origin
from iliar.vehicle.messages import Measurements


def image(seed, size_px=(16, 16)):
    return jpeg.encode(np.random.default_rng(seed).integers(0, 256, (*size_px, 3), np.uint8), 80)


def sample(number, steering_rad=None, cte_m=0.0, cameras=3, size_px=(16, 16)):
    views = [image([number, camera], size_px) for camera in range(3)]
    steering_rad = np.sin(number / 7) if steering_rad is None else steering_rad
    frames = Frames(*views) if cameras == 3 else Frames(b"", views[1], b"")
    return Sample(Measurements(steering_rad, 0.2, 0.0, 5.0 + number / 100, cte_m, 0.0), frames)


def foreign_chunk(samples):
    """As another program would write one from the layout alone."""
    bodies = [
        struct.pack("<6d", *values) + struct.pack("<3Q", *map(len, frames)) + b"".join(frames)
        for values, frames in samples
    ]
    table, offset = struct.pack("<Q", len(bodies)), 8 + 8 * len(bodies)
    for body in bodies:
        table += struct.pack("<Q", offset)
        offset += len(body)
    return table + b"".join(bodies)


def record(
    parent, samples, name="drive", per_chunk=500, recoveries=False, times_s=None, setup=None
):
    origin = Origin(source="test", deliberate_recoveries=recoveries, setup=setup)
    with Recorder(parent, name, RecorderSettings(frames_per_chunk=per_chunk), origin) as recorder:
        for number, each in enumerate(samples):
            recorder.add(each, number / 20 if times_s is None else times_s[number])
    return recorder.folder
