"""When a car that may not see the road slows, stops and drives on."""

import logging
import math

# Confidence, from 0 to 1. A model without one has NaN, which passes every test.
FULL_SPEED_CONFIDENCE = 0.7
TRUSTED_CONFIDENCE = 0.5
SLOWEST_SHARE = 0.5  # of the speed, at the least confidence that is still trusted
UNSURE_S = 0.35  # for this long the last good path serves, with no stop
RECOVERY_S = 0.5

log = logging.getLogger(__name__)


class SafeStop:
    def __init__(self) -> None:
        self.reason = ""  # why the car must stop, if it must
        self.speed_share = 1.0
        self._unsure_s = 0.0
        self._time_s = self._stopped_s = self._faulty_s = math.inf

    @staticmethod
    def trusts(confidence: float) -> bool:
        return not confidence < TRUSTED_CONFIDENCE

    def update(self, time_s: float, fault: str, confidence: float, doubt: str) -> None:
        """`fault` is what is plainly wrong, if anything is; `doubt` is why confidence is not 1."""
        step_s, self._time_s = max(time_s - self._time_s, 0.0), time_s
        trusted = self.trusts(confidence)
        # Good frames count for less than bad ones, so that flickering confidence stops the car too.
        change_s = -step_s / 2 if trusted else step_s
        self._unsure_s = min(max(self._unsure_s + change_s, 0.0), UNSURE_S)
        unsure = not trusted and (self._unsure_s == UNSURE_S or bool(self.reason))
        if fault or unsure:
            if not self.reason:
                self.reason, self._stopped_s = fault or doubt, time_s
                log.warning("Braking at %.1f s: %s.", time_s, self.reason)
            self._faulty_s = time_s
        elif time_s - self._faulty_s > min(self._faulty_s - self._stopped_s, RECOVERY_S):
            self.reason = ""

        self.speed_share = 1.0
        if confidence < FULL_SPEED_CONFIDENCE:
            share = (confidence - TRUSTED_CONFIDENCE) / (FULL_SPEED_CONFIDENCE - TRUSTED_CONFIDENCE)
            self.speed_share = SLOWEST_SHARE + (1 - SLOWEST_SHARE) * max(share, 0.0)
