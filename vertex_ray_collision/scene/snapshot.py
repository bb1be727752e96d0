"""A layout with a pose for each body, and the queries on it. Immutable, so threads may share it."""

import math
import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from .. import values
from ..geometry.poses import IDENTITY
from ..kernel import _native
from ..values import Bools, Floats
from .layout import Layout
from .results import Clearance, Contact, Motion

MOTION_MARGIN = 1e-4  # metres: a motion that comes this close counts as touching


class Snapshot:
    """Where a query takes joint values `q`, None means the links' poses as given here.

    Bodies that are not `known` take part in no pair; whoever passes any must not call the rest
    of the scene clear.
    """

    def __init__(
        self, layout: Layout, poses: Floats, known: Bools | None = None, base: Floats = IDENTITY
    ) -> None:
        self.layout = layout
        self.poses = poses
        self.known = np.ones(len(poses), dtype=bool) if known is None else known
        self.world = _native.World(layout.model, poses, self.known, np.ascontiguousarray(base))

    def contacts(self, q: Floats | None = None) -> list[Contact]:
        """The pairs that collide."""
        names, hits = self.layout.names, self.world.hits
        return [
            Contact(True, (names[a], names[b]), partial(hits, q, a, b))
            for a, b in self.world.contacts(q)
        ]

    def nearest(self, q: Floats | None, limit: float, count: int) -> list[Clearance]:
        """The `count` nearest pairs within `limit`, nearest first, whatever the method."""
        return [_named(row, self.layout.names) for row in self.world.nearest(q, limit, count)]

    def clearance(self, q: Floats | None, limit: float) -> Clearance:
        """The nearest pair within `limit`."""
        return clearance(self.world, self.layout.names, q, limit)

    def check_configurations(self, qs: Floats, threads: int | None) -> Bools:
        """Whether each row collides."""
        if threads is None:
            threads = _usable_cores() if len(qs) > 1 else 1
        else:
            threads = int(values.number(threads, "threads", 1, 4096))
        return np.frombuffer(bytearray(self.world.check_batch(qs, len(qs), threads)), np.bool_)

    def check_path(self, path: Floats, margin: float, timeout: float) -> Motion:
        """Straight lines in joint space from each row to the next."""
        margin = values.number(margin, "margin", 1e-5, 1)
        timeout = values.number(timeout, "timeout", 0, math.inf)
        if (impact := self.world.first_impact(path, len(path), margin, timeout)) is None:
            return Motion(False)
        a, b, segment, fraction = impact
        return Motion(True, fraction, (self.layout.names[a], self.layout.names[b]), segment)

    def sweep(self, before: "Snapshot") -> dict[tuple[str, str], float]:
        """The pairs that touch on the way from `before`, each with its first fraction."""
        names, fractions = self.layout.names, dict[tuple[str, str], float]()
        for a, b, _, fraction in self.world.sweep(before.world, MOTION_MARGIN):
            pair = names[a], names[b]
            fractions[pair] = min(fraction, fractions.get(pair, 1.0))
        return fractions


def clearance(
    world: _native.World, names: Sequence[str], q: Floats | None, limit: float
) -> Clearance:
    """The nearest pair within `limit`, or else the limit itself."""
    limit = values.number(limit, "limit", 0, math.inf)
    rows = world.nearest(q, limit, 1)
    return _named(rows[0], names) if rows else Clearance(limit)


def _named(row: tuple[int, int, float, bytes], names: Sequence[str]) -> Clearance:
    a, b, distance, points = row
    return Clearance(distance, (names[a], names[b]), np.frombuffer(points).reshape(2, 3))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
