"""Stands in for a forward controller and its robot."""

from collections import deque

import numpy as np

from ..control.options import POSITION
from ..values import Floats


class SimulatedController:
    """Carries out each command after a delay, and keeps the last one for ever.

    Args:
        q: Where the joints start.
        kind: Whether commands are positions or velocities.
        delay: In seconds.

    Attributes:
        is_blocked: While true, the joints do not move.
    """

    def __init__(self, q: Floats, kind: str = POSITION, delay: float = 0.0) -> None:
        self.q = np.array(q, np.float64)
        self.is_blocked = False
        self._kind, self._delay = kind, delay
        self._waiting: deque[tuple[float, Floats]] = deque()
        self._command: Floats | None = None
        self._time = 0.0

    def command(self, numbers: Floats, now: float) -> None:
        """Takes a command."""
        self._waiting.append((now + self._delay, np.array(numbers, np.float64)))

    def advance(self, now: float) -> Floats:
        """Lets the time pass up to now, and returns the joint values."""
        while self._waiting and self._waiting[0][0] <= now + 1e-9:
            self._move(self._waiting[0][0])
            self._command = self._waiting.popleft()[1]
        self._move(now)
        return self.q

    def _move(self, until: float) -> None:
        seconds, self._time = until - self._time, until
        if self._command is not None and not self.is_blocked:
            self.q = self._command if self._kind == POSITION else self.q + self._command * seconds
