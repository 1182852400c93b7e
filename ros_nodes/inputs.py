"""Subscriptions that say why nothing arrives, and warnings that are not repeated."""

import difflib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible
from rclpy.subscription import Subscription

CHECK_PERIOD_S = 0.25
PATIENCE_S = 3.0
REMINDER_S = 10.0


@dataclass
class Need:
    """Something that a node cannot work without, on any one of these subscriptions."""

    purpose: str
    once: bool  # one message is enough
    subscriptions: list[Subscription] = field(default_factory=list)
    since_s: float = field(default_factory=time.monotonic)
    heard_s: float = -math.inf
    said: str = ""

    def heard_within(self, duration_s: float) -> bool:
        return time.monotonic() - self.heard_s < duration_s


class Inputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._needs: list[Need] = []
        self._warned_s: dict[str, float] = {}
        self._warning = (-math.inf, "")

    @property
    def trouble(self) -> str:
        """What is wrong with the inputs now, as far as is known."""
        warned_s, text = self._warning
        missing = next((need.said for need in self._needs if need.said), "")
        return missing or (text if time.monotonic() - warned_s < PATIENCE_S else "")

    def need(self, purpose: str, once: bool = False) -> Need:
        self._needs.append(Need(purpose, once))
        return self._needs[-1]

    def listen(
        self,
        kind: type,
        topic: str,
        callback: Callable[..., Any],
        qos: QoSProfile,
        need: Need | None = None,
        *,
        timed: bool = False,
        raw: bool = False,
    ) -> Subscription:
        """With `timed` the callback also gets the `time.time()` at which the message arrived."""

        def receive(message: Any, info: dict[str, int]) -> None:
            if need is not None:
                need.heard_s = time.monotonic()
            if timed:
                # Not every middleware stamps arrivals.
                callback(message, info["received_timestamp"] / 1e9 or time.time())
            else:
                callback(message)

        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscription = self._node.create_subscription(
            kind, topic, receive, qos, event_callbacks=quiet, raw=raw
        )
        if need is not None:
            need.subscriptions.append(subscription)
        return subscription

    def need_listener(self, publisher: Publisher, topic_key: str, type_key: str) -> None:
        """Says why, while nothing subscribes. The keys are the settings that would mend it."""

        def check() -> None:
            if not publisher.get_subscription_count():
                topic = publisher.topic_name
                others = self._node.get_subscriptions_info_by_topic(topic)
                text = f"Nothing subscribes to {topic}; start the car's driver, or set {topic_key}."
                if others:
                    text = f"{topic} is read as {others[0].topic_type}; set {type_key}."
                self.warn(topic, text)

        self._node.create_timer(PATIENCE_S, check, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def warn(self, subject: str, text: str) -> None:
        """At most once in `REMINDER_S` for each subject."""
        self._warning = (time.monotonic(), text)
        if time.monotonic() - self._warned_s.get(subject, -math.inf) >= REMINDER_S:
            self._warned_s[subject] = time.monotonic()
            self._node.get_logger().warning(text)

    def check(self) -> None:
        for need in self._needs:
            if need.heard_within(math.inf if need.once else PATIENCE_S):
                if need.said:
                    self._node.get_logger().info(f"Receiving {need.purpose} now.")
                need.said = ""
            elif time.monotonic() - need.since_s > PATIENCE_S:
                if (text := f"No {need.purpose}: {self._explain(need)}.") != need.said:
                    self._node.get_logger().warning(text)
                need.said = text

    def _explain(self, need: Need) -> str:
        reasons = [reason for each in need.subscriptions if (reason := self._obstacle(each))]
        if reasons:
            return reasons[0]
        topic, kind = need.subscriptions[0].topic_name, type_name(need.subscriptions[0].msg_type)
        # Never suggest a topic with another role here, such as the person's for the autopilot's.
        ours = {each.topic_name for each in (*self._node.subscriptions, *self._node.publishers)}
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if kind in kinds and name not in ours and self._node.count_publishers(name)
        ]
        for close in difflib.get_close_matches(topic, others, n=1, cutoff=0.75):
            return f"nothing publishes {topic}; to use {close}, add -r {topic}:={close}"
        return f"nothing publishes {topic}; start its source, or remap the topic"

    def _obstacle(self, subscription: Subscription) -> str | None:
        """None if the topic has no publisher."""
        topic, kind = subscription.topic_name, type_name(subscription.msg_type)
        for publisher in self._node.get_publishers_info_by_topic(topic):
            if publisher.topic_type != kind:
                return f"{topic} carries {publisher.topic_type}; publish {kind} on it"
            verdict, reason = qos_check_compatible(publisher.qos_profile, subscription.qos_profile)
            if verdict == QoSCompatibility.ERROR:
                reason = reason.replace("ERROR: ", "").strip("; ").lower()
                return f"QoS mismatch on {topic} ({reason}); change the publisher's QoS"
            return f"{topic} has a publisher, but it is silent; see whether it is paused or stuck"
        return None


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
