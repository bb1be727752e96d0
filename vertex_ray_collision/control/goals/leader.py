"""A target that moves in steps, seen as a smooth motion, and the velocity that follows it."""

import math
from collections.abc import Callable

import numpy as np

from ...values import Floats
from ..joint_limits import JointLimits
from ..situation import Situation

_LONGEST_PERIOD = 0.25  # seconds; targets that change more rarely are steps, not a motion


class Leader:
    """The steps of a commander that is slower than the guard become ramps of one period each.

    It goes by the clock, which runs on while the guard misses steps. Only a command that repeats
    the target shows that this stands. A late one shows nothing.
    """

    def __init__(self, size: int) -> None:
        self._start = self._offset = np.zeros(size)  # of the ramp, from the target
        self._slopes = [self._start] * 3  # between the last four targets
        self._moved = self._stepped = -math.inf  # when the target last changed, and the last step
        self._wait = 0.0  # for how long the one before was still in force after its first step

    def move(self, change: Floats, now: Situation) -> None:
        """Takes note of a new target, which is this far from the last."""
        time = now.tracking.time
        is_motion = time - self._moved <= _LONGEST_PERIOD
        self._wait = self._stepped - self._moved if is_motion else 0.0
        self._slopes = [*self._slopes[1:], change / (time - self._moved if is_motion else now.dt)]
        self._start, self._moved = self._offset - change, time

    def advance(
        self, now: Situation, age: float, time_for: Callable[[Floats], float]
    ) -> tuple[Floats, Floats]:
        """Returns where to be before the next step, less the target, and the velocity to have.

        Args:
            age: The seconds since the newest command came.
            time_for: Gives the seconds that the robot needs for a change of velocity.
        """
        dt, self._stepped = now.dt, now.tracking.time
        since, period = self._stepped - self._moved, self._wait + dt
        self._offset = self._start * max(1 - (since + dt) / period, 0)
        if since - age > 1.5 * period:
            self._slopes = [self._offset] * 3  # which is 0 by now
        oldest, last, velocity = self._slopes
        # A slope that the robot could not take up in time may be one jump, so the median counts.
        if time_for(velocity - last) > (period if last.any() else dt):
            velocity = velocity.clip(np.minimum(oldest, last), np.maximum(oldest, last))
        return self._offset - velocity * dt, velocity


def following(limits: JointLimits, way: Floats, velocity: Floats, dt: float) -> Floats:
    """Returns the joint velocities that keep up with a leader, which is `way` off at `velocity`.

    Joints that are behind it go only so fast that they can stop where it could. If they caught up
    any faster, they would have too little acceleration left when it brakes, and would overshoot.
    """
    if way @ velocity <= 0:
        return velocity + limits.towards(way, dt)
    braking = limits.braking_time(velocity)
    return limits.towards(way + velocity * (dt + braking / 2 if braking > dt else dt), dt)
