"""The commander's last word, and whether it may be followed."""

import math

import numpy as np

from ..values import Floats
from .cadence import Cadence


class Commands:
    """Keeps the newest command. A bad one stops the robot for as long as silence would take to.

    Args:
        count: The number of guarded joints.
        timeout: The seconds after which a command is stale, if the user says so.
    """

    def __init__(self, count: int, timeout: float | None) -> None:
        self.newest: Floats = np.zeros(count)
        self._cadence = Cadence(timeout)
        self._fault, self._rejected = "", -math.inf
        self._deaf_until = -math.inf

    def receive(self, numbers: Floats, now: float) -> None:
        """Takes one command."""
        if now < self._deaf_until:
            return
        if len(numbers) != len(self.newest):
            self.reject(f"it has {len(numbers)} numbers, for {len(self.newest)} joints", now)
        elif not (np.abs(numbers) < 1e6).all():
            self.reject("it holds NaN, infinity or a huge number", now)
        else:
            self.newest = np.array(numbers, np.float64)
            self._cadence.note(now)

    def reject(self, fault: str, now: float) -> None:
        """Takes note of a bad command."""
        self._fault, self._rejected = f"bad command: {fault}", now

    def expire(self, until: float) -> None:
        """Drops the newest command, and those that come before that time. They may be old."""
        self._deaf_until = until
        self._cadence.last = self._rejected = -math.inf

    def fault(self, now: float) -> str:
        """Returns what was wrong with a recent command, or with the last one, if anything."""
        is_recent = now - self._rejected <= self._cadence.timeout
        return self._fault if is_recent or self._rejected > self._cadence.last else ""

    def is_silent(self, now: float) -> bool:
        """Returns whether no good command has come lately."""
        return now - self._cadence.last > self._cadence.timeout
