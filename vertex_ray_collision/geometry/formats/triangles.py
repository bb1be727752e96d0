"""What the readers share: cutting polygons into triangles and joining pieces."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from ... import limits
from ...errors import VertexRayError
from ...values import Floats, Ints

Triangles: TypeAlias = tuple[Floats, Ints]  # vertices (n, 3), faces (m, 3)

_MOST_CORNERS_CLIPPED = 500  # a larger polygon stays a fan, which covers at least all of it


def check_triangle_count(count: int) -> None:
    """Refuses a mesh past the limit."""
    if count > limits.TRIANGLES:
        raise VertexRayError(
            f"{count:,} triangles are over the limit of {limits.TRIANGLES:,}; simplify the mesh"
        )


def check_indices(indices: Ints, vertex_count: int) -> None:
    """Refuses indices that name no vertex."""
    if indices.size and (indices.min() < 0 or indices.max() >= vertex_count):
        raise VertexRayError(f"a face uses a vertex beyond the {vertex_count} in the file")


def join(pieces: Iterable[Triangles]) -> Triangles:
    """Several meshes as one."""
    all_vertices, all_faces = [np.empty((0, 3))], [np.empty((0, 3), np.int64)]
    vertex_count = face_count = 0
    for vertices, faces in pieces:
        check_indices(faces, len(vertices))
        if len(vertices) > faces.size:  # many pieces may share one long list of vertices
            vertices, faces = vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3)
        all_vertices.append(vertices)
        all_faces.append(faces.astype(np.int64) + vertex_count)
        vertex_count, face_count = vertex_count + len(vertices), face_count + len(faces)
        check_triangle_count(face_count)
    return np.vstack(all_vertices), np.vstack(all_faces)


def triangulate(vertices: Floats, indices: Ints, counts: Ints) -> Ints:
    """Triangles for consecutive polygons of `counts` corners each, concave ones included."""
    check_indices(indices, len(vertices))
    if (counts == 3).all():
        return indices.reshape(-1, 3)
    starts, fan_sizes = np.cumsum(counts) - counts, np.maximum(counts - 2, 0)
    check_triangle_count(int(fan_sizes.sum()))
    polygon = np.repeat(np.arange(len(counts)), fan_sizes)
    first_face = np.cumsum(fan_sizes) - fan_sizes
    second = starts[polygon] + np.arange(len(polygon)) - first_face[polygon] + 1
    faces: Ints = indices[np.column_stack([starts[polygon], second, second + 1])]

    # A fan is right unless one of its triangles faces against the polygon as a whole.
    a, b, c = (vertices[faces[:, i]] for i in range(3))
    areas = np.cross(b - a, c - a)
    normals = np.zeros((len(counts), 3))
    np.add.at(normals, polygon, areas)
    for p in np.unique(polygon[(areas * normals[polygon]).sum(axis=1) < 0]):
        if counts[p] <= _MOST_CORNERS_CLIPPED:
            corners = indices[starts[p] : starts[p] + counts[p]]
            ears = _clip_ears(vertices[corners], normals[p])
            faces[first_face[p] : first_face[p] + fan_sizes[p]] = corners[ears]
    return faces


def _clip_ears(points: Floats, normal: Floats) -> Ints:
    axis = int(np.abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * points[:, (axis + 2) % 3]
    left, ears = list(range(len(points))), []
    at = tries = 0
    while len(left) > 2:
        ear = [left[(at + step) % len(left)] for step in range(3)]
        a, b, c = flat[ear]
        others = flat[left]
        inside = (others != a) & (others != b) & (others != c)
        for start, end in ((a, b), (b, c), (c, a)):
            inside &= (np.conj(end - start) * (others - start)).imag >= 0
        convex = (np.conj(b - a) * (c - a)).imag >= 0
        if (convex and not inside.any()) or tries > len(left):  # a twisted polygon has no ear
            ears.append(ear)
            left.remove(ear[1])
            tries *= tries > len(left)
        else:
            at, tries = at + 1, tries + 1
    return np.array(ears)
