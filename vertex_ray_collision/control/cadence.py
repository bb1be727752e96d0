"""How long a stream of messages may be silent, judged by how often they have come."""

import math
import statistics
from collections import deque

_SHORTEST, _FIRST, _LONGEST = 0.1, 0.25, 0.5  # timeouts, in seconds
_GAPS = 8


class Cadence:
    """Allows twice the longest recent gap.

    Args:
        timeout: Takes the place of that, if the user gives one.

    Attributes:
        last: When the last message came.
    """

    def __init__(self, timeout: float | None) -> None:
        self._given, self.timeout = timeout, timeout or _FIRST
        self._gaps = deque([_FIRST / 2], _GAPS)
        # The bunch after a pause fills `_gaps`, so a pause counts for as long as it has lasted.
        self._pause, self._pause_ended = 0.0, -math.inf
        self.last = -math.inf

    def note(self, now: float) -> None:
        """Takes note of a message."""
        if 0 < (gap := now - self.last) <= _LONGEST:
            self._gaps.append(gap)
            if gap >= self._pause or now - self._pause_ended > self._pause:
                self._pause, self._pause_ended = gap, now
            longest = max(self._pause, *self._gaps)
            self.timeout = self._given or min(max(2 * longest, _SHORTEST), _LONGEST)
        self.last = now

    def is_overdue(self, now: float) -> bool:
        """Returns whether the silence is far longer than usual. That may be before the timeout."""
        silence = now - self.last
        return silence > _SHORTEST and silence > 2 * statistics.median(self._gaps)
