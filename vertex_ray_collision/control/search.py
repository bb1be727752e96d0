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
from .dampers import Dampers
from .floors import Floors, Pair
from .goals.goal import Wish
from .joint_limits import JointLimits
from .lookout import Lookout
from .pacing import Pacer
from .situation import Situation
from .steering import Steering

_ATTEMPTS = 3
_FRESH_WAY = 0.05  # radians for which the floors of a look are used


class Choice(NamedTuple):
    """A proved velocity, or None to brake, and the pairs or else the joint limit that decide it.

    Attributes:
        course: Where the step ends, if it was proved along a path.
    """

    velocity: Floats | None
    names: list[Pair]
    limit: str
    course: Course | None = None


class _Look(NamedTuple):
    """The floors of the pairs that need no margin, when last no pair held the robot."""

    bodies: list[Body]
    position: Floats
    floors: dict[Pair, float]

    def holds_for(self, now: Situation) -> bool:
        way = np.abs(now.tracking.position - self.position) / now.limits.scale
        is_same = self.bodies == now.scene.robot_bodies
        return is_same and way.max() <= _FRESH_WAY and all(b in now.scene for _, b in self.floors)


class Search:
    """One guard's steering and proofs."""

    def __init__(self, scene: Snapshot, limits: JointLimits, margin: float) -> None:
        self._lookout = Lookout(Floors(scene, margin, limits.is_movable))
        self._steering, self._pacer = Steering(limits), Pacer(self._lookout)
        self._last_look: _Look | None = None

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._lookout.forget()
        self._pacer.forget()
        self._last_look = None

    def directions(self, pairs: list[Pair]) -> Floats:
        """Returns which way each of the last choice's pairs is blocked, (pairs, 3)."""
        return self._lookout.directions(pairs)

    def along(self, now: Situation, course: Course, later: Course, pace: float) -> Choice:
        """Returns what to command on a path. It raises once the time is up."""
        now.weigh_doubt(now.tracking.velocity)
        self._lookout.begin(now, self._measure_here(now))
        self._last_look = None
        velocity, reached, names = self._pacer.run(now, course, later, pace)
        if velocity is not None and (pair := first_crossing(now, velocity, reached, self._lookout)):
            return Choice(None, [pair], "")
        return Choice(velocity, names, "the trajectory speeds up again", reached)

    def run(self, now: Situation, wish: Wish) -> Choice:
        """Returns what to command on a straight line. It raises once the time is up."""
        limits, tracking, last = now.limits, now.tracking, now.tracking.velocity
        if not (wish.velocity.any() or last.any()):
            return Choice(wish.velocity, [], "")
        wanted, limit = limits.slowed(wish.velocity, *now.allowed(), now.fastest)
        velocity = limits.accelerated(last, wanted, now.dt)
        if velocity is not wanted:
            limit = limit or limits.hardest_pressed(wanted - last)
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

        near = self._measure_here(now)
        dampers = self._lookout.look(now, near, wanted)
        passes = keeps_limits and dampers.allow(wanted) and dampers.allow(velocity)
        chosen, names = self._attempt(now, wish, wanted, dampers, velocity if passes else None)
        narrow = self._lookout.narrow_floors(near)
        self._last_look = (
            None if names else _Look(now.scene.robot_bodies, tracking.position, narrow)
        )
        return Choice(chosen, names, limit or "a joint is near its position limit")

    def _measure_here(self, now: Situation) -> Distances:
        near = now.measure(now.tracking.settled)
        if not near or near.distances[0] > 0:
            return near
        proof.refuse_if_enclosed(now.scene, near, set(now.moved))
        now.is_in_contact = True
        return now.measure(now.tracking.settled)

    def _attempt(
        self,
        now: Situation,
        wish: Wish,
        wanted: Floats,
        dampers: Dampers,
        velocity: Floats | None,
    ) -> tuple[Floats | None, list[Pair]]:
        """Tries `velocity` first, if there is one. Each proof that fails adds to the dampers."""
        names: list[Pair] = []
        for attempt in range(1, _ATTEMPTS + 1):
            if velocity is None:
                velocity, names = self._steer(now, wish, wanted, dampers)
            if not now.stops_within_limits(velocity):
                break
            if (failure := proof.prove(now, velocity, self._lookout.floors)) is None:
                pair = first_crossing(now, velocity, None, self._lookout)
                return (None, [pair]) if pair else (velocity, names)
            names = [failure.pair]
            dampers += self._lookout.look_at(now, failure, velocity)
            braked = now.limits.braked(now.tracking.velocity, now.dt)
            velocity = (velocity + braked) / 2 if attempt == _ATTEMPTS - 1 else None
        return None, names

    def _steer(
        self, now: Situation, wish: Wish, wanted: Floats, dampers: Dampers
    ) -> tuple[Floats, list[Pair]]:
        """The slide is chosen before the acceleration, so that it is the same at any rate."""
        tracking, steering = now.tracking, self._steering
        low, high = now.allowed()
        is_finger = now.limits.is_finger  # those give way, but never help
        low = np.where(is_finger, np.maximum(low, np.minimum(wanted, 0)), low)
        high = np.where(is_finger, np.minimum(high, np.maximum(wanted, 0)), high)
        twists, asked = now.twists, wish.velocity
        twists.place(now.scene.base, tracking.position)
        way = np.abs(asked).max() * now.limits.braking_time(asked) / 2
        steering.set_metric(twists.metric_of(wish.link, way) if wish.link else twists.metric(way))
        if wish.slides:
            sliding, holding = steering.slide(wanted, dampers, low, high, of_joints=not wish.link)
        else:
            back = wish.correction * np.abs(wanted).max() / max(np.abs(asked).max(), 1e-12)
            sliding, holding = steering.slow([wanted - back, back + 0 * wanted], dampers)
        velocity, more = steering.reach(sliding, dampers, low, high, tracking.velocity, now.dt)
        names = list(dict.fromkeys(holding + more))
        self._lookout.remember(names)
        return velocity, names
