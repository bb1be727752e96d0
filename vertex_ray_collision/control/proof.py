"""Proves a step and its braking clear.

When all joints brake in proportion, a step and the braking after it are one straight line of
commands. So braking needs no proof of its own: it stays on the line that was proved last. Two ways
are proved: that line, on which the robot would come to rest if the commands ceased, and the curve
that it will take with its lags, from where it is measured.
"""

from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..scene.body import Role
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .floors import Floor, Pair
from .situation import Situation

_FINE, _COARSE = 1e-5, 1e-4  # resolutions, in metres


class Failure(NamedTuple):
    """The first pair to sink below its floor, at which share of the way, and the joints there."""

    pair: Pair
    share: float
    place: Floats


def prove(now: Situation, velocity: Floats, floors: dict[Pair, Floor]) -> Failure | None:
    """Returns how a velocity fails, if it does. Pairs without a floor keep half the margin."""
    curve = now.tracking.predict(velocity, now.duration(velocity))
    line = _line(now.tracking.settled, curve[2])
    failure = _check(now, line, {pair: floor.anchored for pair, floor in floors.items()}, _FINE)
    if failure or np.abs(curve[0] - line[0]).max() <= _FINE:
        return failure
    # A robot that is below its usual floor gets no nearer, whatever has become of the commands.
    return _check(now, curve, {pair: floor.usual for pair, floor in floors.items()}, _COARSE)


def is_open(now: Situation, velocity: Floats, floors: dict[Pair, float]) -> bool:
    """Returns whether both ways keep the whole margin, or these floors, out to the horizon."""
    settled, duration = now.tracking.settled, now.duration(velocity)
    curve = now.tracking.predict(velocity, duration)
    further = settled + velocity * max(now.horizon, duration)
    path = np.concatenate([curve, _line(curve[2], further)[1:], _line(further, settled)[1:]])
    padding = now.margin + now.widest_error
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


def _check(
    now: Situation, curve: Floats, floors: dict[Pair, float], resolution: float
) -> Failure | None:
    padding = now.margin / 2 + now.error
    motion = now.scene.check_path(
        curve, resolution, now.time_left(), True, 2, extra_padding=padding, floors=floors
    )
    if motion.names is None or (share := motion.fraction) is None:
        return None
    weights = np.array([(1 - share) ** 2, 2 * share * (1 - share), share**2])
    return Failure(motion.names, share, weights @ curve)


def _line(start: Floats, end: Floats) -> Floats:
    """Returns a straight line as a quadratic Bezier curve."""
    return np.array([start, (start + end) / 2, end])
