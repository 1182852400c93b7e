"""Chooses which of a bag's topics gives each value."""

from pathlib import Path

from iliar.errors import UserError
from iliar.recording import bags
from iliar.recording.converters.settings import AUTO, Topics

IMAGES = ("CompressedImage", "Image")
CAMERAS = ("left", "centre", "right")
# For each role, the audibot's topic and the types that will do.
ROLES = {
    "left": ("/audibot/left_camera/image_raw/compressed", IMAGES),
    "centre": ("/audibot/front_camera/image_raw/compressed", IMAGES),
    "right": ("/audibot/right_camera/image_raw/compressed", IMAGES),
    "camera_info": ("", ("CameraInfo",)),
    "telemetry": ("/telemetry", ("Float64MultiArray",)),
    "steering": ("/audibot/steering_cmd", bags.STEERING),
    "throttle": ("/audibot/throttle_cmd", bags.NUMBERS),
    "brake": ("/audibot/brake_cmd", bags.NUMBERS),
    "gear": ("/audibot/gear_cmd", bags.NUMBERS),
    "speed": ("/audibot/twist", bags.TWISTS + bags.NUMBERS + bags.ACKERMANN),
    "odometry": ("/audibot/odom", ("Odometry", "PoseStamped")),
    "cte": ("/dist_to_path", bags.NUMBERS),
}
IN_TELEMETRY = ("steering", "throttle", "brake", "speed", "cte")


def choose_topics(path: Path, wanted: Topics, types: dict[str, str]) -> dict[str, str]:
    """The topic for each role that the bag fills."""

    def require(role: str, name: str) -> str:
        name = _raw_or_compressed(name, types) if role in CAMERAS else name
        return bags.find_topic(path, types, f"conversion.topics.{role}", name, ROLES[role][1])

    def look_for(role: str, name: str | None = None) -> None:
        name = name or ROLES[role][0]
        name = _raw_or_compressed(name, types) if role in CAMERAS else name
        if getattr(wanted, role) == AUTO and types.get(name) in ROLES[role][1]:
            chosen.setdefault(role, name)

    chosen = {role: require(role, name) for role, name in wanted if name not in (AUTO, None)}
    if "centre" not in chosen:
        chosen["centre"] = require("centre", ROLES["centre"][0])
    if chosen["centre"] == _raw_or_compressed(ROLES["centre"][0], types):
        look_for("left")
        look_for("right")
    if ("left" in chosen) != ("right" in chosen):
        has, lacks = ("left", "right") if "left" in chosen else ("right", "left")
        raise UserError(
            f"{path} has a {has} camera but no {lacks} one; set conversion.topics.{lacks}=, or "
            f"conversion.topics.{has}=null."
        )
    camera_namespace = chosen["centre"].removesuffix("/compressed").rpartition("/")[0]
    look_for("camera_info", f"{camera_namespace}/camera_info")
    look_for("telemetry")
    look_for("gear")
    look_for("odometry")
    if len(odometry := [name for name, kind in types.items() if kind == "Odometry"]) == 1:
        look_for("odometry", odometry[0])
    if "telemetry" not in chosen:  # which has the expert's own labels, and the other values
        for role in IN_TELEMETRY:
            look_for(role)
        look_for("speed", chosen.get("odometry"))
        if "steering" not in chosen:
            if wanted.steering is None:
                raise UserError(f"{path} has no telemetry, so set conversion.topics.steering=.")
            require("steering", ROLES["steering"][0])
    return chosen


def _raw_or_compressed(name: str, types: dict[str, str]) -> str:
    """An image topic is found in whichever form the bag has it."""
    raw = name.removesuffix("/compressed")
    present = {topic.lstrip("/") for topic in types}
    forms = (name, raw, f"{raw}/compressed")
    return next((form for form in forms if form.lstrip("/") in present), name)
