"""The real clocks that the node hands to the monitor."""

import time

# Unlike the monotonic clock, this one also counts the time for which the computer was suspended.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def steady() -> int:
    """Return nanoseconds of real time, from any start."""
    return time.clock_gettime_ns(_STEADY)


def read_clocks() -> tuple[int, int]:
    """Return the wall time and the steady time, read close enough together to be compared."""
    for _ in range(3):
        before, wall, after = steady(), time.time_ns(), steady()
        if after - before < 1_000_000:
            break
    return wall, after
