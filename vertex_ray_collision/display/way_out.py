"""Arrows that show which way each colliding body of the robot gets free."""

import numpy as np

from ..answers.status import Measured, measure
from ..answers.verdict import Verdict
from ..values import Floats

_MOST_ARROWS = 6


def arrows(verdict: Verdict, shortest: float, measured: Measured | None = None) -> Floats:
    """Return the ends of the arrows' lines, (2n, 3), for the deepest pairs.

    Each starts on the pair's first body and is as long as its way out of the padding, or else
    `shortest`, so that it can be seen.

    Args:
        measured: Recent depths. They are used if they are of the pairs that collide now.
    """
    if not (verdict.snapshot and verdict.contacts):
        return np.empty((0, 3))
    pairs = [pair for pair in measured.pairs if pair.collides] if measured else []
    if {pair.names for pair in pairs} != set(verdict.colliding_pairs):
        pairs = measure(verdict, 0, 0).pairs
    pairs = [pair for pair in pairs if pair.names not in verdict.swept][:_MOST_ARROWS]
    starts = np.reshape([pair.points[0] for pair in pairs], (-1, 3))
    ways = -np.reshape([pair.normal for pair in pairs], (-1, 3))
    lengths = np.array([max(pair.padding - pair.distance, shortest) for pair in pairs])
    return _lines(starts, ways, lengths, shortest / 4)


def _lines(starts: Floats, ways: Floats, lengths: Floats, head: float) -> Floats:
    """Return a shaft and four barbs for each arrow, all of which end at its tip."""
    tips = starts + ways * lengths[:, None]
    sides = np.cross(ways, np.eye(3)[np.abs(ways).argmin(axis=1)])
    sides /= np.linalg.norm(sides, axis=1, keepdims=True)
    ups = np.cross(ways, sides)
    barbs = [tips + (spreads / 2 - ways) * head for spreads in (sides, -sides, ups, -ups)]
    ends = [end for other in (starts, *barbs) for end in (other, tips)]
    return np.stack(ends, axis=1).reshape(-1, 3)
