"""The node's topics with their types and QoS, and the ways it reads and writes them."""

import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Float64, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from ..wire.cdr import scalar

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

TRUE, FALSE = scalar("B", True), scalar("B", False)
_CREATION_SECONDS = 0.004  # per tick, for making and destroying the bodies' publishers
MOST_BODY_NAMES = 20_000  # ever; the middleware keeps some memory for each topic name it has seen


def _queue(depth: int, latched: bool = False) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.RELIABLE, durability=durability)


OUTPUTS = {
    "~/in_collision": (Bool, _queue(10)),
    "~/bodies/<name>/in_collision": (Bool, _queue(1, latched=True)),
    "~/status": (DiagnosticArray, _queue(10)),
    "~/clearance": (Float64, _queue(10)),
    "~/markers": (MarkerArray, _queue(10)),
    "~/hit_points": (PointCloud2, _queue(5)),
    "~/trajectory_status": (DiagnosticArray, _queue(100)),
    "/diagnostics": (DiagnosticArray, _queue(10)),
}
INPUTS = {
    "/tf": (TFMessage, _queue(1000)),
    "/tf_static": (TFMessage, _queue(1000, latched=True)),
    "robot_description": (String, _queue(1, latched=True)),
    "~/obstacles": (MarkerArray, _queue(1000)),
    "~/check_trajectory": (JointTrajectory, _queue(100)),
    "/clock": (Clock, QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)),
}


def publisher(node: Node, topic: str, name: str = "") -> Any:
    """Without rclpy's event handlers, each of which would cost the executor time on every wake."""
    kind, qos = OUTPUTS[topic]
    quiet = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic.replace("<name>", name), qos, event_callbacks=quiet)


class _NeverRun(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        """Keeps the subscription out of the executor's wait set."""
        return False


class Inbox:
    """A raw subscription that is emptied on demand.

    Waking the executor for each message would cost more than all the rest of the node, and this
    way a tick always sees all that has arrived.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._kind, qos = INPUTS[topic]
        self._depth = qos.depth
        self._passed_on: deque[bytes] = deque()  # by an executor that ignores callback groups
        # With an event handler, Fast DDS would end every wait at once while a message is unread.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = node.create_subscription(
            self._kind,
            topic,
            lambda m: self._passed_on.append(m),
            qos,
            callback_group=_NeverRun(),
            event_callbacks=quiet,
            raw=True,
        )

    def __iter__(self) -> Iterator[bytes]:
        while self._passed_on:
            yield self._passed_on.popleft()
        with self._subscription.handle:
            for _ in range(self._depth):
                taken = self._subscription.handle.take_message(self._kind, True)
                if taken is None:
                    return
                yield taken[0]


def topic_token(name: str) -> str:
    """A body's name as a valid part of a topic name."""
    token = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:100]
    return token if token[:1].isalpha() else f"body_{token}".rstrip("_")


class BodyTopics:
    """One latched boolean per body, sent on change."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers: dict[str, tuple[str, Any]] = {}  # token and publisher, by body
        self._sent: dict[str, bool] = {}
        self._ever: set[str] = set()

    def update(self, flags: Mapping[str, bool]) -> None:
        """Making a publisher is slow, so many new bodies get theirs over several ticks."""
        if len(self._ever) >= MOST_BODY_NAMES:
            flags = {name: flag for name, flag in flags.items() if name in self._ever}
        if flags == self._sent:
            return
        for name, sent in self._sent.items():
            if flags.get(name, True) != sent:  # a body that has gone is no longer known clear
                self._send(name, not sent)
        deadline = time.perf_counter() + _CREATION_SECONDS
        gone = [name for name in self._sent if name not in flags]
        # Names that are valid as they stand go first, and so keep their topics in a clash.
        new = sorted(flags.keys() - self._sent.keys(), key=lambda n: (topic_token(n) != n, n))
        for name in gone + new:
            if name in flags:
                self._create(name)
                self._send(name, flags[name])
            else:
                self._node.destroy_publisher(self._publishers.pop(name)[1])
                del self._sent[name]
            if time.perf_counter() > deadline:
                break

    def raise_all(self) -> None:
        """When nothing is known."""
        self.update(dict.fromkeys(self._sent, True))

    def _create(self, name: str) -> None:
        self._ever.add(name)
        if len(self._ever) == MOST_BODY_NAMES:
            self._node.get_logger().warning(
                f"after {MOST_BODY_NAMES:,} body names, new ones get no topic of their own. They "
                "are still checked; reuse marker ids to keep the topics",
                once=True,
            )
        taken = {token for token, _ in self._publishers.values()}
        token, number = topic_token(name), 1
        while token in taken:
            number += 1
            token = f"{topic_token(name)}_{number}"
        self._publishers[name] = token, publisher(self._node, "~/bodies/<name>/in_collision", token)

    def _send(self, name: str, flag: bool) -> None:
        self._publishers[name][1].publish(TRUE if flag else FALSE)
        self._sent[name] = flag
