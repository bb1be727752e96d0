"""The publishers whose first messages the node has missed."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from .. import limits
from ..wire.cdr import SECOND
from ..world.time import Time
from .messages import LateStart

_MATCHING = SECOND // 2  # that a publisher may need to find a new node


@dataclass
class _LatePublisher:
    """What has been heard of a publisher whose start was missed. Times are elapsed ones.

    Attributes:
        silence: As in LateStart, until the suspicion is confirmed.
        unrepeated: The names in its first message that have not come again.
        expiry: When all that it may have sent has expired, or None if some things never do.
    """

    reason: str
    since: int
    silence: int | None
    unrepeated: set[str] | None = None
    contents: dict[str, Hashable] = field(default_factory=dict)
    expiry: int | None = 0


class LateStarts:
    """Keeps the scene in doubt while a missed message may have held something that is not repeated.

    The doubt ends when the publisher repeats a thing unchanged, since it then sends all that it
    has, or when the lifetimes that it gives have run out. Without numbered messages, a late start
    is only suspected. It is confirmed if the publisher keeps changing what it first named, at a
    rate that explains its silence until then.
    """

    def __init__(self, time: Time) -> None:
        self._time = time
        self._late: dict[str, _LatePublisher] = {}  # by publisher

    def add(self, start: LateStart) -> None:
        """Note a publisher whose start was missed, ahead of its message."""
        late = _LatePublisher(start.reason, self._time.elapsed, start.silence)
        self._late.setdefault(start.publisher, late)

    def hear(self, publisher: str, contents: Mapping[str, Hashable], lifetime: int = 0) -> None:
        """Take what a message adds, by name, and its longest lifetime if all of it has one."""
        late = self._late.get(publisher)
        if late is None or not contents:
            return
        if any(late.contents.get(name) == content for name, content in contents.items()):
            self.end(publisher)
            return
        if len(late.contents) < limits.BODIES:
            late.contents.update(contents)
        if late.expiry is not None:
            late.expiry = max(late.expiry, late.since + lifetime) if lifetime > 0 else None
        if late.silence is not None:
            self._confirm(publisher, late, late.silence, set(contents))

    def is_doubted(self, publisher: str) -> bool:
        """Return whether `hear` has any use for this publisher's messages."""
        return publisher in self._late

    def end(self, publisher: str | None = None) -> None:
        """Learn that a publisher starts afresh, or that all of them do."""
        self._late = {p: d for p, d in self._late.items() if publisher not in (None, p)}

    def reason(self) -> str:
        """Return why something may be missing, or nothing."""
        now = self._time.elapsed
        self._late = {p: d for p, d in self._late.items() if not d.expiry or now <= d.expiry}
        return next((d.reason for d in self._late.values() if d.silence is None), "")

    def _confirm(self, publisher: str, late: _LatePublisher, silence: int, names: set[str]) -> None:
        """Confirm a suspected late start, or drop it, once the publisher's rate shows."""
        period = self._time.elapsed - late.since
        late.unrepeated = names if late.unrepeated is None else late.unrepeated - names
        if period > 2 * silence + SECOND:
            self.end(publisher)
        elif not late.unrepeated and silence <= period + _MATCHING:
            late.silence = None
        elif not late.unrepeated:
            self.end(publisher)
