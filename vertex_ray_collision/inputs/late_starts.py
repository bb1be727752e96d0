"""Publishers whose first messages were missed, until what they sent then no longer matters."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from .. import limits
from ..wire.cdr import SECOND
from ..world.time import Time
from .messages import LateStart

_MATCHING = SECOND // 2  # that a publisher may need to find a new node


@dataclass
class _Doubt:
    """What has been heard of one such publisher. Times are elapsed ones.

    Attributes:
        silence: As in LateStart, until the suspicion is confirmed.
        unrepeated: The names in its first message that have not come again.
        over: When all that it may have sent has expired, or None if some things never do.
    """

    reason: str
    since: int
    silence: int | None
    unrepeated: set[str] | None = None
    contents: dict[str, Hashable] = field(default_factory=dict)
    over: int | None = 0


class LateStarts:
    """A publisher that sends only what changes may have sent something once, and never again.

    One that repeats a thing unchanged sends all that it has, and one that gives everything a
    lifetime has to. A mere suspicion holds if the publisher keeps changing what it first named, at
    a rate that explains its silence until then: a stream that the node has come in on.
    """

    def __init__(self, time: Time) -> None:
        self._time = time
        self._doubts: dict[str, _Doubt] = {}  # by publisher

    def add(self, start: LateStart) -> None:
        """Note a publisher whose start was missed, ahead of its message."""
        doubt = _Doubt(start.reason, self._time.elapsed, start.silence)
        self._doubts.setdefault(start.publisher, doubt)

    def hear(self, publisher: str, contents: Mapping[str, Hashable], lifetime: int = 0) -> None:
        """Take what a message adds, by name, and its longest lifetime if all of it has one."""
        doubt = self._doubts.get(publisher)
        if doubt is None or not contents:
            return
        if any(doubt.contents.get(name) == content for name, content in contents.items()):
            self.end(publisher)
            return
        if len(doubt.contents) < limits.BODIES:
            doubt.contents.update(contents)
        if doubt.over is not None:
            doubt.over = max(doubt.over, doubt.since + lifetime) if lifetime > 0 else None
        if doubt.silence is not None:
            self._judge(publisher, doubt, doubt.silence, set(contents))

    def is_doubted(self, publisher: str) -> bool:
        """Return whether `hear` has any use for this publisher's messages."""
        return publisher in self._doubts

    def end(self, publisher: str | None = None) -> None:
        """Learn that a publisher starts afresh, or that all of them do."""
        self._doubts = {p: d for p, d in self._doubts.items() if publisher not in (None, p)}

    def reason(self) -> str:
        """Return why something may be missing, or nothing."""
        now = self._time.elapsed
        self._doubts = {p: d for p, d in self._doubts.items() if not d.over or now <= d.over}
        return next((d.reason for d in self._doubts.values() if d.silence is None), "")

    def _judge(self, publisher: str, doubt: _Doubt, silence: int, names: set[str]) -> None:
        period = self._time.elapsed - doubt.since
        doubt.unrepeated = names if doubt.unrepeated is None else doubt.unrepeated - names
        if period > 2 * silence + SECOND:
            self.end(publisher)
        elif not doubt.unrepeated and silence <= period + _MATCHING:
            doubt.silence = None
        elif not doubt.unrepeated:
            self.end(publisher)
