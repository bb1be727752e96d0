"""Keeps an arm slow enough to be at rest, or moving away, before a moving thing can reach it."""

import math
from typing import NamedTuple

import numpy as np

from ..scene.encounters import Drifts, Encounter
from ..scene.snapshot import Snapshot
from ..values import Floats
from .course import Course
from .floors import Pair
from .movers import Movers
from .situation import Situation

_REST_SPEED = 0.005  # m/s; half of what is promised, since the lags are not known exactly
_AWAY = 0.5  # a cosine
_WATCH = 0.5  # seconds for which an arm that stands looks ahead
_GAIN = 0.6  # the share of the error in the time to rest that one step makes up
_LEAD = 1.2  # it is steered to rest this many times as early as it must


class Threat(NamedTuple):
    """An encounter in words, and the way from its first body to its second."""

    reason: str
    normal: Floats


class Yielding:
    """Judges each step, and from that sets the pace of the next.

    Attributes:
        threats: The encounters that slow the arm, or that it cannot avoid by standing.
    """

    def __init__(self, movers: Movers) -> None:
        self._movers = movers
        self.forget()

    def forget(self) -> None:
        """Drops what is remembered of earlier steps."""
        self.threats: dict[Pair, Threat] = {}
        self._most_speed = math.inf

    def share(self, now: Situation, asked: Floats) -> float:
        """Returns the share of a velocity that may be tried."""
        speed = _speed(now, asked) if self._most_speed < math.inf else 0.0
        return self._most_speed / speed if speed > self._most_speed else 1.0

    def allows(
        self, now: Situation, velocity: Floats, course: Course | None, is_slowed: bool
    ) -> bool:
        """Returns whether a step may be taken. `is_slowed` if its `share` was under 1."""
        if self._movers.are_still and not self.threats:
            self._most_speed = math.inf
            return True
        foreseen, possible = self._encounters(now, velocity, course)
        ahead = [it for it in foreseen + possible if it.away < _AWAY and velocity.any()]
        slack = min((it.time / _LEAD - it.rest for it in ahead), default=math.inf)
        # The time to rest grows by about this much with the logarithm of the speed.
        time = 2 * now.dt + now.limits.braking_time(velocity) + float(now.tracking.lag.max())
        most = _speed(now, velocity) * math.exp(min(_GAIN * slack / time, 20))
        self._most_speed = max(most, _REST_SPEED / 2) if ahead else math.inf

        slowing = [it for it in ahead if it.time < it.rest or is_slowed]
        coming = [it for it in foreseen if it.time <= _WATCH and not (it.rest and it.away >= _AWAY)]
        threats = sorted(slowing, key=lambda it: it.time / _LEAD - it.rest)[:1] + coming
        described = {it.names: self._describe(it) for it in threats}
        self.threats = described or self._still_near(now, velocity)
        return all(it.rest <= it.time for it in ahead)

    def _describe(self, encounter: Encounter) -> Threat:
        other, mover = sorted(encounter.names, key=self._movers.rank)
        return Threat(f"{mover} may run into {other}", encounter.normal)

    def _encounters(
        self, now: Situation, velocity: Floats, course: Course | None
    ) -> tuple[list[Encounter], list[Encounter]]:
        """Returns those with what goes on as it was seen to, and with what has a `max_speed`."""
        (scene, drifts), roaming = self._movers.going_on(), self._movers.roaming()
        others = self._movers.joint_velocities()
        goes_on = bool(drifts.pieces or drifts.base or others.any())
        if not (goes_on or (roaming and velocity.any())):
            return [], []
        times, places = now.way(velocity, course)
        times = np.append(times, max(2 * times[-1], _WATCH))
        places = np.vstack([places, places[-1]])
        places = places + np.clip(times[:, None] * others, *now.limits.room(places[0]))
        own_pairs, is_guarded = scene.focused(now.views.moved), now.limits.is_movable

        def search(pairs: Snapshot, drifts: Drifts, watch: float, kept: float) -> list[Encounter]:
            return pairs.encounters(
                *(times, places, is_guarded, velocity, drifts),
                padding=kept,
                rest_speed=_REST_SPEED,
                watch=watch,
                timeout=now.time_left(),
            )

        def meet(drifts: Drifts, watch: float) -> list[Encounter]:
            """A near pair keeps its floor. Against more, the arm's own proved way would count."""
            found = search(own_pairs, drifts, watch, now.margin / 2 + now.error)
            floors = now.floors.usual if found and now.floors else {}
            for a, b in sorted(floors.keys() & {it.names for it in found}):
                pair = scene.focused([a], [b])
                near = pair.distances(places[0], math.inf, depths=False, timeout=now.time_left())
                found = [it for it in found if it.names != (a, b)]
                found += search(pair, drifts, watch, max(floors[a, b] - near.paddings[0], 0))
            return found

        possible = meet(drifts._replace(pieces=roaming), 0) if roaming and velocity.any() else []
        return meet(drifts, _WATCH) if goes_on else [], possible

    def _still_near(self, now: Situation, velocity: Floats) -> dict[Pair, Threat]:
        """What has run into an arm that stands is told of until it has left."""
        if velocity.any() or not self.threats:
            return {}
        near = now.scene.distances(
            now.tracking.settled, now.margin / 2, depths=False, beyond_padding=True
        )
        return {pair: it for pair, it in self.threats.items() if pair in near.names}


def _speed(now: Situation, velocity: Floats) -> float:
    return float(now.jacobians.levers @ np.abs(velocity))
