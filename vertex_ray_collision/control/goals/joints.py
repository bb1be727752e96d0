"""Goals that are given as the joints' velocities or positions."""

import math

import numpy as np

from ...scene.trajectory import short_way
from ...values import Floats
from ..commands import Positions, Velocities
from ..joint_limits import JointLimits
from ..situation import Situation
from .goal import Wish
from .leader import Leader, following

_WRAP = 0.2  # radians; a jump that is this near to a whole turn is taken for a wrapped angle


class VelocityGoal:
    """Asks for the last command."""

    def __init__(self, limits: JointLimits) -> None:
        self._wanted = np.zeros(len(limits.names))

    def aim(self, command: Velocities) -> None:
        self._wanted = command.values

    def wish(self, now: Situation) -> Wish:
        return Wish(self._wanted)


class PositionGoal:
    """Keeps up with a moving target, and goes straight to one that stands without overshoot.

    Attributes:
        target: The last command that was taken up, unwrapped and eased into the limits.
    """

    def __init__(self, limits: JointLimits) -> None:
        self._limits, self._leader = limits, Leader(len(limits.names))
        self._command = Positions(np.full(len(limits.names), np.nan))
        self.target = self._given = np.zeros(0)  # the second is that command as it was given
        groups = limits.is_movable & ~limits.is_finger, limits.is_movable & limits.is_finger
        self._groups = [group.astype(float) for group in groups if group.any()]

    def aim(self, command: Positions) -> None:
        self._command = command

    def wish(self, now: Situation) -> Wish:
        (values, age), limits, position = self._command, self._limits, now.tracking.sent_to
        if is_first := not len(self.target):
            self.target = self._given = position
        given = np.where(np.isnan(values), self._given, values)
        if is_first or given.tolist() != self._given.tolist():
            target = limits.eased_in(self._unwrapped(given, now))
            self._leader.move((target - self.target) * limits.is_movable, now)
            self.target, self._given = target, given
        offset, lead = self._leader.advance(now, age, limits.braking_time)
        way = self.target - position + offset
        first, *others = (following(limits, way * it, lead * it, now.dt) for it in self._groups)
        return Wish(sum(others, first))

    def _unwrapped(self, given: Floats, now: Situation) -> Floats:
        """A joint with limits may be meant to go the long way, unless there is a sign of a wrap."""
        limits, target = self._limits, self.target
        if math.dist(given.tolist(), target.tolist()) < math.pi:
            return given
        nearest = short_way(given, target, limits.turns_fully)
        is_wrapped = (now.tracking.turns != 0) | (np.abs(nearest - target) < _WRAP)
        was_wrapped = np.abs(target - self._given) > math.pi
        fits = (limits.lower <= nearest) & (nearest <= limits.upper)
        goes_short = np.isinf(limits.upper) | (is_wrapped & (fits | was_wrapped))
        return np.where(goes_short, nearest, given)
