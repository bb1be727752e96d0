"""The commander's last word, and whether it may be followed."""

import math

import numpy as np

from ..values import Floats


class Commands:
    """Keeps the newest command. A bad one stops the robot for as long as silence would take to.

    Args:
        count: The number of guarded joints.
        timeout: The seconds after which a command is stale.
    """

    def __init__(self, count: int, timeout: float) -> None:
        self.newest: Floats = np.zeros(count)
        self._before, self._interval = self.newest, 0.0
        self._timeout = timeout
        self._received = self._rejected = -math.inf
        self._fault = ""

    def receive(self, numbers: Floats, now: float) -> None:
        """Takes one command."""
        if len(numbers) != len(self.newest):
            self.reject(f"it has {len(numbers)} numbers; guard.joints has {len(self.newest)}", now)
        elif not (np.abs(numbers) < 1e6).all():
            self.reject("it holds NaN, infinity or a huge number", now)
        else:
            self._before, interval = self.interpolated(now), now - self._received
            self._interval = interval if interval <= self._timeout else 0.0
            self.newest, self._received = np.array(numbers, np.float64), now

    def interpolated(self, time: float) -> Floats:
        """Returns a position on the way to the newest, which takes as long as that took to come.

        So the steps of a slow commander become a ramp.
        """
        if time - self._received >= self._interval:
            return self.newest
        return (
            self._before + (self.newest - self._before) * (time - self._received) / self._interval
        )

    def reject(self, fault: str, now: float) -> None:
        """Takes note of a bad command."""
        self._fault, self._rejected = f"bad command: {fault}", now

    def is_silent(self, now: float) -> bool:
        """Returns whether nothing at all has come lately."""
        return now - max(self._received, self._rejected) > self._timeout

    def problem(self, now: float) -> str:
        """Returns why there is no command to follow, or nothing if there is one."""
        if now - self._rejected <= self._timeout or self._rejected > self._received:
            return self._fault
        if self.is_silent(now):
            return f"no command in the last {self._timeout:g} s"
        return ""
