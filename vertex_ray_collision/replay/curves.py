"""The clearance over time, in a fixed number of bins however long the bag."""

import math

import numpy as np

from ..answers.verdict import Verdict

_BINS = 2000


class Curves:
    """Keeps the least signed distances of each bin's ticks, so that no brief dip is lost.

    Attributes:
        times: Of each bin's nearest tick, in nanoseconds from the start, (2, bins).
        distances: To any obstacle, and within the robot, (2, bins). They are NaN in a bin without
            a tick, and infinite where there was no such pair to measure.
    """

    def __init__(self, start: int, end: int) -> None:
        self.times = np.zeros((2, _BINS))
        self.distances = np.full((2, _BINS), np.nan)
        self._start, self._length = start, end - start + 1

    def record(self, verdict: Verdict, time: int) -> None:
        """Take one tick."""
        index = min((time - self._start) * _BINS // self._length, _BINS - 1)
        for row, is_self in enumerate((False, True)):
            least = float(self.distances[row, index])
            if math.isnan(least):
                least = self.distances[row, index] = math.inf
                self.times[row, index] = time - self._start
            snapshot = (verdict.common if is_self else None) or verdict.snapshot
            if snapshot is None:
                continue
            found = snapshot.distances(
                None, max(least, 0), count=1, self_pairs=is_self, obstacle_pairs=not is_self
            )
            if len(found) and found.distances[0] < least:
                self.distances[row, index] = found.distances[0]
                self.times[row, index] = time - self._start
