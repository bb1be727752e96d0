"""How near each pair may get, and the proof that a line in joint space keeps to that."""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from ..kernel import _native
from ..scene.distances import Distances
from ..scene.pair_rules import PadRule, RuleBook
from ..scene.results import Motion
from ..scene.snapshot import Snapshot
from ..values import Floats

Pair: TypeAlias = tuple[str, str]

OWN_MARGIN = 2e-4  # metres kept above a pair's own pad rule, as room for the proof
_ROOM = 5e-5  # the same for a pair that is nearer than it should be
_RESOLUTION = 1e-5  # of the proof
_TOUCH = 1e-6  # the kernel counts a pair this near to its padding as colliding


class Anchor(NamedTuple):
    """What a pair inside its margin is held to, as signed distances in metres."""

    level: float  # the farthest that it has been since it got there; steering keeps to this
    floor: float  # the proof keeps it above this


class Floors:
    """Holds pairs to their padding plus half the margin, or to where they were found if nearer.

    The robot's own motion never lowers a floor, so no pair creeps closer in many small steps.
    """

    def __init__(self, margin: float) -> None:
        self._margin = margin
        self._anchors: dict[Pair, Anchor] = {}
        self._lowered: dict[Pair, float] = {}  # the floors that are below the usual ones
        self._padded: tuple[Snapshot, dict[Pair, float], Snapshot] | None = None

    def forget(self) -> None:
        """Drops all anchors, as the robot is somewhere else now."""
        self._anchors, self._lowered = {}, {}

    def anchor(self, near: Distances) -> None:
        """Takes note of where the robot is. `near` must hold every pair inside its margin."""
        anchors, lowered = {}, {}
        rows = near.distances.tolist(), near.paddings.tolist(), near.has_own_padding.tolist()
        for pair, distance, padding, is_own in zip(near.names, *rows, strict=True):
            usual = self._usual(padding, is_own)
            old = self._anchors.get(pair)
            if distance >= usual.level:
                anchors[pair] = usual
                continue
            if old is None or distance <= min(old.floor, usual.floor) + _TOUCH:
                # It was put there: by the start, a change of the scene, or a robot that strayed.
                floor = _floor_below(distance, padding)
                new = Anchor(distance, usual.floor if distance > usual.floor + _TOUCH else floor)
            else:
                level = min(max(old.level, distance), usual.level)
                new = Anchor(
                    level, min(max(old.floor, _floor_below(distance, padding)), usual.floor)
                )
            anchors[pair] = new
            if new.floor < usual.floor:
                lowered[pair] = new.floor
        self._anchors, self._lowered = anchors, lowered

    def levels(self, near: Distances) -> tuple[Floats, Floats]:
        """Returns the level and the floor of each of these pairs, (n,) each."""
        rows = zip(near.names, near.paddings.tolist(), near.has_own_padding.tolist(), strict=True)
        held = [self._anchors.get(pair) or self._usual(padding, own) for pair, padding, own in rows]
        table = np.array(held).reshape(-1, 2)
        return table[:, 0], table[:, 1]

    def prove(self, scene: Snapshot, start: Floats, end: Floats, timeout: float) -> Motion:
        """Checks that every pair stays above its floor on the straight line from start to end."""
        cached = self._padded
        if cached is None or cached[0] is not scene or cached[1] != self._lowered:
            cached = self._padded = scene, self._lowered, self._pad(scene)
        return cached[2].check_path(np.array([start, end]), _RESOLUTION, timeout, escape=True)

    def _usual(self, padding: float, is_own: bool) -> Anchor:
        if is_own:
            return Anchor(padding + OWN_MARGIN, padding)
        return Anchor(padding + self._margin, padding + self._margin / 2)

    def _pad(self, scene: Snapshot) -> Snapshot:
        """Returns the scene with each pair's floor as its padding.

        A SceneBuilder would decide anew which links touch by design; here the pairs must stay.
        """
        kernel, options, half = _native.WorldBuilder(scene.world), scene.options, self._margin / 2
        kernel.set_options(
            options.for_kernel(), options.padding + half, options.robot_padding + half
        )
        if self._lowered:
            rules = [PadRule(*pair, floor) for pair, floor in self._lowered.items()]
            book = RuleBook((*scene.rules, *rules), scene.table)
            kernel.set_rules(book.for_kernel(), book.all_matches(scene.table))
        return replace(scene, world=kernel.build())


def _floor_below(distance: float, padding: float) -> float:
    """Leaves a little room, but not so much that a pair could begin to collide or to touch."""
    passed = [(distance + mark) / 2 for mark in (0.0, padding) if distance > mark + 4 * _TOUCH]
    return max([distance - _ROOM, *passed])
