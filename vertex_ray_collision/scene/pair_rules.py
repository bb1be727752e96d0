"""The user's rules for pairs of bodies, and the reasons for which a pair may be skipped."""

import enum
import fnmatch
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple, TypeAlias

from .body_table import BodyTable

# For each rule that a name matches, in order: its index, and its sides as bits (1 and 2).
Matches: TypeAlias = list[tuple[int, int]]

_IGNORE, _INCLUDE, _PAD = range(3)  # as the kernel numbers them


class Ruling(enum.IntEnum):
    """What holds for a pair. The kernel knows the numbers 1 and 6."""

    CHECKED = 1
    RIGIDLY_JOINED = 2
    ADJACENT = 3
    DISABLED_IN_SRDF = 4
    SELF_COLLISION_OFF = 5
    IGNORED = 6
    BOTH_OBSTACLES = 7
    TOUCH_LINK = 8
    TOUCHING_AT_REST = 9
    ALWAYS_WITHIN_PADDING = 10
    ONLY_A_VISUAL = 11

    @property
    def words(self) -> str:
        """The ruling as it is shown to people."""
        return self.name.lower().replace("_", " ").replace("srdf", "SRDF")


class Rule(NamedTuple):
    """Two names or glob patterns, and whether the pairs between them are checked."""

    first: str
    second: str
    checked: bool


class PadRule(NamedTuple):
    """Two names or glob patterns, and the whole padding of the pairs between them, in metres."""

    first: str
    second: str
    padding: float


PairRule: TypeAlias = Rule | PadRule


def is_glob(pattern: str) -> bool:
    """Returns whether the pattern can match more than one name."""
    return any(mark in pattern for mark in "*?[")


def matches(pattern: str, names: Collection[str]) -> list[str]:
    """Returns the names that a pattern stands for. A pattern that is a name stands for only it."""
    if pattern in names:
        return [pattern]
    return fnmatch.filter(names, pattern) if is_glob(pattern) else []


class RuleBook:
    """Rules, indexed so that one name is matched without a look at other bodies. Immutable."""

    def __init__(self, rules: tuple[PairRule, ...], bodies: BodyTable) -> None:
        self.rules = rules
        self._uses: dict[str, Matches] = {}
        for index, rule in enumerate(rules):
            self._uses.setdefault(rule.first, []).append((index, 1))
            self._uses.setdefault(rule.second, []).append((index, 2))
        self._globs = [text for text in self._uses if is_glob(text) and text not in bodies]

    def depends_on(self, name: str) -> bool:
        """Returns whether a pattern changes its meaning as a body of this name comes or goes."""
        return name in self._uses and is_glob(name)

    def matches(self, *names: str) -> Matches:
        """Returns the rules that a body's name, or any of several, matches."""
        if not self.rules:
            return []
        globs = [glob for glob in self._globs for name in names if fnmatch.fnmatchcase(name, glob)]
        sides = defaultdict[int, int](int)
        for pattern in (*names, *globs):
            for index, side in self._uses.get(pattern, ()):
                sides[index] |= side
        return sorted(sides.items())

    def all_matches(self, bodies: BodyTable) -> dict[int, Matches]:
        """Returns the matches, by slot, of each body that has any."""
        names = {name for pattern in self._uses for name in matches(pattern, bodies)}
        return {bodies.entry(name).slot: self.matches(name) for name in names}

    def for_kernel(self) -> list[tuple[int, float]]:
        """Returns each rule's effect and padding."""
        return [
            (_PAD, rule.padding)
            if isinstance(rule, PadRule)
            else (_INCLUDE if rule.checked else _IGNORE, 0.0)
            for rule in self.rules
        ]
