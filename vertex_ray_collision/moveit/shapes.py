"""Turns the shapes in MoveIt's messages into meshes and clouds."""

import math
from functools import partial
from typing import Any

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..geometry import primitives
from ..geometry.cloud import Cloud
from ..geometry.formats.triangles import triangulate
from ..geometry.mesh import Mesh
from ..geometry.poses import IDENTITY, from_rpy
from ..geometry.sources import Primitive
from ..inputs import shapes
from ..inputs.shapes import Elements, Shape
from ..robot.robot import Element
from ..values import Floats
from . import octree

# By SolidPrimitive.type: its name and its dimensions.
_SOLIDS = {
    1: ("box", ("x", "y", "z")),
    2: ("sphere", ("radius",)),
    3: ("cylinder", ("height", "radius")),
    4: ("cone", ("height", "radius")),
    5: ("prism", ("height",)),
}
_THINNEST = 1e-6  # metres; a dimension of 0 gets this
_CONE_SIDES = 48
_PLANE_REACH = 1e5  # metres each way
_MOST_BOXES = 512  # of an octomap; its other voxels are balls


def primitive(given: Any) -> Shape:
    """Return the shape of a SolidPrimitive. A bad one has an error, as any bad shape has."""
    try:
        kind, size = _size_of(given)
    except VertexRayError as error:
        return Shape(partial(_refuse, str(error)), 0)
    if kind == "cone":
        return shapes.shape((kind, size), partial(_cone, *size), 3 * _CONE_SIDES)
    if kind == "prism":
        outline = np.array([(corner.x, corner.y) for corner in given.polygon.points]).reshape(-1, 2)
        key = kind, size, shapes.digest(outline)
        return shapes.shape(key, partial(_prism, size[0], outline), 150 + 20 * len(outline))
    return shapes.primitive(Primitive(kind, size[::-1] if kind == "cylinder" else size))


def mesh(given: Any) -> Shape:
    """Return the shape of a shape_msgs/Mesh."""
    vertices = np.array([(point.x, point.y, point.z) for point in given.vertices])
    faces = np.array([face.vertex_indices for face in given.triangles], np.int64)
    return shapes.triangles(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def plane(given: Any) -> Shape:
    """Return the shape of a shape_msgs/Plane."""
    coefficients = tuple(map(float, given.coef))
    return shapes.shape(("plane", coefficients), partial(_plane, *coefficients), 60)


def octomap(given: Any) -> Shape:
    """Return the shape of an octomap_msgs/Octomap."""
    data, binary, voxel = np.asarray(given.data), bool(given.binary), float(given.resolution)
    key = "octomap", shapes.digest(data), binary, voxel
    return shapes.shape(key, partial(_octomap, data.tobytes(), binary, voxel), 500 + len(data))


def _refuse(reason: str) -> Elements:
    raise VertexRayError(reason)


def _size_of(given: Any) -> tuple[str, tuple[float, ...]]:
    if given.type not in _SOLIDS:
        raise VertexRayError(f"{given.type} is no type of SolidPrimitive; use 1 (BOX) to 5 (PRISM)")
    kind, names = _SOLIDS[given.type]
    size = list(map(float, given.dimensions[: len(names)]))
    if len(size) < len(names) or not all(0 <= side <= limits.MESH_SIZE for side in size):
        raise VertexRayError(
            f"a {kind} has the dimensions {size}; give its {', '.join(names)} in metres"
        )
    return kind, tuple(max(side, _THINNEST) for side in size)


def _cone(height: float, radius: float) -> Elements:
    """Return a cone that is drawn around the true one, with its tip at half the height."""
    ring = np.arange(_CONE_SIDES)
    rim = radius / math.cos(math.pi / _CONE_SIDES) * np.exp(2j * np.pi * (ring + 0.5) / _CONE_SIDES)
    corners = np.column_stack([rim.real, rim.imag, np.full(_CONE_SIDES, -height / 2)])
    following = np.roll(ring, -1)
    wall = np.column_stack([ring, following, np.full(_CONE_SIDES, _CONE_SIDES)])
    bottom = np.column_stack([following, ring, np.full(_CONE_SIDES, _CONE_SIDES + 1)])
    vertices = np.vstack([corners, [0, 0, height / 2], [0, 0, -height / 2]])
    return (Element(Mesh(vertices, np.vstack([wall, bottom])), IDENTITY, "cone"),)


def _prism(height: float, outline: Floats) -> Elements:
    outline = outline[(outline != np.roll(outline, 1, axis=0)).any(axis=1)]
    count = len(outline)
    if count < 3 or not np.isfinite(outline).all():
        raise VertexRayError(f"a prism's polygon has {count} corners; give three or more, finite")
    ends = [np.column_stack([outline, np.full(count, z)]) for z in (-height / 2, height / 2)]
    ring = np.arange(count)
    following = np.roll(ring, -1)
    cap = triangulate(ends[0], ring, np.array([count]))
    lower = np.column_stack([ring, following, following + count])
    upper = np.column_stack([ring, following + count, ring + count])
    faces = np.vstack([cap[:, ::-1], cap + count, lower, upper])
    return (Element(Mesh(np.vstack(ends), faces), IDENTITY, "prism"),)


def _plane(a: float, b: float, c: float, d: float) -> Elements:
    """Return the sheet at ax + by + cz = d. MoveIt puts it there, although Plane.msg says -d."""
    length = math.hypot(a, b, c)
    if not (0 < length < math.inf and abs(d) <= limits.COORDINATE * length):
        raise VertexRayError(f"a plane has the coefficients {[a, b, c, d]}; give it a normal")
    corners = _PLANE_REACH * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    sheet = Mesh(corners, [[0, 1, 2], [0, 2, 3]], solid=False)
    foot = np.array([a, b, c]) / length * (d / length)
    tilt, heading = math.atan2(math.hypot(a, b), c), math.atan2(b, a)
    return (Element(sheet, from_rpy(foot, (0.0, tilt, heading)), "plane"),)


def _octomap(data: bytes, binary: bool, voxel: float) -> Elements:
    """Return exact boxes for a small map. In a large one, only the largest leaves are boxes."""
    if not _THINNEST <= voxel <= limits.MESH_SIZE:
        raise VertexRayError(f"its resolution is {voxel}; give the edge of a voxel in metres")
    centers, edges = octree.occupied_leaves(data, binary)
    is_box = np.zeros(len(edges), np.bool_)
    is_box[np.argsort(-edges, kind="stable")[:_MOST_BOXES]] = True
    if len(edges) > _MOST_BOXES:
        is_box &= edges > 1
    sizes = set(edges[is_box].tolist())
    boxes = {edge: Mesh(*primitives.box(np.full(3, edge * voxel))) for edge in sizes}
    elements = [
        Element(boxes[edge], from_rpy(center * voxel), "voxel")
        for center, edge in zip(centers[is_box], edges[is_box].tolist(), strict=True)
    ]
    if not is_box.all():
        balls = Cloud(_voxels(centers[~is_box], edges[~is_box]) * voxel, voxel * math.sqrt(3) / 2)
        elements.append(Element(balls, IDENTITY, "voxels"))
    return tuple(elements)


def _voxels(centers: Floats, edges: Floats) -> Floats:
    """Return the centres of all voxels in these leaves."""
    if (edges**3).sum() > limits.POINTS:
        raise VertexRayError(f"it has over {limits.POINTS:,} occupied voxels; use a coarser map")
    groups = []
    for edge in np.unique(edges).astype(int).tolist():
        offsets = np.indices((edge,) * 3).reshape(3, -1).T - (edge - 1) / 2
        groups.append((centers[edges == edge, None] + offsets).reshape(-1, 3))
    return np.vstack(groups)
