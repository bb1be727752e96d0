"""Turns the shapes in MoveIt's messages into meshes and clouds."""

import hashlib
import math
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..geometry import primitives
from ..geometry.cloud import Cloud
from ..geometry.formats.triangles import triangulate
from ..geometry.mesh import Mesh
from ..geometry.poses import IDENTITY, from_rpy
from ..robot.robot import Element
from ..values import Floats, Ints
from . import octree

Elements: TypeAlias = tuple[Element, ...]

# By SolidPrimitive.type: its name, its dimensions, and about how many triangles it costs to build.
_SOLIDS = {
    1: ("box", ("x", "y", "z"), 60),
    2: ("sphere", ("radius",), 1000),
    3: ("cylinder", ("height", "radius"), 150),
    4: ("cone", ("height", "radius"), 150),
    5: ("prism", ("height",), 150),
}
_THINNEST = 1e-6  # metres; a dimension of 0 gets this
_CONE_SIDES = 48
_PLANE_REACH = 1e5  # metres each way
_MOST_BOXES = 512  # of an octomap; its other voxels are balls


class Shape:
    """One shape, which is built when it is first needed. Equal shapes are one object.

    Attributes:
        cost: About how many triangles building it makes.
        elements: Its meshes and clouds, once it is built. A bad shape has none.
        error: Why it is bad, once it is built.
    """

    def __init__(self, make: Callable[[], Elements], cost: int) -> None:
        self.cost = cost
        self.elements: Elements | None = None
        self.error = ""
        self._make = make

    def build(self) -> Elements:
        """Return the elements. Any thread may call this."""
        if self.elements is None:
            try:
                self.elements = self._make()
            except VertexRayError as error:
                self.error, self.elements = str(error), ()
        return self.elements


_in_use: weakref.WeakValueDictionary[object, Shape] = weakref.WeakValueDictionary()


def primitive(given: Any) -> Shape:
    """Return the shape of a SolidPrimitive."""
    outline = tuple((corner.x, corner.y) for corner in given.polygon.points)
    key = int(given.type), tuple(map(float, given.dimensions)), outline
    cost = _SOLIDS[given.type][2] if given.type in _SOLIDS else 0
    return _in_use.setdefault(key, Shape(partial(_solid, *key), cost + 20 * len(outline)))


def mesh(given: Any) -> Shape:
    """Return the shape of a shape_msgs/Mesh."""
    vertices = np.array([(point.x, point.y, point.z) for point in given.vertices]).reshape(-1, 3)
    faces = np.array([face.vertex_indices for face in given.triangles], np.int64).reshape(-1, 3)
    key = tuple(hashlib.sha1(array.tobytes()).digest() for array in (vertices, faces))
    return _in_use.setdefault(key, Shape(partial(_mesh, vertices, faces), 60 + len(faces)))


def plane(given: Any) -> Shape:
    """Return the shape of a shape_msgs/Plane."""
    key = tuple(map(float, given.coef))
    return _in_use.setdefault(key, Shape(partial(_plane, *key), 60))


def octomap(given: Any) -> Shape:
    """Return the shape of an octomap_msgs/Octomap."""
    data, encoding = given.data.tobytes(), (bool(given.binary), float(given.resolution))
    key = hashlib.sha1(data).digest(), *encoding
    return _in_use.setdefault(key, Shape(partial(_octomap, data, *encoding), 500 + len(data)))


def _mesh(vertices: Floats, faces: Ints) -> Elements:
    return (Element(Mesh(vertices, faces), IDENTITY),)


def _solid(type: int, dimensions: tuple[float, ...], outline: tuple[Any, ...]) -> Elements:
    if type not in _SOLIDS:
        raise VertexRayError(f"{type} is no type of SolidPrimitive; use 1 (BOX) to 5 (PRISM)")
    kind, names, _ = _SOLIDS[type]
    size = dimensions[: len(names)]
    if len(size) < len(names) or not all(0 <= side <= limits.MESH_SIZE for side in size):
        raise VertexRayError(
            f"a {kind} has the dimensions {list(size)}; give its {', '.join(names)} in metres"
        )
    size = tuple(max(side, _THINNEST) for side in size)
    if kind == "box":
        solid = Mesh.box(size)
    elif kind == "sphere":
        solid = Mesh.sphere(size[0])
    elif kind == "cylinder":
        solid = Mesh.cylinder(radius=size[1], length=size[0])
    elif kind == "cone":
        solid = Mesh(*_cone(*size))
    else:
        solid = Mesh(*_prism(size[0], np.array(outline).reshape(-1, 2)))
    return (Element(solid, IDENTITY, kind),)


def _cone(height: float, radius: float) -> tuple[Floats, Ints]:
    """Return a cone that is drawn around the true one, with its tip at half the height."""
    ring = np.arange(_CONE_SIDES)
    rim = radius / math.cos(math.pi / _CONE_SIDES) * np.exp(2j * np.pi * (ring + 0.5) / _CONE_SIDES)
    corners = np.column_stack([rim.real, rim.imag, np.full(_CONE_SIDES, -height / 2)])
    following = np.roll(ring, -1)
    wall = np.column_stack([ring, following, np.full(_CONE_SIDES, _CONE_SIDES)])
    bottom = np.column_stack([following, ring, np.full(_CONE_SIDES, _CONE_SIDES + 1)])
    return np.vstack([corners, [0, 0, height / 2], [0, 0, -height / 2]]), np.vstack([wall, bottom])


def _prism(height: float, outline: Floats) -> tuple[Floats, Ints]:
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
    return np.vstack(ends), np.vstack([cap[:, ::-1], cap + count, lower, upper])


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
