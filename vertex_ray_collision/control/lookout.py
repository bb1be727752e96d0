"""Measures the near pairs, which the kernel turns into floors and dampers."""

import numpy as np

from ..kernel import _native
from ..scene.distances import Distances
from ..values import Floats
from .floors import Pair
from .proof import Failure
from .situation import Situation

_SHORT_WAY = 0.004  # radians or metres, over all joints; no look at the end of a shorter way


class Lookout(_native.Lookout):
    """Looks where the robot has been sent, at the end of its way, and wherever a proof fails."""

    def look(self, now: Situation, near: Distances, wanted: Floats) -> None:
        """Begins a step on a straight line. `near` is from where the robot has been sent."""
        self.begin(now, near)
        self._damp_lags(now, wanted)
        ahead, end, velocity = near, now.tracking.settled, now.tracking.velocity
        if sum(map(abs, velocity.tolist())) * now.horizon > _SHORT_WAY:
            self._damp_sinking(now, wanted)
            ahead, end = _measure_ahead(now, end, velocity)
        for other in now.others:
            at_rest = np.where(other.joints, other.places[-1], end)
            if np.abs(at_rest - end).sum() > _SHORT_WAY:
                self._damp_at(now, now.measure(at_rest, other), end, wanted)
        self._damp_ahead(now, ahead, end, wanted)

    def look_at(self, now: Situation, failure: Failure, velocity: Floats) -> None:
        """Adds dampers for the place at which a velocity has failed."""
        self._damp_failure(now, now.measure(failure.place), failure.rates, velocity)

    def level_at(self, now: Situation, place: Floats, pair: Pair) -> float:
        """Looks at the place at which a pair has failed, and returns its level."""
        near = now.measure(place)
        levels = self.add(now, near)
        return float(levels[near.names.index(pair)]) if pair in near.names else now.margin


def _measure_ahead(now: Situation, here: Floats, velocity: Floats) -> tuple[Distances, Floats]:
    """If the horizon lies inside something, the end of the proved way says more."""
    ahead = now.measure(end := here + velocity * now.horizon)
    if ahead.names and ahead.distances[0] <= 0 and not now.is_in_contact:
        ahead = now.measure(end := here + velocity * (now.duration(velocity) - now.dt))
    return ahead, end
