"""A marker's geometry: whether it can be checked, and how to build it."""

import hashlib
import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from .... import limits
from ....errors import VertexRayError
from ....geometry import resources, sources
from ....geometry.formats import isolated
from ....geometry.mesh import Mesh
from ....geometry.poses import IDENTITY
from ....geometry.sources import MeshFile, Primitive
from ....robot.robot import Element
from ....settings.parameters import Settings
from ....values import Floats
from ....wire.markers import Action, Kind, Marker

Built: TypeAlias = tuple[Element, list[str]]  # with the warnings about it

# What building each primitive costs, in triangles.
_PRIMITIVE_COSTS = {Kind.CUBE: 60, Kind.CYLINDER: 150, Kind.SPHERE: 1000}
_TYPES = "CUBE, SPHERE, CYLINDER, MESH_RESOURCE or TRIANGLE_LIST"


class Geometry(NamedTuple):
    """How to build a marker's geometry.

    Attributes:
        key: Equal for markers that describe the same geometry.
        cost: About how many triangles `build` makes, or None if it reads a file.
    """

    key: Hashable
    build: Callable[[], Built]
    cost: int | None


def geometry_of(marker: Marker, settings: Settings) -> Geometry:
    """Check a marker that is to be added, without touching any file.

    Raises:
        VertexRayError: The marker cannot be an obstacle.
    """
    _check_placement(marker)
    x, y, z = scale = marker.scale
    is_primitive = marker.kind in _PRIMITIVE_COSTS
    if not is_primitive and marker.kind not in (Kind.MESH_RESOURCE, Kind.TRIANGLE_LIST):
        raise VertexRayError(f"marker type {marker.kind} cannot be checked; use {_TYPES}")
    if (min(scale) if is_primitive else min(map(abs, scale))) <= 0:
        raise VertexRayError(f"its scale is {x:g} {y:g} {z:g}; set all three above 0")
    if marker.kind == Kind.TRIANGLE_LIST:
        points = marker.points
        if len(points) == 0 or len(points) % 3:
            raise VertexRayError(f"it has {len(points)} points; give three a triangle")
        key = hashlib.sha1(points.data).digest(), scale
        return Geometry(key, partial(_from_triangles, points, scale), 60 + len(points) // 3)
    if marker.kind == Kind.MESH_RESOURCE:
        build = partial(_from_file, marker.mesh_resource, scale, settings)
        return Geometry((marker.mesh_resource, scale), build, None)
    if marker.kind == Kind.CUBE:
        shape = Primitive("box", scale)
    elif marker.kind == Kind.SPHERE:
        shape = Primitive("sphere", (x / 2,), (1.0, y / x, z / x))
    else:
        shape = Primitive("cylinder", (x / 2, z), (1.0, y / x, 1.0))
    return Geometry(shape, partial(_load, shape), _PRIMITIVE_COSTS[Kind(marker.kind)])


def _check_placement(marker: Marker) -> None:
    if marker.action != Action.ADD:
        raise VertexRayError(f"unknown action {marker.action}; use ADD, DELETE or DELETEALL")
    if not marker.frame.removeprefix("/"):
        raise VertexRayError("its header.frame_id is empty; name the frame that it is in")
    if not math.hypot(*marker.pose, *marker.scale) <= limits.COORDINATE:
        raise VertexRayError("its pose or scale holds NaN or an infinite or huge number")
    if math.hypot(*marker.pose[3:]) < 1e-6:
        raise VertexRayError("its orientation is zero; set w to 1")


def _from_file(resource: str, scale: tuple[float, ...], settings: Settings) -> Built:
    path = resources.resolve(resource, settings.package_paths)
    return _load(MeshFile(resource, path, scale, y_up=settings.turns_gltf))


def _load(source: sources.Source) -> Built:
    mesh = sources.load(source, isolated.read)
    return Element(mesh, IDENTITY, str(source)), sources.doubts(source, mesh)


def _from_triangles(points: Floats, scale: tuple[float, ...]) -> Built:
    with np.errstate(all="ignore"):  # Mesh refuses what is not finite
        mesh = Mesh(points * scale, np.arange(len(points)).reshape(-1, 3))
    return Element(mesh, IDENTITY, "triangle list"), []
