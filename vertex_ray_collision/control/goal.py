"""What a commander asks for, as a joint velocity for each step."""

import math
from typing import Protocol

import numpy as np

from ..values import Floats
from .joint_limits import JointLimits
from .tracking import Tracking

_LONGEST_PERIOD = 0.25  # seconds; targets that change more rarely are steps, not a motion
_PAST_LIMIT = 0.02  # radians; a target that is no further beyond a limit counts as at it
_WRAP = 0.2  # radians; a jump that is this near to a whole turn is taken for a wrapped angle


class Goal(Protocol):
    """Follows a commander over time."""

    def aim(self, command: Floats) -> None:
        """Takes the newest command, (joints,)."""

    def velocity(self, tracking: Tracking, dt: float) -> Floats:
        """Returns what is wanted for the next `dt`."""


class VelocityGoal:
    """Asks for the last command."""

    def __init__(self, limits: JointLimits) -> None:
        self._wanted = np.zeros(len(limits.names))

    def aim(self, command: Floats) -> None:
        self._wanted = command

    def velocity(self, tracking: Tracking, dt: float) -> Floats:
        return self._wanted


class PositionGoal:
    """Keeps up with a moving target, and goes straight to one that stands without overshoot.

    The steps of a commander that is slower than the guard become ramps of one period each.
    """

    def __init__(self, limits: JointLimits) -> None:
        self._limits = limits
        self._newest: Floats | None = None  # as given
        self._command: list[float] = []  # the one that was last taken up, likewise
        self._target: Floats | None = None  # that one, unwrapped
        self._start = self._setpoint = np.zeros(len(limits.names))
        self._slopes = np.zeros((3, len(limits.names)))  # between the last four targets
        self._age = self._last_age = math.inf  # of the target, after the last step and before it
        self._wait = 0.0  # for how long the one before was still in force after its first step

    def aim(self, command: Floats) -> None:
        self._newest = command

    def velocity(self, tracking: Tracking, dt: float) -> Floats:
        assert self._newest is not None
        position, towards = tracking.sent_to, self._limits.towards
        if self._target is None or self._newest.tolist() != self._command:
            self._take_up(self._newest, position, tracking.turns, dt)
        assert self._target is not None
        self._last_age, self._age = self._age, self._age + dt
        share = min(self._age / (self._wait + dt), 1)
        self._setpoint = self._target + (self._start - self._target) * (1 - share)
        if self._last_age > 1.5 * self._wait + 1.5 * dt:  # the next target is overdue
            self._slopes[:] = 0
        lead = self._slopes[2]
        if self._limits.braking_time(lead - self._slopes[1]) > dt:
            lead = np.sort(self._slopes, axis=0)[1]  # the median, so that a single jump has none
        way = (self._setpoint - position) * self._limits.is_movable - lead * dt
        of_fingers = way * self._limits.is_finger
        return np.asarray(lead + towards(way - of_fingers, dt) + towards(of_fingers, dt))

    def _take_up(self, command: Floats, position: Floats, turns: Floats, dt: float) -> None:
        before = position if self._target is None else self._target
        target = self._within_limits(self._short_way(command, before, turns))
        period, self._wait = (
            (self._age, self._last_age) if self._age <= _LONGEST_PERIOD else (dt, 0)
        )
        slope = (target - before) * self._limits.is_movable / period
        self._slopes = np.array([*self._slopes[1:], slope])
        self._command, self._target = command.tolist(), target
        self._start, self._age = self._setpoint, 0.0

    def _short_way(self, command: Floats, before: Floats, turns: Floats) -> Floats:
        """A joint with limits may be meant to go the long way, unless there is a sign of a wrap."""
        limits = self._limits
        nearest = command + math.tau * np.round((before - command) / math.tau)
        is_wrapped = (turns != 0) | (np.abs(nearest - before) < _WRAP)
        was_wrapped = np.abs(before - self._command) > math.pi if self._command else False
        fits = (limits.lower <= nearest) & (nearest <= limits.upper)
        is_short = np.isinf(limits.upper) | (is_wrapped & (fits | was_wrapped))
        return np.where(limits.turns_fully & is_short, nearest, command)

    def _within_limits(self, target: Floats) -> Floats:
        limits = self._limits
        inside = np.minimum(np.maximum(target, limits.lower), limits.upper)
        is_near = np.abs(target - inside) <= _PAST_LIMIT * limits.scale
        return np.where(is_near | limits.is_finger, inside, target)
