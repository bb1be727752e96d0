"""Wavefront OBJ. It is read here because trimesh misplaces relative indices when a file has
several objects, and fills concave faces."""

import io
import re
from array import array

import numpy as np

from ...errors import VertexRayError
from ..files import decode
from .triangles import Triangles, triangulate

_CONTINUED = re.compile(r"(?m)^[ \t]*[vf][ \t](?:.*\\[ \t]*\n)+")


def parse(data: bytes) -> Triangles:
    """Reads positions and faces. Materials, normals, groups, points and lines are ignored."""
    coordinates, indices, counts = array("d"), array("q"), array("q")
    text = _CONTINUED.sub(_join_lines, re.sub("\r\n?", "\n", decode(data)))
    text = text.rstrip("\0\x1a").replace("\ufeff", "")
    for number, line in enumerate(io.StringIO(text), start=1):
        keyword, *words = line.partition("#")[0].replace(",", ".").split() or [""]
        try:
            if keyword == "v":
                x, y, z = map(float, words[:3])
                w = float(words[3]) if len(words) == 4 else 1.0  # more numbers are a colour
                coordinates.extend((x / w, y / w, z / w))
            elif keyword in ("f", "fo"):
                if len(words) < 3:
                    raise ValueError
                for word in words:
                    index = int(word.partition("/")[0])
                    indices.append(index + len(coordinates) // 3 if index < 0 else index - 1)
                counts.append(len(words))
            elif keyword == "surf":
                raise VertexRayError(f"line {number}: a free-form surface; export it as polygons")
            elif keyword == "call":
                raise VertexRayError(f"line {number}: it calls another file; export it as one")
        except (ValueError, ArithmeticError):
            raise VertexRayError(
                f"line {number}: cannot read '{line.strip()[:60]}'; export the mesh again"
            ) from None
    vertices = np.array(coordinates).reshape(-1, 3)
    return vertices, triangulate(vertices, np.array(indices), np.array(counts))


def _join_lines(match: re.Match[str]) -> str:
    return re.sub(r"\\[ \t]*\n", " ", match[0])
