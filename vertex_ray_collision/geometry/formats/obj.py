"""Wavefront OBJ. Read here because trimesh misplaces relative indices when a file has several
objects, and fills concave faces."""

import io
import re
from array import array

import numpy as np

from ...errors import VertexRayError
from ..xml_tree import decode
from .triangles import Triangles, triangulate


def parse(data: bytes) -> Triangles:
    """Only positions and faces matter; materials, normals and groups are passed over."""
    coordinates, indices, counts = array("d"), array("q"), array("q")
    text = re.sub(r"(?m)^([ \t]*[vf][ \t].*)\\\r?\n((?:.*\\\r?\n)*)", _join_lines, decode(data))
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        keyword, *words = line.partition("#")[0].split() or [""]
        try:
            if keyword == "v":
                x, y, z = map(float, words[:3])
                coordinates.extend((x, y, z))
            elif keyword == "f":
                if len(words) < 3:
                    raise ValueError
                for word in words:
                    index = int(word.partition("/")[0])
                    indices.append(index + len(coordinates) // 3 if index < 0 else index - 1)
                counts.append(len(words))
            elif keyword == "surf":
                raise VertexRayError(f"line {number}: a free-form surface; export it as polygons")
        except (ValueError, OverflowError):
            raise VertexRayError(
                f"line {number}: cannot read '{line.strip()[:60]}'; export the mesh again"
            ) from None
    vertices = np.array(coordinates).reshape(-1, 3)
    return vertices, triangulate(vertices, np.array(indices), np.array(counts))


def _join_lines(match: re.Match[str]) -> str:
    return re.sub(r"\\\r?\n", " ", match[0])
