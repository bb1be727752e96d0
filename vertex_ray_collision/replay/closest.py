"""Each pair's closest approach, over all ticks."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import NamedTuple

from ..answers.near_pairs import Pair
from ..answers.verdict import Verdict
from ..kernel import _native
from ..scene.snapshot import Snapshot
from ..wire.cdr import SECOND

_MOST_PAIRS = 2000  # in a larger scene, only the pairs within clearance_limit are followed
_BATCH_SPAN = SECOND // 4  # a batch keeps all of its ticks' clouds in memory


class Approach(NamedTuple):
    """The least signed distance of a pair in metres, and the first tick that had it."""

    distance: float
    time: int
    padding: float
    is_self: bool


class _TimedSnapshot(NamedTuple):
    snapshot: Snapshot
    time: int


class Closest:
    """Keeps each pair's least distance, to within a few micrometres.

    Most ticks are measured in batches, beside the replay, but always in their order.

    Args:
        is_real: Whether a pair's two poses in the last verdict's snapshot held at one time.
        worker: Runs the batches.

    Attributes:
        limit: Every pair that came this near is among the approaches.
    """

    def __init__(
        self, clearance_limit: float, is_real: Callable[[Pair], bool], worker: Executor
    ) -> None:
        self.limit = math.inf
        self._clearance_limit, self._is_real, self._worker = clearance_limit, is_real, worker
        self._approaches: dict[Pair, Approach] = {}
        self._names_version: int | None = None
        self._known = _native.Approaches()
        self._batch: list[_TimedSnapshot] = []
        self._running: Future[None] | None = None

    def record(self, verdict: Verdict, time: int) -> None:
        """Measure the pairs that have come nearer than ever."""
        if (snapshot := verdict.snapshot) is None:
            return
        if verdict.names_version != self._names_version:
            self._names_version = verdict.names_version
            if snapshot.pair_count > _MOST_PAIRS and self.limit != self._clearance_limit:
                self._catch_up()
                self.limit = self._clearance_limit
        self._batch.append(_TimedSnapshot(verdict.common or snapshot, time))
        if verdict.common is not snapshot:
            self._catch_up()
            self._measure_newest(snapshot, time)
        for pair in verdict.swept:  # it touched on the way, by a depth that is not known
            best = self.approaches().get(pair)
            if best and best.distance > (touch := max(best.padding, 0.0)):
                self._approaches[pair] = best._replace(distance=touch, time=time)
        if self._batch and time - self._batch[0].time >= _BATCH_SPAN:
            self._wait()
            self._running, self._batch = self._worker.submit(self._measure, self._batch), []

    def approaches(self) -> dict[Pair, Approach]:
        """Return each pair's closest approach so far."""
        self._catch_up()
        return self._approaches

    def _wait(self) -> None:
        if self._running:
            self._running.result()

    def _catch_up(self) -> None:
        self._wait()
        self._measure(self._batch)
        self._running, self._batch = None, []

    def _measure(self, batch: list[_TimedSnapshot]) -> None:
        worlds = tuple(timed.snapshot.world for timed in batch)
        for index, a, b, distance, padding, is_self in self._known.nearer(worlds, self.limit):
            snapshot, time = batch[index]
            pair = snapshot.names(a, b)
            if distance < self._least(pair):
                self._approaches[pair] = Approach(distance, time, padding, is_self)

    def _measure_newest(self, snapshot: Snapshot, time: int) -> None:
        """Measure a snapshot that mixes times, but only the pairs whose poses held together."""
        nearer = self._known.nearer((snapshot.world,), self.limit)
        for _, a, b, distance, padding, is_self in nearer:
            pair = snapshot.names(a, b)
            if distance < self._least(pair) and self._is_real(pair):
                self._approaches[pair] = Approach(distance, time, padding, is_self)
            else:
                self._known.set_least(a, b, self._least(pair))

    def _least(self, pair: Pair) -> float:
        return self._approaches[pair].distance if pair in self._approaches else math.inf
