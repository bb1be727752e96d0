"""Finds how fast to go on along a path. Steps and braking stay on it, so a proof is of the path."""

from typing import NamedTuple

import numpy as np

from ..values import Floats
from . import proof
from .course import Course
from .floors import Pair
from .lookout import Lookout
from .path import require_scipy
from .proof import Choice
from .situation import Situation
from .way import on_path

_ATTEMPTS = 4
_CLOSING_TIME = 0.1  # seconds in which the place of rest may use up its room
_LOOK_AHEAD = 0.1  # radians beyond that
_LEAST_ROOM = 1e-3  # radians; a robot that waits does not start for less
_RECOVERY_TIME = 0.5  # seconds from a rate of 0 to 1, after one that the lags did not allow
_RECOVERING = "the trajectory speeds up again"


class _Block(NamedTuple):
    """What is in the way: the place to wait at, and the last one that is proved."""

    pair: Pair
    rest: float
    last: float


class Pacer:
    """A path is blocked where a pair would sink below its floor, and waits at the whole margin."""

    def __init__(self, lookout: Lookout) -> None:
        require_scipy()
        self._lookout = lookout
        self.forget()

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._rate, self._slowed_by = 1.0, list[Pair]()
        self._blocked: tuple[Course, float] | None = None

    def run(self, now: Situation, course: Course, later: Course, pace: float) -> Choice:
        """Returns the step from `course` to `later`, or a shorter one, at no rate over `pace`."""
        dt = now.dt
        self._rate = min(self._rate + dt / _RECOVERY_TIME, 1.0)
        names: list[Pair] = []
        if later.rate > (most := min(self._rate, pace)):
            later, names = course.advanced(dt, most, now.tracking.fastest), self._slowed_by
        stop = later.coasted(now.overrun).stop
        if block := self._look(now, course, stop):
            slowest = course.braked(dt)
            first, path = slowest.coasted(now.overrun).stop, course.path
            allowed = first + (block.rest - first) * min(dt / _CLOSING_TIME, 1)
            if stop > min(allowed, block.last):
                names = [block.pair]
                if path.way_to(block.rest) - path.way_to(first) < _LEAST_ROOM:
                    return Choice(None, names)
                share = (allowed - first) / (stop - first)
                rate = slowest.rate + (later.rate - slowest.rate) * share
                later = course.advanced(dt, max(rate, 1e-9), now.tracking.fastest)
                if later.coasted(now.overrun).stop > min(block.last, stop):
                    return Choice(None, names)
        velocity, keeps_up = course.step_to(later, now.tracking, dt)
        if pair := self._first_endangered(now, course, later):
            self._rate, self._slowed_by = 0.9 * course.braked(dt).rate, [pair]
            return Choice(None, [pair])
        return Choice(velocity, names, _RECOVERING, later) if keeps_up else Choice(None, names)

    def _look(self, now: Situation, course: Course, stop: float) -> _Block | None:
        """Proves the commands to well past `stop`, and to what was in the way a step ago."""
        path, lookout, before = course.path, self._lookout, self._blocked
        end = path.further(min(stop + 2 * _CLOSING_TIME * course.rate, path.end), _LOOK_AHEAD)
        if before and before[0].path is path:
            end = max(end, path.further(before[1], _LOOK_AHEAD / 2))
        points, places = path.between(course.place, end)
        shift = now.tracking.settled - course.position
        points = course.commands(points) + shift
        self._blocked = None
        for _ in range(_ATTEMPTS):
            found = proof.prove_commands(now, points, path.degree, lookout.floors)
            if found is None:
                return None
            pair, index = found
            last, is_known = _place(places, index), pair in lookout.floors
            level = lookout.level_at(now, course.commands(path.at(last)) + shift, pair)
            if is_known:
                break
        self._blocked = course, last
        index = proof.first_below(now, points, path.degree, lookout.floors, pair, level)
        return _Block(pair, min(_place(places, index), last), last)

    def _first_endangered(self, now: Situation, course: Course, later: Course) -> Pair | None:
        """Proves the way that the lagging joints will take."""
        way = on_path(now.tracking, course.place, later, now.dt, now.overrun).places
        for _ in range(_ATTEMPTS):
            failure = proof.prove_lagging(now, way, np.zeros_like(way), self._lookout.floors)
            if failure is None or failure.pair in self._lookout.floors:
                break
            self._lookout.level_at(now, failure.place, failure.pair)
        return failure.pair if failure else None


def _place(places: Floats, index: float) -> float:
    return float(np.interp(index, np.arange(len(places)), places))
