"""Distances from points to a mesh, by brute force."""

import numpy as np

from vertex_ray_collision.geometry.poses import apply


def signed_distances(mesh, pose, points):
    """The distance from each point to the surface; negative inside a solid."""
    corners = apply(pose, mesh.vertices)[mesh.faces]
    chunks = np.array_split(points, max(1, len(points) * len(corners) // 100_000))
    return np.concatenate([_signed(corners, chunk, mesh.is_solid) for chunk in chunks])


def _dot(a, b):
    return np.einsum("...i,...i", a, b)


def _signed(corners, points, solid):
    arms = corners - points[:, None, None]  # points x faces x corners x 3
    edges = np.roll(corners, -1, axis=1) - corners
    along = np.clip(-_dot(arms, edges) / _dot(edges, edges), 0, 1)
    to_rim = np.linalg.norm(arms + along[..., None] * edges, axis=-1).min(axis=-1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    above = (_dot(arms, np.cross(edges, normals[:, None])) >= 0).all(axis=-1)
    volumes = _dot(arms[:, :, 0], normals)
    heights = np.abs(volumes) / np.linalg.norm(normals, axis=-1)
    distances = np.where(above, heights, to_rim).min(axis=1)
    # The winding number, from each triangle's solid angle.
    lengths = np.linalg.norm(arms, axis=-1)
    mixed = _dot(arms, np.roll(arms, -1, axis=2)) * np.roll(lengths, -2, axis=2)
    winding = np.arctan2(volumes, lengths.prod(axis=-1) + mixed.sum(axis=-1)).sum(axis=1)
    return np.where(solid & (np.abs(winding) > np.pi), -distances, distances)
