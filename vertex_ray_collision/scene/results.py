"""What queries return. Points are in the world frame."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..values import Bools, Floats, Ints

_HIT_ROW = np.dtype(
    [
        ("origin", np.float64, 3),
        ("point", np.float64, 3),
        ("distance", np.float64),
        ("face", np.uint32),
        ("element", np.uint16),
        ("from_a", np.bool_),
        ("kind", np.uint8),
    ],
    align=True,
)


class RayKind(enum.IntEnum):
    """Which ray made a hit. Only `complete` casts along edges and for containment."""

    VERTEX = 0
    EDGE = 1
    CONTAINMENT = 2
    NEAREST = 3  # the gap of a pair that no ray hits: one within its padding, or only grazing
    POINT = 4  # to a point of a cloud that touches, from the nearest place on the other body


class Hits:
    """Arrays with one row per ray that hit."""

    __slots__ = ("_rows",)

    def __init__(self, from_kernel: bytes) -> None:
        self._rows = np.frombuffer(from_kernel, _HIT_ROW)

    @property
    def origins(self) -> Floats:
        """Where the rays start, (n, 3)."""
        return self._rows["origin"]

    @property
    def points(self) -> Floats:
        """Where they meet the other body, (n, 3)."""
        return self._rows["point"]

    @property
    def distances(self) -> Floats:
        """From origin to point."""
        return self._rows["distance"]

    @property
    def faces(self) -> Ints:
        """Rows of `faces` in the mesh that was hit, or of `points` in the cloud."""
        return self._rows["face"].astype(np.int64)

    @property
    def elements(self) -> Ints:
        """Which mesh that is, for a link with several collision elements."""
        return self._rows["element"].astype(np.int64)

    @property
    def from_a(self) -> Bools:
        """Whether the pair's first body cast the ray."""
        return self._rows["from_a"].astype(np.bool_)

    @property
    def kinds(self) -> Ints:
        """Each a RayKind."""
        return self._rows["kind"].astype(np.int64)

    def __len__(self) -> int:
        return len(self._rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Hits, (self._rows.tobytes(),)

    def __repr__(self) -> str:
        return f"<{len(self)} hits>"


class Contact:
    """The verdict on one pair, `names`. True in an `if` when they collide."""

    __slots__ = ("_hits", "colliding", "names")

    def __init__(self, colliding: bool, names: tuple[str, str], cast: Callable[[], bytes]) -> None:
        self.colliding = colliding
        self.names = names
        self._hits: Hits | Callable[[], bytes] = cast

    @property
    def hits(self) -> Hits:
        """Cast when first read, for the poses that were checked."""
        hits = self._hits
        if not isinstance(hits, Hits):
            hits = self._hits = Hits(hits())
        return hits

    def __reduce__(self) -> tuple[Any, ...]:
        """The rays are cast now, since a copy cannot take the scene along."""
        return Contact, (self.colliding, self.names, partial(bytes, self.hits._rows.tobytes()))

    def __repr__(self) -> str:
        return f"Contact(colliding={self.colliding}, names={self.names})"

    def __bool__(self) -> bool:
        return self.colliding


@dataclass(slots=True)
class Report:
    """The pairs that collide. True in an `if` when any does."""

    contacts: list[Contact]

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self.contacts,)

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
