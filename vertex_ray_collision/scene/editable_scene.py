"""A scene's bodies, joint values and rules, and the ways in which users change them."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import limits, values
from ..errors import VertexRayError, suggest
from ..geometry.cloud import Geometry, checked_geometry
from ..geometry.poses import IDENTITY, inverse, rigid
from ..robot.kinematics import JointValues
from ..robot.robot import Element, Robot
from ..values import Floats
from .body import Body, Role
from .builder import SceneBuilder
from .mounts import holder_pose, place_robot
from .pair_rules import PadRule, PairRule, Rule, is_glob
from .snapshot import Snapshot


class EditableScene:
    """Validates each change and makes it under a lock. One that raises changes nothing."""

    __slots__ = ("_builder", "_latest", "_lock", "_placed", "_q", "_robot")

    def _start(self, builder: SceneBuilder, q: Floats) -> None:
        self._builder, self._robot, self._q = builder, builder.robot, q
        self._lock = threading.Lock()  # guards the builder, and every change of the fields below
        self._latest: Snapshot | None = None
        self._placed: tuple[Snapshot, Floats] | None = None  # the last with the robot at these q

    @property
    def robot(self) -> Robot | None:
        """The robot that the scene was made with."""
        return self._robot

    @property
    def names(self) -> list[str]:
        """The names of all bodies: links with geometry, carried objects and obstacles."""
        return list(self._builder.bodies)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The pairs that are checked."""
        return self._current().pairs()

    @property
    def joints(self) -> Floats:
        """The present joint values, (joints,), in the order of `robot.joint_names`."""
        return self._q.copy()

    def snapshot(self) -> Snapshot:
        """Returns the scene as it stands, with every body placed. Later changes do not reach it."""
        with self._lock:
            snapshot, placed = self._builder.snapshot(), self._placed
            if placed is None or placed[0] is not snapshot or placed[1] is not self._q:
                place_robot(self._builder, self._q)
                snapshot = self._latest = self._builder.snapshot()
                self._placed = snapshot, self._q
            return snapshot

    def configure(self, **options: Any) -> None:
        """Changes any of the options that the scene was made with, given by keyword."""
        with self._editing() as builder:
            for name in options:
                values.choice(name, "option", vars(builder.options))
            builder.configure(replace(builder.options, **options), builder.rules)

    def add(
        self,
        name: str,
        mesh: Geometry,
        pose: ArrayLike | None = None,
        parent: str | None = None,
        *,
        padding: float = 0.0,
        max_speed: float | None = None,
    ) -> None:
        """Adds an obstacle, or an object that a link carries.

        Args:
            name: A name that no link or other body has.
            mesh: A Mesh or a Cloud.
            pose: A 4x4 pose in the world, or in the frame of `parent`. The default is the identity.
            parent: The link that carries the object.
            padding: The body's own padding, in metres.
            max_speed: How fast it may come at the robot while it is an obstacle, in m/s. A Guard
                then has the robot at rest, or moving away, before it could arrive.
        """
        if max_speed is not None:
            max_speed = values.number(max_speed, "max_speed", 0, limits.SPEED)
        if not isinstance(name, str) or not name:
            raise VertexRayError(f"a body's name must be text; got {name!r}")
        with self._editing() as builder:
            if name in builder.bodies or name in self._links():
                raise VertexRayError(
                    f"the scene already has '{name}'; remove it or use another name"
                )
            placed = IDENTITY if pose is None else rigid(pose)
            body = Body(name, _elements(mesh), padding=_padding(padding), max_speed=max_speed)
            if parent is None:
                builder.put(body, placed)
            else:
                self._carry(body, self._holder(parent), placed)

    def remove(self, name: str) -> None:
        """Removes the obstacle or carried object `name`. Rules that name it stay."""
        with self._editing() as builder:
            builder.remove(self._object(name).name)

    def replace(self, name: str, mesh: Geometry) -> None:
        """Gives the object `name` another Mesh or Cloud. It keeps its pose, padding and rules."""
        with self._editing() as builder:
            builder.put(replace(self._object(name), elements=_elements(mesh)), builder.pose(name))

    def attach(self, name: str, link: str, touch_links: Iterable[str] = ()) -> None:
        """Makes a link carry an object, which stays where it now is.

        Args:
            name: An obstacle, or a carried object that is handed over.
            link: The link that carries it from now on.
            touch_links: Further links that it is not checked against, such as the fingers.
        """
        with self._editing():
            body = replace(self._object(name), touch_links=self._touch_links(touch_links))
            holder = self._holder(link)
            world_from_holder = holder_pose(self._builder, holder, self._q)
            self._carry(body, holder, inverse(world_from_holder) @ self._world_pose(body))

    def detach(self, name: str) -> None:
        """Turns the carried object `name` into an obstacle, which stays where it now is."""
        with self._editing() as builder:
            body = self._object(name)
            if body.role is not Role.CARRIED:
                raise VertexRayError(f"no link carries '{name}', so it cannot be detached")
            obstacle = Body(name, body.elements, padding=body.padding, max_speed=body.max_speed)
            builder.put(obstacle, self._world_pose(body))

    def set_pose(self, name: str, pose: ArrayLike) -> None:
        """Moves an obstacle to a 4x4 `pose` in the world, or a carried object in its link."""
        with self._editing() as builder:
            body = self._object(name)
            if body.role is Role.CARRIED:
                self._carry(body, body.holder, rigid(pose))
            else:
                builder.place([builder.slot(name)], rigid(pose))

    def set_padding(self, name: str, padding: float) -> None:
        """Pads one body, in metres. A pair's padding is the sum of its bodies' and the scene's."""
        with self._editing() as builder:
            body = builder.bodies[values.choice(name, "body", builder.bodies)]
            builder.put(replace(body, padding=_padding(padding)), builder.pose(name))

    def set_base_pose(self, pose: ArrayLike) -> None:
        """Places the robot's root link at a 4x4 `pose` in the world."""
        with self._editing() as builder:
            builder.set_base(rigid(pose))

    def set_joints(self, q: JointValues) -> None:
        """Moves the robot. All joints start at 0.

        Args:
            q: Radians and metres, in the order of `robot.joint_names` or as a mapping by name.
                Joints that a mapping leaves out stay where they are.
        """
        with self._lock:
            self._q = self._vector(q)

    def ignore(self, a: str, b: str) -> None:
        """Stops checking the pairs between two names or glob patterns. Later rules win."""
        self._add_rule(Rule(a, b, False))

    def include(self, a: str, b: str) -> None:
        """Checks the pairs between two names or glob patterns, even those of two obstacles."""
        self._add_rule(Rule(a, b, True))

    def pad(self, a: str, b: str, padding: float) -> None:
        """Replaces all other padding of some pairs, also of bodies added later. Later rules win.

        Args:
            a: A name or glob pattern.
            b: Another; the rule holds for the pairs between the two.
            padding: In metres. A negative padding allows contact down to that depth.
        """
        padding = values.number(padding, "padding", -limits.MESH_SIZE, limits.MESH_SIZE)
        self._add_rule(PadRule(a, b, padding))

    @contextmanager
    def _editing(self) -> Iterator[SceneBuilder]:
        with self._lock:
            self._latest = None
            yield self._builder

    def _current(self) -> Snapshot:
        """Returns a snapshot for queries that pass joint values; its links may lack poses."""
        if (snapshot := self._latest) is None:
            with self._lock:
                snapshot = self._latest = self._builder.snapshot()
        return snapshot

    def _vector(self, q: JointValues) -> Floats:
        if self._robot is None:
            raise VertexRayError("the scene has no robot; make it with Scene(robot)")
        return self._robot.kinematics.vector(q, self._q)

    def _rows(self, qs: ArrayLike) -> Floats:
        """Returns configurations as rows; a single one becomes one row."""
        if self._robot is None or (isinstance(qs, np.ndarray) and qs.ndim == 1 and len(qs)):
            return self._vector(qs)[None]
        if isinstance(qs, list | tuple) and (not qs or isinstance(qs[0], float | int | np.number)):
            return self._vector(qs)[None] if qs else np.empty((0, len(self._q)))
        return values.floats(qs, "qs", (-1, len(self._q)))

    def _links(self) -> dict[str, Any]:
        return self._robot.description.links if self._robot else {}

    def _holders(self) -> dict[str, str]:
        """Returns the holder of each link; the node may have added links that the URDF lacks."""
        bodies = self._builder.bodies.robot_bodies
        added = {body.name: body.holder for body in bodies if body.role is Role.LINK}
        return added | {link: link for link in self._links()}

    def _holder(self, link: str) -> str:
        holders = self._holders()
        return holders[values.choice(link, "link", holders)]

    def _touch_links(self, names: Iterable[str]) -> frozenset[str]:
        if not isinstance(names, Iterable):
            raise VertexRayError(f"touch_links must be a list of link names; got {names!r}")
        links = self._holders()
        given = [names] if isinstance(names, str) else names
        return frozenset(values.choice(name, "touch link", links) for name in given)

    def _object(self, name: str) -> Body:
        bodies = self._builder.bodies
        if not (isinstance(name, str) and name in self._links()):
            body = bodies[values.choice(name, "body", bodies)]
            if body.role is not Role.LINK:
                return body
        raise VertexRayError(f"'{name}' is a link; move it with set_joints, or ignore it")

    def _world_pose(self, body: Body) -> Floats:
        pose = self._builder.pose(body.name)
        if pose is None or body.role is Role.CARRIED:
            return holder_pose(self._builder, body.holder, self._q) @ body.holder_from_body
        return pose

    def _carry(self, body: Body, holder: str, holder_from_body: Floats) -> None:
        carried = replace(body, role=Role.CARRIED, holder=holder, holder_from_body=holder_from_body)
        if holder in self._links():  # joint values pose it
            self._builder.put(carried)
        else:
            pose = holder_pose(self._builder, holder, self._q) @ holder_from_body
            self._builder.put(carried, pose)

    def _add_rule(self, rule: PairRule) -> None:
        with self._editing() as builder:
            for name in (rule.first, rule.second):
                if not isinstance(name, str) or not (
                    name in builder.bodies or name in self._links() or is_glob(name)
                ):
                    known = {*builder.bodies, *self._links()}
                    raise VertexRayError(f"unknown body {name!r}; {suggest(name, sorted(known))}")
            others = [r for r in builder.rules if r[:2] != rule[:2] or type(r) is not type(rule)]
            builder.configure(builder.options, [*others, rule])


def _elements(mesh: Geometry) -> tuple[Element, ...]:
    return (Element(checked_geometry(mesh), IDENTITY),)


def _padding(value: float) -> float:
    return values.number(value, "padding", 0, limits.MESH_SIZE)
