"""Say what delay a log of any car shows."""

import logging

from iliar.analysis.latency import estimate_latency, verdict
from iliar.analysis.response_logs import read_responses
from iliar.config.schemas import LatencyConfig
from iliar.errors import UserError

log = logging.getLogger(__name__)


def measure_latency(config: LatencyConfig) -> None:
    responses = read_responses(
        config.source,
        config.vehicle,
        config.steering_topic,
        config.motion_topic,
        config.columns,
        config.steering_scale,
    )
    latency = estimate_latency(responses, config.vehicle, config.vehicle.latency_s)
    if latency is None:
        raise UserError(f"{config.source}: {verdict(latency)}")
    log.info("%s", verdict(latency))
