"""Meshes that tests and benchmarks both use."""

import numpy as np

from vertex_ray_collision import Mesh


def ring(major: float = 1.0, minor: float = 0.2, around: int = 24, across: int = 12) -> Mesh:
    """Return a torus about z with these radii, of 2 * around * across triangles."""
    u, v = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (around, across)), indexing="ij")
    radius = major + minor * np.cos(v)
    vertices = np.stack([radius * np.cos(u), radius * np.sin(u), minor * np.sin(v)], axis=-1)
    a = np.arange(around * across).reshape(around, across)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return Mesh(vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))
