"""One topic's messages and publishers, on any middleware.

Some middlewares do not say who sent a message, some say it in other terms than the graph's, and
some do not number the messages. All give the graph, the time of sending and the content.
"""

from collections.abc import Iterable, Iterator

from ..errors import listed
from ..wire.cdr import SECOND
from ..world.time import Time
from .messages import Input, Message, Publisher, Publishers

_LONGEST_INTERVAL = 5 * SECOND  # signs that are further apart are of separate conflicts


class Stream:
    """A topic on which each message replaces those before it, so that a lost one does no harm.

    Attributes:
        publishers: The living ones.
        ever: How many the graph has listed so far.
    """

    def __init__(self, topic: str, time: Time) -> None:
        self.topic = topic
        self.publishers: tuple[Publisher, ...] = ()
        self.ever = 0
        self._time = time
        self._left: tuple[int, list[Publisher]] = 0, []  # the last to leave, and the steady time

    @property
    def mismatch(self) -> str:
        """Why the messages of some publisher cannot reach the node, or else nothing."""
        unheard = (p for p in self.publishers if p.mismatch)
        return next((f"the publisher {p.node} {p.mismatch}" for p in unheard), "")

    @property
    def awaits_history(self) -> bool:
        """Whether a publisher may have latched changes that have yet to be fetched."""
        return False

    def admit(self, inputs: Iterable[Input]) -> Iterator[Input]:
        """Yield what the topic's source is to get, given what has arrived."""
        for item in inputs:
            if isinstance(item, Publishers):
                self._list(item.publishers)
            yield item

    def update(self) -> Iterable[Input]:
        """Return what follows from the time alone. This runs after each delivery, even of none."""
        return ()

    def senders(self, message: Message) -> frozenset[Publisher]:
        """Return the publishers that may have sent a message of this delivery."""
        when, left = self._left
        possible = [*self.publishers, *(left if when == self._time.steady else ())]
        known = frozenset(p for p in possible if p.id == message.publisher)
        return known or frozenset(p for p in possible if not p.mismatch)

    def node_names(self, messages: Iterable[Message]) -> str:
        """Return the names of the nodes that may have sent these messages, for a cause."""
        return listed(sorted({p.node for message in messages for p in self.senders(message)}))

    def _list(self, publishers: tuple[Publisher, ...]) -> None:
        before, after = ({p.id for p in it} for it in (self.publishers, publishers))
        self.ever += len(after - before)
        self._left = self._time.steady, [p for p in self.publishers if p.id not in after]
        self.publishers = publishers


class Rivalries:
    """Keeps a conflict between publishers in force between its signs, since one may be slow.

    Conflicts go by any name. Times are steady, in nanoseconds.
    """

    def __init__(self) -> None:
        self._signs: dict[str, tuple[int, int]] = {}  # the last sign, and the end of the hold

    def note(self, name: str, time: Time, least: int) -> None:
        """Hold a conflict for `least`, or for twice the time since its last sign if longer."""
        now = time.steady
        last, until = self._signs.get(name, (now, now))
        interval = now - last if now - last <= _LONGEST_INTERVAL else 0
        if time.pause > least:  # the node itself stood still, which says nothing of the publisher
            interval = max(interval - time.pause, 0)
        self._signs[name] = now, max(until, now + max(least, 2 * interval))

    def is_held(self, name: str, now: int) -> bool:
        """Return whether the conflict is still in force."""
        return name in self._signs and now <= self._signs[name][1]

    def tidy(self, now: int) -> None:
        """Forget the conflicts that are over and too old to bear on a new one."""
        self._signs = {
            name: (last, until)
            for name, (last, until) in self._signs.items()
            if now <= max(until, last + _LONGEST_INTERVAL)
        }
