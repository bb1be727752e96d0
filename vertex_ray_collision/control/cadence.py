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
        self.last = -math.inf

    def note(self, now: float) -> None:
        """Takes note of a message."""
        if 0 < now - self.last <= _LONGEST:
            self._gaps.append(now - self.last)
            self.timeout = self._given or min(max(2 * max(self._gaps), _SHORTEST), _LONGEST)
        self.last = now

    def is_overdue(self, now: float) -> bool:
        """Returns whether the silence is far longer than usual. That may be before the timeout."""
        silence = now - self.last
        return silence > _SHORTEST and silence > 2 * statistics.median(self._gaps)
