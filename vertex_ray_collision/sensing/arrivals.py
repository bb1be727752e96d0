"""Finds the things that have moved into space which a sensor saw free."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.cloud import Cloud
from ..kernel import _native
from ..values import Floats

RIM = 0.02  # metres along the outline of a thing, whose points are left out
SPAN = 0.15  # seconds back to the view that a frame is compared with
_MOST_VIEWS = 32  # that are kept, however close their times are
_CELL = 0.06  # metres; points in cells that touch are one thing
_FEWEST_POINTS, _MOST_THINGS = 4, 8
_HALF_OF_THE_NEIGHBOURS = np.array(list(np.ndindex(3, 3, 3)))[14:] - 1
_STRIDES = np.array([1 << 40, 1 << 20, 1])


class Thing(NamedTuple):
    """The front of something that moves, in the frame of the sensor's points."""

    cloud: Cloud
    middle: Floats


class Arrivals(NamedTuple):
    """The things in one frame.

    Attributes:
        views: The latest frames, oldest first, each with its time on the sensor's clock.
    """

    views: tuple[tuple[float, _native.View], ...] = ()
    things: tuple[Thing, ...] = ()

    def after(self, cloud: Cloud, view: _native.View, elapsed: float) -> Arrivals:
        """Return those of the next frame."""
        if not self.views:
            return Arrivals(((0.0, view),))
        time = self.views[-1][0] + elapsed
        views = (*self.views, (time, view))[-_MOST_VIEWS:]
        while len(views) > 2 and views[1][0] <= time - SPAN:
            views = views[1:]
        found = _native.arrivals(cloud._shape, views[0][1], view, RIM)
        groups = _groups(np.frombuffer(found).reshape(-1, 3))
        things = (Thing(Cloud(points, cloud.radius), points.mean(axis=0)) for points in groups)
        return Arrivals(views, tuple(things))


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
