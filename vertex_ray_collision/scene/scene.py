"""A robot among obstacles: the library's main interface."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import limits, values
from ..errors import VertexRayError, suggest
from ..geometry.cloud import Geometry, checked_geometry
from ..geometry.poses import IDENTITY, rigid
from ..robot.kinematics import JointValues
from ..robot.robot import Element, Robot
from ..values import Bools, Floats
from .body import Body, Role, link_bodies
from .layout import Layout, check_body_count
from .options import Options
from .pair_rules import Rule, is_glob
from .results import Clearance, Motion, Report
from .snapshot import MOTION_MARGIN, Snapshot


class Scene:
    """Bodies with poses, and the pairs among them that are checked.

    `padding` makes a pair collide at that distance. The other options are those of `check_pair`.
    Queries may run in several threads at once, but not while another thread changes the scene.
    """

    __slots__ = (
        "_base",
        "_bodies",
        "_layout",
        "_options",
        "_poses",
        "_q",
        "_robot",
        "_rules",
        "_snapshot",
    )

    def __init__(
        self,
        robot: Robot | None = None,
        method: str = "complete",
        padding: float = 0.0,
        self_collision: bool = True,
        *,
        center: str = "mean",
        sample_rate: float = 1.0,
        tolerance: float = 0.0,
        both_ways: bool = True,
    ) -> None:
        if robot is not None and not isinstance(robot, Robot):
            raise VertexRayError(f"expected a Robot; got {robot!r}. Make one with Robot.load")
        self._robot = robot
        self._options = Options(
            method, padding, self_collision, center, sample_rate, tolerance, both_ways
        )
        self._bodies = link_bodies(robot)
        self._poses: dict[str, Floats] = {}  # of the obstacles
        self._rules: list[Rule] = []
        self._base: Floats = IDENTITY
        self._q: Floats = np.zeros(len(robot.joint_names) if robot else 0)
        self._layout: Layout | None = None
        self._snapshot: Snapshot | None = None

    @property
    def robot(self) -> Robot | None:
        """The robot that the scene was made with."""
        return self._robot

    @property
    def names(self) -> list[str]:
        """All bodies: links with geometry, carried objects and obstacles."""
        return list(self._bodies)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The pairs that are checked."""
        return self._prepared().layout.pairs()

    def configure(self, **options: Any) -> None:
        """Change any of the options that the scene was made with."""
        for name in options:
            values.choice(name, "option", vars(self._options))
        self._options = replace(self._options, **options)
        self._rearrange()

    def add(
        self,
        name: str,
        mesh: Geometry,
        pose: ArrayLike | None = None,
        parent: str | None = None,
        *,
        padding: float = 0.0,
    ) -> None:
        """Add an obstacle or, with `parent`, an object that this link carries, in its frame."""
        if not isinstance(name, str) or not name:
            raise VertexRayError(f"a body's name must be text; got {name!r}")
        if name in self._bodies or name in self._links():
            raise VertexRayError(f"the scene already has '{name}'; remove it or use another name")
        check_body_count(len(self._bodies) + 1)
        placed = IDENTITY if pose is None else rigid(pose)
        element = Element(checked_geometry(mesh), IDENTITY)  # type: ignore[arg-type]
        body = Body(name, (element,), padding=_padding(padding))
        if parent is None:
            self._poses[name] = placed
        else:
            holder = values.choice(parent, "link", self._links())
            body = replace(body, role=Role.CARRIED, holder=holder, holder_from_body=placed)
        self._put(body)

    def remove(self, name: str) -> None:
        """Remove an obstacle or a carried object. Rules that name it stay."""
        del self._bodies[self._added(name).name]
        self._poses.pop(name, None)
        self._rearrange()

    def set_pose(self, name: str, pose: ArrayLike) -> None:
        """Move an obstacle in the world, or a carried object in its link's frame."""
        body = self._added(name)
        if body.role is Role.CARRIED:
            self._put(replace(body, holder_from_body=rigid(pose)))
        else:
            self._poses[name], self._snapshot = rigid(pose), None

    def set_padding(self, name: str, padding: float) -> None:
        """Pad one body. A pair collides within the sum of both bodies' and the scene's padding."""
        body = self._bodies[values.choice(name, "body", self._bodies)]
        self._put(replace(body, padding=_padding(padding)))

    def set_base_pose(self, pose: ArrayLike) -> None:
        """Place the robot's root link in the world."""
        self._base, self._snapshot = rigid(pose), None

    def set_joints(self, q: JointValues) -> None:
        """Move the robot. Joints that a mapping leaves out stay; all start at 0."""
        self._q = self._vector(q)

    def ignore(self, a: str, b: str) -> None:
        """Stop checking the pairs between two names or glob patterns. Later rules win."""
        self._add_rule(Rule(a, b, False))

    def include(self, a: str, b: str) -> None:
        """Check the pairs between two names or glob patterns, even those of two obstacles."""
        self._add_rule(Rule(a, b, True))

    def check(self) -> Report:
        """All pairs that collide now."""
        return Report(self._prepared().contacts(self._q))

    def clearance(self, limit: float = math.inf) -> Clearance:
        """The nearest pair now, by true distance whatever the method. A `limit` makes it faster."""
        return self._prepared().clearance(self._q, limit)

    def is_colliding(self, q: JointValues) -> bool:
        """Whether any pair would collide at `q`: the cheapest single query."""
        return self._prepared().world.is_colliding(self._vector(q))

    def check_configurations(self, qs: ArrayLike, threads: int | None = None) -> Bools:
        """Whether any pair would collide, for each row of joint values. Default: all cores."""
        return self._prepared().check_configurations(self._rows(qs), threads)

    def check_motion(
        self, q0: JointValues, q1: JointValues, margin: float = MOTION_MARGIN
    ) -> Motion:
        """Prove a straight line in joint space clear, or find where a pair first touches.

        A moving pair that comes within `margin` may count as touching. True distances are used,
        whatever the method.
        """
        path = np.array([self._vector(q0), self._vector(q1)])
        return self._prepared().check_path(path, margin, math.inf)

    def check_path(
        self, qs: ArrayLike, margin: float = MOTION_MARGIN, timeout: float = math.inf
    ) -> Motion:
        """`check_motion` from each row to the next. Raises once `timeout` seconds have passed."""
        if len(path := self._rows(qs)) == 0:
            raise VertexRayError("a path needs at least one configuration")
        return self._prepared().check_path(path, margin, timeout)

    def _links(self) -> dict[str, Any]:
        return self._robot.description.links if self._robot else {}

    def _added(self, name: str) -> Body:
        if isinstance(name, str) and name in self._links():
            raise VertexRayError(f"'{name}' is a link; move it with set_joints, or ignore it")
        return self._bodies[values.choice(name, "body", self._bodies)]

    def _put(self, body: Body) -> None:
        self._bodies[body.name] = body
        self._rearrange()

    def _add_rule(self, rule: Rule) -> None:
        known = {**self._bodies, **self._links()}
        for name in rule[:2]:
            if not isinstance(name, str) or not (name in known or is_glob(name)):
                raise VertexRayError(f"unknown body {name!r}; {suggest(name, known)}")
        self._rules = [*(other for other in self._rules if other[:2] != rule[:2]), rule]
        self._rearrange()

    def _rearrange(self) -> None:
        self._layout = self._snapshot = None

    def _prepared(self) -> Snapshot:
        if self._snapshot is None:
            layout = self._layout or Layout(
                self._bodies.values(), self._robot, self._options, self._rules
            )
            # The robot's own rows are never read: every query here passes joint values.
            poses = np.array([self._poses.get(name, IDENTITY) for name in layout.names])
            self._layout, self._snapshot = layout, Snapshot(layout, poses, base=self._base)
        return self._snapshot

    def _vector(self, q: JointValues) -> Floats:
        if self._robot is None:
            raise VertexRayError("the scene has no robot; make it with Scene(robot)")
        return self._robot.kinematics.vector(q, self._q)

    def _rows(self, qs: ArrayLike) -> Floats:
        """Configurations as rows; a single one becomes one row."""
        if self._robot is None or (isinstance(qs, np.ndarray) and qs.ndim == 1 and len(qs)):
            return self._vector(qs)[None]
        if isinstance(qs, list | tuple) and (not qs or isinstance(qs[0], float | int | np.number)):
            return self._vector(qs)[None] if qs else np.empty((0, len(self._q)))
        return values.floats(qs, "qs", (-1, len(self._q)))


def _padding(value: float) -> float:
    return values.number(value, "padding", 0, limits.MESH_SIZE)
