"""A topic on which every message counts, such as that of the obstacles."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any

from ..wire.cdr import SECOND
from ..world.time import Time
from .discovery import LONGEST_SAFE_PAUSE, REDISCOVERY
from .messages import Input, LateStart, Loss, Message, Publisher, Publishers
from .stream import Stream

# In a burst of this many messages, a missed start may be the work of a full queue. One that also
# holds messages which came out of order gives fewer than its depth.
_BURST = 100
_START = SECOND  # a publisher that is found this soon was there before the node
_KEPT_FOR = 3 * SECOND  # live messages, in case an older latched one comes after them
_MOST_REMEMBERED = 4000  # messages or publishers

_HEARD_LATE = "a publisher sent messages before it had found the node"
_UNDER_WAY = "a publisher seems to have sent messages before the node started"
_CUT_SHORT = "a latched publisher no longer holds all that it sent before the node started"


class ChangeStream(Stream):
    """Gives each message once and in order, and tells wherever some may be missing."""

    def __init__(self, topic: str, time: Time) -> None:
        super().__init__(topic, time)
        self._age = 0  # the steady time since the first delivery
        self._earlier: set[Publisher] = set()  # that were there before the node, until heard
        self._gone: deque[str] = deque(maxlen=_MOST_REMEMBERED)
        self._stall_ends = -1  # the steady time until which peers find the node again
        self._awaited = Counter[tuple[str, int]]()  # the publisher and next number of each series
        self._series = Counter[str]()  # how many there are, by publisher
        self._started: deque[str] = deque(maxlen=_MOST_REMEMBERED)  # whose start is known
        self._seen: dict[tuple[int, int], None] = {}  # by time sent and content
        self._recent: deque[tuple[int, Message]] = deque()  # each with the time when it came
        self._forgotten = 0  # the time sent of the last one that has left `_recent`
        self._unfetched: set[Publisher] = set()  # latched, until a message is surely theirs

    @property
    def awaits_history(self) -> bool:
        """Whether a publisher may have latched changes that have yet to be fetched."""
        return bool(self._unfetched)

    def admit(self, inputs: Iterable[Input]) -> Iterator[Input]:
        """Yield what the topic's source is to get, given what has arrived."""
        items = list(inputs)
        for item in items:
            if isinstance(item, Publishers):
                yield from self._change_publishers(item)
            elif isinstance(item, Message) and not item.fetched and item.number == 1:
                self._started.append(item.publisher)
        fetched = [it for it in items if isinstance(it, Message) and it.fetched]
        yield from self._insert_latched(fetched)
        for item in items:
            if isinstance(item, Loss | LateStart):
                yield item
            elif isinstance(item, Message) and not item.fetched:
                yield from self._look_for_gap(item, in_burst=len(items) >= _BURST)
                if self._is_new(item):
                    self._recent.append((self._time.steady, item))
                    yield item

    def update(self) -> Iterator[Input]:
        """Yield a loss after a long stall, in which the node's peers may have dropped it."""
        time, recent = self._time, self._recent
        self._age += time.pause
        while recent and (time.steady - recent[0][0] > _KEPT_FOR or len(recent) > _MOST_REMEMBERED):
            self._forgotten = recent.popleft()[1].sent
        if time.pause > LONGEST_SAFE_PAUSE:
            self._stall_ends = time.steady + REDISCOVERY
        if time.steady <= self._stall_ends and (self.ever or self._seen):
            self._stall_ends = -1
            yield Loss(self.topic, "the node stood still for so long that it may have missed some")

    def _change_publishers(self, change: Publishers) -> Iterator[Input]:
        before, after = ({p.id for p in it} for it in (self.publishers, change.publishers))
        self._list(change.publishers)
        self._gone.extend(before - after)
        if self._age < _START:
            self._earlier.update(p for p in change.publishers if p.id not in before)
        self._earlier &= set(change.publishers)
        self._unfetched.update(p for p in change.publishers if p.latched and p.id not in before)
        self._unfetched &= set(change.publishers)
        yield change
        if self.mismatch:
            yield Loss(self.topic, self.mismatch)
        elif any(id in self._gone for id in after - before):
            yield Loss(self.topic, f"a publisher on {self.topic} was out of reach for a while")

    def _insert_latched(self, fetched: list[Message]) -> Iterator[Input]:
        """Yield what was latched earlier, and then again the live messages that it must precede."""
        history, is_too_late = [], False
        for message in fetched:
            if len(senders := {it for it in self.senders(message) if it.latched}) == 1:
                self._unfetched -= senders
            is_first, is_new = message.publisher not in self._started, self._is_new(message)
            if is_first:
                self._started.append(message.publisher)
            if is_first and message.number > 1:
                is_new = True
                yield LateStart(self.topic, _CUT_SHORT, message.publisher)
            if is_new:
                yield from self._suspect_start(message)
                history.append(message.sent)
                is_too_late |= is_first and message.sent < self._forgotten
                yield message
        if history:
            oldest = min(history)
            yield from (message for _, message in self._recent if message.sent > oldest)
        if is_too_late:
            yield Loss(self.topic, "latched messages came long after newer ones")

    def _look_for_gap(self, message: Message, in_burst: bool) -> Iterator[Input]:
        """Yield a loss or a late start if a message's number continues no publisher's series."""
        publisher, number = message.publisher, message.number
        if not number:
            yield from self._suspect_start(message)
            return
        key = publisher, number
        self._awaited[publisher, number + 1] += 1
        _trim(self._awaited)
        if awaiting := self._awaited.pop(key, 0):
            self._awaited.update([key] * (awaiting - 1))
            return
        is_new = number == 1 or self._series[publisher] < (1 if publisher else max(self.ever, 1))
        self._series[publisher] += is_new
        _trim(self._series)
        if number == 1:
            return
        if in_burst or not is_new:
            yield Loss(self.topic, f"messages on {self.topic} were lost")
        elif not any(sender.latched for sender in self.senders(message)):
            yield LateStart(self.topic, _HEARD_LATE, publisher)

    def _suspect_start(self, message: Message) -> Iterator[LateStart]:
        """Yield a possible late start for an unnumbered message of a publisher older than us."""
        if message.number or not self._earlier:
            return
        if message.publisher in self._series:
            return
        if senders := self._earlier & self.senders(message):
            self._series.update([message.publisher] if message.publisher else [])
            self._earlier.remove(min(senders))
            yield LateStart(self.topic, _UNDER_WAY, message.publisher, silence=self._age)

    def _is_new(self, message: Message) -> bool:
        """Return whether a message is new. A latched one comes by each of two subscriptions."""
        key = message.sent, hash(message.data)
        is_new = key not in self._seen or not message.sent
        self._seen[key] = None
        _trim(self._seen)
        return is_new


def _trim(remembered: dict[Any, Any]) -> None:
    """Drop the oldest entry if there are too many."""
    if len(remembered) > _MOST_REMEMBERED:
        del remembered[next(iter(remembered))]
