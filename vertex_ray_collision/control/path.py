"""A trajectory's path, and how fast the joint limits let it be run.

A place on the path is a time of the trajectory. The rate is how fast that time passes: 1 keeps the
timing. The joints' acceleration is `q' r' + q'' r²`, which is linear in the square of the rate and
its slope along the path (Bobrow, Dubowsky and Gibson, 1985). The path is cut into cells for that.
"""

import math
from bisect import bisect_right
from functools import cache
from typing import Any

import numpy as np

from ..errors import required_module
from ..scene.trajectory import Spline
from ..values import Floats
from .joint_limits import JointLimits

_ROUNDING = 9e-4  # metres by which a corner may be cut
_SHARE = 0.97  # of the acceleration limit for changes of rate; the rest makes up for the cells
_CELL_WAY, _CELL_ERROR = 0.02, 0.01  # at most: radians, and the share by which a derivative bulges
_MOST_CELLS = 256  # in one piece
_LAST_SPEED = 1e-3  # rad/s with which the end may be reached


class Path:
    """The controller's spline, with its corners rounded and within the position limits.

    Args:
        spline: Its times rise, and it has two points at least.
        levers: About how far a unit of each joint moves any point of the robot.

    Attributes:
        edges: The places between the cells, with both ends.
    """

    def __init__(self, spline: Spline, limits: JointLimits, levers: Floats) -> None:
        self.limits, self.start, self.end = limits, float(spline.times[0]), float(spline.times[-1])
        self._curve = _rounded(_within(spline.control_points(), limits), spline.times, levers)
        self.degree = len(self._curve.c) - 1
        self._edges = edges = self._cut()
        self.edges: list[float] = edges.tolist()
        lengths = np.abs(np.diff(self._curve(edges), axis=0) / limits.scale).max(axis=1)
        self._ways = np.concatenate([[0], np.cumsum(lengths)])
        self._bound()

    def at(self, places: Floats | float, derivative: int = 0) -> Floats:
        """Returns the joint values at these places, or a derivative by the place."""
        return np.asarray(self._curve(places, derivative))

    def between(self, start: float, end: float) -> tuple[Floats, Floats]:
        """Returns the control points of Bezier curves of `degree`, and the places between them."""
        knots = self._curve.x
        inner = knots[np.searchsorted(knots, start, "right") : np.searchsorted(knots, end)]
        places = np.concatenate([[start], inner, [end]])
        shares, from_samples = _bernstein_fit(self.degree)
        points = from_samples @ self._curve(places[:-1, None] + np.diff(places)[:, None] * shares)
        return np.concatenate([*points[:, :-1], points[-1, -1:]]), places

    def way_to(self, place: float) -> float:
        """Returns the radians from the start to a place, in the joint that goes furthest."""
        return float(np.interp(place, self._edges, self._ways))

    def further(self, place: float, way: float) -> float:
        """Returns the place that is so many radians further on, or the end."""
        return max(float(np.interp(self.way_to(place) + way, self._ways, self._edges)), place)

    def cell_at(self, place: float) -> int:
        """Returns the index of the cell that begins at or before a place."""
        return min(bisect_right(self.edges, place), len(self.edges) - 1) - 1

    def most_rise(self, cell: int, square: float) -> float:
        """Returns how steeply the square of the rate may rise along the path."""
        return max(min((self._room[cell] - self._bends[cell] * square).tolist()), 0.0)

    def most_fall(self, cell: int, square: float) -> float:
        """Returns how steeply it may fall."""
        return max(min((self._room[cell] + self._bends[cell] * square).tolist()), 0.0)

    def ceiling(self, cell: int, place: float) -> float:
        """Returns the highest square of the rate from which all the rest can be run."""
        highest, at_end, fall = self._ceilings[cell].tolist()
        return float(min(highest, at_end + fall * (self.edges[cell + 1] - place)))

    def _cut(self) -> Floats:
        """Returns the edges of cells that are short, and in which the derivatives bulge little."""
        knots, limits = self._curve.x, self.limits
        samples = knots[:-1, None] + np.diff(knots)[:, None] * np.linspace(0, 1 - 1e-6, 5)
        ways = np.abs(np.diff(self._curve(samples), axis=1)).sum(axis=1) / limits.scale
        needed = ways.max(axis=1) / _CELL_WAY
        for order, least in ((1, 0.1 * limits.scale), (2, limits.acceleration)):
            rows = self._curve(samples, order)
            sizes = np.maximum(np.abs(rows).max(axis=1), least)
            bulges = 2 * (np.abs(np.diff(rows, 2, axis=1)).max(axis=1) / sizes).max(axis=1)
            needed = np.maximum(needed, np.sqrt(bulges / _CELL_ERROR))
        counts = np.clip(np.ceil(needed), 1, _MOST_CELLS).astype(np.int64)
        firsts = np.concatenate([[0], np.cumsum(counts)])
        return np.unique(np.interp(np.arange(firsts[-1] + 1), firsts, knots))

    def _bound(self) -> None:
        """Bounds the rate and its change in each cell, by each joint's limits at both its ends."""
        moves = np.tile(self.limits.is_movable, 2)
        ends = np.stack([self._edges[:-1], np.nextafter(self._edges[1:], -np.inf)], axis=1)
        slopes, bends = self._curve(ends, 1), self._curve(ends, 2)
        bends = bends * np.where(slopes.sum(axis=1, keepdims=True) < 0, -1, 1)
        slopes, bends = (rows.reshape(len(ends), -1)[:, moves] for rows in (np.abs(slopes), bends))
        fastest = np.tile(self.limits.velocity, 2)[moves] * (1 + 1e-9)
        hardest = np.tile(self.limits.acceleration, 2)[moves] * (1 + 1e-9)
        usable = np.where(np.abs(bends) <= hardest, np.abs(bends), 0).clip(_SHARE * hardest)

        spans = np.diff(self._edges)
        by_speed = (fastest / np.maximum(slopes, fastest)) ** 2
        highest = np.minimum(by_speed, usable / np.maximum(np.abs(bends), usable)).min(axis=1)
        weights = 2 / (slopes + 2 * spans[:, None] * np.maximum(bends, 0) + 1e-9)
        self._room, self._bends = usable * weights, bends * weights

        self._ceilings = self._from_the_end(highest, spans)

    def _from_the_end(self, highest: Floats, spans: Floats) -> Floats:
        """Returns each cell's highest square of the rate, that at its end, and its fall."""
        bends = self._bends * spans[:, None]
        shrink = 1 - np.minimum(bends, 0)
        gains, rooms = (1 + np.maximum(bends, 0)) / shrink, self._room * spans[:, None] / shrink
        square = (_LAST_SPEED / max(np.abs(self.at(self.end, 1)).max(), _LAST_SPEED)) ** 2
        rows = []
        for cell, most in zip(range(len(spans) - 1, -1, -1), highest[::-1].tolist(), strict=True):
            at_end = square = min(square, most)
            if at_end < most:
                square = min((at_end * gains[cell] + rooms[cell]).tolist())
            rows.append((most, at_end, (square - at_end) / spans[cell]))
            square = min(square, most)
        return np.array(rows[::-1])


def require_scipy() -> None:
    """Imports what paths need, so that no step waits for it. Raises VertexRayError without it."""
    with required_module("scipy", "the guard"):
        import scipy.interpolate  # noqa: F401


def _within(curves: Floats, limits: JointLimits) -> Floats:
    """Returns the Bezier curves, with those that swing past a position limit pressed inside it."""
    lower, upper = np.minimum(limits.lower, curves[0, 0]), np.maximum(limits.upper, curves[0, 0])
    samples = _bernstein(curves.shape[1] - 1, np.linspace(0, 1, 33)) @ curves
    leaves = ((samples < lower - 1e-9) | (samples > upper + 1e-9)).any(axis=1, keepdims=True)
    return np.where(leaves, np.clip(curves, lower, upper), curves)


def _rounded(curves: Floats, times: Floats, levers: Floats) -> Any:
    """Returns SciPy's piecewise polynomial, with a parabola in place of each jump in velocity."""
    from scipy.interpolate import BPoly, PPoly

    degree, spans = curves.shape[1] - 1, np.diff(times)
    sharp = PPoly.from_bernstein_basis(BPoly(curves.swapaxes(0, 1), times))
    entries, exits = (np.diff(curves, axis=1)[:, i] * degree / spans[:, None] for i in (0, -1))
    jumps = entries[1:] - exits[:-1]
    sizes = np.abs(jumps) @ levers
    corners = np.flatnonzero(sizes > 1e-6)
    halves = 0.499 * np.minimum(spans[corners], spans[corners + 1])
    halves = np.minimum(halves, 4 * _ROUNDING / sizes[corners])
    jumps, middles = jumps[corners], times[corners + 1]

    knots = np.unique(np.concatenate([times, middles - halves, middles + halves]))
    orders = range(max(degree, 2) + 1)
    terms = np.array([sharp(knots[:-1], order) / math.factorial(order) for order in orders])
    before, after = np.searchsorted(knots, [middles - halves, middles])
    terms[2, before] += jumps / (4 * halves[:, None])
    terms[2, after] += jumps / (4 * halves[:, None])
    terms[1, after] -= jumps / 2
    terms[0, after] += jumps * halves[:, None] / 4
    return PPoly(terms[::-1], knots)


def _bernstein(degree: int, shares: Floats) -> Floats:
    """Returns the weights of a Bezier curve's control points, a row for each share of its way."""
    weights = [
        math.comb(degree, i) * shares**i * (1 - shares) ** (degree - i) for i in range(degree + 1)
    ]
    return np.array(weights).T


@cache
def _bernstein_fit(degree: int) -> tuple[Floats, Floats]:
    """Returns shares of a curve's way, and the matrix from its points there to control points."""
    shares = np.linspace(0, 1, degree + 1)
    return shares, np.asarray(np.linalg.inv(_bernstein(degree, shares)))
