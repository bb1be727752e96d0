"""Which pairs of the robot's own bodies are checked, unless the user's rules say otherwise."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..robot.robot import Robot
from .body import Body, Role
from .options import Options
from .pair_rules import Ruling


class SelfPairs(NamedTuple):
    """The Ruling for each two of the robot's bodies, and all that it depends on."""

    rulings: NDArray[np.uint8]
    inputs: object

    @staticmethod
    def of(
        bodies: Sequence[Body], robot: Robot | None, options: Options, previous: SelfPairs | None
    ) -> SelfPairs:
        """Returns the rulings for these bodies; `previous`, for the same robot, if it holds."""
        inputs = options, [(b.name, b.role, b.holder, b.touch_links) for b in bodies]
        if previous and previous.inputs == inputs:
            return previous
        return SelfPairs(_rulings(bodies, robot, options.self_collision), inputs)


def _rulings(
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
    index = {body.name: i for i, body in enumerate(bodies)}
    for i, body in enumerate(bodies):
        touched = [index[name] for name in body.touch_links if name in index]
        table[i, touched] = table[touched, i] = Ruling.TOUCH_LINK
    return table
