"""Each pair's closest approach, over all ticks."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..monitor.verdict import Verdict
from ..scene.snapshot import Snapshot
from ..values import Floats

Pair = tuple[str, str]

_MOST_PAIRS = 2000  # in a larger scene, only the pairs within clearance_limit are followed
_RESOLUTION = 1e-6  # metres by which a pair must come nearer, so that rounding moves no time


class Approach(NamedTuple):
    """The least signed distance of a pair in metres, and the first tick that had it."""

    distance: float
    time: int
    padding: float
    is_self: bool


class Closest:
    """Is told of every tick. The kernel drops a pair as soon as it is no nearer than it has been.

    Args:
        has_stood: Whether a pair has really stood as the last verdict's snapshot has it.

    Attributes:
        limit: Every pair that came this near is in `approaches`.
    """

    def __init__(self, clearance_limit: float, has_stood: Callable[[Pair], bool]) -> None:
        self.approaches: dict[Pair, Approach] = {}
        self.limit = math.inf
        self._clearance_limit, self._has_stood = clearance_limit, has_stood
        self._names_version: int | None = None
        self._rows: dict[Pair, int] = {}  # of `_limits`, for the pairs that are in the scene
        self._limits: Floats = np.empty((0, 3))

    def record(self, verdict: Verdict, time: int) -> None:
        """Measure the pairs that have come nearer than ever."""
        if (snapshot := verdict.snapshot) is None:
            return
        if verdict.names_version != self._names_version:
            self._names_version = verdict.names_version
            if snapshot.pair_count > _MOST_PAIRS:
                self.limit = self._clearance_limit
            self._arrange(snapshot, [])
        if verdict.common and verdict.common is not snapshot:
            self._measure(verdict.common, time, lambda _: True)
            self._measure(snapshot, time, self._has_stood)
        else:
            self._measure(snapshot, time, lambda _: True)
        for pair in verdict.swept:  # it touched on the way, by a depth that is not known
            best = self.approaches.get(pair)
            if best and best.distance > (touch := max(best.padding, 0.0)):
                self.approaches[pair] = best._replace(distance=touch, time=time)

    def _measure(self, snapshot: Snapshot, time: int, counts: Callable[[Pair], bool]) -> None:
        if (found := snapshot.nearer(self.limit, self._limits)) is None:
            return
        columns = found.distances.tolist(), found.paddings.tolist(), found.is_self.tolist()
        new = []
        for pair, distance, padding, is_self in zip(found.names, *columns, strict=True):
            if not counts(pair):
                continue
            best = self.approaches.get(pair)
            if best is None or distance <= best.distance - _RESOLUTION:
                best = self.approaches[pair] = Approach(distance, time, padding, is_self)
            if pair in self._rows:
                self._limits[self._rows[pair], 2] = best.distance - _RESOLUTION
            else:
                new.append(pair)
        if new:
            self._arrange(snapshot, new)

    def _arrange(self, snapshot: Snapshot, new: list[Pair]) -> None:
        """List the pairs by their bodies' slots, which change as bodies come and go."""
        entry = snapshot.table.entry
        rows = sorted(
            (entry(a).slot, entry(b).slot, self.approaches[a, b].distance - _RESOLUTION, (a, b))
            for a, b in (*self._rows, *new)
            if a in snapshot and b in snapshot
        )
        self._rows = {row[3]: index for index, row in enumerate(rows)}
        self._limits = np.array([row[:3] for row in rows], np.float64).reshape(-1, 3)
