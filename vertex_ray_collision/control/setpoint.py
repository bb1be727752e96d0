"""The positions that a controller holds, so that the guard can take over without a jump."""

import math

import numpy as np

from ..values import Floats
from .feedback import STILL_SECONDS, Feedback
from .tracking import NOISE

_PATIENCE = 1.0  # seconds to wait for a controller's report
_STREAM_GAP = 0.5  # seconds
SETTLING = 0.3  # seconds after which a command has reached the servos, and moved them if it will


class Setpoint:
    """What a controller reports counts while it is fresh. A command that was only overheard may
    have been lost or overruled. So it counts if it came in a stream or moved the robot, and only
    while the robot stays where it came to rest.

    Arrays are over the guarded joints, with NaN for one that is not known.

    Attributes:
        is_reported: Whether the controller publishes its setpoint.
    """

    def __init__(self, feedback: Feedback, now: float) -> None:
        self._feedback, self.is_reported = feedback, False
        self.forget(now)

    def forget(self, now: float) -> None:
        """Takes note that the controller may hold anything, as after a switch."""
        self._reported, self._awaited_since = -math.inf, now
        self._heard = self._changed = -math.inf
        self._positions = self._rest = self._start = np.nan * self._feedback.positions()
        self._is_streamed, self._has_settled = False, True

    def report(self, positions: Floats, now: float) -> None:
        """Takes the controller's own word."""
        self._positions, self._reported, self._awaited_since = positions, now, now

    def overhear(self, positions: Floats, now: float) -> None:
        """Takes a command that someone has sent to the controller."""
        self._rest = self._feedback.positions()
        if not np.array_equal(positions, self._positions, equal_nan=True):
            self._positions, self._start = positions, self._rest
            self._changed, self._has_settled, self._is_streamed = now, False, False
        self._is_streamed |= now - self._heard < _STREAM_GAP
        self._heard = now

    def watch(self, now: float) -> None:
        """Notes where the last command brings the robot. Call it in each cycle at rest."""
        if not self._has_settled and not self._feedback.problem(now):
            self._rest = self._feedback.positions()
            has_arrived = now - self._changed > SETTLING
            self._has_settled = has_arrived and self._feedback.is_still(SETTLING)

    def is_awaited(self, now: float) -> bool:
        """Returns whether a report is about to come."""
        is_fresh = now - self._reported <= STILL_SECONDS
        return self.is_reported and not is_fresh and now - self._awaited_since < _PATIENCE

    def positions(self, now: float, scale: Floats) -> Floats:
        """Returns what the controller holds. `scale` is each joint's unit, as a radian counts."""
        has_moved = (np.abs(self._rest - self._start) > NOISE * scale).any()
        has_stayed = (np.abs(self._rest - self._feedback.positions()) <= NOISE * scale).all()
        if now - self._reported <= STILL_SECONDS or (
            has_stayed and (has_moved or self._is_streamed)
        ):
            return self._positions
        return np.nan * self._positions
