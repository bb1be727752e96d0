"""The C++ kernel. Arrays go in C-contiguous and come back as bytes, of float64 unless noted."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
# method (inward, outward, complete), centre at the origin, stride, tolerance, both ways
_RayOptions: TypeAlias = tuple[int, bool, int, float, bool]
# first body, second body, segment, fraction
_Impact: TypeAlias = tuple[int, int, int, float]

class Shape:
    @property
    def solid(self) -> bool: ...
    @property
    def nbytes(self) -> int: ...
    def rays(self, options: _RayOptions, /) -> bytes:
        """Start and end of each vertex ray, n x 2 x 3."""

def make_shape(
    vertices: _Array, faces: _Array, solid: bool | None, /
) -> tuple[Shape, bytes, bytes]:
    """The shape, its distinct vertices and its faces (int32)."""

def make_cloud(points: _Array, radius: float, /) -> tuple[Shape, bytes, bytes]:
    """The shape, its finite points, and the lowest and the highest corner around its balls."""

class Chain:
    def __init__(
        self, joints: Sequence[tuple[int, int, _Array, int, float, float]], variables: int, /
    ) -> None:
        """Per joint: parent, type (fixed, revolute, prismatic), rest, variable, factor, offset."""
    def poses(self, q: _Array, /) -> bytes: ...

class Model:
    def __init__(
        self,
        elements: Sequence[tuple[Shape, int, _Array, int | None, _Array, float]],
        chain: Chain,
        checked: _Array,
        options: _RayOptions,
        padding: float,
        /,
    ) -> None:
        """Per element: shape, body, body from mesh, chain frame, frame from mesh, padding."""

class World:
    """Where `q` is None, the bodies are at the poses given here."""

    def __init__(self, model: Model, poses: _Array, known: _Array, base: _Array, /) -> None: ...
    def is_colliding(self, q: _Array, /) -> bool: ...
    def check_batch(self, qs: _Array, count: int, threads: int, /) -> bytes:
        """One bool per configuration."""
    def contacts(self, q: _Array | None, /) -> list[tuple[int, int]]: ...
    def nearest(
        self, q: _Array | None, limit: float, count: int, /
    ) -> list[tuple[int, int, float, bytes]]: ...
    def hits(self, q: _Array | None, a: int, b: int, /) -> bytes:
        """Rows of origin (3), point (3), distance, face, element, from_a, kind."""
    def first_impact(
        self, path: _Array, count: int, margin: float, timeout: float, /
    ) -> _Impact | None: ...
    def sweep(self, before: World, margin: float, /) -> list[_Impact]: ...

def instruction_sets() -> list[str]:
    """Those that this processor runs, fastest first."""

def use_instruction_set(name: str, /) -> None: ...
