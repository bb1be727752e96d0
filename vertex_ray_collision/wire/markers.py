"""Reads and writes visualization_msgs/MarkerArray, as Humble to Lyrical define it."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..values import Floats
from .cdr import SECOND, Reader, SequenceWriter, Writer


class Kind(enum.IntEnum):
    """Marker.type, as far as it is used here."""

    CUBE = 1
    SPHERE = 2
    CYLINDER = 3
    LINE_LIST = 5
    CUBE_LIST = 6
    SPHERE_LIST = 7
    POINTS = 8
    TEXT_VIEW_FACING = 9
    MESH_RESOURCE = 10
    TRIANGLE_LIST = 11


class Action(enum.IntEnum):
    """Marker.action"""

    ADD = 0
    DELETE = 2
    DELETEALL = 3


class Marker(NamedTuple):
    """The fields that matter here. A stamp of zero means the latest transform."""

    ns: str
    id: int
    frame: str
    kind: int = Kind.CUBE
    action: int = Action.ADD
    pose: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)  # position, then x, y, z, w
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    lifetime: int = 0
    frame_locked: bool = False
    points: Floats = np.empty((0, 3))
    text: str = ""
    mesh_resource: str = ""
    shades: Floats = np.empty(0)  # written as `colors`: how much of `color` each triangle gets
    stamp: int = 0


def decode(data: bytes) -> list[Marker]:
    """Return the markers, or raise VertexRayError if the message is damaged."""
    reader = Reader(data)
    return [_read(reader) for _ in range(reader.length())]


def _read(reader: Reader) -> Marker:
    """Read one marker. A message may hold thousands, so each run of numbers takes one step."""
    seconds, nanoseconds = reader.run("iI")
    frame, ns = reader.string(), reader.string()
    number, kind, action = reader.run("3i")
    numbers = reader.run("10d4fiIB")
    points = reader.sequence("d", 3).reshape(-1, 3).copy()  # a view would keep the message alive
    reader.skip("f", 4 * reader.length())  # colors
    reader.skip_bytes()  # texture_resource
    reader.skip("I", 2)  # the texture's stamp,
    reader.skip_bytes(3)  # and its frame, format and data
    reader.skip("f", 2 * reader.length())  # uv_coordinates
    text, resource = reader.string(), reader.string()
    reader.skip_bytes(2)  # mesh_file
    reader.skip("B", 1)  # mesh_use_embedded_materials
    return Marker(
        ns,
        number,
        frame,
        kind,
        action,
        pose=numbers[:7],
        scale=numbers[7:10],
        color=numbers[10:14],
        lifetime=numbers[14] * SECOND + numbers[15],
        frame_locked=bool(numbers[16]),
        points=points,
        text=text,
        mesh_resource=resource,
        stamp=seconds * SECOND + nanoseconds,
    )


class MarkerEncoder:
    """Writes one message after another, and is quicker with a Marker that was in the last."""

    def __init__(self) -> None:
        self._markers = SequenceWriter(_write, alignment=8)

    def encode(self, markers: Sequence[Marker]) -> bytes:
        """Return the message, with the fields that `Marker` lacks left empty."""
        return self._markers.finish(Writer(), markers)


def encode(markers: Sequence[Marker]) -> bytes:
    """Return a single message."""
    return MarkerEncoder().encode(markers)


def _write(writer: Writer, marker: Marker) -> None:
    writer.time(marker.stamp)
    writer.strings(marker.frame, marker.ns)
    writer.run("3i", marker.id, marker.kind, marker.action)
    writer.run("10d4f", *marker.pose, *marker.scale, *marker.color)
    writer.time(marker.lifetime)
    writer.run("B", marker.frame_locked)
    writer.sequence("d", marker.points)
    writer.sequence("f", _colors(marker))
    writer.strings("")  # texture_resource
    writer.time(0)
    writer.strings("", "")
    writer.run("2I", 0, 0)  # the texture's data, uv_coordinates
    writer.strings(marker.text, marker.mesh_resource, "")
    writer.run("IB", 0, 0)  # mesh_file.data, mesh_use_embedded_materials


def _colors(marker: Marker) -> Floats:
    """Return a row of red, green, blue and alpha for each shade."""
    if not len(marker.shades):
        return marker.shades
    return np.asarray(marker.shades[:, None] * (*marker.color[:3], 0) + (0, 0, 0, 1))
