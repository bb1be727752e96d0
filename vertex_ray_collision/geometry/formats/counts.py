"""Counts a file's points and triangles without parsing it, so that a huge one is refused early."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..files import opened
from . import stl

_PIECE = 1 << 20
_POINTS = re.compile(rb"[\r\n][ \t]*(?:element\s+vertex|POINTS)\s+(\d{1,18})")  # PLY, PCD
_FACES = {
    ".ply": re.compile(rb"[\r\n][ \t]*element\s+(?:face|tristrips)\s+(\d{1,18})"),
    ".dae": re.compile(rb"<(?:triangles|polylist|polygons)\s[^>]{0,200}?count=.(\d{1,18})"),
    ".off": re.compile(rb"OFF\s+(?:#.*\s+)*\d+\s+(\d{1,18})"),
}


def points(path: Path) -> int:
    """Returns the number of points that the header of a PLY or PCD file promises."""
    return sum(map(int, _POINTS.findall(next(_pieces(path), b""))))


def triangles(path: Path) -> int:
    """Returns at least how many triangles a file holds or promises, as far as that is quick."""
    suffix, head = path.suffix.lower(), next(_pieces(path), b"")
    if suffix == ".stl" and stl.is_text(head):
        return sum(piece.count(b"endfacet") for piece in _pieces(path))
    if suffix == ".stl":
        return stl.binary_count(head, path.stat().st_size)
    if suffix == ".obj":
        return sum(map(_obj_triangles, _pieces(path)))
    if suffix not in _FACES:
        return 0
    pieces = _pieces(path) if suffix == ".dae" else [head]
    return sum(int(count) for piece in pieces for count in _FACES[suffix].findall(piece))


def _obj_triangles(lines: bytes) -> int:
    """A line of "f" and n corners is n - 2 triangles."""
    text = np.frombuffer(b"\n" + re.sub(rb"#.*", b"", lines) + b"\n  ", np.uint8)
    is_blank = text <= ord(" ")
    line_feeds = np.flatnonzero(text == ord("\n"))
    words = np.add.reduceat(is_blank[:-1] & ~is_blank[1:], line_feeds, dtype=np.int32)
    is_face = (text[line_feeds + 1] == ord("f")) & is_blank[line_feeds + 2]
    return int((words[is_face] - 3).sum())


def _pieces(path: Path) -> Iterator[bytes]:
    """Yields the file in runs of whole lines."""
    with opened(path) as file:
        while piece := file.read(_PIECE):
            yield piece + file.readline(_PIECE)
