"""Chooses a velocity near the wanted one that is likely to be proved. It proves nothing itself.

Each near pair gives a velocity damper (Faverjon and Tournassoud, 1987): it may close only at a rate
that would use up its room in one horizon. Dampers are taken where the robot is, at the end of its
braking, and wherever a proof fails.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .floors import Floors, Pair
from .joint_limits import JointLimits
from .projection import TOLERANCE, Projector
from .twists import Twists
from .witnesses import Witnesses

_AT_MARGIN = 1e-3  # metres of room
_DEAD_BAND = 1e-5  # metres that a pair may sink before it is steered back
_RETURN_SHARE = 0.2  # of the speed that the command could give it, at which it is steered back


@dataclass(slots=True)
class Request:
    """One step's question. All arrays are (joints,)."""

    scene: Snapshot
    q: Floats
    velocity: Floats
    wanted: Floats  # within the velocity and position limits
    lowest: Floats  # of the velocities that the joints can have after this step
    highest: Floats
    dt: float
    horizon: float  # seconds; a little more than the step, the latency and half the braking
    time: float


class Dampers(NamedTuple):
    """Demands `gradients @ velocity >= bounds`, a row for each of `names`."""

    names: list[Pair]
    gradients: Floats
    bounds: Floats

    def allow(self, velocity: Floats) -> bool:
        """Returns whether the velocity meets them all."""
        return not self.names or (self.gradients @ velocity - self.bounds).min() >= -TOLERANCE


class Steering:
    """Makes dampers, and finds the velocity that meets them."""

    def __init__(self, twists: Twists, limits: JointLimits, floors: Floors) -> None:
        self._twists, self._limits, self._floors = twists, limits, floors
        self._witnesses = Witnesses(twists)
        self._projector = Projector()
        self._ball: tuple[Request, Floats] | None = None
        movable = limits.movable
        self._movable_block = np.ix_(movable, movable)
        self._box_rows = np.vstack([np.eye(len(movable)), -np.eye(len(movable))])

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._witnesses.forget()

    def here(self, request: Request, near: Distances) -> tuple[Dampers, Dampers]:
        """Returns the dampers of all pairs measured at `request.q`, and of those at the margin."""
        levels, _ = self._floors.levels(near)
        room = near.distances - levels
        dampers = _dampers(request, near.names, near.gradients, room)
        rows = np.flatnonzero(room < _AT_MARGIN)
        names = [near.names[row] for row in rows.tolist()]
        return dampers, Dampers(names, dampers.gradients[rows], dampers.bounds[rows])

    def ahead(self, request: Request, near: Distances, q: Floats) -> Dampers:
        """Returns the dampers of the pairs measured at `q`, which is further along the way.

        A straight line in joint space sags, so they allow half of the way down to the floor.
        """
        levels, floors = self._floors.levels(near)
        room = near.distances - (levels + floors) / 2 + near.gradients @ (request.q - q)
        return Dampers(near.names, near.gradients, room / -request.horizon)

    def recalled(self, request: Request, near: Distances) -> list[Dampers]:
        """Returns the dampers of other places at which the pairs in `near` were held lately."""
        self._place(request)
        moved = float(np.abs(request.velocity).sum()) * request.dt
        if (found := self._witnesses.recall(near, moved, request.time)) is None:
            return []
        room = found.distances - self._floors.levels(near)[0][found.rows]
        return [_dampers(request, [near.names[row] for row in found.rows], found.gradients, room)]

    def remember(self, request: Request, near: Distances, limiting: list[Pair]) -> None:
        """Keeps the nearest points of the pairs that limit this step."""
        self._witnesses.remember(request.scene, near, limiting, request.time)

    def solve(self, request: Request, dampers: list[Dampers]) -> tuple[Floats | None, list[Pair]]:
        """Returns the best velocity, if there is one, and the pairs that hold it back."""
        movable, ball = self._limits.movable, self._place(request)
        names = [pair for some in dampers for pair in some.names]
        gradients = np.concatenate([some.gradients for some in dampers])
        rows = np.concatenate([gradients[:, movable], self._box_rows])
        box = request.lowest[movable], -request.highest[movable]
        bounds = np.concatenate([*(some.bounds for some in dampers), *box])

        # Going straight for the wanted velocity keeps the direction that the metric needs.
        change = request.wanted - request.velocity
        share = request.dt / max(self._limits.braking_time(change), request.dt)
        target = (request.velocity + change * share)[movable]
        found = self._projector.nearest(target, ball, rows, bounds)
        lowest, highest = request.lowest, request.highest
        if found is None:
            # There is no time to meet them all. It is enough to do as well as braking would.
            broken = np.flatnonzero((rows @ target < bounds)[: len(names)])
            braked = self._limits.braked(request.velocity, request.dt)
            lowest, highest = np.minimum(lowest, braked), np.maximum(highest, braked)
            if (time := self._limits.braking_time(braked)) > request.dt:  # and to take no longer
                fastest = np.tile(self._limits.acceleration[movable] * time, 2)
                bounds[len(names) :] = np.maximum(bounds[len(names) :], -fastest)
            eased = np.minimum(bounds, rows @ braked[movable] - TOLERANCE)
            found = self._projector.nearest(target, ball, rows, eased)
            if found is None:
                return None, list(dict.fromkeys(names[row] for row in broken.tolist()))
        velocity = np.zeros(len(request.q))
        velocity[movable] = found[0]
        velocity = np.minimum(np.maximum(velocity, lowest), highest)  # the solver rounds
        weights = found[1].tolist()
        limiting = [pair for pair, weight in zip(names, weights, strict=False) if weight > 0]
        return velocity, list(dict.fromkeys(limiting))

    def _place(self, request: Request) -> Floats:
        if self._ball is None or self._ball[0] is not request:
            self._twists.place(request.scene.base, request.q)
            metric = self._twists.metric()[self._movable_block]
            self._ball = request, self._projector.unit_ball(metric)
        return self._ball[1]


def _dampers(request: Request, names: list[Pair], gradients: Floats, room: Floats) -> Dampers:
    """A pair that has sunk is steered back, but only as part of a motion that was asked for."""
    bounds = room / -request.horizon
    if names and room.min() < 0:
        most = _RETURN_SHARE * (np.abs(gradients) @ np.abs(request.wanted))
        back = np.maximum(bounds - _DEAD_BAND / request.horizon, 0)
        bounds = np.minimum(bounds, np.minimum(back, most))
    return Dampers(names, gradients, bounds)
