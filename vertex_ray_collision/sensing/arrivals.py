"""Follows the things that move into space which a sensor has seen free."""

from collections import deque
from itertools import count
from typing import NamedTuple

import numpy as np

from ..geometry.cloud import Cloud
from ..kernel import _native
from ..values import Floats

RIM = 0.02  # metres along the outline of a thing, whose points are left out
_SPAN = 0.15  # seconds back to the view that a frame is compared with
_CELL = 0.06  # metres; points in cells that touch are one thing
_FEWEST_POINTS, _MOST_THINGS = 4, 8
_FASTEST, _WOBBLE = 4.0, 0.05  # m/s and metres by which a thing's middle may shift
_LOST = 0.5  # seconds after which a thing that is not seen is dropped
_HALF_OF_THE_NEIGHBOURS = np.array(list(np.ndindex(3, 3, 3)))[14:] - 1
_STRIDES = np.array([1 << 40, 1 << 20, 1])


class Thing(NamedTuple):
    """The front of something that moves, when it was last seen, in the frame of the points."""

    points: Floats
    middle: Floats
    time: float


class Arrivals:
    """For one sensor.

    Attributes:
        things: By a number that each keeps from frame to frame.
    """

    def __init__(self) -> None:
        self._views: deque[tuple[float, _native.View]] = deque()
        self._numbers = count(1)
        self.things: dict[int, Thing] = {}

    def update(self, cloud: Cloud, view: _native.View, time: float) -> list[int]:
        """Take a frame's cloud and view, and return the numbers of the things that are in it."""
        views = self._views
        if views and time < views[-1][0]:  # the clock has started anew
            views.clear()
        views.append((time, view))
        while len(views) > 2 and views[1][0] <= time - _SPAN:
            views.popleft()
        found = _native.arrivals(cloud._shape, views[0][1], view, RIM)
        points = np.frombuffer(found).reshape(-1, 3)
        before = {key: it for key, it in self.things.items() if 0 <= time - it.time < _LOST}
        seen: dict[int, Thing] = {}
        for group in _groups(points):
            thing = Thing(group, group.mean(axis=0), time)
            seen[_take_match(before, thing) or next(self._numbers)] = thing
        self.things = before | seen
        return list(seen)


def _take_match(before: dict[int, Thing], thing: Thing) -> int | None:
    """Remove the nearest of the earlier things that it can be, and return its number."""
    ways = {key: float(np.linalg.norm(thing.middle - it.middle)) for key, it in before.items()}
    for key in sorted(ways, key=ways.__getitem__):
        if ways[key] <= _WOBBLE + _FASTEST * min(thing.time - before[key].time, _SPAN):
            del before[key]
            return key
    return None


def _groups(points: Floats) -> list[Floats]:
    """Return the largest connected sets of points, largest first."""
    if len(points) < _FEWEST_POINTS:
        return []
    from scipy.sparse import coo_matrix, csgraph  # which takes a while to import

    places = ((points - points.min(axis=0)) / _CELL).astype(np.int64) + 1
    cells, of_point = np.unique(places @ _STRIDES, return_inverse=True)
    beside = cells[:, None] + _HALF_OF_THE_NEIGHBOURS @ _STRIDES
    found = np.minimum(np.searchsorted(cells, beside), len(cells) - 1)
    first, which = np.nonzero(cells[found] == beside)
    links = coo_matrix((np.ones(len(first)), (first, found[first, which])), (len(cells),) * 2)
    labels = csgraph.connected_components(links, directed=False)[1][of_point]
    sizes = np.bincount(labels)
    largest = np.argsort(-sizes)[:_MOST_THINGS]
    return [points[labels == label] for label in largest if sizes[label] >= _FEWEST_POINTS]
