"""The line that a car should follow, as a recorder stores it with each frame."""

import numpy as np

from iliar.camera.rig import Rig
from iliar.recording.sidecar import LINE_POINTS, Geometry
from iliar.road.path import Road
from iliar.vehicle.messages import State

DECIMALS = 4  # of a metre or a radian, which keeps the sidecar small


def frame_geometry(
    state: State,
    wheelbase_m: float,
    line: Road | None = None,
    progress_m: float = 0.0,
    rig: Rig | None = None,
) -> Geometry:
    """`line` is what the driver follows, with the car at `progress_m`; `rig` is the true mount."""
    x_m, y_m, heading_rad = (round(value, DECIMALS) for value in state[:3])
    geometry = Geometry((x_m, y_m, heading_rad))
    if line is not None:
        ahead = line.sample(progress_m + wheelbase_m * np.arange(LINE_POINTS))
        points_m = state.to_car_frame(ahead.x_m + 1j * ahead.y_m).view(float)
        geometry = geometry._replace(line_ahead_m=points_m.round(DECIMALS).tolist())
    if rig is not None:
        pitch_deg = rig.pitch_down_deg + rig.pitch_error_deg
        geometry = geometry._replace(mount=(rig.height_m, pitch_deg, rig.side_yaw_deg))
    return geometry
