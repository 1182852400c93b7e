"""The names and qualities of service that the nodes share."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

WORLD_FRAME, CAR_FRAME = "world", "base_footprint"

CAR = "/audibot"
ODOMETRY = f"{CAR}/odom"
TWIST = f"{CAR}/twist"
CAMERAS = {
    f"{side}_image": f"{CAR}/{side}_camera/image_raw/compressed"
    for side in ("left", "front", "right")
}
ROAD_PATH = "/road_path"
DIST_TO_PATH = "/dist_to_path"
TELEMETRY = "/telemetry"
DRIVER = "/command_mux/driver"

# Reliable publishers and best-effort subscriptions connect to peers of either kind.
RELIABLE = QoSProfile(depth=10)
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
BACKLOG = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
