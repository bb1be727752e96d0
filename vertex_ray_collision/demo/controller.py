"""Stands in for a forward controller and its robot."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..control.options import VELOCITY
from ..values import Floats


class SimulatedController:
    """Carries out each command after a delay, and keeps the last one for ever.

    Args:
        q: Where the joints start.
        kind: Whether commands are positions or velocities.
        delay: In seconds.
        lag: The time constant with which each joint goes to a position, in seconds.
        sag: Gives how far the joints come to rest off a position.

    Attributes:
        is_blocked: While true, the joints do not move.
    """

    def __init__(
        self,
        q: Floats,
        kind: str = "",
        delay: float = 0.0,
        lag: Floats | float = 0.0,
        sag: Callable[[Floats], Floats] = np.zeros_like,
    ) -> None:
        self.q = np.array(q, np.float64)
        self.is_blocked = False
        self._kind, self._delay, self._lag, self._sag = kind, delay, lag, sag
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
        if self._command is None or self.is_blocked:
            return
        if self._kind == VELOCITY:
            self.q = self.q + self._command * seconds
        else:
            rest = self._command + self._sag(self._command)
            left = np.exp(-max(seconds, 1e-9) / np.maximum(self._lag, 1e-15))
            self.q = rest + (self.q - rest) * left
