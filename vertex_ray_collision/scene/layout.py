"""The node's bodies as numbered rows, over a SceneBuilder."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..geometry.poses import IDENTITY
from ..robot.robot import Robot
from ..values import Bools, Floats
from .body import Body
from .builder import SceneBuilder
from .options import Options
from .pair_rules import Rule
from .snapshot import Snapshot as BuiltSnapshot


def check_body_count(count: int) -> None:
    """Refuses a scene past the limit."""
    if count > limits.BODIES:
        raise VertexRayError(f"a scene holds at most {limits.BODIES:,} bodies; remove some")


class Layout:
    """Everything about a scene but its poses."""

    def __init__(
        self, bodies: Iterable[Body], robot: Robot | None, options: Options, rules: Iterable[Rule]
    ) -> None:
        builder = SceneBuilder(robot, options, rules)
        for body in bodies:
            builder.put(body)
        self.built = builder.snapshot()
        self.bodies, self.robot, self.options = self.built.bodies, robot, options
        self.names = [body.name for body in self.bodies]
        self.index = {name: i for i, name in enumerate(self.names)}
        self.slots = np.array([builder.slot(name) for name in self.names], np.int64)
        self.pairs, self.skipped = self.built.pairs, self.built.skipped

    @cached_property
    def checked(self) -> Bools:
        """Whether bodies i < j are checked, at [i, j]."""
        cells = np.array([[self.index[a], self.index[b]] for a, b in self.pairs()], np.int64)
        rows, columns = cells.reshape(-1, 2).T
        table = np.zeros((rows.max(initial=-1) + 1, len(self.names)), bool)
        table[rows, columns] = True
        return table


class Snapshot(BuiltSnapshot):
    """A layout with a pose for each row."""

    def __init__(
        self, layout: Layout, poses: Floats, known: Bools | None = None, base: Floats = IDENTITY
    ) -> None:
        self.layout, self.poses = layout, poses
        self.known = np.ones(len(poses), dtype=bool) if known is None else known
        builder = layout.built.edit()
        builder.place(layout.slots[self.known], poses[self.known])
        builder.set_base(base)
        vars(self).update(vars(builder.snapshot()))
