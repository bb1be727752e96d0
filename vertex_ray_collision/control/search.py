"""Finds the velocity for one step. None is returned unless it and its braking are proved.

When all joints brake in proportion, a step and the braking after it are one straight line in joint
space. So braking needs no proof of its own: it stays on the line that was proved last.
"""

from time import perf_counter

import numpy as np

from ..robot.robot import Robot
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .floors import Floors, Pair
from .joint_limits import JointLimits
from .steering import Dampers, Request, Steering
from .trail import Trail
from .twists import Twists

_RANGE = 0.02  # metres beyond the margin at which a pair begins to steer
_SHORT_WAY = 0.004  # radians or metres, over all joints; no look at the end of a shorter way
_BRAKING_SHARE = 0.6  # of the braking time that steering looks ahead; the proof needs 0.5
_ATTEMPTS = 3
_SLOWEST_PACE, _PACE_GAIN = 1e-4, 1.1


class Search:
    """Joins the steering, which proposes, to the floors, which prove."""

    def __init__(self, robot: Robot, limits: JointLimits, margin: float, latency: float) -> None:
        self._limits, self._margin, self._latency = limits, margin, latency
        self._floors = Floors(margin)
        twists = Twists(robot.kinematics, limits.movable.tolist())
        self._steering = Steering(twists, limits, self._floors)
        self._is_held = False  # whether a pair limited the last step
        # The share of the command that is tried. In contact, a proof costs more the longer the way,
        # so when time runs out there, the robot backs off more slowly rather than not at all.
        self._pace = 1.0
        self._deadline = 0.0

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._pace = 1.0
        self._floors.forget()
        self._steering.forget()

    def run(
        self, scene: Snapshot, trail: Trail, asked: Floats, dt: float, time: float, deadline: float
    ) -> tuple[Floats | None, list[Pair]]:
        """Returns a proved velocity, or None, and the pairs that limit it.

        Args:
            time: The sum of all earlier `dt`.
            deadline: Once `perf_counter` is past it, this raises.
        """
        if not (asked.any() or trail.velocity.any()):
            return asked, []
        self._deadline = deadline
        request = self._request(scene, trail, asked * self._pace, dt, time)
        try:
            chosen, names = self._choose(request)
            self._time_left()
        except Exception:
            if self._floors.has_lowered and perf_counter() >= deadline:
                reach = np.abs(np.clip(request.wanted, request.lowest, request.highest)).max()
                self._pace = max(reach / max(np.abs(asked).max(), reach, 1e-9) / 2, _SLOWEST_PACE)
            raise
        self._pace = min(self._pace * _PACE_GAIN, 1.0)
        return chosen, names

    def endangered(self, scene: Snapshot, q: Floats, offset: Floats) -> Pair | None:
        """Returns a pair that `offset` takes over half the margin below its level, if any."""
        limit = self._margin + _RANGE
        near = scene.distances(q, limit, depths=False, beyond_padding=True)
        if not near:
            return None
        room = np.maximum(near.distances - self._floors.levels(near)[0], 0) + self._margin / 2
        room += near.gradients @ offset
        return near.names[int(room.argmin())] if room.min() < 0 else None

    def _choose(self, request: Request) -> tuple[Floats | None, list[Pair]]:
        """In the open, one proof is enough."""
        velocity = np.minimum(np.maximum(request.wanted, request.lowest), request.highest)
        if not self._is_held and self._keeps_limits(request, velocity):
            end = request.q + velocity * request.horizon
            if self._floors.is_open(request.scene, request.q, end, self._time_left()):
                return velocity, []
        self._is_held = True  # also if the steering runs out of time
        chosen, names = self._steer(request, velocity)
        self._is_held = bool(names)
        return chosen, names

    def _steer(self, request: Request, reachable: Floats) -> tuple[Floats | None, list[Pair]]:
        """Near things, dampers propose a velocity, and each failed proof adds to them."""
        steering, q = self._steering, request.q
        near = self._measure(request, q)
        self._floors.anchor(near)
        dampers, passes = self._dampers(request, near, reachable)
        velocity: Floats | None = reachable
        names: list[Pair] = []
        has_recalled = False
        for attempt in range(_ATTEMPTS):
            if not (passes or has_recalled):
                dampers += steering.recalled(request, near)
                has_recalled = True
            if attempt == _ATTEMPTS - 1 and velocity is not None:  # dampers have not helped
                velocity = (velocity + self._limits.braked(request.velocity, request.dt)) / 2
            elif not passes:
                velocity, names = steering.solve(request, dampers)
                steering.remember(request, near, names)
            if velocity is None or not self._keeps_limits(request, velocity):
                break
            way = velocity * self._stopping_time(velocity, request.dt)
            failure = self._floors.prove(request.scene, q, q + way, self._time_left())
            if not failure.colliding:
                return velocity, names
            assert failure.names is not None
            assert failure.fraction is not None
            names, passes = [failure.names], False
            place = q + way * failure.fraction
            dampers.append(steering.ahead(request, self._measure(request, place), place))
        return None, names

    def _dampers(
        self, request: Request, near: Distances, reachable: Floats
    ) -> tuple[list[Dampers], bool]:
        """Returns those here and at the end of the braking, and whether no steering is needed."""
        here, at_margin = self._steering.here(request, near)
        dampers = [here]
        way = request.velocity * self._stopping_time(request.velocity, request.dt)
        if np.abs(way).sum() > _SHORT_WAY:
            end = request.q + way
            dampers.append(self._steering.ahead(request, self._measure(request, end), end))
        if reachable.tolist() != request.wanted.tolist():
            return dampers, all(d.allow(reachable) and d.allow(request.wanted) for d in dampers)
        # The end of the way says more than a damper that takes what is beside it for a wall.
        decisive = [at_margin, dampers[1]] if len(dampers) > 1 else dampers
        return dampers, all(some.allow(reachable) for some in decisive)

    def _request(
        self, scene: Snapshot, trail: Trail, asked: Floats, dt: float, time: float
    ) -> Request:
        limits, q, velocity = self._limits, trail.head, trail.velocity
        horizon = self._latency + dt + _BRAKING_SHARE * (limits.braking_time(velocity) + dt)
        low, high = limits.allowed(limits.room(q), horizon)
        wanted = np.minimum(np.maximum(asked, low), high)
        change = limits.acceleration * dt
        slowest, fastest = velocity - change, velocity + change
        lowest = np.minimum(np.maximum(low, slowest), fastest)
        highest = np.maximum(np.minimum(high, fastest), slowest)
        return Request(scene, q, velocity, wanted, lowest, highest, dt, horizon, time)

    def _stopping_time(self, velocity: Floats, dt: float) -> float:
        """For how long this velocity would have to last to cover the step and its braking."""
        return dt + self._latency + self._limits.braking_time(velocity) / 2

    def _keeps_limits(self, request: Request, velocity: Floats) -> bool:
        """Checks the solver's answer, and that braking after it ends within the position limits."""
        limits = self._limits
        if not limits.braking_time(velocity - request.velocity) <= request.dt * (1 + 1e-6):
            return False
        way = velocity * (request.dt + limits.braking_time(velocity) / 2)
        down, up = limits.room(request.q)
        return bool(np.maximum(way - up, down - way).max() <= 1e-12)

    def _measure(self, request: Request, q: Floats) -> Distances:
        return request.scene.distances(
            q, self._margin + _RANGE, beyond_padding=True, timeout=self._time_left()
        )

    def _time_left(self) -> float:
        if (left := self._deadline - perf_counter()) <= 0:
            raise TimeoutError
        return left
