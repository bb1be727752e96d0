"""Measures the near pairs, and turns them into floors for the proof and dampers for steering."""

import numpy as np

from ..scene.distances import Distances
from ..values import Floats
from .dampers import Dampers, Planes
from .floors import Floor, Floors, Pair
from .proof import Failure
from .situation import SETTLING_TIME, Situation
from .traffic import Reservation

_SHORT_WAY = 0.004  # radians or metres, over all joints; no look at the end of a shorter way


class Lookout:
    """Looks where the robot has been sent, at the end of its way, and wherever a proof fails.

    Attributes:
        floors: Those of all the pairs that were seen in this step.
    """

    def __init__(self, floors: Floors) -> None:
        self._floors = floors
        self.forget()

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self._floors.forget()
        self._planes = Planes()
        self.floors: dict[Pair, Floor] = {}
        self._seen: list[Distances] = []  # in this step

    def begin(self, now: Situation, near: Distances) -> Floats:
        """Begins a step, and returns the levels. `near` is from where the robot has been sent."""
        levels, self.floors = self._floors.anchor(near, now.doubt)
        self._seen = [near]
        return levels

    def look(self, now: Situation, near: Distances, wanted: Floats) -> Dampers:
        """Begins a step on a straight line, and returns its dampers."""
        tracking, horizon = now.tracking, now.horizon
        levels = self.begin(now, near)
        dampers = self._against_lags(now, near, wanted)
        self._ahead, self._end = near, tracking.settled
        if np.abs(tracking.velocity).sum() * horizon > _SHORT_WAY:
            dampers += self._against_sinking(now, near, levels, wanted)
            self._ahead, self._end = self._measure_ahead(now)
        for other in now.others:
            dampers += self._against_arm(now, other, wanted)
        planes = self._planes.recall(self._ahead, self._end)
        room = planes.distances - self.add(now, planes)
        room += planes.gradients @ (tracking.settled - self._end)
        return dampers + Dampers.of(planes.names, planes.gradients, room, horizon, wanted)

    def look_at(self, now: Situation, failure: Failure, velocity: Floats) -> Dampers:
        """Returns dampers for the place at which a velocity has failed."""
        near = now.measure(failure.place)
        room = self._room_on_the_way(near, self.add(now, near))
        gradients, time = near.gradients * failure.rates, now.duration(velocity)
        return Dampers(near.names, gradients / time, (gradients @ velocity - room) / time)

    def level_at(self, now: Situation, place: Floats, pair: Pair) -> float:
        """Looks at the place at which a pair has failed, and returns its level."""
        near = now.measure(place)
        levels = self.add(now, near)
        return float(levels[near.names.index(pair)]) if pair in near.names else now.margin

    def add(self, now: Situation, near: Distances) -> Floats:
        """Keeps the floors of pairs that are new in this step, and returns all their levels."""
        levels, floors = self._floors.bounds(near, now.doubt)
        self.floors = floors | self.floors
        self._seen.append(near)
        return levels

    def directions(self, pairs: list[Pair]) -> Floats:
        """Returns the way from each pair's first body to its second, where it was last seen."""
        found = np.zeros((len(pairs), 3))
        for row, pair in enumerate(pairs):
            for near in self._seen:
                if pair in near.names and (normal := near.normals[near.names.index(pair)]).any():
                    found[row] = normal
        return found

    def remember(self, limiting: list[Pair]) -> None:
        """Takes note of the pairs that limit this step."""
        self._planes.remember(self._ahead, self._end, limiting)

    def narrow_floors(self, near: Distances) -> dict[Pair, float]:
        """Returns the floors of those pairs that only must not touch."""
        return {pair: self.floors[pair].anchored for pair in self._floors.narrow(near)}

    def _measure_ahead(self, now: Situation) -> tuple[Distances, Floats]:
        """If the horizon lies inside something, the end of the proved way says more."""
        here, velocity = now.tracking.settled, now.tracking.velocity
        ahead = now.measure(end := here + velocity * now.horizon)
        if ahead and ahead.distances[0] <= 0 and not now.is_in_contact:
            ahead = now.measure(end := here + velocity * (now.duration(velocity) - now.dt))
        return ahead, end

    def _against_arm(self, now: Situation, other: Reservation, wanted: Floats) -> Dampers:
        """Looks at where another arm will come to rest, if it moves."""
        settled, end = now.tracking.settled, np.where(other.joints, other.places[-1], self._end)
        if np.abs(end - self._end).sum() <= _SHORT_WAY:
            return Dampers([], np.zeros((0, len(end))), np.zeros(0))
        near = now.measure(end, other)
        room = near.distances - self.add(now, near) + near.gradients @ (settled - self._end)
        return Dampers.of(near.names, near.gradients, room, now.horizon, wanted)

    def _against_sinking(
        self, now: Situation, near: Distances, levels: Floats, wanted: Floats
    ) -> Dampers:
        rows = np.flatnonzero(near.distances < levels)
        names, room = [near.names[row] for row in rows], self._room_on_the_way(near, levels)[rows]
        return Dampers.of(names, near.gradients[rows], room, now.dt + SETTLING_TIME, wanted)

    def _against_lags(self, now: Situation, near: Distances, wanted: Floats) -> Dampers:
        """A slide needs some joints to open what others close, and those may be the later ones."""
        tracking = now.tracking
        rates = near.gradients * (tracking.velocity + wanted)
        opening = np.maximum(rates, 0)
        latest = opening @ tracking.most_lag / np.maximum(opening.sum(axis=1), 1e-12)
        leads = np.maximum(latest[:, None] - tracking.least_lag, 0) * (rates < 0)
        room = near.distances - [self.floors[pair].usual for pair in near.names]
        room = np.maximum(room, now.margin / 10)
        rows = np.flatnonzero(opening.sum(axis=1) * latest > 2 * room)
        names = [near.names[row] for row in rows.tolist()]
        return Dampers(names, (near.gradients * leads)[rows], -room[rows])

    def _room_on_the_way(self, near: Distances, levels: Floats) -> Floats:
        """A line in joint space sags, so a pair may go half way down to its floor in between."""
        return near.distances - (levels + [self.floors[pair].anchored for pair in near.names]) / 2
