"""A target that moves in steps, seen as a smooth motion."""

import math
from collections.abc import Callable

import numpy as np

from ...values import Floats

_LONGEST_PERIOD = 0.25  # seconds; targets that change more rarely are steps, not a motion


class Leader:
    """The steps of a commander that is slower than the guard become ramps of one period each."""

    def __init__(self, size: int) -> None:
        self._start = self._offset = np.zeros(size)  # of the ramp, from the target
        self._slopes = np.zeros((3, size))  # between the last four targets
        self._age = self._last_age = math.inf  # of the target, after the last step and before it
        self._wait = 0.0  # for how long the one before was still in force after its first step

    def move(self, change: Floats, dt: float) -> None:
        """Takes note of a new target, which is this far from the last."""
        is_motion = self._age <= _LONGEST_PERIOD
        period, self._wait = (self._age, self._last_age) if is_motion else (dt, 0)
        self._slopes = np.array([*self._slopes[1:], change / period])
        self._start, self._age = self._offset - change, 0.0

    def advance(self, dt: float, time_for: Callable[[Floats], float]) -> tuple[Floats, Floats]:
        """Returns where to be before the next step, less the target, and the velocity to have.

        Args:
            time_for: Gives the seconds that the robot needs for a change of velocity.
        """
        self._last_age, self._age = self._age, self._age + dt
        self._offset = self._start * (1 - min(self._age / (self._wait + dt), 1))
        if self._last_age > 1.5 * self._wait + 1.5 * dt:  # the next target is overdue
            self._slopes[:] = 0
        velocity = self._slopes[2]
        if time_for(velocity - self._slopes[1]) > dt:
            velocity = np.sort(self._slopes, axis=0)[1]  # the median, so that a jump has none
        return self._offset - velocity * dt, velocity
