"""Goals that are given as the joints' velocities or positions."""

import numpy as np

from ...kernel import _native
from ...values import Floats
from ..commands import Positions, Velocities
from ..joint_limits import JointLimits
from ..situation import Situation
from .goal import Wish


class VelocityGoal:
    """Asks for the last command."""

    def __init__(self, limits: JointLimits) -> None:
        self._wanted = np.zeros(len(limits.names))

    def aim(self, command: Velocities) -> None:
        self._wanted = command.values

    def wish(self, now: Situation) -> Wish:
        return Wish(self._wanted)


class PositionGoal(_native.Follower):
    """Keeps up with a moving target, and goes straight to one that stands without overshoot."""

    def __init__(self, limits: JointLimits) -> None:
        super().__init__(len(limits.names))
        self._newest: Floats = np.full(len(limits.names), np.nan)

    def aim(self, command: Positions) -> None:
        self._newest = command.values

    def wish(self, now: Situation) -> Wish:
        return Wish(self._velocity(self._newest, now.tracking, now.dt))
