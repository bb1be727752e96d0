"""PLY, through trimesh."""

import io
import re

import numpy as np

from ...errors import VertexRayError
from .triangles import Triangles, triangulate


def parse(data: bytes) -> Triangles:
    """The header's counts are held against what was read, since trimesh accepts a short file."""
    from trimesh.exchange.ply import load_ply

    header, found, _ = data.partition(b"end_header")
    promised = {name: int(n) for name, n in re.findall(rb"element\s+(\S+)\s+(\d+)", header)}
    short = VertexRayError("the file holds less than its header promises; export it again")
    if not found or sum(promised.values()) > len(data):
        raise short
    if not promised.get(b"face"):
        return np.empty((0, 3)), np.empty((0, 3), int)
    loaded = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    vertices = np.array(loaded["vertices"], dtype=np.float64)
    table = loaded["metadata"]["_ply_raw"]["face"]["data"]
    names = table.dtype.names if isinstance(table, np.ndarray) else table
    polygons = table["vertex_indices" if "vertex_indices" in (names or ()) else "vertex_index"]
    if polygons.dtype.names:  # binary: a count, then the list
        lengths, polygons = polygons["f0"], polygons["f1"]
        if (lengths != polygons.shape[1]).any():
            raise VertexRayError("binary faces of mixed sizes cannot be read; export triangles")
    if polygons.dtype == object:
        indices, counts = np.concatenate(polygons), np.array([len(p) for p in polygons])
    else:
        polygons = np.atleast_2d(polygons)
        indices, counts = polygons.ravel(), np.full(len(polygons), polygons.shape[1])
    if len(vertices) != promised[b"vertex"] or len(counts) != promised[b"face"] or counts.min() < 3:
        raise short
    return vertices, triangulate(vertices, indices.astype(np.int64), counts)
