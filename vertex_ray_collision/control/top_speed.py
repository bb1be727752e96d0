"""Finds the joints that cannot go as fast as their limits say. URDFs often overstate those."""

import numpy as np

from ..values import Floats

_SMOOTHING_TIME = 0.05  # seconds
_SHARE = 0.85  # of its top speed that a joint is then asked for, so that it catches up
_RECOVERY = 0.05  # per second, since the load may have been the cause
_LEAST = 0.1  # rad/s; a slower joint is blocked
_SLACK = 0.03  # radians, for play and dead time


class TopSpeed:
    """A joint is at its top speed if it is further behind than any lag explains at that speed.

    Attributes:
        allowed: The most that each joint is to be asked for, (joints,).
    """

    def __init__(self, position: Floats, longest_lag: float, scale: Floats) -> None:
        self._longest_lag, self._scale = longest_lag, scale
        self._smoothed, self._fastest = position, np.zeros(len(position))
        self._fastest_before = self._fastest  # a moment ago
        self.allowed = np.full(len(position), np.inf)

    def observe(self, measured: Floats, settled: Floats, dt: float) -> None:
        """Takes a reading, where the robot has been sent, and the seconds since the last one."""
        velocity = (measured - self._smoothed) / (_SMOOTHING_TIME + dt)
        self._smoothed = self._smoothed + velocity * dt
        speed = np.abs(velocity)
        self._fastest = np.maximum(self._fastest, speed)
        share = dt / (2 * _SMOOTHING_TIME + dt)
        self._fastest_before = self._fastest_before + (self._fastest - self._fastest_before) * share
        behind = (settled - measured) * np.sign(velocity)
        is_behind = behind > self._longest_lag * self._fastest + _SLACK * self._scale
        is_flat_out = speed > np.maximum(_SHARE * self._fastest, _LEAST * self._scale)
        is_flat_out &= self._fastest_before > _SHARE * self._fastest  # it speeds up no more
        recovered = np.minimum(self.allowed * (1 + _RECOVERY * dt), 1e9)
        self.allowed = np.where(is_behind & is_flat_out, _SHARE * self._fastest, recovered)
