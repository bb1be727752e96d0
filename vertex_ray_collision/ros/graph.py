"""Who publishes a topic, by the ROS graph."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ..inputs.messages import Publisher
from ..wire.cdr import SECOND

_COUNT_PERIOD = SECOND // 50
_LIST_PERIOD = SECOND // 2


class PublisherWatch:
    """Follows one topic's publishers. Times are steady, in nanoseconds.

    Attributes:
        living: The publishers as of the last `refresh`.
        all_reliable: Whether they all are.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self.living: tuple[Publisher, ...] = ()
        self.all_reliable = False
        self._node, self._topic, self._qos = node, topic, qos
        self._resolved = node.resolve_topic_name(topic)
        self._type = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self._counted_at = self._listed_at = -_LIST_PERIOD
        self._heard: set[str] = set()  # since the last listing

    def refresh(self, now: int, heard: set[str], count: bool) -> bool:
        """Return whether `living` has changed.

        Args:
            heard: The publishers of the messages that have just been taken.
            count: Whether to notice at once that a publisher has come or gone.
        """
        due = now - self._listed_at >= _LIST_PERIOD or not heard <= self._heard
        self._heard |= heard
        if count and not due and (heard or now - self._counted_at >= _COUNT_PERIOD):
            self._counted_at = now
            due = count_publishers(self._node, self._resolved) != len(self.living)
        if not due:
            return False
        ends, before = self._node.get_publishers_info_by_topic(self._topic), self.living
        self.living = tuple(sorted(map(self._publisher, ends)))
        self.all_reliable = all(_is_reliable(end.qos_profile) for end in ends)
        self._heard = heard if now - self._listed_at >= _LIST_PERIOD else self._heard
        self._listed_at = self._counted_at = now
        return self.living != before

    def _publisher(self, end: Any) -> Publisher:
        id = bytes(end.endpoint_gid).hex()
        return Publisher(id, node_of(end), self._mismatch(end), is_latched(end.qos_profile))

    def _mismatch(self, end: Any) -> str:
        if end.topic_type != self._type:
            return f"sends {end.topic_type}, and must send {self._type}"
        if _is_reliable(self._qos) and not _is_reliable(end.qos_profile):
            return "is best-effort, and must be reliable"
        if is_latched(self._qos) and not is_latched(end.qos_profile):
            return "is volatile, and must be transient-local"
        return ""


def node_of(end: Any) -> str:
    """Return the full name of an endpoint's node."""
    return f"{end.node_namespace.rstrip('/')}/{end.node_name}"


def count_publishers(node: Node, resolved: str) -> int:
    """Count as rclpy does, which takes longer to resolve and check the name again than to count."""
    with (handle := node.handle):
        return int(handle.get_count_publishers(resolved))


def _is_reliable(qos: QoSProfile) -> bool:
    return bool(qos.reliability != ReliabilityPolicy.BEST_EFFORT)


def is_latched(qos: QoSProfile) -> bool:
    """Return whether a profile is transient-local."""
    return bool(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL)
