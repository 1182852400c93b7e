"""The names and qualities of service that the nodes share."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from iliar.config.ros import PEDALS, RosSettings

AUDIBOT = "/audibot"
TWIST = f"{AUDIBOT}/twist"
ROAD_PATH = "/road_path"
PREDICTED_PATH = "/predicted_path"
DIST_TO_PATH = "/dist_to_path"
TELEMETRY = "/telemetry"
DIAGNOSTICS = "/diagnostics"
MUX = "/command_mux"
DRIVER = f"{MUX}/driver"
COMMANDED_SPEED = f"{MUX}/speed"
# What topics call the rig's cameras.
CAMERA_SIDES = {"left": "left", "centre": "front", "right": "right"}

# Reliable publishers and best-effort subscriptions connect to peers of either kind.
RELIABLE = QoSProfile(depth=10)
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
BACKLOG = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def camera(name: str, settings: RosSettings) -> str:
    side_topic = f"{AUDIBOT}/{name}_camera/image_raw/compressed"
    return settings.image_topic if name == "centre" else side_topic


def pedal_namespace(settings: RosSettings) -> str:
    """Where the mux publishes the four channels. If the car takes a speed, only nodes read them."""
    return (settings.command_topic or AUDIBOT) if settings.command_type == PEDALS else MUX
