"""A body's triangles and rays, thinned to what RViz can draw smoothly."""

import math

import numpy as np

from ..geometry.mesh import Mesh
from ..scene.options import Options
from ..values import Floats

_LIGHT = np.array([0.3, -0.55, 0.78])


def shares(sizes: list[int], budget: int) -> list[int]:
    """Splits a budget evenly, passing on what the small ones do not need."""
    result, left = list(sizes), budget
    for place, index in enumerate(np.argsort(sizes, kind="stable")):
        result[index] = min(sizes[index], left // (len(sizes) - place))
        left -= result[index]
    return result


def shares_by_group(sizes: list[int], in_first: list[bool], budget: int) -> list[int]:
    """Split a budget between two groups, then within each, so that no crowd starves the other."""
    groups = [[i for i, flag in enumerate(in_first) if flag == side] for side in (True, False)]
    needs = [[sizes[i] for i in group] for group in groups]
    budgets = shares([sum(need) for need in needs], budget)
    result: dict[int, int] = {}
    for group, need, own in zip(groups, needs, budgets, strict=True):
        result.update(zip(group, shares(need, own), strict=True))
    return [result[i] for i in range(len(sizes))]


def triangles(mesh: Mesh, most: int) -> Floats:
    """Corners, (3n, 3), of at most `most` triangles: vertices in one cell of a grid become one."""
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


def shades(corners: Floats) -> Floats:
    """A brightness per triangle, the same from both sides. RViz's own lighting darkens the far
    sides, which show through in patches on a see-through body."""
    a, b, c = corners[::3], corners[1::3], corners[2::3]
    normals = np.cross(b - a, c - a)
    facing = np.abs(normals @ _LIGHT) / (np.linalg.norm(normals, axis=1) + 1e-30)
    return np.asarray(0.55 + 0.45 * facing)


def rays(mesh: Mesh, options: Options, most: int) -> Floats:
    """Start and end, (2n, 3), of at most `most` of the vertex rays that the method casts."""
    cast = math.ceil(len(mesh.vertices) / options.for_kernel()[2])
    ends = np.frombuffer(mesh._shape.rays(options.for_kernel(math.ceil(cast / most))))
    pairs = ends.reshape(-1, 2, 3)
    return np.asarray(pairs[(pairs[:, 0] != pairs[:, 1]).any(axis=1)]).reshape(-1, 3)
