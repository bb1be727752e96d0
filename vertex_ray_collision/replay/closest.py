"""Each pair's closest approach, over all ticks."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ..kernel import _native
from ..monitor.verdict import Verdict
from ..scene.snapshot import Snapshot

Pair = tuple[str, str]

_MOST_PAIRS = 2000  # in a larger scene, only the pairs within clearance_limit are followed


class Approach(NamedTuple):
    """The least signed distance of a pair in metres, and the first tick that had it."""

    distance: float
    time: int
    padding: float
    is_self: bool


class Closest:
    """Is told of every tick, and is right to within a few micrometres.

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
        self._known = _native.Approaches()

    def record(self, verdict: Verdict, time: int) -> None:
        """Measure the pairs that have come nearer than ever."""
        if (snapshot := verdict.snapshot) is None:
            return
        if verdict.names_version != self._names_version:
            self._names_version = verdict.names_version
            if snapshot.pair_count > _MOST_PAIRS:
                self.limit = self._clearance_limit
        self._measure(verdict.common or snapshot, time)
        if verdict.common is not snapshot:
            self._measure(snapshot, time, may_not_have_stood=True)
        for pair in verdict.swept:  # it touched on the way, by a depth that is not known
            best = self.approaches.get(pair)
            if best and best.distance > (touch := max(best.padding, 0.0)):
                self.approaches[pair] = best._replace(distance=touch, time=time)

    def _measure(self, snapshot: Snapshot, time: int, may_not_have_stood: bool = False) -> None:
        for a, b, distance, padding, is_self in self._known.nearer(snapshot.world, self.limit):
            pair = snapshot.names(a, b)
            least = self.approaches[pair].distance if pair in self.approaches else math.inf
            if distance < least and (not may_not_have_stood or self._has_stood(pair)):
                self.approaches[pair] = Approach(distance, time, padding, is_self)
            else:
                self._known.set_least(a, b, least)
