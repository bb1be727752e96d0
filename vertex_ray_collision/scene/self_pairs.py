"""Which pairs of the robot's own bodies are checked, unless the user's rules say otherwise."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..robot.robot import Robot
from ..robot.srdf import Semantics
from .body import Body, Role
from .body_table import BodyTable
from .neighbours import RigidGroups
from .options import Options
from .pair_rules import PadRule, RuleBook, Ruling
from .touching import IndexPair, touching_pairs

Table: TypeAlias = NDArray[np.uint8]


class SelfPairs(NamedTuple):
    """The Ruling for each two of the robot's bodies, and what it was worked out from."""

    rulings: Table
    inputs: object = None
    measured: dict[int, Body] | None = None  # the bodies whose shapes and poses mattered

    @staticmethod
    def of(
        table: BodyTable,
        robot: Robot | None,
        options: Options,
        book: RuleBook,
        previous: SelfPairs | None,
    ) -> SelfPairs:
        """Returns the rulings for a table's robot bodies; `previous` if that still holds."""
        bodies = table.robot_bodies
        if not options.self_collision:
            rulings = np.full((len(bodies),) * 2, Ruling.SELF_COLLISION_OFF, np.uint8)
            return SelfPairs(_with_parts_and_touch_links(rulings, bodies, robot))
        pads = tuple(rule for rule in book.rules if isinstance(rule, PadRule))
        inputs = options.robot_padding, pads, [_ruling_inputs(body) for body in bodies]
        if previous and previous.inputs == inputs and previous._same_shapes(bodies):
            return previous

        rulings, doubtful = _by_structure(bodies, robot)
        measured = {i: bodies[i] for i in sorted({i for pair in doubtful for i in pair})}
        if robot and doubtful:
            found = touching_pairs(measured, doubtful, robot, options, RuleBook(pads, table))
            for (a, b), ruling in found.items():
                rulings[a, b] = ruling
        if robot:
            _apply_srdf(rulings, bodies, robot.semantics)
        return SelfPairs(_with_parts_and_touch_links(rulings, bodies, robot), inputs, measured)

    def _same_shapes(self, bodies: Sequence[Body]) -> bool:
        return all(bodies[index] is body for index, body in (self.measured or {}).items())


def _ruling_inputs(body: Body) -> object:
    """What rulings depend on, but for a carried object's shape and pose, which often change."""
    return body if body.role is Role.LINK else (body.name, body.holder, body.touch_links)


def _by_structure(bodies: Sequence[Body], robot: Robot | None) -> tuple[Table, set[IndexPair]]:
    """Returns the rulings, at [i, j] for i < j, and the pairs across a joint that stay checked."""
    groups, numbers = RigidGroups(bodies, robot), dict[str, int]()
    group_of = [numbers.setdefault(groups.group(body.holder), len(numbers)) for body in bodies]
    rulings = np.full((len(bodies),) * 2, Ruling.CHECKED, np.uint8)
    rulings[np.equal.outer(group_of, group_of)] = Ruling.RIGIDLY_JOINED
    visuals = [index for index, body in enumerate(bodies) if body.obstacles_only]
    rulings[visuals, :] = rulings[:, visuals] = Ruling.ONLY_A_VISUAL
    doubtful = set()
    for above, below, adjacent in groups.joint_pairs():
        pair = min(above, below), max(above, below)
        if adjacent:
            rulings[pair] = Ruling.ADJACENT
        else:
            doubtful.add(pair)
    return rulings, doubtful


def _apply_srdf(rulings: Table, bodies: Sequence[Body], semantics: Semantics) -> None:
    links = {body.name: i for i, body in enumerate(bodies) if body.role is Role.LINK}
    every_link = list(links.values())
    for name in semantics.exempt & links.keys():
        rulings[links[name], every_link] = Ruling.DISABLED_IN_SRDF
        rulings[every_link, links[name]] = Ruling.DISABLED_IN_SRDF
    for pairs, ruling in (
        (semantics.enabled, Ruling.CHECKED.value),
        (semantics.disabled, Ruling.DISABLED_IN_SRDF.value),
    ):
        for a, b in pairs:
            if a in links and b in links:
                rulings[links[a], links[b]] = rulings[links[b], links[a]] = ruling


def _with_parts_and_touch_links(
    rulings: Table, bodies: Sequence[Body], robot: Robot | None
) -> Table:
    """Checks all pairs between two joined robots, and then skips each body's touch links."""
    if robot and robot.parts:
        parts = np.array([body.part_in(robot) for body in bodies])
        rulings[parts[:, None] != parts] = Ruling.CHECKED
    index = {body.name: i for i, body in enumerate(bodies)}
    for i, body in enumerate(bodies):
        for other in (index[name] for name in body.touch_links & index.keys()):
            if rulings[i, other] != Ruling.SELF_COLLISION_OFF:
                rulings[i, other] = rulings[other, i] = Ruling.TOUCH_LINK
    return rulings
