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
from .twists import chain_frame

Pair: TypeAlias = tuple[str, str]

OWN_MARGIN = 2e-4  # metres kept above a pair's own pad rule, as room for the proof
_ROOM = 5e-5  # the same for a pair that is nearer than it should be
_DIP = 1e-3  # a pair found less than this below its level is steered back, as it may be noise
_RESOLUTION = 1e-5  # of the proof
_OPEN_RESOLUTION = 1e-3  # of the quick proof that is tried first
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
        self._unmoved: dict[Pair, float] = {}  # the floors of those at the margin that stand still
        self._has_moving_anchor = False
        self._to_floors, self._to_margins = _Padded(margin / 2), _Padded(margin)

    def forget(self) -> None:
        """Drops all anchors, as the robot is somewhere else now."""
        self._anchors, self._lowered, self._unmoved = {}, {}, {}
        self._has_moving_anchor = False

    def anchor(self, near: Distances) -> None:
        """Takes note of where the robot is. `near` must hold every pair inside its margin."""
        anchors, lowered, unmoved = {}, {}, {}
        self._has_moving_anchor = False
        rows = near.distances.tolist(), near.paddings.tolist(), near.has_own_padding.tolist()
        moves = (np.abs(near.gradients).max(axis=1) > 1e-12).tolist()
        for pair, distance, padding, is_own, is_moved in zip(near.names, *rows, moves, strict=True):
            usual = self._usual(padding, is_own)
            old = self._anchors.get(pair)
            if distance >= usual.level:
                new = usual
            elif old is None or distance <= min(old.floor, usual.floor) + _TOUCH:
                # It was put there: by the start, a change of the scene, or a robot that strayed.
                floor = _floor_below(distance, padding)
                level = old.level if old and distance > old.level - _DIP else distance
                new = Anchor(level, usual.floor if distance > usual.floor + _TOUCH else floor)
            else:
                # In contact the floor stays: the proof needs fewer depths the more room it has.
                floor = distance - _ROOM if distance > 2 * _ROOM else old.floor
                level = min(max(old.level, distance), usual.level)
                new = Anchor(level, min(max(old.floor, floor), usual.floor))
            anchors[pair] = new
            if new.floor < usual.floor:
                lowered[pair] = new.floor
            if distance < usual.level + _OPEN_RESOLUTION and is_moved:
                self._has_moving_anchor = True
            elif distance < usual.level + _OPEN_RESOLUTION:
                unmoved[pair] = new.floor
        self._anchors, self._lowered, self._unmoved = anchors, lowered, unmoved

    @property
    def has_lowered(self) -> bool:
        """Whether any pair was nearer than its usual floor when last measured."""
        return bool(self._lowered)

    def levels(self, near: Distances) -> tuple[Floats, Floats]:
        """Returns the level and the floor of each of these pairs, (n,) each."""
        rows = zip(near.names, near.paddings.tolist(), near.has_own_padding.tolist(), strict=True)
        held = [self._anchors.get(pair) or self._usual(padding, own) for pair, padding, own in rows]
        table = np.array(held).reshape(-1, 2)
        return table[:, 0], table[:, 1]

    def prove(self, scene: Snapshot, start: Floats, end: Floats, timeout: float) -> Motion:
        """Checks that every pair stays above its floor on the straight line from start to end."""
        padded = self._to_floors.of(scene, self._lowered)
        return padded.check_path(np.array([start, end]), _RESOLUTION, timeout, escape=True)

    def is_open(self, scene: Snapshot, start: Floats, end: Floats, timeout: float) -> bool:
        """Returns whether the line is proved to keep the whole margin, which needs no steering.

        Pairs that no joint moves, such as a base on its table, need only keep to their floors.
        """
        if self._has_moving_anchor:
            return False
        rigid = {pair: floor for pair, floor in self._unmoved.items() if _is_rigid(scene, pair)}
        padded = self._to_margins.of(scene, rigid)
        return not padded.check_path(np.array([start, end]), _OPEN_RESOLUTION, timeout)

    def _usual(self, padding: float, is_own: bool) -> Anchor:
        if is_own:
            return Anchor(padding + OWN_MARGIN, padding)
        return Anchor(padding + self._margin, padding + self._margin / 2)


class _Padded:
    """Gives a scene with more padding for all pairs, and with a whole padding for some."""

    def __init__(self, extra: float) -> None:
        self._extra = extra
        self._last: tuple[Snapshot, dict[Pair, float], Snapshot] | None = None

    def of(self, scene: Snapshot, paddings: dict[Pair, float]) -> Snapshot:
        """A SceneBuilder would decide anew which links touch by design; here the pairs stay."""
        if self._last and self._last[0] is scene and self._last[1] == paddings:
            return self._last[2]
        kernel, options, extra = _native.WorldBuilder(scene.world), scene.options, self._extra
        kernel.set_options(
            options.for_kernel(), options.padding + extra, options.robot_padding + extra
        )
        if paddings:
            rules = [PadRule(*pair, padding) for pair, padding in paddings.items()]
            book = RuleBook((*scene.rules, *rules), scene.table)
            kernel.set_rules(book.for_kernel(), book.all_matches(scene.table))
        self._last = scene, paddings, replace(scene, world=kernel.build())
        return self._last[2]


def _is_rigid(scene: Snapshot, pair: Pair) -> bool:
    """A pair without a gradient may still part and close again, or be put together anew."""
    a, b = pair
    return a in scene and b in scene and chain_frame(scene, a) == chain_frame(scene, b)


def _floor_below(distance: float, padding: float) -> float:
    """Leaves a little room, but not so much that a pair could begin to collide or to touch."""
    passed = [(distance + mark) / 2 for mark in (0.0, padding) if distance > mark + 4 * _TOUCH]
    return max([distance - _ROOM, *passed])
