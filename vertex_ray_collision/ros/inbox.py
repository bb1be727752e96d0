"""A raw subscription that is emptied on demand, and that notices lost messages."""

import enum
from collections import deque
from typing import Any, NamedTuple

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

from .topics import GUARD, overridden, raw_subscription

_MOST_STREAMS = 10_000


class Taken(NamedTuple):
    """A message, and what the middleware tells of it. What it does not tell is empty or 0.

    Kilted identifies the publisher, Jazzy also numbers its messages, and all give the time sent.
    """

    data: bytes
    publisher: str = ""
    number: int = 0
    sent: int = 0


class Gap(enum.Enum):
    """Which of its publisher's messages were skipped just before one."""

    NONE = enum.auto()
    AT_THE_START = enum.auto()
    ON_THE_WAY = enum.auto()


class _NeverRun(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        """Keep the subscription out of the executor's wait set."""
        return False


class Inbox:
    """Holds the messages of one subscription until they are taken.

    Waking the executor for each message would cost more than all the rest of the node, and this
    way a tick always sees all that has arrived.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self.qos = qos
        self._node, self._kind = node, kind
        self._passed_on: deque[bytes] = deque()  # by an executor that ignores callback groups
        self._subscription = raw_subscription(
            node, kind, topic, self._passed_on.append, qos, callback_group=_NeverRun()
        )
        self._expected: dict[tuple[str, int], int] = {}  # how many streams await each number
        self._streams: dict[str, int] = {}  # by publisher

    def take(self) -> list[Taken]:
        """Return what has arrived, oldest first, and no more than the queue holds."""
        taken = [Taken(self._passed_on.popleft()) for _ in range(len(self._passed_on))]
        with (handle := self._subscription.handle):
            while len(taken) < self.qos.depth and (one := handle.take_message(self._kind, True)):
                data, info = one
                gid = info.get("publisher_gid")
                publisher = gid["data"].hex() if gid else ""
                number = info.get("publication_sequence_number") or 0
                taken.append(Taken(data, publisher, number, info.get("source_timestamp", 0)))
        return taken

    def gap_before(self, message: Taken, publishers_ever: int) -> Gap:
        """Return what was skipped before this message. Ask it of each message in turn.

        A number that continues no stream starts a new one, if a new publisher explains it.
        """
        if not message.number:
            return Gap.NONE
        key, gap = (message.publisher, message.number), Gap.NONE
        if (awaiting := self._expected.pop(key, 0)) > 1:
            self._expected[key] = awaiting - 1
        elif not awaiting:
            streams = self._streams.get(message.publisher, 0)
            if message.number > 1:
                is_new = streams < (1 if message.publisher else max(publishers_ever, 1))
                gap = Gap.AT_THE_START if is_new else Gap.ON_THE_WAY
            self._streams[message.publisher] = streams + (gap != Gap.ON_THE_WAY)
        following = message.publisher, message.number + 1
        self._expected[following] = self._expected.get(following, 0) + 1
        if len(self._expected) > _MOST_STREAMS:
            oldest = next(iter(self._expected))
            del self._expected[oldest]
            self._streams.pop(oldest[0], None)
        return gap

    def close(self) -> None:
        """End the subscription."""
        self._node.destroy_subscription(self._subscription)


def guard_inbox(node: Node, topic: str) -> Inbox:
    """Return an inbox for a topic in `GUARD`, with the QoS that the parameters give it."""
    kind, qos = GUARD[topic][:2]
    return Inbox(node, kind, topic, overridden(node, topic, "subscription", qos))
