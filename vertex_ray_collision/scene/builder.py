"""The one way to build a scene, for the library and the node alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import values
from ..geometry.poses import IDENTITY
from ..kernel import _native
from ..robot.robot import Robot
from ..values import Floats
from .body import Body, Role, link_bodies, put_body
from .body_table import BodyTable
from .options import Options
from .pair_rules import PairRule, RuleBook
from .self_pairs import SelfPairs
from .snapshot import Snapshot, to_pose

_NO_JOINTS = _native.Chain([], 0)


class SceneBuilder:
    """Takes changes to a scene and gives immutable snapshots of it.

    Changing one obstacle and taking the next snapshot costs about the same however many there are.
    A builder is for one thread at a time; its snapshots may be queried by any meanwhile. It starts
    with the robot's links, which have no poses yet.
    """

    def __init__(
        self, robot: Robot | None, options: Options, rules: Iterable[PairRule] = ()
    ) -> None:
        chain = robot.kinematics.chain if robot else _NO_JOINTS
        self.robot = robot
        self._kernel = _native.WorldBuilder(chain, options.for_kernel())
        self._table = BodyTable()
        self._base: Floats = IDENTITY
        self._self_pairs: SelfPairs | None = None
        self._snapshot: Snapshot | None = None
        self.configure(options, rules)
        for body in link_bodies(robot).values():
            self.put(body)

    @classmethod
    def starting_from(cls, snapshot: Snapshot) -> SceneBuilder:
        """Returns an independent builder that holds what the snapshot holds. It copies little."""
        builder = cls.__new__(cls)
        builder.robot = snapshot.robot
        builder._kernel = _native.WorldBuilder(snapshot.world)
        builder._table = snapshot.table
        builder._base = snapshot.base
        builder._self_pairs = snapshot.self_pairs
        builder._snapshot = snapshot
        builder._options = snapshot.options
        builder._rules = snapshot.rules
        builder._book = snapshot.rule_book
        builder._robot_changed = False
        return builder

    def with_robot(self, robot: Robot) -> SceneBuilder:
        """Returns a builder with the same bodies and rules, on a robot with the same links."""
        builder = SceneBuilder(robot, self._options, self._rules)
        for name, body in self._table.items():
            builder.put(body, self.pose(name))
        builder.set_base(self._base)
        builder._self_pairs = self._self_pairs
        return builder

    @property
    def options(self) -> Options:
        """How the scene is checked."""
        return self._options

    @property
    def rules(self) -> tuple[PairRule, ...]:
        """The rules for pairs; later ones win."""
        return self._rules

    @property
    def base(self) -> Floats:
        """The pose of the robot's root link, for queries with joint values."""
        return self._base

    @property
    def bodies(self) -> BodyTable:
        """The bodies by name, as they are now. Later changes do not show in the table."""
        return self._table

    def slot(self, name: str) -> int:
        """Returns the number by which `place` knows a body. It holds while the body stays."""
        return self._table.entry(values.choice(name, "body", self._table)).slot

    def pose(self, name: str) -> Floats | None:
        """Returns the pose that a body was given, if it has one."""
        return to_pose(self._kernel.pose(self.slot(name)))

    def put(self, body: Body, pose: Floats | None = None, like: Sequence[str] = ()) -> None:
        """Adds a body, or replaces the one of its name and keeps that one's slot and order.

        `pose` is world from body; without one, the body takes part in no pair. Past
        `limits.BODIES` this raises VertexRayError and changes nothing. It follows the rules of the
        names in `like`, if there are any, until the rules change.
        """
        old, table = self._table.get(body.name), self._table.with_body(body)
        serial, slot, _ = table.entry(body.name)
        matches = self._book.matches(*like or [body.name]) if self._book else []
        put_body(self._kernel, slot, serial, body, self.robot, matches, pose)
        self._bodies_changed(table, body, old)

    def remove(self, name: str) -> None:
        """Removes a body. Rules that name it stay."""
        self._kernel.remove(self.slot(name))
        self._bodies_changed(self._table.without(name), self._table[name], None)

    def place(self, slots: ArrayLike, poses: ArrayLike) -> None:
        """Gives the bodies in `slots`, (n,), the rigid `poses`, (n, 4, 4), world from body."""
        slots = np.ascontiguousarray(slots, np.int64)
        if self._kernel.place(slots, np.ascontiguousarray(poses, np.float64)):
            self._snapshot = None

    def unplace(self, slots: ArrayLike) -> None:
        """Takes these bodies' poses away. Joint values still pose those that URDF links hold."""
        if self._kernel.unplace(np.ascontiguousarray(slots, np.int64)):
            self._snapshot = None

    def set_base(self, pose: Floats) -> None:
        """Places the robot's root link, for queries with joint values."""
        base = np.array(pose, np.float64, order="C")
        if base.tobytes() != self._base.tobytes():
            self._kernel.set_base(base)
            base.flags.writeable = False
            self._base, self._snapshot = base, None

    def configure(self, options: Options, rules: Iterable[PairRule]) -> None:
        """Sets the options and rules. The next snapshot may take a look at every body."""
        self._options, self._rules = options, tuple(rules)
        self._kernel.set_options(options.for_kernel(), options.padding, options.robot_padding)
        self._book: RuleBook | None = None  # made again for the next snapshot
        self._robot_changed = True
        self._snapshot = None

    def snapshot(self) -> Snapshot:
        """Returns the scene as it stands; the same object while nothing changes."""
        if self._snapshot is not None:
            return self._snapshot
        if self._book is None:
            book = RuleBook(self._rules, self._table)
            self._kernel.set_rules(book.for_kernel(), book.all_matches(self._table))
            self._book = book
        if self._robot_changed or self._self_pairs is None:
            self._self_pairs = SelfPairs.of(
                self._table, self.robot, self._options, self._book, self._self_pairs
            )
            self._kernel.set_robot_rulings(self._self_pairs.rulings)
            self._robot_changed = False
        self._snapshot = Snapshot(
            self._kernel.build(),
            self._table,
            self.robot,
            self._options,
            self._base,
            self._book,
            self._self_pairs,
        )
        return self._snapshot

    def _bodies_changed(self, table: BodyTable, body: Body, replaced: Body | None) -> None:
        self._table = table
        if body.role is not Role.OBSTACLE or (replaced and replaced.role is not Role.OBSTACLE):
            self._robot_changed = True
        if replaced is None and self._book and self._book.depends_on(body.name):
            self._book = None
        self._snapshot = None
