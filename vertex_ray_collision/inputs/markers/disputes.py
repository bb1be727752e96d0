"""Notices publishers that keep moving or deleting each other's obstacles."""

import math
from collections.abc import Container, Hashable
from typing import NamedTuple

from ...wire.cdr import SECOND
from ...wire.markers import Action, Marker
from ...world.cause import Cause, Doubt
from ...world.time import Time
from ..messages import Message
from ..stream import Rivalries, Stream
from .names import concerns, content_of, subject_of

_WINDOW = 5 * SECOND
_MOST_OVERRULED = 10_000


class _Dispute(NamedTuple):
    """The nodes at odds, and the elapsed time until which the loser's version would have lasted."""

    nodes: str
    unsettled_until: float


class Disputes:
    """Finds disputes: another publisher changes an obstacle, and the overruled one insists.

    Where the middleware does not say who sent a message, and the graph has several publishers, an
    obstacle's version stands for its publisher: it insists by coming back within `tf_timeout`.
    """

    def __init__(self, stream: Stream, time: Time) -> None:
        self._stream, self._time = stream, time
        self._owners: dict[str, Message] = {}  # each obstacle's last message, without the data
        self._overruled: dict[tuple[str, Hashable], float] = {}  # until when it may insist
        self._disputes: dict[str, _Dispute] = {}
        self._rivalries = Rivalries()

    def hear(self, name: str, old: Marker | None, new: Marker, message: Message) -> None:
        """Take the marker that adds, changes or deletes an obstacle."""
        owner = self._owners.get(name)
        if owner is None or owner.publisher != message.publisher:
            self._owners[name] = message._replace(data=b"")
        if message.publisher:
            is_other = owner is not None and owner.publisher != message.publisher
        else:
            is_other = len(self._stream.senders(message)) > 1
        if old is None or owner is None or not is_other or content_of(old) == content_of(new):
            return
        time = self._time
        if message.publisher:
            pair = frozenset([owner.publisher, message.publisher])
            has_insisted = time.steady <= self._overruled.get((name, pair), -1)
            # DELETEALL hits others' obstacles by accident, so a second one counts at any time.
            window = math.inf if new.action == Action.DELETEALL else _WINDOW
            self._overruled[name, pair] = time.steady + window
        else:
            ends = (self._overruled.get((name, content_of(it)), -1) for it in (old, new))
            has_insisted = time.steady <= max(ends)
            self._overruled[name, content_of(old)] = time.steady + time.timeout
        if has_insisted:
            lasts = time.elapsed + old.lifetime if old.lifetime > 0 else math.inf
            self._disputes[name] = _Dispute(self._stream.node_names([owner, message]), lasts)
            self._rivalries.note(name, time, time.timeout)
        if len(self._overruled) > _MOST_OVERRULED:
            del self._overruled[next(iter(self._overruled))]

    def settle(self, marker: Marker) -> None:
        """Let a marker settle the disputes over all that it names. Call this ahead of `hear`."""
        for name, dispute in self._disputes.items():
            if concerns(marker, name):
                self._disputes[name] = dispute._replace(unsettled_until=0)

    def tidy(self, present: Container[str]) -> None:
        """Forget what is over."""
        now = self._time.steady
        self._owners = {name: owner for name, owner in self._owners.items() if name in present}
        self._overruled = {key: end for key, end in self._overruled.items() if now <= end}
        self._disputes = {name: it for name, it in self._disputes.items() if self._lasts(name)}
        self._rivalries.tidy(now)

    def causes(self) -> list[Cause]:
        """Return a cause for each disputed obstacle."""
        fix = "give each its own ns, also in DELETEALL, and send it again"
        return [
            Cause(
                Doubt.AMBIGUOUS,
                subject_of(name),
                f"two publishers ({dispute.nodes}) keep moving or deleting it; {fix}",
            )
            for name, dispute in self._disputes.items()
            if self._lasts(name)
        ]

    def _lasts(self, name: str) -> bool:
        is_unsettled = self._time.elapsed < self._disputes[name].unsettled_until
        return is_unsettled or self._rivalries.is_held(name, self._time.steady)
