"""The pairs that a status lists, of which each tick measures again only as much as it must."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..wire.cdr import SECOND
from ..wire.diagnostics import Entry, Level
from .verdict import COLLISION, Verdict

# A depth costs many times what a distance does, and cannot change the verdict of collision.
DEPTH_PERIOD = SECOND // 10
# For the pairs behind the nearest. At the default rate, that is every tick.
LIST_PERIOD = SECOND // 40

Pair: TypeAlias = tuple[str, str]


@dataclass(eq=False)
class NearPair:
    """One row of a Distances, in the `snapshot` of a verdict with this `stamp`."""

    snapshot: Snapshot
    stamp: int
    collides: bool
    names: Pair
    distance: float
    points: list[list[float]]
    normal: list[float]
    padding: float

    @cached_property
    def entry(self) -> Entry:
        """Its entry in a status of that snapshot."""
        values = {
            "body_a": self.names[0],
            "body_b": self.names[1],
            "distance": f"{0.0 if self.collides else max(self.distance, 0.0):.6f}",
            "point_a": _text_of(self.points[0]),
            "point_b": _text_of(self.points[1]),
            "normal": _text_of(self.normal),
            "signed_distance": f"{self.distance:.6f}",
            "padding": f"{self.padding:.6f}",
        }
        level, message = (Level.ERROR, COLLISION) if self.collides else (Level.WARN, "near")
        return Entry(level, " ".join(self.names), message, values)

    @cached_property
    def dated_entry(self) -> Entry:
        """Its entry in a later status."""
        return self.date(self.entry)

    def date(self, entry: Entry) -> Entry:
        """Return an entry with the time of this pair's poses."""
        return entry._replace(values={**entry.values, "measured": f"{self.stamp / SECOND:.6f}"})


class Wanted(NamedTuple):
    """The colliding pairs of one kind, and the `others` nearest ones within `limit`."""

    is_self: bool
    colliding: frozenset[Pair]
    others: int
    limit: float
    names_version: int


class NearPairs(NamedTuple):
    """The self pairs, or those with an obstacle, nearest first.

    Attributes:
        snapshot: The one in which they were last all measured, at the steady `time`.
    """

    wanted: Wanted
    pairs: list[NearPair]
    snapshot: Snapshot
    time: int

    @property
    def least(self) -> float:
        """The smallest signed distance, at most the limit."""
        return min(self.pairs[0].distance, self.wanted.limit) if self.pairs else self.wanted.limit


def near_pairs(verdict: Verdict, wanted: Wanted, last: NearPairs | None, now: int) -> NearPairs:
    """Return the wanted pairs. Some may be those of `last`, if the same ones collide.

    The nearest pair is always the verdict's own, unless it overlaps in a collision.
    """
    if last and last.wanted == wanted:
        age, overlaps = now - last.time, wanted.colliding and last.least < 0
        is_still = {last.snapshot, *(it.snapshot for it in last.pairs[:1])} == {verdict.snapshot}
        if is_still or (overlaps and age < DEPTH_PERIOD):
            return last
        if age < LIST_PERIOD and (pairs := _with_new_nearest(verdict, last)):
            return last._replace(pairs=pairs)
    return NearPairs(wanted, _measure(verdict, wanted), verdict.placed, now)


def _with_new_nearest(verdict: Verdict, last: NearPairs) -> list[NearPair] | None:
    """Return None unless the nearest pair has stayed the nearest."""
    if len(last.pairs) < 2 or last.wanted.colliding:
        return None
    first, *rest = last.pairs
    nearest = _measure(verdict, last.wanted._replace(others=1, limit=max(rest[0].distance, 0)))
    is_in_order = nearest and nearest[0].distance <= rest[0].distance
    return nearest + rest if is_in_order and nearest[0].names == first.names else None


def _measure(verdict: Verdict, wanted: Wanted) -> list[NearPair]:
    is_self, colliding, others, limit, _ = wanted
    if not (colliding or others):
        return []
    distances = partial(verdict.placed.distances, self_pairs=is_self, obstacle_pairs=not is_self)
    found = _rows(verdict, colliding, distances(None, limit, count=others + len(colliding)))
    near = [pair for pair in found if not pair.collides][:others]
    if colliding.difference((pair.names for pair in found), verdict.swept):  # padded beyond that
        found += _rows(verdict, colliding, distances(None, 0, beyond_padding=True))
    touching = {pair.names: pair for pair in found if pair.collides}
    return sorted([*touching.values(), *near], key=lambda pair: pair.distance)


def _rows(verdict: Verdict, colliding: frozenset[Pair], found: Distances) -> list[NearPair]:
    columns = found.distances, found.points, found.normals, found.paddings
    rows = zip(found.names, *(column.tolist() for column in columns), strict=True)
    return [NearPair(verdict.placed, verdict.stamp, row[0] in colliding, *row) for row in rows]


def _text_of(vector: list[float]) -> str:
    return "{:.6f} {:.6f} {:.6f}".format(*vector).replace("-0.000000", "0.000000")
