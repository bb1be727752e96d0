"""Goals that are given as the twist or the pose of one link."""

import math

import numpy as np

from ...geometry import poses
from ...values import Floats
from ..commands import Pose, Twist
from ..joint_limits import JointLimits
from ..situation import Situation
from .goal import Wish
from .leader import Leader, following
from .reach import Reach

_RIGHTING_TIME = 0.1  # seconds in which a link that a twist does not turn is turned back
_LARGEST_TILT = 0.05  # radians that are turned back at that pace
_FARTHEST, _WIDEST = 0.15, 0.5  # of the way to a pose that one step heads for: sizes, and radians
_CAUTION = 0.6  # the share of that way to brake for, as the joints' way is not straight
_THERE = 1e-9  # radians


class TwistGoal:
    """Moves a link at a twist, and holds the orientation that the twist leaves it."""

    def __init__(self, limits: JointLimits) -> None:
        self._limits = limits
        self._command = Twist("", np.zeros(6))
        self._held: Floats | None = None  # a pose with that orientation
        self._last = poses.IDENTITY  # the link's pose a step ago
        self._turning_time = 0.0  # for which the link may still brake from a turn

    def aim(self, command: Twist) -> None:
        if command.link != self._command.link:
            self._held = None
        self._command = command

    def wish(self, now: Situation) -> Wish:
        (link, twist, _), tracking = self._command, now.tracking
        reach = Reach(now, link, tracking.sent_to + tracking.velocity * (now.dt / 2))
        held = self._hold(reach.pose, now)
        if not twist.any():
            return Wish(np.zeros(len(tracking.velocity)), link=link)
        tilt = _at_most(poses.twist_between(reach.pose, held)[3:], _LARGEST_TILT)
        righting = np.concatenate([np.zeros(3), tilt / max(_RIGHTING_TIME, 2 * now.dt)])
        wish = reach.wish(reach.joints_for(twist + righting), keeps_direction=True)
        return wish._replace(limit=wish.limit or reach.problem_with(twist))

    def _hold(self, pose: Floats, now: Situation) -> Floats:
        """Against things, only as much of a turn counts as was asked for."""
        spin, last = self._command.values[3:], self._last
        self._last, self._turning_time = pose, self._turning_time - now.dt
        if spin.any():
            self._turning_time = self._limits.braking_time(now.tracking.velocity) + 3 * now.dt
        is_short = len(now.jacobians.carriers(self._command.link)) < 6  # it cannot hold them all
        if self._held is None or ((self._turning_time > 0 or is_short) and not now.was_held):
            self._held = pose
        elif spin.any():
            share = float(poses.twist_between(last, pose)[3:] @ spin / (spin @ spin))
            self._held = poses.turn(spin * min(max(share, 0), now.dt)) @ self._held
        return self._held


class PoseGoal:
    """Keeps a link up with a moving pose, and takes it straight to one that stands."""

    def __init__(self, limits: JointLimits) -> None:
        self._limits, self._leader = limits, Leader(6)
        self._command = Pose("", poses.IDENTITY)
        self._target: Floats | None = None  # the last one that was taken up

    def aim(self, command: Pose) -> None:
        if command.link != self._command.link:
            self._leader, self._target = Leader(6), None
        self._command = command

    def wish(self, now: Situation) -> Wish:
        (link, target, _, age), limits = self._command, self._limits
        reach = Reach(now, link, now.tracking.sent_to)
        if self._target is None or (target != self._target).any():
            before = reach.pose if self._target is None else self._target
            self._leader.move(poses.twist_between(before, target), now)
            self._target = target
        offset, lead = self._leader.advance(
            now, age, lambda change: limits.braking_time(reach.joints_for(change))
        )
        error = poses.twist_between(reach.pose, target) + offset
        near = _at_most(error[:3], _FARTHEST * now.jacobians.size), _at_most(error[3:], _WIDEST)
        way = reach.joints_for(np.concatenate(near))
        way *= np.abs(way).max() > _THERE
        velocity = following(limits, _CAUTION * way, reach.joints_for(lead), now.dt)
        return reach.wish(velocity, keeps_direction=False)


def _at_most(vector: Floats, length: float) -> Floats:
    return vector * (length / max(math.hypot(*vector.tolist()), length))
