"""Who publishes a topic, by the ROS graph."""

from collections import deque
from collections.abc import Collection
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ..inputs.messages import Publisher
from ..wire.cdr import SECOND

_COUNT_PERIOD = SECOND // 50
_LIST_PERIOD = SECOND // 2
_GRAPH_LAG = SECOND  # a publisher that was heard counts as living for this long, even if not listed


class PublisherWatch:
    """Follows one topic's publishers. Times are steady, in nanoseconds.

    Attributes:
        living: The publishers as of the last `refresh`.
        any_latched: Whether any of them is transient-local.
        all_reliable: Whether there are any, and all are reliable. Likewise `all_latched`.
        ever: How many have been listed so far.
        left: Whether any was gone in the last `refresh`.
        returned: Whether any was back then after being gone, as after a network outage.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self.living: tuple[Publisher, ...] = ()
        self.any_latched = self.all_reliable = self.all_latched = False
        self.ever = 0
        self.left = self.returned = False
        self._node, self._topic, self._qos = node, topic, qos
        self._resolved = node.resolve_topic_name(topic)
        self._type = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self._listed: dict[str, Publisher] = {}
        self._latched: set[str] = set()
        self._unlisted: dict[str, int] = {}  # with the time when each was heard
        self._gone: deque[str] = deque(maxlen=1000)
        self._counted_at = self._listed_at = -_LIST_PERIOD

    def refresh(self, now: int, heard: Collection[str], count: bool) -> bool:
        """Return whether `living` has changed.

        Args:
            heard: The publishers whose messages have just been taken.
            count: Whether to notice a new publisher at once, even a silent one.
        """
        self.left = self.returned = False
        strangers = [id for id in heard if id and id not in self._listed]
        due = bool(strangers) or now - self._listed_at >= _LIST_PERIOD
        if count and not due and (heard or now - self._counted_at >= _COUNT_PERIOD):
            self._counted_at = now
            due = self._node.count_publishers(self._resolved) != len(self._listed)
        if not due:
            return False
        self._list(now)
        self._unlisted.update(dict.fromkeys(strangers, now))
        self._unlisted = {
            id: time
            for id, time in self._unlisted.items()
            if id not in self._listed and now - time < _GRAPH_LAG
        }
        before = self.living
        self.living = (*self._listed.values(), *(Publisher(id, "unknown") for id in self._unlisted))
        return self.living != before

    def may_latch(self, publisher: str) -> bool:
        """Return whether the publisher is transient-local. Without its id, whether any is."""
        return publisher in self._latched if publisher else self.any_latched

    def _list(self, now: int) -> None:
        ends = self._node.get_publishers_info_by_topic(self._topic)
        by_id = dict(sorted(((bytes(e.endpoint_gid).hex(), e) for e in ends), key=lambda e: e[0]))
        new, gone = by_id.keys() - self._listed.keys(), self._listed.keys() - by_id.keys()
        self.ever += len(new)
        self.left, self.returned = bool(gone), any(id in self._gone for id in new)
        self._gone.extend(gone)
        self._listed = {
            id: Publisher(
                id, f"{end.node_namespace.rstrip('/')}/{end.node_name}", self._mismatch(end)
            )
            for id, end in by_id.items()
        }
        self._latched = {id for id, end in by_id.items() if _is_latched(end.qos_profile)}
        self.any_latched = bool(self._latched)
        self.all_reliable = bool(ends) and all(_is_reliable(end.qos_profile) for end in ends)
        self.all_latched = bool(ends) and all(_is_latched(end.qos_profile) for end in ends)
        self._listed_at = self._counted_at = now

    def _mismatch(self, end: Any) -> str:
        if end.topic_type != self._type:
            return f"sends {end.topic_type}, and must send {self._type}"
        if _is_reliable(self._qos) and not _is_reliable(end.qos_profile):
            return "is best-effort, and must be reliable"
        if _is_latched(self._qos) and not _is_latched(end.qos_profile):
            return "is volatile, and must be transient-local"
        return ""


def _is_reliable(qos: QoSProfile) -> bool:
    return bool(qos.reliability != ReliabilityPolicy.BEST_EFFORT)


def _is_latched(qos: QoSProfile) -> bool:
    return bool(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL)
