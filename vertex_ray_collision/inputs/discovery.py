"""The time that the middleware needs to find the publishers, and to deliver what they latched."""

from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from ..world.time import Time

# Peers drop a node that is silent for their lease: 10 s in Cyclone DDS, and 20 s in Fast DDS.
LONGEST_SAFE_PAUSE = 5 * SECOND
REDISCOVERY = 5 * SECOND  # peers announce themselves every 3 s
_QUIET = 2 * SECOND // 5  # without a new publisher, after which start-up is over
_LONGEST_START = 3 * SECOND

_DISCOVERING = Cause(Doubt.STARTING, "discovery", "waiting for the publishers to be found")


class Discovery:
    """Keeps the answer unknown at start-up, and after a stall, until the inputs have settled."""

    def __init__(self, time: Time) -> None:
        self._time = time
        self._start: int | None = None
        self._until: int | None = None

    def publishers_changed(self) -> None:
        """Wait longer if start-up is not over, since more may be on their way."""
        if self._until is not None and self._start is not None:
            quiet = min(self._time.steady + _QUIET, self._start + _LONGEST_START)
            self._until = max(self._until, quiet)

    def update(self) -> None:
        """Start with the first delivery, and again after a stall."""
        if self._start is None:
            self._start, self._until = self._time.steady, self._time.steady + _QUIET
        if self._time.pause > LONGEST_SAFE_PAUSE:
            self._until = self._time.steady + REDISCOVERY

    def causes(self, final: bool) -> list[Cause]:
        """Return the cause while it lasts. If it is over and `final`, it does not come back."""
        if self._start is None or (self._until is not None and self._time.steady < self._until):
            return [_DISCOVERING]
        if final:
            self._until = None
        return []
