"""PLY meshes. They are read here because trimesh misreads binary faces of mixed sizes."""

import numpy as np

from ...errors import VertexRayError
from ...values import Floats, Ints
from . import ply_elements
from .ply_elements import Columns, Lists
from .text_numbers import as_indices
from .triangles import Triangles, check_indices, strip_triangles, triangulate


def parse(data: bytes) -> Triangles:
    """Reads the faces and triangle strips. Other elements and properties are ignored."""
    elements = ply_elements.read(data)
    vertices = positions(elements)
    faces: list[Ints] = [np.empty((0, 3), np.int64)]
    if elements.get("face"):
        indices, counts = _corners(elements["face"])
        if (counts < 3).any():
            raise VertexRayError("a face has fewer than three corners; export the mesh again")
        faces.append(triangulate(vertices, indices, counts))
    if elements.get("tristrips"):
        indices, counts = _corners(elements["tristrips"])
        indices = np.insert(indices, np.cumsum(counts), -1)  # -1 ends a strip
        lengths = np.diff(np.flatnonzero(indices == -1), prepend=-1) - 1
        faces.append(strip_triangles(indices[indices != -1], lengths))
        check_indices(faces[-1], len(vertices))
    return vertices, np.vstack(faces)


def positions(elements: dict[str, Columns]) -> Floats:
    """Returns the x, y and z of the file's vertices, (n, 3)."""
    columns = [elements.get("vertex", {}).get(axis) for axis in "xyz"]
    arrays = [column for column in columns if isinstance(column, np.ndarray)]
    if len(arrays) < 3:
        raise VertexRayError("the file has no vertices with x, y and z; export it again")
    return np.column_stack(arrays).astype(np.float64)


def _corners(element: Columns) -> tuple[Ints, Ints]:
    lists = element.get("vertex_indices", element.get("vertex_index"))
    if not isinstance(lists, Lists):
        raise VertexRayError("the faces have no list of vertex_indices; export the mesh again")
    return as_indices(lists.values), lists.counts
