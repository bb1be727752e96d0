"""Proves an arm's way clear of every place that another arm has reserved.

So the two cannot touch, whatever their rates and lags, and wherever either stops. Planes between
the two ways clear most pairs. For the rest, the other's way is halved until the arm clears each
part, which is taken at its middle and padded by its length. A pair that starts too near a short
part only must get no nearer to it.
"""

from bisect import bisect
from itertools import accumulate

import numpy as np

from ..values import Floats
from .course import Course
from .floors import Pair
from .lookout import Lookout
from .proof import index_of
from .situation import Situation
from .traffic import Reservation
from .way import Way

_RESOLUTION = 1e-5  # metres
_SHORT = 0.1  # of the margin; a part that stays so near to its middle is not halved
_MOST_CHECKS = 32
_LEG, _MOST_PIECES = 0.06, 6  # metres, and the most parts that a longer leg is cut into


def is_apart(now: Situation, velocity: Floats) -> bool:
    """Returns whether planes alone show the whole margin to all other arms."""
    return not any(
        _unseparated(now, now.way(velocity, None), it, now.margin, {}) for it in now.others
    )


def first_crossing(
    now: Situation, velocity: Floats, course: Course | None, lookout: Lookout
) -> Pair | None:
    """Returns a pair for which the proof fails, if any."""
    for other in now.others:
        if pair := _crossing(now, now.way(velocity, course), other, lookout):
            return pair
    return None


def _crossing(now: Situation, way: Way, other: Reservation, lookout: Lookout) -> Pair | None:
    left = _unseparated(now, way, other, now.margin / 2, lookout.floors.usual)
    if not left:
        return None
    bodies = {name for pair in left for name in pair}.intersection(now.views.moved)
    check = _PartCheck(now, way, other, bodies, lookout)
    parts, pair = [_path_of(other, way)], left[0]
    for _ in range(_MOST_CHECKS):
        failed, instead = check.run(parts.pop())
        if failed and not instead:
            return failed
        parts, pair = parts + instead, failed or pair
        if not parts:
            return None
    return pair


class _PartCheck:
    """Proves the way of some of an arm's bodies clear of one part of another arm's way."""

    def __init__(
        self, now: Situation, way: Way, other: Reservation, bodies: set[str], lookout: Lookout
    ) -> None:
        self._now, self._other, self._lookout = now, other, lookout
        self._scene = now.views.between(bodies, other)
        self._path, self._floors = way.places.copy(), lookout.floors.usual
        self._padding = now.margin / 2 + now.error + now.error_of(other)

    def run(self, part: Floats) -> tuple[Pair | None, list[Floats]]:
        """Returns the pair that fails, if one does, and any parts to try in place of this one."""
        now, path, joints = self._now, self._path, self._other.joints
        first, second = _halves(part, now.jacobians.levers)
        travels = self._scene.travels(second[0], part)
        longest = max(travels.values(), default=0.0)
        is_short = longest <= _SHORT * now.margin
        path[:, joints] = second[0, joints]
        resolution = _RESOLUTION if is_short else min(max(longest / 4, _RESOLUTION), 1)
        motion = self._scene.check_path(
            *(path, resolution, now.time_left(), is_short),
            extra_padding=self._padding,
            floors=self._floors,
            speeds=travels,
        )
        if not (pair := motion.names):
            return None, []
        if pair not in self._floors and longest < self._padding:
            self._look_at(_place(path, index_of(motion)))
            if pair in self._floors:
                return pair, [part]
        return pair, [] if is_short else [first, second]

    def _look_at(self, place: Floats) -> None:
        """Gives the pairs there floors, which have only the doubt that bears on each."""
        self._lookout.add(self._now, self._now.measure(place, self._other))
        self._floors = self._lookout.floors.usual


def _unseparated(
    now: Situation, way: Way, other: Reservation, margin: float, floors: dict[Pair, float]
) -> list[Pair]:
    paths = (_refined(path, now.jacobians.levers) for path in (way.places, _path_of(other, way)))
    error = now.error + now.error_of(other)
    scene = now.views.across(other)
    return scene.unseparated(next(paths), next(paths), margin, floors, now.doubt, error)


def _path_of(other: Reservation, way: Way) -> Floats:
    """Returns the other's way from where it is measured, while this arm stands."""
    here = way.places[0]
    return np.vstack([here, np.where(other.joints, other.places, here)])


def _refined(path: Floats, levers: Floats) -> Floats:
    """Returns the path with further places in its long legs, along which links then bend less."""
    legs = path[1:] - path[:-1]
    counts = np.minimum(np.abs(legs) @ levers // _LEG + 1, _MOST_PIECES).astype(int)
    steps = np.repeat(legs / counts[:, None], counts, axis=0)
    return np.concatenate([path[:1], path[0] + steps.cumsum(axis=0)])


def _place(path: Floats, index: float) -> Floats:
    first = min(int(index), len(path) - 2)
    return np.asarray(path[first] + (path[first + 1] - path[first]) * (index - first))


def _halves(part: Floats, levers: Floats) -> tuple[Floats, Floats]:
    lengths = [0.0, *accumulate((np.abs(part[1:] - part[:-1]) @ levers).tolist())]
    count = min(bisect(lengths, lengths[-1] / 2), len(part) - 1)
    share = (lengths[-1] / 2 - lengths[count - 1]) / max(lengths[count] - lengths[count - 1], 1e-18)
    middle = _place(part, count - 1 + share)[None]
    return np.concatenate([part[:count], middle]), np.concatenate([middle, part[count:]])
