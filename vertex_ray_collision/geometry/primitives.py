"""Boxes, and round shapes drawn around the true ones: never smaller, under 1% of the radius larger.

Flat faces point along the axes, so the bounds are exact and a shape rests at its true height.
"""

import itertools

import numpy as np

from ..values import Floats, Ints

_BOX_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_BOX_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
_CYLINDER_SIDES = 24  # 1 / cos(pi / 24) = 1.0086
_SPHERE_SIDES = 32  # 1 / cos(pi / 32)^2 = 1.0097


def box(size: Floats) -> tuple[Floats, Ints]:
    """Returns the vertices and faces of a centred box with full extents `size`."""
    return _BOX_CORNERS * size, _halves(_BOX_SIDES)


def cylinder(radius: float, length: float) -> tuple[Floats, Ints]:
    """Returns the vertices and faces of a centred cylinder along z."""
    return _revolve(np.array([[radius, -length / 2], [radius, length / 2]]), _CYLINDER_SIDES)


def capsule(radius: float, length: float = 0.0) -> tuple[Floats, Ints]:
    """Returns a centred capsule along z, with `length` between its ends' centres; 0 is a sphere."""
    profile = radius * _polygon(_SPHERE_SIDES)[: _SPHERE_SIDES // 4] + [0, length / 2]
    return _revolve(np.vstack([profile[::-1] * [1, -1], profile]), _SPHERE_SIDES)


def _polygon(sides: int) -> Floats:
    """Corners of the regular polygon around the unit circle, with a side facing each axis."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners: Floats = np.column_stack([np.cos(angles), np.sin(angles)]) / np.cos(np.pi / sides)
    return corners


def _halves(quads: Ints) -> Ints:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _revolve(profile: Floats, sides: int) -> tuple[Floats, Ints]:
    """Turns (radius, z) rows, from the bottom up, about z and closes both ends flat."""
    around = (profile[:, 0, None, None] * _polygon(sides)).reshape(-1, 2)
    vertices = np.column_stack([around, np.repeat(profile[:, 1], sides)])
    ring = np.arange(len(vertices)).reshape(-1, sides)
    turned = np.roll(ring, -1, axis=1)
    walls = np.stack([ring[:-1], turned[:-1], turned[1:], ring[1:]], axis=-1).reshape(-1, 4)
    step = np.arange(sides // 2 - 1)
    strip = np.column_stack([step, step + 1, sides - 2 - step, sides - 1 - step])
    return vertices, _halves(np.vstack([walls, ring[0][strip[:, ::-1]], ring[-1][strip]]))
