"""STL. It is read here because trimesh returns an empty mesh for several exporters' files."""

import re
from array import array

import numpy as np

from ... import limits
from ...errors import VertexRayError
from ...values import Floats
from .triangles import Triangles

_COUNT, _HEADER = 80, 84  # where the triangle count starts, and the header ends
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_PADDING = b"\0\x1a \t\r\n"
_VERTEX = rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)\s+"
_FACET = re.compile(3 * _VERTEX + rb"end\s*(?:loop|facet)")
_NAME = re.compile(rb"solid(?:(?!facet\s+normal)[^\r\n])*")


def is_text(data: bytes) -> bool:
    """Tells ASCII from binary by a file's first 200 bytes.

    A binary header may also start with "solid", but its triangle count has a zero byte.
    """
    start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    if not start.startswith(b"solid"):
        return False
    return b"\0" not in data[_COUNT:_HEADER] or b"facet normal" in data[_HEADER:200].lower()


def binary_count(head: bytes, file_size: int) -> int:
    """Returns how many triangles a binary file promises, or has room for if that is fewer."""
    return min(_promised(head), file_size // _RECORD.itemsize)


def _promised(data: bytes) -> int:
    return int.from_bytes(data[_COUNT:_HEADER], "little")


def parse(data: bytes) -> Triangles:
    """Reads a binary or an ASCII file; which one is detected from the content."""
    vertices = _parse_text(data) if is_text(data) else _parse_binary(data)
    return vertices, np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)


def _parse_binary(data: bytes) -> Floats:
    if len(data) < _HEADER or b"\0" not in data[:_HEADER]:
        raise VertexRayError("the file is neither binary nor ASCII STL; export it again")
    promised = _promised(data)
    end = _HEADER + promised * _RECORD.itemsize
    if end > len(data) or _holds_triangles(data[end:]):
        problem = "ends early" if end > len(data) else "holds more"
        raise VertexRayError(
            f"the header promises {promised} triangles and the file {problem}; export it again"
        )
    corners = np.frombuffer(data, _RECORD, promised, _HEADER)["corners"]
    return corners.astype(np.float64).reshape(-1, 3)


def _holds_triangles(tail: bytes) -> bool:
    """Whether the bytes after the promised triangles could be more of them, not padding or text."""
    if re.fullmatch(rb"[ -~\s]*", tail.strip(_PADDING)):
        return False
    tail += bytes(_RECORD["attribute"].itemsize)  # the last record may lack its attribute
    sizes = np.abs(np.frombuffer(tail, _RECORD, len(tail) // _RECORD.itemsize)["corners"])
    plausible = (sizes < limits.COORDINATE) & ((sizes > 1e-30) | (sizes == 0))
    return bool((plausible.all(axis=(1, 2)) & sizes.any(axis=(1, 2))).any())


def _parse_text(data: bytes) -> Floats:
    """Every `vertex` must be part of a facet of three. Normals and names are ignored."""
    text = _NAME.sub(b"solid", data.lower().replace(b",", b"."))
    numbers = array("d")
    end = 0
    for facet in _FACET.finditer(text):
        between = text[end : facet.start()]
        if b"vertex" in between or between.count(b"normal") > 1:
            break
        try:
            numbers.extend(map(float, facet.groups()))
        except ValueError:
            break
        end = facet.end()
    rest = text[end:]
    if b"vertex" in rest or b"normal" in rest or not re.search(rb"end\s*solid", rest):
        line = text.count(b"\n", 0, end) + 1
        raise VertexRayError(
            f"the file is damaged or ends early after line {line}; export it again"
        )
    return np.frombuffer(numbers).reshape(-1, 3)
