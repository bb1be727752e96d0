"""Finds the velocity for one step: steering proposes, and the proof decides.

When all joints brake in proportion, a step and the braking after it are one straight line of
commands. So braking needs no proof of its own: it stays on the line that was proved last. Two ways
are proved: that line, on which the robot would come to rest if the commands ceased, and the curve
that it will take with its lags, from where it is measured.
"""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..scene.body import Body, Role
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .dampers import Dampers, Planes
from .floors import RESOLUTION, Floor, Floors, Pair
from .joint_limits import JointLimits
from .steering import Steering
from .tracking import Tracking
from .twists import Twists, levers

_RANGE = 0.02  # metres beyond the margin at which a pair begins to steer
_SETTLING_TIME = 0.03  # seconds; a pair closes its last room no faster
_SHORT_WAY = 0.004  # radians or metres, over all joints; no look at the end of a shorter way
_LOOK_AHEAD = 1.2  # times as far as the proof
_ATTEMPTS = 3
_FRESH_WAY = 0.05  # radians for which the floors of a look are used
_COARSE_RESOLUTION = 1e-4  # metres


class Choice(NamedTuple):
    """A proved velocity, or None to brake, and the pairs or else the joint limit that decide it."""

    velocity: Floats | None
    names: list[Pair]
    limit: str


class _Look(NamedTuple):
    """The floors of the pairs that need no margin, when last no pair held the robot."""

    bodies: list[Body]
    position: Floats
    floors: dict[Pair, float]


class Search:
    """One guard's steering and proofs.

    Attributes:
        overrun: The seconds by which a velocity may stay in force for longer than its step.
        is_in_contact: Whether bodies overlapped at the start of the last step.
    """

    def __init__(self, scene: Snapshot, limits: JointLimits, margin: float, twists: Twists) -> None:
        assert scene.robot is not None
        self._limits, self._margin, self._twists = limits, margin, twists
        self._floors = Floors(scene, margin, limits.is_movable)
        self._steering, self._planes = Steering(limits), Planes()
        self._levers = levers(scene.robot)
        self._last_look: _Look | None = None
        self.overrun, self.is_in_contact = 0.0, False

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._floors.forget()
        self._planes, self._last_look = Planes(), None

    def run(
        self, scene: Snapshot, tracking: Tracking, asked: Floats, dt: float, deadline: float
    ) -> Choice:
        """Returns what to command. Once `perf_counter` is past the deadline, this raises."""
        limits, last = self._limits, tracking.velocity
        if not (asked.any() or last.any()):
            return Choice(asked, [], "")
        self._scene, self._tracking, self._dt, self._deadline = scene, tracking, dt, deadline
        self._way = np.abs(asked).max() * limits.braking_time(asked) / 2
        self._horizon = _LOOK_AHEAD * self._duration(last) + _SETTLING_TIME
        low, high = limits.allowed(tracking.sent_to, self._horizon)
        wanted, limit = limits.slowed(asked, low, high)
        velocity = limits.accelerated(last, wanted, dt)
        if velocity is not wanted:
            limit = limit or limits.hardest_pressed(wanted - last)
        # How far any point may be off the model, and off it again for lags that are not sure.
        self._error = float(self._levers @ tracking.doubt)
        spread = (tracking.most_lag - tracking.least_lag) * np.abs(velocity)
        self._widest_error = self._error + float(self._levers @ spread) / 4

        keeps_limits = self._stops_within_limits(velocity)
        if keeps_limits and self._is_open(velocity):
            return Choice(velocity, [], limit)
        chosen, names = self._near_things(wanted, velocity if keeps_limits else None, low, high)
        if names:
            self._last_look = None
        return Choice(chosen, names, limit or "a joint is near its position limit")

    def _is_open(self, velocity: Floats) -> bool:
        """In the open, one proof with the whole margin saves measuring the distances."""
        look, tracking, scene = self._last_look, self._tracking, self._scene
        if look is None or look.bodies != scene.robot_bodies:
            return False
        way = np.abs(tracking.position - look.position) / self._limits.scale
        if way.max() > _FRESH_WAY or not all(name in scene for _, name in look.floors):
            return False
        curve = tracking.predict(velocity, self._duration(velocity))
        further = tracking.settled + velocity * max(self._horizon, self._duration(velocity))
        lines = _line(curve[2], further)[1:], _line(further, tracking.settled)[1:]
        return not scene.check_path(
            np.concatenate([curve, *lines]),
            _COARSE_RESOLUTION,
            self._time_left(),
            degree=2,
            extra_padding=self._margin + self._widest_error,
            floors=look.floors,
        )

    def _near_things(
        self, wanted: Floats, velocity: Floats | None, low: Floats, high: Floats
    ) -> tuple[Floats | None, list[Pair]]:
        """Tries `velocity` if the dampers allow it. Each proof that fails adds to them."""
        dampers, floors, ahead, end = self._look(wanted)
        if velocity is not None and not (dampers.allow(wanted) and dampers.allow(velocity)):
            velocity = None
        names: list[Pair] = []
        for attempt in range(1, _ATTEMPTS + 1):
            if velocity is None:
                velocity, names = self._steer(wanted, dampers, low, high)
                self._planes.remember(ahead, end, names)
            if not self._stops_within_limits(velocity):
                break
            if (failure := self._prove(velocity, floors)) is None:
                return velocity, names
            names, dampers = failure[0], dampers + failure[1]
            braked = self._limits.braked(self._tracking.velocity, self._dt)
            velocity = (velocity + braked) / 2 if attempt == _ATTEMPTS - 1 else None
        return None, names

    def _look(self, wanted: Floats) -> tuple[Dampers, dict[Pair, Floor], Distances, Floats]:
        """Returns the near pairs' dampers and floors, the pairs near the way's end, and that."""
        tracking, horizon = self._tracking, self._horizon
        here = end = tracking.settled
        self.is_in_contact = False
        near = ahead = self._measure(here)
        if near and near.distances[0] <= 0:
            self._refuse_if_enclosed(near)
            self.is_in_contact = True
            near = ahead = self._measure(here)
        levels, floors = self._floors.anchor(near, tracking.doubt)
        narrow = {pair: floors[pair].anchored for pair in self._floors.narrow(near)}
        self._last_look = _Look(self._scene.robot_bodies, tracking.position, narrow)
        dampers = self._against_lags(near, floors, wanted)

        if np.abs(tracking.velocity).sum() * horizon > _SHORT_WAY:
            if len(rows := np.flatnonzero(near.distances < levels)):
                room = (near.distances - _halfway(near, levels, floors))[rows]
                names, soon = [near.names[row] for row in rows], self._dt + _SETTLING_TIME
                dampers += Dampers.of(names, near.gradients[rows], room, soon, wanted)
            ahead = self._measure(end := here + tracking.velocity * horizon)
            if ahead and ahead.distances[0] <= 0 and not self.is_in_contact:
                end = here + tracking.velocity * (self._duration(tracking.velocity) - self._dt)
                ahead = self._measure(end)
        planes = self._planes.recall(ahead, end)
        levels, floors_ahead = self._floors.bounds(planes, tracking.doubt)
        room = planes.distances - levels + planes.gradients @ (here - end)
        dampers += Dampers.of(planes.names, planes.gradients, room, horizon, wanted)
        return dampers, floors_ahead | floors, ahead, end

    def _against_lags(self, near: Distances, floors: dict[Pair, Floor], wanted: Floats) -> Dampers:
        """A slide needs some joints to open what others close, and those may be the later ones."""
        tracking = self._tracking
        rates = near.gradients * (tracking.velocity + wanted)
        opening = np.maximum(rates, 0)
        latest = opening @ tracking.most_lag / np.maximum(opening.sum(axis=1), 1e-12)
        leads = np.maximum(latest[:, None] - tracking.least_lag, 0) * (rates < 0)
        room = np.maximum(
            near.distances - [floors[pair].usual for pair in near.names], self._margin / 10
        )
        rows = np.flatnonzero(opening.sum(axis=1) * latest > 2 * room)
        names = [near.names[row] for row in rows.tolist()]
        return Dampers(names, (near.gradients * leads)[rows], -room[rows])

    def _steer(
        self, wanted: Floats, dampers: Dampers, low: Floats, high: Floats
    ) -> tuple[Floats, list[Pair]]:
        """The slide is chosen before the acceleration, so that it is the same at any rate."""
        tracking, steering = self._tracking, self._steering
        self._twists.place(self._scene.base, tracking.position)
        steering.set_metric(self._twists.metric(self._way))
        sliding, names = steering.slide(wanted, dampers, low, high)
        velocity, more = steering.reach(sliding, dampers, low, high, tracking.velocity, self._dt)
        return velocity, list(dict.fromkeys(names + more))

    def _prove(
        self, velocity: Floats, floors: dict[Pair, Floor]
    ) -> tuple[list[Pair], Dampers] | None:
        """Returns the pair that fails and dampers for that place, if any. It adds to `floors`."""
        tracking, duration = self._tracking, self._duration(velocity)
        curve = tracking.predict(velocity, duration)
        of_line = {pair: floor.anchored for pair, floor in floors.items()}
        # A robot that is below its usual floor gets no nearer, whatever has become of the commands.
        of_curve = {pair: floor.usual for pair, floor in floors.items()}
        line = _line(tracking.settled, curve[2])
        failure = self._fails(line, of_line, RESOLUTION)
        if failure is None and np.abs(curve[0] - line[0]).max() > RESOLUTION:
            failure = self._fails(curve, of_curve, _COARSE_RESOLUTION)
        if failure is None:
            return None
        pair, share, place = failure
        near = self._measure(place)
        levels, found = self._floors.bounds(near, tracking.doubt)
        floors.update(found | floors)
        room = near.distances - _halfway(near, levels, floors)
        bounds = near.gradients @ velocity - room / (max(share, 0.1) * duration)
        return [pair], Dampers(near.names, near.gradients, bounds)

    def _fails(
        self, curve: Floats, floors: dict[Pair, float], resolution: float
    ) -> tuple[Pair, float, Floats] | None:
        """Returns the first pair to sink below its floor, at which share of the way, and where."""
        padding = self._margin / 2 + self._error  # of the pairs that were not measured
        failure = self._scene.check_path(
            curve, resolution, self._time_left(), True, 2, extra_padding=padding, floors=floors
        )
        if failure.names is None or (share := failure.fraction) is None:
            return None
        weights = np.array([(1 - share) ** 2, 2 * share * (1 - share), share**2])
        return failure.names, share, weights @ curve

    def _refuse_if_enclosed(self, near: Distances) -> None:
        """The shortest way out of a solid that holds the whole robot leads through its wall."""
        scene = self._scene
        moved = {body.name for body in scene.robot_bodies if self._twists.moves(body.holder)}
        for row in np.flatnonzero(near.is_enclosed).tolist():
            name = near.names[row][1]
            rows = zip(near.names, near.distances.tolist(), strict=True)
            inside = {a for (a, b), distance in rows if b == name and distance <= 0}
            is_solid = scene.body(name).role is Role.OBSTACLE and near.names[row][0] in moved
            if is_solid and moved & scene.partners([name]) <= inside:
                raise VertexRayError(
                    f"the robot is inside {name}; if that is a room or a shell, give its mesh "
                    "`solid: false`"
                )

    def _duration(self, velocity: Floats) -> float:
        """For how long this velocity would have to last to cover the step and its braking."""
        return self._dt + self.overrun + self._limits.braking_time(velocity) / 2

    def _stops_within_limits(self, velocity: Floats) -> bool:
        way = velocity * (self._dt + self._limits.braking_time(velocity) / 2)
        down, up = self._limits.room(self._tracking.sent_to)
        return bool(np.maximum(way - up, down - way).max() <= 1e-12)

    def _measure(self, q: Floats) -> Distances:
        """Depths are slow, and are needed only by a robot that is in contact already."""
        return self._scene.distances(
            q,
            self._margin + max(_RANGE, self._widest_error + self._margin / 2),
            depths=self.is_in_contact,
            beyond_padding=True,
            timeout=self._time_left(),
        )

    def _time_left(self) -> float:
        if (left := self._deadline - perf_counter()) <= 0:
            raise TimeoutError
        return left


def _line(start: Floats, end: Floats) -> Floats:
    """Returns a straight line as a quadratic Bezier curve."""
    return np.array([start, (start + end) / 2, end])


def _halfway(near: Distances, levels: Floats, floors: dict[Pair, Floor]) -> Floats:
    """A line in joint space sags, so between its ends a pair may go half way down to its floor."""
    return (levels + [floors[pair].anchored for pair in near.names]) / 2
