"""Which pairs of bodies are checked, and why the others are not."""

import enum
import fnmatch
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..robot.robot import Robot
from .body import Body, Role


class Ruling(enum.IntEnum):
    """What holds for a pair."""

    NO_PAIR = 0  # the table's diagonal and what lies below it
    CHECKED = 1
    RIGIDLY_JOINED = 2
    ADJACENT = 3
    DISABLED_IN_SRDF = 4
    SELF_COLLISION_OFF = 5
    IGNORED = 6
    BOTH_OBSTACLES = 7

    @property
    def words(self) -> str:
        """For people."""
        return self.name.lower().replace("_", " ").replace("srdf", "SRDF")


class Rule(NamedTuple):
    """Two names or glob patterns, and whether the pairs between them are checked."""

    first: str
    second: str
    checked: bool


def is_glob(pattern: str) -> bool:
    """Whether the pattern can match more than one name."""
    return any(mark in pattern for mark in "*?[")


def matches(pattern: str, index: dict[str, int]) -> list[int]:
    """The indices of the names that a name or pattern stands for."""
    if pattern in index:
        return [index[pattern]]
    return [index[name] for name in fnmatch.filter(index, pattern)] if is_glob(pattern) else []


def rulings(
    bodies: Sequence[Body], robot: Robot | None, self_collision: bool, rules: Iterable[Rule]
) -> NDArray[np.uint8]:
    """The Ruling for bodies i < j at [i, j]. Obstacles must come last, and later rules win.

    The table stops after the last row that can hold a checked pair, so many obstacles stay cheap.
    """
    index = {body.name: i for i, body in enumerate(bodies)}
    held = sum(body.role is not Role.OBSTACLE for body in bodies)
    matched = [(matches(a, index), matches(b, index), checked) for a, b, checked in rules]
    asked = [min(max(a), max(b)) + 1 for a, b, checked in matched if checked and a and b]
    table = np.full((max([held, *asked]), len(bodies)), Ruling.CHECKED, np.uint8)
    table[held:] = Ruling.BOTH_OBSTACLES
    table[:held, :held] = _robot_rulings(bodies[:held], robot, self_collision)
    for a, b, checked in matched:
        for rows, columns in ((a, b), (b, a)):
            cells = np.ix_([row for row in rows if row < len(table)], columns)
            table[cells] = Ruling.CHECKED if checked else Ruling.IGNORED
    return np.triu(table, 1)


def _robot_rulings(
    bodies: Sequence[Body], robot: Robot | None, self_collision: bool
) -> NDArray[np.uint8]:
    table = np.full((len(bodies), len(bodies)), Ruling.CHECKED, np.uint8)
    if not self_collision:
        table[:] = Ruling.SELF_COLLISION_OFF
        return table

    # A rigid group is named after its topmost link; a holder outside the URDF is its own.
    group_of: dict[str, str] = {}
    group_above: dict[str, str] = {}
    for joint in robot.description.joints if robot else ():
        parent = group_of.get(joint.parent, joint.parent)
        if joint.type == "fixed":
            group_of[joint.child] = parent
        else:
            group_above[joint.child] = parent
    members: dict[str, list[int]] = {}
    for i, body in enumerate(bodies):
        members.setdefault(group_of.get(body.holder, body.holder), []).append(i)
    for group, own in members.items():
        table[np.ix_(own, own)] = Ruling.RIGIDLY_JOINED
        while group in group_above:  # up to the first group that has geometry of its own
            group = group_above[group]
            above = members.get(group, [])
            table[np.ix_(own, above)] = table[np.ix_(above, own)] = Ruling.ADJACENT
            if any(bodies[i].role is Role.LINK for i in above):
                break

    if robot:
        links = {body.name: i for i, body in enumerate(bodies) if body.role is Role.LINK}
        exempt = [links[name] for name in robot.semantics.exempt if name in links]
        for cells in (np.ix_(exempt, [*links.values()]), np.ix_([*links.values()], exempt)):
            table[cells] = Ruling.DISABLED_IN_SRDF
        for pairs, ruling in (
            (robot.semantics.enabled, Ruling.CHECKED),
            (robot.semantics.disabled, Ruling.DISABLED_IN_SRDF),
        ):
            for a, b in pairs:
                if a in links and b in links:
                    table[links[a], links[b]] = table[links[b], links[a]] = ruling
    return table
