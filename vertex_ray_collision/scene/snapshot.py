"""A scene at one moment, and the queries on it. Immutable, so threads may share it."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from .. import values
from ..kernel import _native
from ..robot.robot import Robot
from ..values import Bools, Floats, Ints
from .body import Body, Role
from .body_table import BodyTable
from .distances import Distances, unpack
from .encounters import Drift, Drifts, Encounter, Piece
from .options import Options
from .pair_rules import PairRule, RuleBook, Ruling
from .results import Clearance, Contact, Motion
from .self_pairs import SelfPairs

if TYPE_CHECKING:
    from .builder import SceneBuilder

MOTION_MARGIN = 1e-4  # metres: a motion that comes this close counts as touching


@dataclass(eq=False, repr=False)
class Snapshot:
    """What a SceneBuilder held at one moment.

    Where a query takes joint values `q`, None means that each body is where it was placed. A body
    without a pose takes part in no pair, so whoever leaves any must not call the rest clear.
    """

    world: _native.World
    table: BodyTable
    robot: Robot | None
    options: Options
    base: Floats
    rule_book: RuleBook
    self_pairs: SelfPairs

    def __contains__(self, name: object) -> bool:
        return name in self.table

    def body(self, name: str) -> Body:
        """Returns the body of this name."""
        return self.table[name]

    def pose(self, name: str) -> Floats | None:
        """Returns where a body was placed, world from body, if anywhere."""
        entry = self.table.entry(values.choice(name, "body", self.table))
        return to_pose(self.world.pose(entry.slot))

    def names(self, a: int, b: int) -> tuple[str, str]:
        """Returns the names of a pair that the kernel gave as slots."""
        return self.table.name(a), self.table.name(b)

    @property
    def rules(self) -> tuple[PairRule, ...]:
        """The rules for pairs; later ones win."""
        return self.rule_book.rules

    @cached_property
    def bodies(self) -> list[Body]:
        """The robot's bodies and then the obstacles, each in the order in which they were added."""
        added = (entry.body for entry in self.table.entries)
        return self.robot_bodies + [body for body in added if body.role is Role.OBSTACLE]

    @property
    def robot_bodies(self) -> list[Body]:
        """The links and carried objects, in order."""
        return self.table.robot_bodies

    @cached_property
    def pair_count(self) -> int:
        """The number of pairs that are checked."""
        return self.world.pair_count()

    def pairs(self, ruling: Ruling = Ruling.CHECKED) -> list[tuple[str, str]]:
        """Returns the checked pairs, or those with a robot's body that one ruling skips."""
        slots = np.frombuffer(self.world.pairs(int(ruling)), np.uint32).reshape(-1, 2)
        return [self.names(a, b) for a, b in slots.tolist()]

    def skipped(self) -> Iterator[tuple[tuple[str, str], Ruling]]:
        """Yields each pair that is not checked, and why, except those of two obstacles."""
        for ruling in Ruling:
            if ruling not in (Ruling.CHECKED, Ruling.BOTH_OBSTACLES):
                yield from ((pair, ruling) for pair in self.pairs(ruling))

    def partners(self, names: Iterable[str]) -> set[str]:
        """Returns the names of the bodies that are checked against any of these."""
        found = np.flatnonzero(np.frombuffer(self.world.partners(self._slots(names)), np.uint8))
        return set(map(self.table.name, found.tolist()))

    def focused(self, moved: Iterable[str], across: Iterable[str] = ()) -> Snapshot:
        """Returns a view for distances and motions, in which only some pairs count. Do not edit it.

        Those have a body among `moved`, and exactly one among `across` if that has any.
        """
        return replace(self, world=self.world.focused(self._slots(moved), self._slots(across)))

    def edit(self) -> SceneBuilder:
        """Returns a new, independent builder that starts from this snapshot."""
        from .builder import SceneBuilder  # which makes snapshots, and so imports this module

        return SceneBuilder.starting_from(self)

    def contacts(self, q: Floats | None = None) -> list[Contact]:
        """Returns the pairs that collide."""
        name, hits = self.table.name, self.world.hits
        return [
            Contact(True, (name(a), name(b)), partial(hits, q, a, b))
            for a, b in self.world.contacts(q)
        ]

    def clearance(self, q: Floats | None, limit: float) -> Clearance:
        """Returns the nearest pair within `limit`."""
        return clearance(self.world, self.table.name, q, limit)

    def distances(
        self,
        q: Floats | None,
        limit: float,
        *,
        count: int | None = None,
        self_pairs: bool = True,
        obstacle_pairs: bool = True,
        depths: bool = True,
        beyond_padding: bool = False,
        timeout: float = math.inf,
    ) -> Distances:
        """Returns the signed distances of the checked pairs within a limit, whatever the method.

        Args:
            q: Joint values. Without them, the gradients have no columns.
            limit: The largest distance, in metres.
            count: Keeps only this many of the nearest pairs, which is faster.
            self_pairs: Whether to measure pairs of links and carried objects.
            obstacle_pairs: Whether to measure pairs with an obstacle.
            depths: If false, pairs that overlap are at 0, with a zero normal and gradient.
            beyond_padding: Whether a pair's padding, if positive, is added to its limit.
            timeout: After this many seconds, VertexRayError is raised.
        """
        names, rows, gradients = self.world.distances(
            q,
            values.number(limit, "limit", 0, math.inf),
            sys.maxsize if count is None else count,
            self_pairs,
            obstacle_pairs,
            depths,
            beyond_padding,
            values.number(timeout, "timeout", 0, math.inf),
            self.table.pair_names,
        )
        return unpack(names, rows, gradients, 0 if q is None else len(q))

    def clearances(self, qs: Floats, limit: float, threads: int | None) -> Floats:
        """Returns the smallest signed distance for each row of joint values, at most `limit`."""
        limit = values.number(limit, "limit", 0, math.inf)
        least = self.world.clearances(qs, len(qs), limit, _thread_count(threads, len(qs)))
        return np.frombuffer(bytearray(least))

    def check_configurations(self, qs: Floats, threads: int | None) -> Bools:
        """Returns whether each row of joint values collides."""
        colliding = self.world.check_batch(qs, len(qs), _thread_count(threads, len(qs)))
        return np.frombuffer(bytearray(colliding), np.bool_)

    def check_motions(
        self, ends: Floats, margin: float, escape: bool, threads: int | None
    ) -> Bools:
        """Returns whether each straight motion collides. `ends` is (n, 2, joints)."""
        margin, escape = _margin(margin), values.flag(escape, "escape")
        threads = _thread_count(threads, len(ends))
        colliding = self.world.check_motions(ends, len(ends), margin, escape, threads)
        return np.frombuffer(bytearray(colliding), np.bool_)

    def check_path(
        self,
        path: Floats,
        margin: float,
        timeout: float,
        escape: bool = False,
        degree: int = 1,
        *,
        extra_padding: float = 0.0,
        floors: Mapping[tuple[str, str], float] | None = None,
        speeds: Mapping[str, float] | None = None,
        duration: float = 1.0,
    ) -> Motion:
        """Checks the straight lines from each row to the next, or Bezier curves of a `degree`.

        Args:
            extra_padding: Metres that this query adds to each pair without a `pad` rule.
            floors: The whole padding that some pairs have in this query, in metres.
            speeds: How fast some bodies may move by themselves, in any direction, in m/s.
            duration: The seconds for which they may. The path must clear all that they can reach.
        """
        margin, escape = _margin(margin), values.flag(escape, "escape")
        timeout = values.number(timeout, "timeout", 0, math.inf)
        entry = self.table.entry
        rows = self._floor_rows(floors or {})
        travel = [(entry(name).slot, speed * duration) for name, speed in (speeds or {}).items()]
        impact = self.world.first_impact(
            path, len(path), margin, timeout, escape, degree, extra_padding, rows, travel
        )
        if impact is None:
            return Motion(False)
        a, b, segment, fraction = impact
        return Motion(True, fraction, self.names(a, b), segment)

    def unseparated(
        self,
        first: Floats,
        second: Floats,
        extra_padding: float,
        floors: Mapping[tuple[str, str], float],
        doubt: Floats,
        error: float,
    ) -> list[tuple[str, str]]:
        """Returns the pairs that no planes show apart, wherever two arms are on a path each.

        The paths start alike. `extra_padding` and `floors` are those of `check_path`.

        Args:
            doubt: By how much each joint may be off. A pair with neither a floor nor a `pad` rule
                also keeps as much of that as bears on it, and at most `error` metres.
        """
        paths, rows = (first, len(first), second, len(second)), self._floor_rows(floors)
        left = self.world.unseparated(*paths, extra_padding, rows, doubt, error)
        return [self.names(a, b) for a, b in left]

    def travels(self, place: Floats, path: Floats) -> dict[str, float]:
        """Returns how far at most the bodies that a path moves get from where `place` has them."""
        found = self.world.travels(place, path, len(path))
        return {self.table.name(slot): metres for slot, metres in found.items()}

    def displaced(self, before: Snapshot) -> tuple[list[Piece], Floats, Floats]:
        """Returns what no joint moves, and has changed since `before` or is new.

        With the pieces come their poses, (n, 4, 4), and how far they reach from those, (n,).
        """
        keys, poses, radii = self.world.displaced(before.world)
        rows = np.frombuffer(keys, np.uint32).reshape(-1, 2).tolist()
        pieces = [(self.table.name(slot), index) for slot, index in rows]
        return pieces, np.frombuffer(poses).reshape(-1, 4, 4), np.frombuffer(radii)

    def encounters(
        self,
        times: Floats,
        places: Floats,
        is_guarded: Bools,
        heading: Floats,
        drifts: Drifts,
        *,
        padding: float,
        rest_speed: float,
        watch: float,
        timeout: float,
    ) -> list[Encounter]:
        """Returns what drifts and unguarded joints can bring together, to within 2 mm.

        A pair that is within its padding already counts once it gets nearer. One that may touch
        never does.

        Args:
            times: Rising seconds from 0, at which the joints are at the `places`.
            heading: The joint velocities that are commanded.
            padding: Metres that are added to each pair without a `pad` rule.
            rest_speed: The m/s up to which a body counts as standing.
            watch: The seconds for which even a pair that stands is followed.
        """
        keys = [(self.table.entry(name).slot, index) for name, index in drifts.pieces]
        rows = [drift.row() for drift in (drifts.base or Drift(), *drifts.pieces.values())]
        slots, numbers = self.world.encounters(
            *(places, times, is_guarded, heading, np.array(keys, np.uint32), np.array(rows)),
            *(padding, rest_speed, watch, timeout),
        )
        found = np.frombuffer(numbers).reshape(-1, 6)
        return [
            Encounter(self.names(a, b), row[0], row[1], row[2], row[3:])
            for (a, b), row in zip(slots, found, strict=True)
        ]

    def sweep(self, before: Snapshot) -> dict[tuple[str, str], float]:
        """Returns the pairs that touch on the way from `before`, each with its first fraction.

        Both snapshots come from one builder. A body that has no pose in `before` stands still.
        """
        fractions: dict[tuple[str, str], float] = {}
        for a, b, _, fraction in self.world.sweep(before.world, MOTION_MARGIN):
            pair = self.names(a, b)
            fractions[pair] = min(fraction, fractions.get(pair, 1.0))
        return fractions

    def _floor_rows(self, floors: Mapping[tuple[str, str], float]) -> list[tuple[int, int, float]]:
        entry = self.table.entry
        return [(entry(a).slot, entry(b).slot, floor) for (a, b), floor in floors.items()]

    def _slots(self, names: Iterable[str]) -> Ints:
        return np.array([self.table.entry(name).slot for name in names], np.int64)


def to_pose(from_kernel: bytes | None) -> Floats | None:
    """Returns the read-only 4x4 array that these bytes hold, if any."""
    return None if from_kernel is None else np.frombuffer(from_kernel).reshape(4, 4)


def clearance(
    world: _native.World, name_of: Callable[[int], str], q: Floats | None, limit: float
) -> Clearance:
    """Returns the nearest pair within `limit`, or else the limit itself."""
    limit = values.number(limit, "limit", 0, math.inf)
    rows = world.nearest(q, limit, 1)
    if not rows:
        return Clearance(limit)
    a, b, distance, points = rows[0]
    return Clearance(distance, (name_of(a), name_of(b)), np.frombuffer(points).reshape(2, 3))


def _margin(value: float) -> float:
    return values.number(value, "margin", 1e-5, 1)


def _thread_count(threads: int | None, rows: int) -> int:
    if threads is not None:
        return int(values.number(threads, "threads", 1, 4096))
    if rows <= 1:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
