"""STL. Read here because trimesh returns an empty mesh for several kinds that exporters write."""

import re
from array import array

import numpy as np

from ...errors import VertexRayError
from ...values import Floats
from .triangles import Triangles, check_triangle_count

_HEADER = 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_VERTEX = rb"\s+vertex\s+(\S+)\s+(\S+)\s+(\S+)"
_FACET = re.compile(rb"outer\s+loop" + 3 * _VERTEX + rb"\s+endloop", re.IGNORECASE)


def is_text(data: bytes) -> bool:
    """A binary header may also start with "solid", but its triangle count has a zero byte."""
    start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    return start.startswith(b"solid") and b"\0" not in data[80:_HEADER]


def parse(data: bytes) -> Triangles:
    """Binary or ASCII, told apart by content."""
    promised = int.from_bytes(data[80:_HEADER], "little")
    spare = len(data) - _HEADER - promised * _RECORD.itemsize
    if is_text(data):
        vertices = _parse_text(data)
    elif len(data) < _HEADER or b"\0" not in data[:_HEADER]:
        raise VertexRayError("the file is neither binary nor ASCII STL; export it again")
    elif spare < 0:
        raise VertexRayError(
            f"the header promises {promised} triangles and the file ends early; export it again"
        )
    elif spare and spare % _RECORD.itemsize == 0 and data[-spare:].strip(b"\0 \r\n"):
        raise VertexRayError(
            f"the header promises {promised} triangles and the file holds more; export it again"
        )
    else:
        check_triangle_count(promised)
        corners = np.frombuffer(data, _RECORD, promised, _HEADER)["corners"]
        vertices = corners.astype(np.float64).reshape(-1, 3)
    return vertices, np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)


def _parse_text(data: bytes) -> Floats:
    numbers = array("d")
    end = 0
    for facet in _FACET.finditer(data):
        if re.search(rb"(?im)^[ \t]*vertex\s", data[end : facet.start()]):
            break
        numbers.extend(map(float, facet.groups()))
        end = facet.end()
    rest = data[end:].lower()
    if b"endsolid" not in rest.replace(b"end solid", b"endsolid") or b"vertex " in rest:
        line = data.count(b"\n", 0, end) + 1
        raise VertexRayError(
            f"the file is damaged or ends early after line {line}; export it again"
        )
    return np.frombuffer(numbers).reshape(-1, 3)
