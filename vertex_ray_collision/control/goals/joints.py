"""Goals that are given as the joints' velocities or positions."""

import math

import numpy as np

from ...scene.trajectory import short_way
from ...values import Floats
from ..commands import Positions, Velocities
from ..joint_limits import JointLimits
from ..situation import Situation
from .goal import Wish
from .leader import Leader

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
        target: The last command that was taken up, unwrapped.
    """

    def __init__(self, limits: JointLimits) -> None:
        self._limits, self._leader = limits, Leader(len(limits.names))
        self._newest: Floats | None = None  # as given
        self._command: list[float] = []  # the one that was last taken up, likewise
        self.target: Floats | None = None

    def aim(self, command: Positions) -> None:
        self._newest = command.values

    def wish(self, now: Situation) -> Wish:
        assert self._newest is not None
        limits, position, dt = self._limits, now.tracking.sent_to, now.dt
        command = np.where(np.isnan(self._newest), self._command or position, self._newest)
        if self.target is None or command.tolist() != self._command:
            before = position if self.target is None else self.target
            self.target = limits.eased_in(self._short_way(command, before, now.tracking.turns))
            self._command = command.tolist()
            self._leader.move((self.target - before) * limits.is_movable, dt)
        offset, lead = self._leader.advance(dt, limits.braking_time)
        way = (self.target - position) * limits.is_movable + offset
        of_fingers = way * limits.is_finger
        return Wish(lead + limits.towards(way - of_fingers, dt) + limits.towards(of_fingers, dt))

    def _short_way(self, command: Floats, before: Floats, turns: Floats) -> Floats:
        """A joint with limits may be meant to go the long way, unless there is a sign of a wrap."""
        limits = self._limits
        nearest = short_way(command, before, limits.turns_fully)
        is_wrapped = (turns != 0) | (np.abs(nearest - before) < _WRAP)
        was_wrapped = np.abs(before - self._command) > math.pi if self._command else False
        fits = (limits.lower <= nearest) & (nearest <= limits.upper)
        is_short = np.isinf(limits.upper) | (is_wrapped & (fits | was_wrapped))
        return np.where(limits.turns_fully & is_short, nearest, command)
