"""Finds the pairs across a joint that touch by design."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ..kernel import _native
from ..robot.robot import Robot
from ..values import Floats
from .body import Body, put_body
from .options import Options
from .pair_rules import RuleBook, Ruling

IndexPair = tuple[int, int]

_STEPS = 47  # over a joint's range; a prime, so that no symmetry of a part hides between them
_FAR = 1e3  # metres that stand for the range of a slide without limits


def touching_pairs(
    bodies: Mapping[int, Body],
    pairs: Collection[IndexPair],
    robot: Robot,
    options: Options,
    book: RuleBook,
) -> dict[IndexPair, Ruling]:
    """Returns those pairs that touch at rest, or stay within their padding wherever the joint is.

    `bodies` holds the pairs' bodies by index, in order, and each pair has its lower index first.
    """
    zero, rest = np.zeros(len(robot.joint_names)), robot.rest
    unpadded = _PairChecker({i: replace(body, padding=0.0) for i, body in bodies.items()}, robot)
    touching = unpadded.colliding(pairs, zero)
    if rest.any():
        touching |= unpadded.colliding(pairs, rest)

    padded = _PairChecker(bodies, robot, options.robot_padding, book)
    staying = set(pairs) - touching
    staying = padded.colliding(staying, rest)
    for q in _whole_range(robot) if staying else ():
        staying = padded.colliding(staying, q)
        if not staying:
            break
    rulings = dict.fromkeys(touching, Ruling.TOUCHING_AT_REST)
    return rulings | dict.fromkeys(staying, Ruling.ALWAYS_WITHIN_PADDING)


def _whole_range(robot: Robot) -> Floats:
    """Returns rows in which each joint takes every step of its range, each in its own order."""
    lower, upper = robot.kinematics.limits.T
    reach = np.where(robot.kinematics.turns, np.pi, _FAR)
    unlimited = upper - lower > 1e6
    lower, upper = np.where(unlimited, -reach, lower), np.where(unlimited, reach, upper)
    strides = 1 + 13 * np.arange(len(lower)) % (_STEPS - 1)
    shares = np.outer(np.arange(_STEPS), strides) % _STEPS / _STEPS
    return np.vstack([upper, lower + shares * (upper - lower)])


class _PairChecker:
    """A world of a few of the robot's bodies, in which any pairs can be tried."""

    def __init__(
        self,
        bodies: Mapping[int, Body],
        robot: Robot,
        padding: float = 0.0,
        book: RuleBook | None = None,
    ) -> None:
        exact = Options().for_kernel()
        self._kernel = _native.WorldBuilder(robot.kinematics.chain, exact)
        self._kernel.set_options(exact, padding, padding)
        self._kernel.set_rules(book.for_kernel() if book else [], {})
        for index, body in bodies.items():
            matches = book.matches(body.name) if book else []
            put_body(self._kernel, index, index, body, robot, matches, None)
        self._rows = {index: row for row, index in enumerate(bodies)}
        self._tried: tuple[set[IndexPair], _native.World] | None = None

    def colliding(self, pairs: Collection[IndexPair], q: Floats) -> set[IndexPair]:
        """Returns those of the pairs that collide at `q`."""
        if self._tried is None or self._tried[0] != pairs:
            table = np.full((len(self._rows),) * 2, Ruling.IGNORED, np.uint8)
            for a, b in pairs:
                table[self._rows[a], self._rows[b]] = Ruling.CHECKED
            self._kernel.set_robot_rulings(table)
            self._tried = set(pairs), self._kernel.build()
        return set(self._tried[1].contacts(q))
