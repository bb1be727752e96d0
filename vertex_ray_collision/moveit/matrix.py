"""MoveIt's allowed-collision matrix, and the pair rules that have the same effect."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from ..errors import VertexRayError
from ..robot.srdf import Semantics
from ..scene.pair_rules import Rule
from .objects import SceneObject


@dataclass(frozen=True)
class Matrix:
    """Which pairs may touch. A pair's entry outranks the defaults of its two names."""

    entries: Mapping[frozenset[str], bool] = field(default_factory=dict)
    defaults: Mapping[str, bool] = field(default_factory=dict)

    @staticmethod
    def of_srdf(semantics: Semantics) -> Matrix:
        """Return the matrix that MoveIt starts with."""
        entries = {frozenset(pair): False for pair in semantics.enabled}
        entries |= {frozenset(pair): True for pair in semantics.disabled}
        return Matrix(entries, dict.fromkeys(semantics.exempt, True))

    @staticmethod
    def of_message(message: Any) -> Matrix:
        """Read an AllowedCollisionMatrix's upper triangle. Raises VertexRayError on bad lengths."""
        names, rows = message.entry_names, [row.enabled for row in message.entry_values]
        listed, values = message.default_entry_names, message.default_entry_values
        is_square = {len(rows), *map(len, rows)} == {len(names)}
        if not is_square or len(listed) != len(values):
            raise VertexRayError("its names and values differ in number; send a square one")
        defaults = dict(zip(listed, map(bool, values), strict=True))
        allows = np.array([defaults.get(name, False) for name in names], np.bool_)
        forbids = np.array([not defaults.get(name, True) for name in names], np.bool_)
        by_default = (allows[:, None] | allows) & ~(forbids[:, None] | forbids)
        table = np.array(rows, np.bool_).reshape(by_default.shape)
        places = np.argwhere(np.triu(table != by_default, 1)).tolist()  # MoveIt keeps only these
        entries = {frozenset((names[i], names[j])): bool(table[i, j]) for i, j in places}
        return Matrix(entries, defaults)

    def allows(self, a: str, b: str) -> bool:
        """Return whether two links or objects may touch."""
        if (entry := self.entries.get(frozenset((a, b)))) is not None:
            return entry
        defaults = [self.defaults[name] for name in (a, b) if name in self.defaults]
        return bool(defaults) and all(defaults)

    def without(self, ids: Collection[str]) -> Matrix:
        """Return the matrix without the entries of these objects. Their defaults stay."""
        kept = {pair: value for pair, value in self.entries.items() if pair.isdisjoint(ids)}
        return self if len(kept) == len(self.entries) else Matrix(kept, self.defaults)

    def robot_rules(
        self, ids: Mapping[str, str], attached: Mapping[str, SceneObject], check: bool
    ) -> list[Rule]:
        """Return the rules for the pairs among links and attached objects.

        Args:
            ids: MoveIt's name for each of these bodies, by the body's name.
            attached: The attached objects, by the body's name.
            check: Whether the pairs that the matrix does not allow get a rule too.
        """
        rules = []
        for a, b in combinations(ids, 2):
            first, second = attached.get(a), attached.get(b)
            if self.allows(ids[a], ids[b]):
                rules.append(Rule(a, b, False))
            elif check and not (
                (first and ids[b] in first.touch_links)
                or (second and ids[a] in second.touch_links)
                or (first and second and first.link == second.link)
            ):
                rules.append(Rule(a, b, True))
        return rules

    def world_rules(self, ids: Mapping[str, str], world: Mapping[str, str]) -> list[Rule]:
        """Return the rules that exempt the robot's bodies from world objects.

        Args:
            ids: As for `robot_rules`.
            world: The body's name for each world object, by its id.
        """
        named = {name for pair in self.entries for name in pair} | self.defaults.keys()
        listed = sorted(id for id in named if id in world)
        return [
            Rule(name, world[other], False)
            for name, id in ids.items()
            for other in (world if self.defaults.get(id) else listed)
            if self.allows(id, other)
        ]
