"""Where the pictures' motion contradicts what the data says of its car, with the keys to set."""

import math
from collections.abc import Iterator

from iliar.analysis.audit.calibration import Calibration
from iliar.analysis.audit.findings import Finding
from iliar.recording.sidecar import Origin

# Smaller errors do little harm, and are within what the method can tell.
PITCH_TOLERANCE_SHARE, MIN_PITCH_TOLERANCE_DEG = 0.015, 0.5  # of the field of view
GAIN_TOLERANCE = 0.15
OFFSET_TOLERANCE_ROAD_WHEEL_RAD = 0.004
LATENCY_TOLERANCE_S = 0.1
CONVERTED = "scales"  # in `Origin.details`
SHARE_OF_LOCK_SOURCES = ("udacity", "donkeycar")


def geometry_findings(found: Calibration, origin: Origin | None) -> Iterator[Finding]:
    """`origin` is that of the chunks that were measured, if they have one."""
    details = origin.details if origin else {}

    def remedy(keys: str) -> str:
        if CONVERTED in details:
            return f"Convert it again, with `{keys}`, and remove this copy."
        return f"Set `{keys}` wherever you record, train or drive with this car."

    camera, vehicle = found.setup.camera, found.setup.vehicle
    tolerance_deg = max(PITCH_TOLERANCE_SHARE * camera.field_of_view_deg, MIN_PITCH_TOLERANCE_DEG)
    if (pitch := found.pitch_down_deg).differs(camera.pitch_down_deg, tolerance_deg):
        yield Finding(
            "warn",
            "The camera has another pitch",
            f"Its pictures show it {pitch.value:.1f}° down, not {camera.pitch_down_deg:g}°, so "
            "warps put the road in the wrong place.",
            remedy(f"camera.pitch_down_deg={pitch.value:.1f}"),
        )
    if not found.follows_steering:
        if found.turns:
            yield Finding(
                "warn",
                "The pictures do not turn with the steering",
                f"The two have a correlation of only {found.correlation:.2f}.",
                "Check that the steering is the right column, and that it is in step with the "
                "pictures; a video may need `conversion.video_start_s`.",
            )
        return
    if found.gain.value < 0:
        yield Finding(
            "bad",
            "The steering's sign is reversed",
            "The pictures turn right when the steering says left, so a network would steer off "
            "the road.",
            "Convert it again with the other sign of `conversion.steering_scale`, as "
            "`conversion.steering_scale=-1`, remove this copy, and audit it again."
            if CONVERTED in details
            else "Record the steering positive to the left.",
        )
        return

    gain = found.gain.value
    scale = 1.0  # by which the remedy changes the labels
    if found.has_speed and found.gain.differs(1.0, GAIN_TOLERANCE):
        keys = f"vehicle.steering_ratio={vehicle.steering_ratio / gain:.3g}"
        if origin and origin.source in SHARE_OF_LOCK_SOURCES and CONVERTED in details:
            lock_rad = abs(details[CONVERTED]["steering"]) / vehicle.steering_ratio
            keys, scale = f"conversion.full_lock_deg={math.degrees(gain * lock_rad):.3g}", gain
        yield Finding(
            "warn",
            "The steering has another scale",
            f"The pictures turn {gain:.2f} times as fast as the steering says, so the paths that "
            "a network learns bend wrongly. A wrong speed, wheelbase or field of view looks the "
            "same; correct those first.",
            remedy(keys),
        )
    if (offset := found.offset_rad).differs(
        0.0, OFFSET_TOLERANCE_ROAD_WHEEL_RAD * vehicle.steering_ratio
    ):
        total_rad = scale * (details.get("steering_offset_rad", 0.0) + offset.value)
        yield Finding(
            "warn",
            "The steering has an offset",
            f"It reads {offset.value:+.3f} rad when the car goes straight, so straight roads are "
            "learnt as bends.",
            remedy(f"conversion.steering_offset_rad={total_rad:.3g}")
            if CONVERTED in details
            else "Trim the car's steering, and record again.",
        )
    if (latency := found.latency_s).differs(vehicle.latency_s, LATENCY_TOLERANCE_S):
        if latency.value > -LATENCY_TOLERANCE_S:
            yield Finding(
                "warn",
                "The steering acts after another delay",
                f"The pictures turn {latency.value:.2f} s after it, not {vehicle.latency_s:g} s, "
                "so the paths that a network learns bend too early or too late.",
                remedy(f"vehicle.latency_s={max(latency.value, 0):.2f}"),
            )
        else:
            yield Finding(
                "warn",
                "The steering is logged after its effect",
                f"The pictures turn {-latency.value:.2f} s before it does, so a network learns to "
                "steer late.",
                f"For a video, raise `conversion.video_start_s` by {-latency.value:.2f}. "
                "Otherwise check the clocks of the camera and the log.",
            )
