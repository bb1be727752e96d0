"""Finds the frames' sudden steps: those that do not carry on from the step before them."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from math import dist, sqrt
from typing import NamedTuple

import numpy as np

from ..kernel import _native
from ..values import Floats
from .buffer import Buffer
from .history import Arrival, History, Sample

# Distances are between transforms' seven numbers: metres, with a turn as seen half a metre out.
SAME_PLACE = 0.002
OTHER_PARENT = 1e6


class Place(NamedTuple):
    """One transform of a frame, and the message that it is from."""

    parent: str
    values: tuple[float, ...]
    sample: Sample

    @staticmethod
    def of(frame: str, sample: Sample) -> "Place":
        """Return the frame's transform in a sample."""
        row = sample.names.rows[frame]
        return Place(sample.names.parents[row], tuple(sample.values[row].tolist()), sample)

    def distance(self, other: "Place") -> float:
        """Return how far apart two places are."""
        if self.parent != other.parent:
            return OTHER_PARENT
        *position, x, y, z, w = other.values
        return min(dist(self.values, other.values), dist(self.values, (*position, -x, -y, -z, -w)))


class FrameStep(NamedTuple):
    """A frame's move from one transform to the next that arrived.

    Attributes:
        period: The nanoseconds between the stamps of the step before, and `previous_size` its size.
        is_sudden: Whether it does not carry on from that one, or goes to another publisher's.
    """

    frame: str
    start: Arrival
    end: Arrival
    size: float
    period: int
    previous_size: float
    is_sudden: bool


class StepFinder:
    """Finds the steps in the new transforms of the frames that are looked up."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        self._watched: dict[History, list[str]] = {}
        self._watched_for: object = None

    def take(self, followed: Collection[str]) -> Iterator[FrameStep]:
        """Yield in order the new steps that are sudden, and all of the `followed` frames."""
        for frame, arrivals in self._candidates(followed):
            places = [Place.of(frame, sample) for _, sample in arrivals]
            sizes = [a.distance(b) for a, b in pairwise(places)]
            for i, (previous, size) in enumerate(pairwise(sizes)):
                if size <= SAME_PLACE:
                    continue
                # The difference between the two steps, by the parallelogram law.
                across = places[i].distance(places[i + 2])
                change = sqrt(max(2 * previous**2 + 2 * size**2 - across**2, 0))
                is_sudden = change / 4 <= size <= 2 * change
                before, start, end = arrivals[i : i + 3]
                is_sudden |= start[1].publisher != end[1].publisher
                if is_sudden or frame in followed:
                    period = start[0] - before[0]
                    yield FrameStep(frame, start, end, size, period, previous, is_sudden)

    def _candidates(self, followed: Collection[str]) -> Iterator[tuple[str, list[Arrival]]]:
        """Yield the frames that may have such steps. The kernel rules out all others."""
        for history, frames in self._histories().items():
            if len(arrivals := history.arrivals) <= 2:
                continue
            history.arrivals = arrivals[-2:]
            samples, names = [sample for _, sample in arrivals], history.shared_by
            if names and all(sample.names is names for sample in samples):
                order, rows = names.children, [sample.values for sample in samples]
            else:
                order, rows = frames, _rows(frames, samples)
            kinked = {order[row] for row in _native.kinked_rows(rows, SAME_PLACE / 2)}
            if kinked or followed:
                yield from ((it, arrivals) for it in frames if it in kinked or it in followed)

    def _histories(self) -> dict[History, list[str]]:
        buffer = self._buffer
        if self._watched_for != (buffer.version, len(buffer.watched)):
            self._watched_for, self._watched = (buffer.version, len(buffer.watched)), {}
            for frame in sorted(buffer.watched):
                if (history := buffer.frames.get(frame)) and not history.static:
                    self._watched.setdefault(history, []).append(frame)
        return self._watched


def _rows(frames: list[str], samples: list[Sample]) -> list[Floats]:
    """Return the frames' rows of each sample, moved far away where their parents have changed."""
    parents = [samples[0].names.parent_of(frame) for frame in frames]
    names, result = None, []
    for sample in samples:
        if sample.names is not names:
            names = sample.names
            rows = [names.rows[frame] for frame in frames]
            chosen = slice(rows[0], rows[0] + 1) if len(rows) == 1 else np.array(rows)
            is_elsewhere = [names.parents[row] for row in rows] != parents
        values = sample.values[chosen]
        result.append(values + OTHER_PARENT if is_elsewhere else values)
    return result
