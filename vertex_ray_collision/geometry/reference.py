"""The classic vertex-ray tests in plain NumPy: the definition that the kernel is tested against.

Every ray meets every triangle here, in world coordinates, so it is slow.
"""

import itertools

import numpy as np

from ..values import Floats
from .mesh import Mesh
from .poses import apply

SLACK = 1e-8  # metres: a ray that passes this close to a triangle hits it


def hit_distances(
    a: Mesh,
    pose_a: Floats,
    b: Mesh,
    pose_b: Floats,
    method: str = "inward",
    center: str = "mean",
    sample_rate: float = 1.0,
    tolerance: float = 0.0,
) -> Floats:
    """Returns the length of each ray of `a` up to its hit on `b`. Any hit is a collision."""
    (low_a, high_a), (low_b, high_b) = world_box(a, pose_a), world_box(b, pose_b)
    if (low_a > high_b + SLACK).any() or (low_b > high_a + SLACK).any():
        return np.empty(0)

    origin = apply(pose_a, a.vertices.mean(axis=0) if center == "mean" else np.zeros(3))
    triangles = apply(pose_b, b.vertices)[b.faces]
    hits = []
    for vertex in apply(pose_a, a.vertices[:: int(1 / sample_rate)]):
        start, end = (vertex, origin) if method == "inward" else (origin, vertex)
        length = float(np.linalg.norm(end - start))
        if length < SLACK:
            continue
        distance = nearest_hit(start, (end - start) / length, triangles)
        if distance <= length + tolerance + SLACK:
            hits.append(distance)
    return np.array(hits)


def nearest_hit(origin: Floats, direction: Floats, triangles: Floats) -> float:
    """Returns the distance along a unit ray to the first of (n, 3, 3) triangles, or inf."""
    edges = np.roll(triangles, -1, axis=1) - triangles
    normals = np.cross(edges[:, 0], edges[:, 1])
    inward = np.cross(normals[:, None], edges)  # per edge, in the triangle's plane
    with np.errstate(all="ignore"):  # a parallel ray or a degenerate triangle gives NaN: no hit
        distances = ((triangles[:, 0] - origin) * normals).sum(axis=1) / (normals @ direction)
        points = origin + distances[:, None] * direction
        depths = ((points[:, None] - triangles) * inward).sum(axis=2)
        inside = (depths / np.linalg.norm(inward, axis=2) >= -SLACK).all(axis=1)
    return max(float(distances[inside & (distances >= -SLACK)].min(initial=np.inf)), 0.0)


def world_box(mesh: Mesh, pose: Floats) -> tuple[Floats, Floats]:
    """Returns the axis-aligned box around the mesh's own bounding box at `pose`."""
    corners = apply(pose, np.array(list(itertools.product(*mesh.bounds.T))))
    return corners.min(axis=0), corners.max(axis=0)
