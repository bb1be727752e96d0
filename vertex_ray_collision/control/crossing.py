"""Proves an arm's way clear of every place that another arm has reserved.

So the two cannot touch, whatever their rates and lags, and wherever either stops. The other's way
is halved until the arm clears each part, which is taken at its middle and padded by its length.
A pair that starts too near a short part only must get no nearer to it.
"""

from bisect import bisect
from itertools import accumulate

import numpy as np

from ..values import Floats
from .course import Course
from .floors import Pair
from .lookout import Lookout
from .situation import Situation
from .traffic import Reservation
from .way import Way

_RESOLUTION = 1e-5  # metres
_SHORT = 0.1  # of the margin; a part that stays so near to its middle is not halved
_MOST_CHECKS, _QUICK_CHECKS = 32, 3


def first_crossing(
    now: Situation, velocity: Floats, course: Course | None, lookout: Lookout | None
) -> Pair | None:
    """Returns a pair for which the proof fails, if any.

    Without a lookout, it only has a quick try at the whole margin.
    """
    for other in now.others:
        if pair := _crossing(now, now.way(velocity, course), other, lookout):
            return pair
    return None


def _crossing(now: Situation, way: Way, other: Reservation, lookout: Lookout | None) -> Pair | None:
    levers, short, here = now.twists.levers, _SHORT * now.margin, way.places[0]
    scene, path, pair = now.across(other), way.places.copy(), None
    parts = [np.vstack([here, np.where(other.joints, other.places, here)])]
    padding = now.margin * (0.5 if lookout else 1) + now.error + now.error_of(other)
    floors = _floors(lookout)
    for _ in range(_MOST_CHECKS if lookout else _QUICK_CHECKS):
        part = parts.pop()
        first, second = _halves(part, levers)
        travels = scene.travels(second[0], part)
        longest = max(travels.values(), default=0.0)
        path[:, other.joints] = second[0, other.joints]
        motion = scene.check_path(
            path,
            _RESOLUTION if lookout and longest <= short else min(max(longest, short) / 4, 1),
            now.time_left(),
            escape=bool(lookout) and longest <= short,
            extra_padding=padding,
            floors=floors,
            speeds=travels,
        )
        if motion.names:
            pair, place = motion.names, _place(path, (motion.segment or 0) + (motion.fraction or 0))
            if lookout and pair not in floors and longest < padding:
                lookout.add(now, now.measure(place, other))  # for a floor with its own doubt only
            if pair not in floors and pair in (floors := _floors(lookout)):
                parts.append(part)
            elif longest <= short:
                return pair
            else:
                parts += [first, second]
        if not parts:
            return None
    return pair


def _floors(lookout: Lookout | None) -> dict[Pair, float]:
    return {pair: floor.usual for pair, floor in lookout.floors.items()} if lookout else {}


def _place(path: Floats, index: float) -> Floats:
    first = min(int(index), len(path) - 2)
    return np.asarray(path[first] + (path[first + 1] - path[first]) * (index - first))


def _halves(part: Floats, levers: Floats) -> tuple[Floats, Floats]:
    lengths = [0.0, *accumulate((np.abs(part[1:] - part[:-1]) @ levers).tolist())]
    count = min(bisect(lengths, lengths[-1] / 2), len(part) - 1)
    share = (lengths[-1] / 2 - lengths[count - 1]) / max(lengths[count] - lengths[count - 1], 1e-18)
    middle = _place(part, count - 1 + share)[None]
    return np.concatenate([part[:count], middle]), np.concatenate([middle, part[count:]])
