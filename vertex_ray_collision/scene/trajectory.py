"""Trajectories as joint_trajectory_controller runs them, and the check of one."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import values
from ..errors import VertexRayError
from ..values import Bools, Floats, Ints
from .snapshot import Snapshot

_CLEARANCE_TOLERANCE = 1e-3  # metres
_MOST_STRETCHES = 2048  # that are halved in one round
_NEAREST_STRETCHES = 12  # that are halved further once all are short


@dataclass(frozen=True)
class TrajectoryCheck:
    """The verdict on a trajectory. True in an `if` when it collides.

    Attributes:
        clearance: The least distance of any pair on the way, in metres and at most the limit. It
            is searched for and not proved, and is 0 if anything touches.
        time: The seconds from the start before which nothing collides. This and the rest are None
            if the trajectory is clear.
        names: The pair that collides then.
        segment: That is between the point of this index and the next; -1 is the way to the first.
        fraction: The share of the segment's time that has then passed.
    """

    colliding: bool
    clearance: float
    time: float | None = None
    names: tuple[str, str] | None = None
    segment: int | None = None
    fraction: float | None = None

    def __bool__(self) -> bool:
        return self.colliding


@dataclass(frozen=True, eq=False)
class Spline:
    """Points in joint space with their times and derivatives.

    Attributes:
        times: Seconds, (n,).
        derivatives: Positions, velocities and accelerations, (3, n, joints); 0 where not given.
        orders: How many derivatives each point has, (n,): 0, 1 or 2.
        first: The index that the caller knows the first point by.
    """

    times: Floats
    derivatives: Floats
    orders: Ints
    first: int = 0

    def __post_init__(self) -> None:
        if len(self.times) == 0:
            raise VertexRayError("a trajectory needs at least one point")
        if self.first == 0 and self.orders.any() and (np.diff(self.times, prepend=0) < 0).any():
            raise VertexRayError("the times run backwards; give the points in their order, from 0")

    @staticmethod
    def through(
        times: ArrayLike,
        positions: Floats,
        velocities: ArrayLike | None,
        accelerations: ArrayLike | None,
    ) -> Spline:
        """Checks the arrays of a trajectory whose points all have the same derivatives."""
        derivatives = np.zeros((3, *positions.shape))
        derivatives[0] = positions
        if velocities is not None:
            derivatives[1] = values.floats(velocities, "velocities", positions.shape)
        if accelerations is not None:
            if velocities is None:
                raise VertexRayError("accelerations need velocities; give both or neither")
            derivatives[2] = values.floats(accelerations, "accelerations", positions.shape)
        orders = np.full(len(positions), (velocities is not None) + (accelerations is not None))
        return Spline(values.floats(times, "times", orders.shape), derivatives, orders)

    def starting_at(self, q: Floats, velocity: ArrayLike, begin: float = 0.0) -> Spline:
        """Returns the spline with a point before it: `q` and `velocity` at the time `begin`."""
        start = np.zeros((3, 1, len(q)))
        start[0, 0] = q
        start[1, 0] = values.floats(velocity, "start_velocity", q.shape)
        return Spline(
            np.concatenate([[begin], self.times]),
            np.concatenate([start, self.derivatives], axis=1),
            np.concatenate([self.orders[:1], self.orders]),
            self.first - 1,
        )

    @property
    def is_timed(self) -> bool:
        """Whether the times rise. Otherwise it is a bare path, which no controller takes."""
        return bool((np.diff(self.times) > 0).all())

    @property
    def last_position(self) -> Floats:
        """The last point's position."""
        return np.array(self.derivatives[0, -1])

    @property
    def first_velocity(self) -> Floats:
        """The velocity with which it leaves its first point. It must have two."""
        points = self.first_segment().control_points()[0]
        return np.asarray((points[1] - points[0]) * (len(points) - 1) / np.diff(self.times[:2]))

    def first_segment(self) -> Spline:
        """Returns the first segment alone."""
        return Spline(self.times[:2], self.derivatives[:, :2], self.orders[:2], self.first)

    def at(self, times: Floats) -> Floats:
        """Returns the positions at these times, (n, joints). The spline's own times must rise."""
        if len(self.times) == 1:
            return np.repeat(self.derivatives[0], len(times), axis=0)
        segments, fractions = self._locate(times)
        return _along(self.control_points()[segments], fractions)

    def collision_at(self, when: float, names: tuple[str, str] | None) -> TrajectoryCheck:
        """Returns the verdict that a pair collides at this time."""
        (segment,), (fraction,) = self._locate(np.array([when]))
        return TrajectoryCheck(True, 0.0, when, names, int(segment) + self.first, float(fraction))

    def _locate(self, times: Floats) -> tuple[Ints, Floats]:
        places = np.interp(times, self.times, np.arange(len(self.times)))
        segments = np.minimum(places.astype(np.int64), max(len(self.times) - 2, 0))
        return segments, places - segments

    def control_points(self) -> Floats:
        """Returns each segment as a Bezier curve, (n - 1, degree + 1, joints).

        A segment uses the derivatives that both its ends have: it is a line, a cubic or a quintic.
        """
        orders = np.minimum(self.orders[:-1], self.orders[1:])[:, None, None]
        spans = np.diff(self.times)[:, None]
        (p0, v0, a0), (p1, v1, a1) = self.derivatives[:, :-1], self.derivatives[:, 1:]
        points = np.stack([p0, p1], axis=1)
        if (orders > 0).any():
            cubic = np.stack([p0, p0 + v0 * spans / 3, p1 - v1 * spans / 3, p1], axis=1)
            points = np.where(orders > 0, cubic, _raised(_raised(points)))
        if (orders > 1).any():
            ahead, behind, bend = v0 * spans / 5, v1 * spans / 5, spans**2 / 20
            inner = p0 + ahead, p0 + 2 * ahead + a0 * bend, p1 - 2 * behind + a1 * bend, p1 - behind
            quintic = np.stack([p0, *inner, p1], axis=1)
            points = np.where(orders > 1, quintic, _raised(_raised(points)))
        return points


def check_spline(
    snapshot: Snapshot, spline: Spline, margin: float, escape: bool, limit: float, timeout: float
) -> TrajectoryCheck:
    """Proves a spline clear and measures its clearance, or finds its first collision."""
    limit = values.number(limit, "limit", 0, math.inf)
    deadline = time.monotonic() + values.number(timeout, "timeout", 0, math.inf)
    with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is refused below
        curves = spline.control_points()
    degree, width = curves.shape[1] - 1, curves.shape[2]
    inner = curves[:, :-1].reshape(len(curves) * degree, width)
    path = values.floats(np.vstack([inner, spline.derivatives[0, -1:]]), "the spline", (-1, width))
    motion = snapshot.check_path(path, margin, timeout, escape, degree)
    if motion.segment is None or motion.fraction is None:
        clearance = _least_clearance(snapshot, path, curves, limit, deadline) if limit else 0.0
        return TrajectoryCheck(False, clearance)
    when = np.interp(motion.segment + motion.fraction, np.arange(len(spline.times)), spline.times)
    segment = motion.segment + spline.first
    return TrajectoryCheck(True, 0.0, float(when), motion.names, segment, motion.fraction)


def short_way(q: Floats, goal: Floats, is_continuous: Bools) -> Floats:
    """Returns `q` with each continuous joint on the turn from which it is nearest to `goal`."""
    turned: Floats = q + math.tau * np.round((goal - q) / math.tau) * is_continuous
    return turned


def _along(curves: Floats, fractions: Floats) -> Floats:
    """Returns one point on each Bezier curve, by de Casteljau's algorithm."""
    while curves.shape[1] > 1:
        curves = curves[:, :-1] + np.diff(curves, axis=1) * fractions[:, None, None]
    return np.array(curves[:, 0], order="C")


def _raised(points: Floats) -> Floats:
    """Returns the same Bezier curves with one more control point each."""
    shares = np.arange(1, points.shape[1])[:, None] / points.shape[1]
    between = points[:, 1:] + (points[:, :-1] - points[:, 1:]) * shares
    return np.concatenate([points[:, :1], between, points[:, -1:]], axis=1)


def _least_clearance(
    snapshot: Snapshot, path: Floats, curves: Floats, limit: float, deadline: float
) -> float:
    """Halves the stretches on which a pair might come nearer than the least distance so far.

    A pair that keeps its distance would have every stretch halved down to the tolerance. So once a
    stretch is short, it is halved further only if it is among the nearest.
    """
    degree = curves.shape[1] - 1
    least = float(snapshot.clearances(np.array(path[::degree], order="C"), limit, 1).min())
    speeds = np.frombuffer(snapshot.world.closing_speeds(path, len(path), degree))
    segments, middles, half = np.arange(len(curves)), np.full(len(curves), 0.5), 0.5
    while len(segments) and least > _CLEARANCE_TOLERANCE and time.monotonic() < deadline:
        change = speeds[segments] * half
        found = snapshot.clearances(_along(curves[segments], middles), least + change.max(), 1)
        least = min(least, float(found.min()))
        doubtful = np.flatnonzero(found - change < least - _CLEARANCE_TOLERANCE)
        doubtful = doubtful[np.argsort(found[doubtful], kind="stable")]
        is_long = change[doubtful] > np.clip(2 * least, 0.01, 0.04)
        is_nearest = np.arange(len(doubtful)) < _NEAREST_STRETCHES
        halved = doubtful[is_long | is_nearest][:_MOST_STRETCHES]
        half /= 2
        segments = np.repeat(segments[halved], 2)
        middles = (middles[halved, None] + [-half, half]).ravel()
    return max(least, 0.0)
