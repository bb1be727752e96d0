"""The time that the middleware needs to find the publishers, and to deliver what they latched."""

from collections.abc import Iterable

from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from ..world.time import Time
from .stream import Stream

# Peers drop a node that is silent for their lease: 10 s in Cyclone DDS, and 20 s in Fast DDS.
LONGEST_SAFE_PAUSE = 5 * SECOND
REDISCOVERY = 5 * SECOND  # peers announce themselves every 3 s
_QUIET = 2 * SECOND // 5  # without a new publisher, after which start-up is over
_MOST_PROLONGED = 3 * SECOND  # since a publisher may have latched nothing, and others come and go

_DISCOVERING = Cause(Doubt.STARTING, "discovery", "waiting for the publishers to be found")


class Discovery:
    """Keeps the answer unknown at start-up, and after a stall, until the inputs have settled."""

    def __init__(self, time: Time, streams: Iterable[Stream]) -> None:
        self._time, self._streams = time, streams
        self._left: int | None = _QUIET  # None once start-up is over
        self._spare = _MOST_PROLONGED
        self._rediscovered = 0  # the steady time by which peers have found the node after a stall

    def prolong(self) -> None:
        """Wait longer if start-up is not over, since more may be on its way."""
        if self._left is not None:
            more = min(max(_QUIET - self._left, 0), self._spare)
            self._left, self._spare = self._left + more, self._spare - more

    def update(self) -> None:
        """Count the time since the last delivery. A stall is no wait for the publishers."""
        if self._time.pause > LONGEST_SAFE_PAUSE:
            self._rediscovered = self._time.steady + REDISCOVERY
        if self._left:
            self._left = max(self._left - min(self._time.pause, _QUIET // 2), 0)
            if any(stream.awaits_history for stream in self._streams):
                self.prolong()

    def causes(self, final: bool) -> list[Cause]:
        """Return the cause while it lasts. If it is over and `final`, it does not come back."""
        if self._left or self._time.steady < self._rediscovered:
            return [_DISCOVERING]
        if final:
            self._left = None
        return []
