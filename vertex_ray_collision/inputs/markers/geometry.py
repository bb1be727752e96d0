"""A marker's geometry: whether it can be checked, and how to build it."""

import hashlib
import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ... import limits
from ...errors import VertexRayError
from ...geometry import primitives, resources, sources
from ...geometry.cloud import Cloud
from ...geometry.formats import isolated
from ...geometry.mesh import Mesh
from ...geometry.poses import IDENTITY
from ...geometry.sources import MeshFile, Primitive
from ...robot.robot import Element
from ...settings.parameters import Settings
from ...values import Floats
from ...wire.markers import Action, Kind, Marker

Built: TypeAlias = tuple[Element, list[str]]  # with the warnings about it

# What building each primitive costs, in triangles.
_PRIMITIVE_COSTS = {Kind.CUBE: 60, Kind.CYLINDER: 150, Kind.SPHERE: 1000}
_LISTS = (Kind.POINTS, Kind.SPHERE_LIST, Kind.CUBE_LIST)
_TYPES = "CUBE, SPHERE, CYLINDER, MESH_RESOURCE, TRIANGLE_LIST, POINTS, SPHERE_LIST or CUBE_LIST"
_MOST_EXACT_CUBES = 2000  # in a longer list, each cube is checked as the ball around it


class Recipe(NamedTuple):
    """How to build a marker's geometry.

    Attributes:
        key: Equal for markers that describe the same geometry.
        cost: About how many triangles `build` makes, or None if it reads a file.
    """

    key: Hashable
    build: Callable[[], Built]
    cost: int | None


def recipe_of(marker: Marker, settings: Settings) -> Recipe:
    """Check a marker that is to be added, without touching any file.

    Raises:
        VertexRayError: The marker cannot be an obstacle.
    """
    _check_placement(marker)
    if marker.kind in _LISTS:
        return _list_recipe(marker)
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
        return Recipe(key, partial(_from_triangles, points, scale), 60 + len(points) // 3)
    if marker.kind == Kind.MESH_RESOURCE:
        build = partial(_from_file, marker.mesh_resource, scale, settings)
        return Recipe((marker.mesh_resource, scale), build, None)
    if marker.kind == Kind.CUBE:
        shape = Primitive("box", scale)
    elif marker.kind == Kind.SPHERE:
        shape = Primitive("sphere", (x / 2,), (1.0, y / x, z / x))
    else:
        shape = Primitive("cylinder", (x / 2, z), (1.0, y / x, 1.0))
    return Recipe(shape, partial(_load, shape), _PRIMITIVE_COSTS[Kind(marker.kind)])


def _list_recipe(marker: Marker) -> Recipe:
    """A POINTS marker uses only x and y of its scale, and may have points of no size."""
    points, is_points = marker.points, marker.kind == Kind.POINTS
    sizes = marker.scale[:2] if is_points else marker.scale
    if min(sizes) < 0 or (min(sizes) == 0 and not is_points):
        raise VertexRayError("its scale is {:g} {:g} {:g}; set it above 0".format(*marker.scale))
    if not np.isfinite(points).all():
        raise VertexRayError("a point holds NaN or infinity")
    key = marker.kind, hashlib.sha1(points.tobytes()).digest(), sizes
    if marker.kind == Kind.CUBE_LIST and 0 < len(points) <= _MOST_EXACT_CUBES:
        return Recipe(key, partial(_from_cubes, points, sizes), 60 * len(points))
    diameter = math.hypot(*sizes) if marker.kind == Kind.CUBE_LIST else max(sizes)
    return Recipe(key, partial(_from_balls, points, diameter / 2), 20 + len(points) // 8)


def _from_balls(centers: Floats, radius: float) -> Built:
    return Element(Cloud(centers, radius), IDENTITY, "point list"), []


def _from_cubes(centers: Floats, sizes: tuple[float, ...]) -> Built:
    """The cubes are grown by a hair, so that neighbours share no vertex and each stays closed."""
    corners, faces = primitives.box(np.array(sizes) * (1 + 1e-5))
    centers = np.unique(centers, axis=0)
    all_faces = faces + len(corners) * np.arange(len(centers))[:, None, None]
    mesh = Mesh((centers[:, None] + corners).reshape(-1, 3), all_faces.reshape(-1, 3), solid=True)
    return Element(mesh, IDENTITY, "cube list"), []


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


def _load(source: sources.GeometrySource) -> Built:
    mesh = sources.load(source, isolated.read)
    return Element(mesh, IDENTITY, str(source)), sources.doubts(source, mesh)


def _from_triangles(points: Floats, scale: tuple[float, ...]) -> Built:
    with np.errstate(all="ignore"):  # Mesh refuses what is not finite
        mesh = Mesh(points * scale, np.arange(len(points)).reshape(-1, 3))
    return Element(mesh, IDENTITY, "triangle list"), []
