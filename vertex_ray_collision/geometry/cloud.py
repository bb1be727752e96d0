"""A point cloud, ready to be checked."""

from __future__ import annotations

import os
import reprlib
import warnings
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import limits, values
from ..errors import VertexRayError, VertexRayWarning, about
from ..kernel import _native
from ..values import Floats
from . import formats, resources
from .mesh import Mesh, millimetre_warnings
from .resources import PackagePaths

Points: TypeAlias = NDArray["np.floating[Any]"]  # single or double precision

_MILLIMETRE_SIZE = 500.0  # a loaded cloud this many metres across is probably not in metres


class Cloud:
    """Balls of one radius around points in a body's own frame. It goes wherever a Mesh goes.

    A cloud is immutable. An empty one is legal and touches nothing.

    Args:
        points: The centres in metres, (n, 3) or (height, width, 3). Rows with NaN or infinity are
            dropped; the others keep their order.
        radius: The radius of each ball in metres.
    """

    def __init__(self, points: ArrayLike, radius: float = 0.0) -> None:
        radius = values.number(radius, "radius", 0, limits.MESH_SIZE)
        given = np.ascontiguousarray(checked_points(points), dtype=np.float64)
        shape, finite = _native.make_cloud(given, radius)
        self._adopt(shape, radius, finite)
        if self.size.max() > limits.MESH_SIZE:
            raise VertexRayError(
                f"the cloud is over {limits.MESH_SIZE:g} m across; check the units"
            )

    @staticmethod
    def load(
        resource: str | os.PathLike[str],
        scale: ArrayLike = 1.0,
        package_paths: PackagePaths = (),
        *,
        radius: float = 0.0,
    ) -> Cloud:
        """Reads the points of a PCD or PLY file.

        Args:
            resource: A path, a file:// or a package:// address.
            scale: One factor or three, for the points.
            package_paths: Folders that are, or hold, packages outside the ament index.
            radius: The radius of each ball in metres.
        """
        path = resources.resolve(resource, package_paths)
        cloud = load_cloud_file(path, scale, radius)
        for warning in unit_warnings(str(resource), cloud):
            warnings.warn(warning, VertexRayWarning, stacklevel=2)
        return cloud

    @classmethod
    def _from_kernel(cls, shape: _native.Shape, radius: float) -> Cloud:
        cloud = cls.__new__(cls)
        cloud._adopt(shape, radius, None)
        return cloud

    def _adopt(self, shape: _native.Shape, radius: float, points: bytes | None) -> None:
        self._shape = shape
        self._radius = radius
        self._points = points  # A sensor's are seldom read, so they are copied out on demand.
        self._count, bounds = _native.cloud_size(shape)
        self._bounds = np.frombuffer(bounds).reshape(2, 3)

    @property
    def points(self) -> Floats:
        """The centres, (n, 3)."""
        if self._points is None:
            self._points = _native.cloud_points(self._shape)
        return np.frombuffer(self._points).reshape(-1, 3)

    @property
    def radius(self) -> float:
        """The radius of each ball."""
        return self._radius

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner around the balls, (2, 3)."""
        return self._bounds

    @property
    def size(self) -> Floats:
        """The extents along x, y and z in metres, (3,)."""
        low, high = self.bounds
        return np.asarray(high - low)

    @property
    def is_solid(self) -> bool:
        """False: the points enclose nothing, though each ball is filled."""
        return False

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the cloud and its tree hold."""
        return self._shape.nbytes + len(self._points or b"")

    def __len__(self) -> int:
        return self._count

    def __bool__(self) -> bool:
        """True even when empty, so that `if geometry` never skips a cloud."""
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return Cloud, (self.points, self._radius)

    def __repr__(self) -> str:
        return f"<Cloud: {len(self)} points, radius {self._radius:g} m>"


Geometry: TypeAlias = Mesh | Cloud


def checked_geometry(geometry: object) -> Geometry:
    """Returns `geometry` if it is a Mesh or a Cloud, and a Mesh for one of trimesh's."""
    if isinstance(geometry, Mesh | Cloud):
        return geometry
    if any(kind.__module__.startswith("trimesh.") for kind in type(geometry).__mro__):
        return Mesh.from_trimesh(geometry)
    raise VertexRayError(
        f"expected a Mesh or a Cloud; got {type(geometry).__name__}. "
        "Make one with Mesh.load or Cloud(points)"
    )


def load_cloud_file(path: Path, scale: ArrayLike, radius: float = 0.0) -> Cloud:
    """Returns the cloud in a file."""
    with about(str(path)), np.errstate(all="ignore"):
        return Cloud(values.scale(scale) * formats.read_points(path), radius)


def unit_warnings(name: str, geometry: Geometry) -> list[str]:
    """Returns what to tell the user if loaded geometry looks like it is in millimetres."""
    if isinstance(geometry, Cloud):
        return millimetre_warnings(name, geometry.size, _MILLIMETRE_SIZE)
    return millimetre_warnings(name, geometry.size)


def checked_points(points: ArrayLike) -> Points:
    """Returns `points` as floats, (n, 3) or (height, width, 3), without a copy where possible."""
    given = values.as_array(points)
    if given.dtype.kind not in "fiu":
        raise VertexRayError(f"points must hold only numbers; got {reprlib.repr(points)}")
    if given.shape == (0,):
        given = given.reshape(0, 3)
    if given.ndim not in (2, 3) or given.shape[-1] != 3:
        raise VertexRayError(
            f"points must have the shape (n, 3) or (height, width, 3); got {given.shape}"
        )
    limits.check_points(given.size // 3)
    return np.ascontiguousarray(given, np.float32 if given.dtype == np.float32 else np.float64)
