"""Whether a marker can be checked, and its shape."""

import math
from functools import partial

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
from ...values import Floats
from ...wire.markers import Action, Kind, Marker
from .. import shapes
from ..shapes import Elements, Shape
from ..source import Context

_PRIMITIVES = (Kind.CUBE, Kind.CYLINDER, Kind.SPHERE)
_LISTS = (Kind.POINTS, Kind.SPHERE_LIST, Kind.CUBE_LIST)
_TYPES = "CUBE, SPHERE, CYLINDER, MESH_RESOURCE, TRIANGLE_LIST, POINTS, SPHERE_LIST or CUBE_LIST"
_MOST_EXACT_CUBES = 2000  # in a longer list, each cube is checked as the ball around it


def shape_of(marker: Marker, context: Context) -> Shape:
    """Check a marker that is to be added, without touching any file.

    A file may have been rewritten, so its shape is a new one each time.

    Raises:
        VertexRayError: The marker cannot be an obstacle.
    """
    _check_placement(marker)
    if marker.kind in _LISTS:
        return _list_shape(marker)
    x, y, z = scale = marker.scale
    is_primitive = marker.kind in _PRIMITIVES
    if not is_primitive and marker.kind not in (Kind.MESH_RESOURCE, Kind.TRIANGLE_LIST):
        raise VertexRayError(f"marker type {marker.kind} cannot be checked; use {_TYPES}")
    if (min(scale) if is_primitive else min(map(abs, scale))) <= 0:
        raise VertexRayError(f"its scale is {x:g} {y:g} {z:g}; set all three above 0")
    if marker.kind == Kind.TRIANGLE_LIST:
        points = marker.points
        if len(points) == 0 or len(points) % 3:
            raise VertexRayError(f"it has {len(points)} points; give three a triangle")
        with np.errstate(all="ignore"):  # Mesh refuses what is not finite
            return shapes.triangles(points * scale, np.arange(len(points)).reshape(-1, 3))
    if marker.kind == Kind.MESH_RESOURCE:
        settings = context.settings
        where = marker.mesh_resource, settings.package_paths
        return Shape(partial(_from_file, *where, scale, settings.turns_gltf), limits.TRIANGLES)
    if marker.kind == Kind.CUBE:
        return shapes.primitive(Primitive("box", scale))
    if marker.kind == Kind.SPHERE:
        return shapes.primitive(Primitive("sphere", (x / 2,), (1.0, y / x, z / x)))
    return shapes.primitive(Primitive("cylinder", (x / 2, z), (1.0, y / x, 1.0)))


def _check_placement(marker: Marker) -> None:
    if marker.action != Action.ADD:
        raise VertexRayError(f"unknown action {marker.action}; use ADD, DELETE or DELETEALL")
    if not marker.frame.removeprefix("/"):
        raise VertexRayError("its header.frame_id is empty; name the frame that it is in")
    if not math.hypot(*marker.pose, *marker.scale) <= limits.COORDINATE:
        raise VertexRayError("its pose or scale holds NaN or an infinite or huge number")
    if math.hypot(*marker.pose[3:]) < 1e-6:
        raise VertexRayError("its orientation is zero; set w to 1")


def _list_shape(marker: Marker) -> Shape:
    """Return a list marker's shape. POINTS uses only x and y of its scale, and those may be 0."""
    points, is_points = marker.points, marker.kind == Kind.POINTS
    sizes = marker.scale[:2] if is_points else marker.scale
    if min(sizes) < 0 or (min(sizes) == 0 and not is_points):
        raise VertexRayError("its scale is {:g} {:g} {:g}; set it above 0".format(*marker.scale))
    if not np.isfinite(points).all():
        raise VertexRayError("a point holds NaN or infinity")
    key = marker.kind, shapes.digest(points), sizes
    if marker.kind == Kind.CUBE_LIST and 0 < len(points) <= _MOST_EXACT_CUBES:
        return shapes.shape(key, partial(_from_cubes, points, sizes), 60 * len(points))
    diameter = math.hypot(*sizes) if marker.kind == Kind.CUBE_LIST else max(sizes)
    return shapes.shape(key, partial(_from_balls, points, diameter / 2), 20 + len(points) // 8)


def _from_balls(centers: Floats, radius: float) -> Elements:
    return (Element(Cloud(centers, radius), IDENTITY, "point list"),)


def _from_cubes(centers: Floats, sizes: tuple[float, ...]) -> Elements:
    """Return the cubes as one mesh. They are grown slightly, so that no two share a vertex."""
    corners, faces = primitives.box(np.array(sizes) * (1 + 1e-5))
    centers = np.unique(centers, axis=0)
    all_faces = faces + len(corners) * np.arange(len(centers))[:, None, None]
    mesh = Mesh((centers[:, None] + corners).reshape(-1, 3), all_faces.reshape(-1, 3), solid=True)
    return (Element(mesh, IDENTITY, "cube list"),)


def _from_file(
    resource: str, package_paths: tuple[str, ...], scale: tuple[float, ...], y_up: bool
) -> Elements:
    source = MeshFile(resource, resources.resolve(resource, package_paths), scale, y_up=y_up)
    return (Element(sources.load(source, isolated.read), IDENTITY, resource),)
