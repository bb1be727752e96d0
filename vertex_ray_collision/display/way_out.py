"""Arrows that show which way each colliding body of the robot gets free."""

import numpy as np

from ..answers.verdict import Verdict
from ..values import Floats

_MOST_ARROWS = 6


def arrows(verdict: Verdict, shortest: float) -> Floats:
    """Return the ends of the arrows' lines, (2n, 3), for the deepest pairs.

    Each starts on the pair's first body and is as long as its way out of the padding, or else
    `shortest`, so that it can be seen.
    """
    lines = [np.empty((0, 3))]
    if verdict.snapshot and verdict.contacts:
        colliding = set(verdict.colliding_pairs)
        near = verdict.snapshot.distances(None, 0, beyond_padding=True)
        rows = [row for row, names in enumerate(near.names) if names in colliding]
        for row in rows[:_MOST_ARROWS]:
            length = max(float(near.paddings[row] - near.distances[row]), shortest)
            lines.append(_arrow(near.points[row, 0], -near.normals[row], length, shortest / 4))
    return np.vstack(lines)


def _arrow(start: Floats, way: Floats, length: float, head: float) -> Floats:
    tip = start + way * length
    side = np.cross(way, np.eye(3)[np.abs(way).argmin()])
    side /= np.linalg.norm(side)
    up = np.cross(way, side)
    barbs = [tip + (spread / 2 - way) * head for spread in (side, -side, up, -up)]
    return np.array([end for other in (start, *barbs) for end in (other, tip)])
