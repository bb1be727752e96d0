"""Proves a step and its braking clear.

When all joints brake in proportion, a step and the braking after it are one straight line of
commands; on a trajectory they are a stretch of its path. So braking needs no proof of its own: it
stays on the way that was proved last. Two ways are proved: that of the commands, on which the robot
would come to rest if they ceased, and the curve that it will take with its lags, from where it is
measured.
"""

import math
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..kernel._native import FloorPolicy
from ..scene.body import Role
from ..scene.distances import Distances
from ..scene.results import Motion
from ..scene.snapshot import Snapshot
from ..values import Floats
from .course import Course
from .floors import Pair
from .situation import Situation

_FINE, _COARSE = 1e-5, 1e-4  # resolutions, in metres
_FIRST_SWAYED = 3  # of the predicted places; a command hardly moves those before it


class Choice(NamedTuple):
    """A proved velocity, or None to brake, and the pairs or else the joint limit that decide it.

    Attributes:
        course: Where the step ends, if it was proved along a path.
    """

    velocity: Floats | None
    names: list[Pair]
    limit: str = ""
    course: Course | None = None


class Failure(NamedTuple):
    """The first pair to sink below its floor, and the joints there.

    Attributes:
        rates: How far each joint moves that place, per unit of its velocity.
    """

    pair: Pair
    place: Floats
    rates: Floats


def prove(now: Situation, velocity: Floats, floors: FloorPolicy) -> Failure | None:
    """Returns how a velocity fails, if it does. Pairs without a floor keep half the margin."""
    settled, duration = now.tracking.settled, now.duration(velocity)
    places, rates = now.tracking.predict(velocity, duration)
    line = np.array([settled, (settled + places[-1]) / 2, places[-1]])  # as a quadratic curve
    if found := prove_commands(now, line, 2, floors):
        pair, share = found
        time = np.full(len(velocity), max(share, 0.1) * duration)
        return Failure(pair, settled + velocity * share * duration, time)
    return prove_lagging(now, places, rates, floors)


def prove_commands(
    now: Situation, points: Floats, degree: int, floors: FloorPolicy
) -> tuple[Pair, float] | None:
    """Returns the first pair to sink below its floor on Bezier curves, and after how many."""
    motion = _check(now, points, floors.anchored, _FINE, escape=True, degree=degree)
    return (motion.names, index_of(motion)) if motion.names else None


def first_below(
    now: Situation, points: Floats, degree: int, floors: FloorPolicy, pair: Pair, level: float
) -> float:
    """Returns after how many of the curves one pair sinks below a level, or another its floor."""
    raised = floors.anchored | {pair: level}
    motion = _check(now, points, raised, _COARSE, escape=False, degree=degree)
    return index_of(motion) if motion.names else math.inf


def prove_lagging(
    now: Situation, places: Floats, rates: Floats, floors: FloorPolicy
) -> Failure | None:
    """Returns how the way through these predicted places fails, if it does."""
    if not now.tracking.has_lag and np.abs(places[0] - now.tracking.settled).max() <= _FINE:
        return None

    # A robot that is below its usual floor gets no nearer, whatever has become of the commands.
    curve, usual = now.tracking.curves_through(places), floors.usual
    motion = _check(now, curve, usual, _COARSE, escape=False)
    if motion.names and not (motion.segment or motion.fraction):
        if pair := _endangered(now, places, usual):
            return Failure(pair, places[0], rates[_FIRST_SWAYED])
        motion = _check(now, curve, usual, _COARSE, escape=True)
    if motion.names is None or motion.segment is None or (share := motion.fraction) is None:
        return None
    first, weights = 2 * motion.segment, [(1 - share) ** 2, 2 * share * (1 - share), share**2]
    place = np.array(weights) @ curve[first : first + 3]
    return Failure(motion.names, place, rates[max(first + round(2 * share), _FIRST_SWAYED)])


def is_open(now: Situation, velocity: Floats, floors: dict[Pair, float]) -> bool:
    """Returns whether both ways keep the whole margin, or these floors, out to the horizon."""
    path, padding = now.round_trip(velocity), now.margin + now.widest_error
    return not now.scene.check_path(
        path, _COARSE, now.time_left(), degree=2, extra_padding=padding, floors=floors
    )


def refuse_if_enclosed(scene: Snapshot, near: Distances, moved: set[str]) -> None:
    """Raises VertexRayError if a solid holds all moved bodies. The way out is through its wall."""
    for row in np.flatnonzero(near.is_enclosed).tolist():
        body, solid = near.names[row]
        rows = zip(near.names, near.distances.tolist(), strict=True)
        inside = {a for (a, b), distance in rows if b == solid and distance <= 0}
        is_obstacle = scene.body(solid).role is Role.OBSTACLE
        if is_obstacle and body in moved and moved & scene.partners([solid]) <= inside:
            raise VertexRayError(
                f"the robot is inside {solid}; if that is a room or a shell, give its mesh "
                "`solid: false`"
            )


def _endangered(now: Situation, places: Floats, floors: dict[Pair, float]) -> Pair | None:
    """Returns a pair below its floor that a wrong prediction could close, if there is one.

    The joints that close a pair may all arrive before those that open it, and one that is stuck
    may never open it.
    """
    near = now.measure(places[0])
    closing = np.maximum(-near.gradients * (places[-1] - places[0]), 0).sum(axis=1)
    risks = np.minimum(closing, 2 * np.abs(near.gradients) @ now.doubt)
    room = near.distances - near.paddings
    is_at_risk = risks > np.maximum(room, now.margin / 20)
    if (may_be_stuck := now.tracking.unfollowed > 0).any():
        sure_way = (places[-1] - now.tracking.settled) * ~may_be_stuck
        is_at_risk |= -near.gradients @ sure_way > np.maximum(room - now.margin / 2, _FINE)
    for row in np.flatnonzero(is_at_risk).tolist():
        if near.distances[row] < floors.get(near.names[row], np.inf) + _COARSE:
            return near.names[row]
    return None


def _check(
    now: Situation,
    curve: Floats,
    floors: dict[Pair, float],
    resolution: float,
    escape: bool,
    degree: int = 2,
) -> Motion:
    padding = now.margin / 2 + now.error
    return now.scene.check_path(
        curve, resolution, now.time_left(), escape, degree, extra_padding=padding, floors=floors
    )


def index_of(motion: Motion) -> float:
    """Returns after how many of its segments a motion is blocked."""
    return (motion.segment or 0) + (motion.fraction or 0.0)
