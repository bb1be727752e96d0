"""What queries return. Points are in the world frame."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..values import Bools, Floats, Ints


class RayKind(enum.IntEnum):
    """Which ray made a hit. Only `complete` casts along edges and for containment."""

    VERTEX = 0
    EDGE = 1
    CONTAINMENT = 2
    NEAREST = 3  # the gap of a pair that no ray hits: one within its padding, or only grazing


@dataclass(frozen=True, eq=False)
class Hits:
    """One row per ray that hit."""

    origins: Floats  # (n, 3)
    points: Floats  # (n, 3), on the body that was hit
    distances: Floats
    faces: Ints  # of the mesh that was hit
    elements: Ints  # which of that body's meshes it is
    from_a: Bools  # cast by the pair's first body
    kinds: Ints  # RayKind

    @staticmethod
    def from_kernel(data: bytes) -> "Hits":
        """See `World.hits` in the kernel."""
        rows = np.frombuffer(data).reshape(-1, 11)
        faces, elements, from_a, kinds = rows[:, 7:].T.astype(np.int64)
        return Hits(rows[:, :3], rows[:, 3:6], rows[:, 6], faces, elements, from_a == 1, kinds)

    def __len__(self) -> int:
        return len(self.distances)


@dataclass(frozen=True, eq=False)
class Contact:
    """The verdict on one pair. True in an `if` when they collide."""

    colliding: bool
    names: tuple[str, str]
    _cast: Callable[[], bytes] = field(repr=False)

    @cached_property
    def hits(self) -> Hits:
        """Cast when first read, for the poses that were checked."""
        return Hits.from_kernel(self._cast() if self.colliding else b"")

    def __bool__(self) -> bool:
        return self.colliding


@dataclass(frozen=True)
class Report:
    """The pairs that collide. True in an `if` when any does."""

    contacts: list[Contact]

    @property
    def colliding(self) -> bool:
        """Whether any checked pair collides."""
        return bool(self.contacts)

    def __bool__(self) -> bool:
        return self.colliding


@dataclass(frozen=True, eq=False)
class Clearance:
    """The distance between two surfaces; 0 when they collide, also if only by their padding.

    When no pair is within the limit, `distance` is the limit, and `names` and `points` are None.
    """

    distance: float
    names: tuple[str, str] | None = None
    points: Floats | None = None  # (2, 3), one on each body


@dataclass(frozen=True)
class Motion:
    """The verdict on a motion. True in an `if` when it collides; else the rest is None."""

    colliding: bool
    fraction: float | None = None  # of the segment; nothing touches before it
    names: tuple[str, str] | None = None
    segment: int | None = None  # from the path's row of this index to the next

    def __bool__(self) -> bool:
        return self.colliding
