"""A body's triangles, rays and points, thinned to what RViz can draw smoothly."""

import math

import numpy as np

from ..geometry import poses
from ..geometry.cloud import Cloud
from ..geometry.mesh import Mesh
from ..scene.options import Options
from ..values import Floats


def triangles(mesh: Mesh, most: int) -> Floats:
    """Return the corners, (3n, 3), of at most `most` triangles.

    The vertices in one cell of a grid become one.
    """
    vertices, faces = mesh.vertices, mesh.faces
    cells = math.sqrt(most)  # along the longest side
    while len(faces) > most and cells >= 2:
        cell = np.maximum(np.minimum(mesh.size.max() / cells, mesh.size / 2), 1e-12) * 1.0001
        place = ((mesh.vertices - mesh.bounds[0]) / cell).astype(np.int64)
        _, cluster = np.unique(place @ [1, 1 << 20, 1 << 40], return_inverse=True)
        sums = [np.bincount(cluster, coordinate) for coordinate in mesh.vertices.T]
        merged = cluster[mesh.faces]
        merged = merged[(merged != np.roll(merged, 1, axis=1)).all(axis=1)]
        if len(merged) == 0:
            break
        _, first = np.unique(np.sort(merged) @ [1, 1 << 21, 1 << 42], return_index=True)
        vertices, faces = np.column_stack(sums) / np.bincount(cluster)[:, None], merged[first]
        cells *= min(0.9, math.sqrt(most / len(faces)))
    return vertices[faces[:: math.ceil(len(faces) / most)]].reshape(-1, 3)


def rays(mesh: Mesh, options: Options, most: int) -> Floats:
    """Return the ends, (2n, 3), of at most `most` of the vertex rays that the method casts."""
    cast = math.ceil(len(mesh.vertices) / options.stride)
    ends = np.frombuffer(mesh._shape.rays(options.for_kernel(math.ceil(cast / most))))
    pairs = ends.reshape(-1, 2, 3)
    return np.asarray(pairs[(pairs[:, 0] != pairs[:, 1]).any(axis=1)]).reshape(-1, 3)


def cloud_points(cloud: Cloud, pose: Floats, robot: Floats, most: int) -> Floats:
    """Return up to `most` points, or two: half nearest to the robot, and half spread evenly.

    Args:
        pose: The cloud's pose.
        robot: A point in the middle of the robot, in the same frame as `pose`.
    """
    points, half = cloud.points, max(most // 2, 1)
    if len(points) <= 2 * half:
        return points
    offsets = points - poses.apply(poses.inverse(pose), robot)
    nearest = np.argpartition(np.einsum("ij,ij->i", offsets, offsets), half)[:half]
    return np.vstack([points[nearest], points[:: math.ceil(len(points) / half)]])
