"""Fetches what latched publishers sent before the node started, and fits it in before the rest."""

import copy
from collections import deque
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ..inputs.messages import HISTORY_CUT_SHORT, Loss
from ..wire.cdr import SECOND
from .inbox import Inbox, Taken

_MOST_REMEMBERED = 4000  # messages, in order to know their second copies
_KEPT_FOR = 3 * SECOND  # live messages, in case an older latched one comes after them


class LatchedHistory:
    """A second subscription beside a volatile one, open while the topic has a latched publisher.

    A volatile subscription gets nothing that was latched, and a transient-local one matches no
    volatile publisher. Times are steady, in nanoseconds.
    """

    def __init__(self, node: Node, kind: Any, topic: str, live_qos: QoSProfile) -> None:
        self._node, self._kind, self._topic = node, kind, topic
        self._qos = copy.copy(live_qos)
        self._qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self._qos.reliability = ReliabilityPolicy.RELIABLE
        self._inbox: Inbox | None = None
        self._seen: dict[tuple[str, int, int], None] = {}  # by publisher, time sent and content
        self._recent: deque[tuple[int, Taken]] = deque()  # each with the time when it was taken
        # The publishers that were heard live from their first message.
        self._from_start: deque[str] = deque(maxlen=1000)
        self._newest_forgotten = 0  # the time sent of the last one that has left `_recent`
        self._heard: set[str] = set()  # the publishers, in this subscription

    def keep_open(self, needed: bool) -> None:
        """Open or close the subscription."""
        if needed and self._inbox is None:
            self._inbox = Inbox(self._node, self._kind, self._topic, self._qos)
        elif self._inbox and not needed:
            self._inbox.close()
            self._inbox, self._heard = None, set()

    def take(self) -> list[Taken]:
        """Return this subscription's messages. Call it just before taking the live ones."""
        return self._inbox.take() if self._inbox else []

    def merge(self, latched: list[Taken], live: list[Taken | Loss], now: int) -> list[Taken | Loss]:
        """Return each message once, and after any history the live ones that it must precede."""
        fresh = [item for item in live if isinstance(item, Loss) or self._is_new(item)]
        self._from_start.extend(t.publisher for t in live if isinstance(t, Taken) and t.number == 1)
        merged: list[Taken | Loss] = []
        history = []
        for one in latched:
            is_first = one.publisher not in self._heard
            self._heard.add(one.publisher)
            cut_short = is_first and one.number > 1 and one.publisher not in self._from_start
            if self._is_new(one) or cut_short:
                history.append((one, is_first))
                merged += [Loss(self._topic, HISTORY_CUT_SHORT), one] if cut_short else [one]
        if history:
            oldest = min(one.sent for one, _ in history)
            merged += [one for _, one in self._recent if one.sent > oldest]
            if any(first and one.sent < self._newest_forgotten for one, first in history):
                merged.append(Loss(self._topic, "latched messages came long after newer ones"))
        self._recent.extend((now, item) for item in fresh if isinstance(item, Taken))
        while self._recent and (now - self._recent[0][0] > _KEPT_FOR or len(self._recent) > 1000):
            self._newest_forgotten = self._recent.popleft()[1].sent
        return merged + fresh

    def _is_new(self, one: Taken) -> bool:
        key = one.publisher, one.sent, hash(one.data)
        is_new = key not in self._seen or not one.sent
        self._seen[key] = None
        if len(self._seen) > _MOST_REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return is_new
