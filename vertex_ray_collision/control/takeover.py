"""When the guard may take a robot over, from which commands, and when it must let go again."""

import numpy as np

from ..values import Floats, Ints
from .feedback import Feedback
from .safety_filter import SafetyFilter
from .setpoint import SETTLING, Setpoint
from .tracking import NOISE


class Takeover:
    """Watches a robot while it is held, or not commanded at all.

    Args:
        period: The seconds between the guard's steps.

    Attributes:
        joints: Where the guarded joints are among the robot's.
    """

    def __init__(self, feedback: Feedback, period: float, now: float) -> None:
        self._feedback, self._period = feedback, period
        self.setpoint = Setpoint(feedback, now)
        self.joints: Ints = np.zeros(0, int)
        self._last_motion = now
        self._has_arrived = False  # whether the robot, while held, has been just where it was sent

    def watch(self, is_at_rest: bool, now: float) -> None:
        """Call it in each cycle. `is_at_rest` if the last command was to stand still."""
        if is_at_rest:
            self.setpoint.watch(now)
        else:
            self._last_motion = now

    def start(self, safety: SafetyFilter, q: Floats, drifts: bool, now: float) -> None:
        """Takes over a robot that stands at `q`, from what its controller holds."""
        safety.start(q, np.zeros(len(q)), drifts, self._commanded(safety, now))

    def end_hold(self) -> None:
        """Takes note that the robot follows commands again."""
        self._has_arrived = False

    def is_lost(self, safety: SafetyFilter, now: float) -> bool:
        """Returns whether something else has moved or commanded a robot that the guard holds."""
        return self._has_left(safety) or self._is_overruled(safety, now)

    def _has_left(self, safety: SafetyFilter) -> bool:
        """A robot that had stood just where it was sent does not sag, so it must stay there."""
        tracking = safety.tracking
        if tracking.is_moving:
            return False
        off = (np.abs(tracking.measured - tracking.position) / safety.limits.scale).max()
        self._has_arrived |= off < NOISE / 4 and self._feedback.is_still()
        return bool(self._has_arrived and off > NOISE)

    def _is_overruled(self, safety: SafetyFilter, now: float) -> bool:
        if now - self._last_motion <= SETTLING + self._period:
            return False
        off = np.abs(self._commanded(safety, now) - safety.tracking.position)
        return bool((off > NOISE / 4 * safety.limits.scale).any())

    def _commanded(self, safety: SafetyFilter, now: float) -> Floats:
        """Returns what the controller holds, over all the robot's joints, with NaN if unknown."""
        scale = safety.limits.scale
        commanded = np.full(len(scale), np.nan)
        commanded[self.joints] = self.setpoint.positions(now, scale[self.joints])
        return commanded
