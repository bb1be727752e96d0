"""Publishers whose first messages were missed, until they have repeated themselves."""

from dataclasses import dataclass, field


@dataclass
class _LateStart:
    """Why the start was missed, and the obstacles in the first and the last message since."""

    reason: str
    first: set[str] = field(default_factory=set)
    last: set[str] = field(default_factory=set)


class LateStarts:
    """A publisher that names the same obstacles again is taken to have sent all that it has."""

    def __init__(self) -> None:
        self._by_publisher: dict[str, _LateStart] = {}
        self._pending = ""  # the reason that goes with the next message

    def expect(self, reason: str) -> None:
        """Note that the start of the next message's publisher was missed, and why."""
        self._pending = reason

    def hear(self, publisher: str) -> None:
        """Note whose message comes next."""
        if self._pending:
            self._by_publisher[publisher] = _LateStart(self._pending)
            self._pending = ""

    def note_names(self, publisher: str, names: set[str]) -> None:
        """Note the obstacles that a message adds."""
        start = self._by_publisher.get(publisher)
        if start is None:
            return
        if any(before and before <= names for before in (start.first, start.last)):
            del self._by_publisher[publisher]
        start.first = start.first or names
        start.last = names

    def reason(self) -> str:
        """Return why an obstacle may be missing, or nothing."""
        return next((start.reason for start in self._by_publisher.values()), "")
