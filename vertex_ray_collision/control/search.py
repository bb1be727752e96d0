"""Finds the velocity for one step: steering proposes, and the proof decides."""

from typing import NamedTuple

import numpy as np

from ..scene.body import Body
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from . import proof
from .course import Course
from .crossing import first_crossing, is_apart
from .floors import Pair, floors_for
from .goals.goal import Wish
from .joint_limits import JointLimits
from .lookout import Lookout
from .pacing import Pacer
from .proof import Choice
from .situation import Situation
from .steering import Steering

_ATTEMPTS = 3
_FRESH_WAY = 0.05  # radians for which the floors of a look are used


class _Look(NamedTuple):
    """The floors of the pairs that need no margin, when last no pair held the robot."""

    bodies: list[Body]
    position: Floats
    floors: dict[Pair, float]

    def holds_for(self, now: Situation) -> bool:
        way = max(map(abs, ((now.tracking.position - self.position) / now.limits.scale).tolist()))
        is_same = self.bodies == now.scene.robot_bodies
        return is_same and way <= _FRESH_WAY and all(b in now.scene for _, b in self.floors)


class Search:
    """One guard's steering and proofs."""

    def __init__(self, scene: Snapshot, limits: JointLimits, margin: float) -> None:
        self._lookout = Lookout(floors_for(scene, margin, limits.is_movable))
        self._steering, self._pacer = Steering(limits), Pacer(self._lookout)
        self._last_look: _Look | None = None

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._lookout.forget()
        self._pacer.forget()
        self._last_look = None

    def directions(self, pairs: list[Pair]) -> Floats:
        """Returns which way each of the last choice's pairs is blocked, (pairs, 3)."""
        return self._lookout.directions(pairs).reshape(-1, 3)

    def along(self, now: Situation, course: Course, later: Course, pace: float) -> Choice:
        """Returns what to command on a path. It raises once the time is up."""
        now.weigh_doubt(now.tracking.velocity)
        self._lookout.begin(now, self._measure_here(now))
        self._last_look = None
        velocity, _, _, reached = choice = self._pacer.run(now, course, later, pace)
        if velocity is not None and (pair := first_crossing(now, velocity, reached, self._lookout)):
            return Choice(None, [pair])
        return choice

    def run(self, now: Situation, wish: Wish) -> Choice:
        """Returns what to command on a straight line. It raises once the time is up."""
        tracking, lookout = now.tracking, self._lookout
        if not (tracking.is_moving or any(wish.velocity.tolist())):
            return Choice(wish.velocity, [])
        wanted, velocity, limit = _within_limits(now, wish.velocity)
        now.weigh_doubt(velocity)

        # In the open, one proof saves measuring the distances.
        look, keeps_limits = self._last_look, now.stops_within_limits(velocity)
        if (
            keeps_limits
            and look
            and look.holds_for(now)
            and proof.is_open(now, velocity, look.floors)
            and is_apart(now, velocity)
        ):
            return Choice(velocity, [], limit)

        lookout.look(now, self._measure_here(now), wanted)
        passes = keeps_limits and lookout.allows(wanted) and lookout.allows(velocity)
        chosen, names = self._attempt(now, wish, wanted, velocity if passes else None)
        self._last_look = None
        if not names:
            bodies = now.scene.robot_bodies
            self._last_look = _Look(bodies, tracking.position, lookout.narrow_floors())
        return Choice(chosen, names, limit or "a joint is near its position limit")

    def _measure_here(self, now: Situation) -> Distances:
        now.floors = self._lookout.floors
        near = now.measure(now.tracking.settled)
        if not near or near.distances[0] > 0:
            return near
        proof.refuse_if_enclosed(now.scene, near, set(now.views.moved))
        now.is_in_contact = True
        return now.measure(now.tracking.settled)

    def _attempt(
        self, now: Situation, wish: Wish, wanted: Floats, velocity: Floats | None
    ) -> tuple[Floats | None, list[Pair]]:
        """Tries `velocity` first, if there is one. Each proof that fails adds to the dampers."""
        names: list[Pair] = []
        for attempt in range(1, _ATTEMPTS + 1):
            if velocity is None:
                velocity, names = self._steering.steer(now, wish, wanted, self._lookout.dampers)
                self._lookout.remember(names)
            if not now.stops_within_limits(velocity):
                break
            if (failure := proof.prove(now, velocity, self._lookout.floors)) is None:
                pair = first_crossing(now, velocity, None, self._lookout)
                return (None, [pair]) if pair else (velocity, names)
            names = [failure.pair]
            self._lookout.look_at(now, failure, velocity)
            braked = now.limits.braked(now.tracking.velocity, now.dt)
            velocity = (velocity + braked) / 2 if attempt == _ATTEMPTS - 1 else None
        return None, names


def _within_limits(now: Situation, asked: Floats) -> tuple[Floats, Floats, str]:
    """Returns a velocity as the limits slow it, what one step reaches of that, and the cause."""
    wanted, velocity, joint, kind = now.within_limits(asked)
    if kind == "speed" and (short := np.abs(wanted - velocity) / now.limits.acceleration).any():
        joint, kind = int(short.argmax()), "acceleration"  # it is not that fast yet
    return wanted, velocity, kind and f"{now.limits.names[joint]} is at its {kind} limit"
