"""A triangle mesh, ready to be checked."""

from __future__ import annotations

import os
import warnings
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import limits, values
from ..errors import VertexRayError, VertexRayWarning, about
from ..kernel import _native
from ..values import Floats, Ints
from . import formats, primitives, resources
from .formats.through_trimesh import import_trimesh, triangles_of
from .resources import PackagePaths

_MILLIMETRE_SIZE = 20.0  # a loaded mesh this many metres across is probably not in metres


class Mesh:
    """Triangles in a body's own frame, with their bounding volume hierarchy. Immutable.

    Vertices at the same position are merged and unused ones dropped; faces keep their order.

    Args:
        vertices: Positions in metres, (n, 3).
        faces: Three vertex indices per triangle, (m, 3).
        solid: None makes a closed mesh a solid and any other a surface. True or False forces it.
            Cracks and narrow holes count as closed, as does what open parts enclose together; the
            mouth of a tube or a bin does not. Walls that are wound inwards leave a cavity.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike, solid: bool | None = None) -> None:
        self._solid = None if solid is None else values.flag(solid, "solid")
        points = values.floats(vertices, "vertices", (-1, 3))
        corners = _checked_faces(faces, len(points))
        if max(points.max(), -points.min()) > limits.COORDINATE:
            raise VertexRayError(f"a vertex is over {limits.COORDINATE:g} m away; check the units")
        self._shape, distinct, renumbered = _native.make_shape(points, corners, self._solid)
        self._vertices = np.frombuffer(distinct).reshape(-1, 3)
        self._faces = np.frombuffer(renumbered, np.int32).reshape(-1, 3)
        self._bounds = np.array([self._vertices.min(axis=0), self._vertices.max(axis=0)])
        self._bounds.flags.writeable = False
        if self.size.max() > limits.MESH_SIZE:
            raise VertexRayError(f"the mesh is over {limits.MESH_SIZE:g} m across; check the units")

    @property
    def vertices(self) -> Floats:
        """The distinct vertices, (n, 3)."""
        return self._vertices

    @property
    def faces(self) -> Ints:
        """Three vertex indices per triangle, (m, 3)."""
        return self._faces

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner, (2, 3)."""
        return self._bounds

    @property
    def size(self) -> Floats:
        """The extents along x, y and z in metres, (3,)."""
        return np.asarray(self._bounds[1] - self._bounds[0])

    @property
    def is_solid(self) -> bool:
        """Whether a body wholly inside this one collides with it."""
        return self._shape.solid

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the mesh and its tree hold."""
        return self._shape.nbytes + self._vertices.nbytes + self._faces.nbytes

    @staticmethod
    def load(
        resource: str | os.PathLike[str],
        scale: ArrayLike = 1.0,
        package_paths: PackagePaths = (),
        *,
        solid: bool | None = None,
        y_up: bool = True,
    ) -> Mesh:
        """Reads an STL, OBJ, COLLADA, PLY, glTF, GLB, 3MF, OFF or STEP file.

        Args:
            resource: A path, or a file:// or package:// address.
            scale: One factor, or one each for x, y and z. Use 0.001 for millimetres.
            package_paths: Folders that are, or hold, the packages that package:// names.
            solid: As for `Mesh`.
            y_up: Whether a glTF file is turned from Y-up, as its format defines it, to Z-up.

        Raises:
            VertexRayError: The file is missing or damaged, or geometry would be lost.
        """
        path = resources.resolve(resource, package_paths)
        mesh = load_file(path, scale, solid, y_up)
        for warning in millimetre_warnings(str(resource), mesh.size):
            warnings.warn(warning, VertexRayWarning, stacklevel=2)
        return mesh

    @staticmethod
    def from_trimesh(mesh: Any, solid: bool | None = None) -> Mesh:
        """Copies a `trimesh.Trimesh`, or all instances in a `trimesh.Scene`, taken as metres."""
        copy = Mesh(*triangles_of(mesh), solid)
        for warning in millimetre_warnings("a mesh from trimesh", copy.size):
            warnings.warn(warning, VertexRayWarning, stacklevel=2)
        return copy

    def to_trimesh(self) -> Any:
        """Returns a copy as a `trimesh.Trimesh`, with the same vertices and faces."""
        trimesh = import_trimesh("converting a mesh")
        return trimesh.Trimesh(self._vertices.copy(), self._faces.copy(), process=False)

    @staticmethod
    def box(size: ArrayLike) -> Mesh:
        """Makes a centred box. `size` is its full extents in metres: one number or three."""
        sides = [values.positive(side, "size") for side in values.triple(size, "size").tolist()]
        return Mesh(*primitives.box(np.array(sides)))

    @staticmethod
    def sphere(radius: float) -> Mesh:
        """Makes a sphere of `radius` metres. It is never too small, and under 1% too large."""
        return Mesh(*primitives.capsule(values.positive(radius, "radius")))

    @staticmethod
    def cylinder(radius: float, length: float) -> Mesh:
        """Makes a centred cylinder along z, as exact as `sphere`. Both sizes are in metres."""
        size = values.positive(radius, "radius"), values.positive(length, "length")
        return Mesh(*primitives.cylinder(*size))

    @staticmethod
    def capsule(radius: float, length: float) -> Mesh:
        """Makes a centred capsule along z, with `length` metres between its ends' centres."""
        size = values.positive(radius, "radius"), values.number(length, "length")
        return Mesh(*primitives.capsule(*size))

    def subdivided(self, max_edge: float) -> Mesh:
        """Returns the same surface with no edge longer than `max_edge` metres.

        The `inward` and `outward` methods then have more vertices to cast rays from.
        """
        remesh = import_trimesh("subdividing a mesh").remesh
        max_edge = values.positive(max_edge, "max_edge")
        corners = self._vertices[self._faces]
        longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        rounds = np.ceil(np.log2(np.maximum(longest / max_edge, 1)))
        if (4.0**rounds).sum() > limits.TRIANGLES:
            raise VertexRayError(
                f"max_edge {max_edge:g} gives over {limits.TRIANGLES:,} triangles; raise it"
            )
        vertices, faces = remesh.subdivide_to_size(
            self._vertices, self._faces, max_edge, max_iter=2 * int(rounds.max()) + 4
        )[:2]
        return Mesh(vertices, faces, self._solid)

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self._vertices, self._faces, self._solid)

    def __repr__(self) -> str:
        kind = "solid" if self.is_solid else "surface"
        return f"<Mesh: {len(self._faces)} triangles, {kind}, {_size_text(self.size)}>"


def _checked_faces(faces: ArrayLike, vertex_count: int) -> Ints:
    given = values.as_array(faces)
    if given.size == 0:
        raise VertexRayError("a mesh needs at least one triangle; it has none")
    if given.ndim != 2 or given.shape[1] != 3 or given.dtype.kind not in "iu":
        raise VertexRayError(
            f"faces must be integers of the shape (n, 3); got {given.dtype} of {given.shape}"
        )
    limits.check_triangles(len(given))
    if given.min() < 0 or given.max() >= vertex_count:
        wrong = given.min() if given.min() < 0 else given.max()
        raise VertexRayError(f"a face uses vertex {wrong}, but there are {vertex_count} vertices")
    return np.ascontiguousarray(given, dtype=np.uint32)


def millimetre_warnings(name: str, size: Floats, suspect: float = _MILLIMETRE_SIZE) -> list[str]:
    """Returns a warning if any extent reaches `suspect` metres, as one in millimetres would."""
    if size.max() < suspect:
        return []
    return [f"{name} measures {_size_text(size)}; if it is in millimetres, set its scale to 0.001"]


def _size_text(size: Floats) -> str:
    return " x ".join(f"{side:.3g}" for side in size) + " m"


_loaded: weakref.WeakValueDictionary[tuple[Any, ...], Mesh] = weakref.WeakValueDictionary()


def load_file(
    path: Path,
    scale: ArrayLike,
    solid: bool | None,
    y_up: bool,
    read: formats.Reader = formats.read,
) -> Mesh:
    """Returns the mesh in a file. A file is not read again while it is in use and unchanged."""
    with about(str(path)):
        scale = values.scale(scale)
        solid = None if solid is None else values.flag(solid, "solid")
        file = (formats.fingerprints(path), values.flag(y_up, "y_up"))
        key = (file, tuple(scale.tolist()), solid)
        if (mesh := _loaded.get(key)) is not None:
            return mesh
        for (other_file, other_scale, _), other in _loaded.copy().items():
            if other_file == file:
                vertices, faces = other.vertices / other_scale, other.faces
                break
        else:
            vertices, faces = read(path, y_up)
        with np.errstate(all="ignore"):  # Mesh refuses what is not finite
            vertices *= scale
        mesh = _loaded[key] = Mesh(vertices, faces, solid)
        return mesh
