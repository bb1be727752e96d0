"""The real clocks that the node hands to the monitor."""

import time

# Unlike the monotonic clock, this one also counts the time for which the computer was suspended.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_TOGETHER = 1_000_000  # nanoseconds


def steady() -> int:
    """Return nanoseconds of real time, from any start."""
    return time.clock_gettime_ns(_STEADY)


def read_clocks() -> tuple[int, int]:
    """Return the wall time and the steady time, read close enough together to be compared."""
    for _ in range(3):
        before, wall, after = steady(), time.time_ns(), steady()
        if after - before < _TOGETHER:
            break
    return wall, after


class WallClock:
    """Converts steady times, all by the same offset until the wall clock is set.

    Readings of the offset differ by microseconds. Between two trajectories at 2 rad/s, 25 of those
    are a seam that a controller at 100 Hz crosses with 1 rad/s².
    """

    def __init__(self) -> None:
        self._offset = 0

    def offset(self) -> int:
        """Return the wall time less the steady time."""
        wall, now = read_clocks()
        if abs(wall - now - self._offset) > 2 * _TOGETHER:
            self._offset = wall - now
        return self._offset
