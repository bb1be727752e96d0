"""Proves an arm's way clear of every place that another arm has reserved.

So the two cannot touch, whatever their rates and lags, and wherever either stops. The other's way
is halved until the arm clears each part, which is taken at its middle and padded by its length.
"""

import numpy as np

from ..values import Floats
from .course import Course
from .floors import Pair
from .lookout import Lookout
from .situation import Situation
from .traffic import Reservation
from .way import Way

_RESOLUTION = 1e-4  # metres
_SHORT = 0.05  # of the margin; a part that goes no further from its middle is taken for a place
_MOST_CHECKS, _QUICK_CHECKS = 48, 5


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
    scene, path, pair = now.across(other), way.places.copy(), None
    parts = [np.vstack([path[0], np.where(other.joints, other.places, path[0])])]
    padding = now.margin * (0.5 if lookout else 1) + now.error + now.error_of(other)
    for _ in range(_MOST_CHECKS if lookout else _QUICK_CHECKS):
        part = parts.pop()
        ends = np.array([part.min(axis=0), part.max(axis=0)])
        path[:, other.joints] = ends.mean(axis=0)[other.joints]
        travels = scene.travels(ends)
        is_short = max(travels.values(), default=0) / 2 <= _SHORT * now.margin
        if is_short and pair is None:  # it stands, as the arm's own proof has it
            return None
        floors = {it: floor.usual for it, floor in lookout.floors.items()} if lookout else {}
        motion = scene.check_path(
            *(path, _RESOLUTION, now.time_left(), is_short and bool(lookout)),
            extra_padding=padding,
            floors=floors,
            speeds={} if is_short else travels,
            duration=0.5,
        )
        if motion.names:
            pair = motion.names
            place = _place(path, (motion.segment or 0) + (motion.fraction or 0))
            if lookout and pair not in floors and _learns(now, lookout, other, place, pair):
                parts.append(part)
            elif is_short:
                return pair
            else:
                parts += _halves(part, now.twists.levers)
        if not parts:
            return None
    return pair


def _learns(now: Situation, lookout: Lookout, other: Reservation, q: Floats, pair: Pair) -> bool:
    """A pair's own floor holds only the doubt that bears on it. Returns whether it now has one."""
    lookout.add(now, now.measure(q, other))
    return pair in lookout.floors


def _place(path: Floats, index: float) -> Floats:
    first = min(int(index), len(path) - 2)
    return np.asarray(path[first] + (path[first + 1] - path[first]) * (index - first))


def _halves(part: Floats, levers: Floats) -> list[Floats]:
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(part, axis=0)) @ levers)])
    index = float(np.interp(lengths[-1] / 2, lengths, np.arange(len(part))))
    middle, count = _place(part, index), int(index) + 1
    return [np.vstack([part[:count], middle]), np.vstack([middle, part[count:]])]
