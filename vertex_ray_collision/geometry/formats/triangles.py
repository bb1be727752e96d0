"""What the readers share: cutting polygons into triangles and joining pieces."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import limits
from ...errors import VertexRayError
from ...values import Floats, Ints
from ..poses import apply

Triangles: TypeAlias = tuple[Floats, Ints]  # vertices (n, 3), faces (m, 3)

_MOST_CLIPPING_WORK = 300_000_000  # corners tested for one polygon: some seconds
_ROUNDING = 1e-12  # of a polygon's area


def check_indices(indices: Ints, vertex_count: int) -> None:
    """Raises if an index names no vertex."""
    if indices.size and (indices.min() < 0 or indices.max() >= vertex_count):
        raise VertexRayError(f"a face uses a vertex beyond the {vertex_count} in the file")


def join(instances: Sequence[tuple[Floats, Triangles]]) -> Triangles:
    """Returns several meshes, each under a (4, 4) transform, as one."""
    limits.check_triangles(sum(len(faces) for _, (_, faces) in instances))
    all_vertices, all_faces = [np.empty((0, 3))], [np.empty((0, 3), np.int64)]
    vertex_count = 0
    for transform, (vertices, faces) in instances:
        check_indices(faces, len(vertices))
        if len(vertices) > faces.size:  # many pieces may share one long list of vertices
            vertices, faces = vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3)
        all_vertices.append(apply(transform, vertices))
        all_faces.append(faces.astype(np.int64).reshape(-1, 3) + vertex_count)
        vertex_count += len(vertices)
    return np.vstack(all_vertices), np.vstack(all_faces)


def _triangle_starts(counts: Ints) -> tuple[Ints, Ints]:
    """For each triangle of consecutive polygons: the polygon's first corner, and its own rank."""
    sizes = np.maximum(counts - 2, 0)
    limits.check_triangles(int(sizes.sum()))
    starts = np.repeat(np.cumsum(counts) - counts, sizes)
    return starts, np.arange(len(starts)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def fan_triangles(indices: Ints, counts: Ints) -> Ints:
    """Returns the triangles of consecutive fans of `counts` corners each."""
    starts, ranks = _triangle_starts(counts)
    return np.asarray(indices[np.column_stack([starts, starts + ranks + 1, starts + ranks + 2])])


def strip_triangles(indices: Ints, counts: Ints) -> Ints:
    """Returns the triangles of consecutive strips of `counts` corners each, all wound alike."""
    starts, ranks = _triangle_starts(counts)
    first, odd = starts + ranks, ranks % 2
    return np.asarray(indices[np.column_stack([first + odd, first + 1 - odd, first + 2])])


def triangulate(vertices: Floats, indices: Ints, counts: Ints) -> Ints:
    """Returns triangles for consecutive polygons of `counts` corners each, concave ones too."""
    check_indices(indices, len(vertices))
    if (counts == 3).all():
        return indices.reshape(-1, 3)
    faces = fan_triangles(indices, counts)
    starts, fan_sizes = np.cumsum(counts) - counts, np.maximum(counts - 2, 0)
    polygon = np.repeat(np.arange(len(counts)), fan_sizes)
    first_face = np.cumsum(fan_sizes) - fan_sizes

    # A fan is right unless one of its triangles faces against the polygon as a whole.
    a, b, c = (vertices[faces[:, i]] for i in range(3))
    areas = np.cross(b - a, c - a)
    normals = np.zeros((len(counts), 3))
    np.add.at(normals, polygon, areas)
    facing = (areas * normals[polygon]).sum(axis=1)
    for p in np.unique(polygon[facing < -_ROUNDING * (normals**2).sum(axis=1)[polygon]]):
        corners = indices[starts[p] : starts[p] + counts[p]]
        ears = _clip_ears(vertices[corners], normals[p])
        faces[first_face[p] : first_face[p] + fan_sizes[p]] = corners[ears]
    return faces


def _clip_ears(points: Floats, normal: Floats) -> Ints:
    """Triangulates one concave polygon, with its corners as complex numbers in its plane."""
    axis = int(np.abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * points[:, (axis + 2) % 3]
    left = np.arange(len(points))
    ears = []
    at = misses = work = 0
    while len(left) > 2:
        work += len(left) + 1000  # a step's fixed cost, in corners
        if work > _MOST_CLIPPING_WORK:
            raise VertexRayError(
                f"a concave face of {len(points):,} corners is too intricate; export triangles"
            )
        positions = (at + np.arange(3)) % len(left)
        twisted = misses > len(left)  # such a polygon has no ear left, so any corner will do
        if twisted or _is_ear(flat[left[positions]], flat[left]):
            ears.append(left[positions])
            left = np.delete(left, positions[1])
            misses = misses if twisted else 0
        else:
            at += 1
            misses += 1
    return np.array(ears)


def _is_ear(triangle: NDArray[np.complex128], corners: NDArray[np.complex128]) -> bool:
    a, b, c = triangle
    if (np.conj(b - a) * (c - a)).imag < 0:
        return False
    inside = (corners != a) & (corners != b) & (corners != c)
    for start, end in ((a, b), (b, c), (c, a)):
        inside &= (np.conj(end - start) * (corners - start)).imag >= 0
    return not inside.any()
