"""How near each pair may get. Steering keeps it at its level, and the proof above its floor."""

from collections import Counter
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Bools, Floats
from .twists import levers

Pair: TypeAlias = tuple[str, str]

_OWN_MARGIN = 2e-4  # metres kept above a pair's own pad rule, as room for the proof
_TIGHT_MARGIN = 1e-3  # the margin of a gap that is small by design, or that cannot shrink
_UNSHRINKABLE = 0.02  # metres per radian, over all joints
_ROOM = 5e-5  # between a pair that is nearer than it should be and its floor
_TOUCH = 1e-6  # the kernel counts a pair this near to its padding as colliding
_SAMPLES, _FEWEST_SAMPLES = 200, 4  # configurations in which gaps are looked at


class Anchor(NamedTuple):
    """What is remembered of a near pair, as signed distances in metres."""

    farthest: float  # that it has been since it came near
    floor: float


class Floor(NamedTuple):
    """The signed distance that a pair must stay above, in metres."""

    usual: float
    anchored: float  # lower, for a pair that was found too near


class Floors:
    """Holds pairs at their padding plus the margin and the doubt, or where they were found.

    The robot's own motion never lowers a floor, so no pair creeps closer in many small steps.
    """

    def __init__(self, scene: Snapshot, margin: float, is_movable: Bools) -> None:
        assert scene.robot is not None
        self._margin, self._is_movable, self._levers = margin, is_movable, levers(scene.robot)
        self._tight = _tight_pairs(scene, margin)
        self._anchors: dict[Pair, Anchor] = {}

    def forget(self) -> None:
        """Drops all anchors, as the robot is somewhere else now."""
        self._anchors = {}

    def anchor(self, near: Distances, doubt: Floats) -> tuple[Floats, dict[Pair, Floor]]:
        """Takes note of where the robot has been sent, and returns what `bounds` does."""
        anchors = {}
        for pair, distance, padding in zip(
            near.names, near.distances.tolist(), near.paddings.tolist(), strict=True
        ):
            farthest, floor = self._anchors.get(pair, (distance, np.inf))
            if distance <= floor + _TOUCH:  # the start, the scene or a push has put it there
                floor = _floor_below(distance, padding)
            elif distance > 2 * _ROOM:  # in contact, the proof needs fewer depths with more room
                floor = max(floor, distance - _ROOM)
            anchors[pair] = Anchor(max(farthest, distance), min(floor, padding + self._margin / 2))
        self._anchors = anchors
        return self.bounds(near, doubt, is_here=True)

    def bounds(
        self, near: Distances, doubt: Floats, is_here: bool = False
    ) -> tuple[Floats, dict[Pair, Floor]]:
        """Returns the pairs' levels, (n,), and their floors, for joints that may be `doubt` off."""
        errors = self._levers_of(near) @ doubt
        columns = near.distances, near.paddings, near.has_own_padding, self._is_narrow(near)
        rows = zip(near.names, *(c.tolist() for c in (*columns, errors)), strict=True)
        levels: dict[Pair, float] = {}
        floors = {}
        for pair, distance, padding, is_own, is_narrow, error in rows:
            margin = min(self._margin, _TIGHT_MARGIN) if is_narrow else self._margin
            level, floor = padding + margin + error, padding + margin / 2
            if is_own:
                level, floor, error = padding + _OWN_MARGIN, padding, 0.0
            lowered = floor
            if anchor := self._anchors.get(pair):
                level, lowered = min(level, anchor.farthest), min(floor, anchor.floor)
            if is_here:  # doubt that has grown must not leave the pair without room to move
                error = min(error, max(distance - floor - margin / 4, 0))
            levels[pair] = max(level, levels.get(pair, level))  # or a flat face would tilt
            floors[pair] = Floor(floor + error, lowered + error)
        return np.array([levels[pair] for pair in near.names]), floors

    def narrow(self, near: Distances) -> list[Pair]:
        """Returns the pairs that only must not touch."""
        return list(compress(near.names, self._is_narrow(near)))

    def _is_narrow(self, near: Distances) -> Bools:
        by_design = np.array([pair in self._tight for pair in near.names], np.bool_)
        return by_design | (self._levers_of(near) @ self._is_movable < _UNSHRINKABLE)

    def _levers_of(self, near: Distances) -> Floats:
        """An overlap whose depth was not measured has no gradient. Any joint may bear on it."""
        return np.where(
            near.normals.any(axis=1, keepdims=True), np.abs(near.gradients), self._levers
        )


def _floor_below(distance: float, padding: float) -> float:
    """Leaves a little room, but not so much that a pair could begin to collide or to touch."""
    passed = [(distance + mark) / 2 for mark in (0.0, padding) if distance > mark + 4 * _TOUCH]
    return max([distance - _ROOM, *passed])


def _tight_pairs(scene: Snapshot, margin: float) -> set[Pair]:
    """Returns the pairs of links that are more often within the margin than in contact.

    Links that can run into each other pass through the margin on the way to far deeper places.
    """
    assert scene.robot is not None
    near, touching = Counter[Pair](), Counter[Pair]()
    for q in scene.robot.random_configurations(_SAMPLES, seed=0):
        found = scene.distances(q, margin, obstacle_pairs=False, depths=False, beyond_padding=True)
        for pair, is_apart in zip(found.names, found.distances > found.paddings, strict=True):
            (near if is_apart else touching)[pair] += 1
    links, part_of = scene.robot.description.links, scene.robot.part_of
    return {
        pair
        for pair, count in near.items()
        if count >= max(2 * touching[pair], _FEWEST_SAMPLES)
        and all(name in links for name in pair)
        and part_of(pair[0]) == part_of(pair[1])
    }
