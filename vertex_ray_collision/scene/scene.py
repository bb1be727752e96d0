"""A robot among obstacles: the library's main interface."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import VertexRayError, listed
from ..robot.kinematics import JointValues
from ..robot.robot import Robot
from ..values import Bools, Floats
from .body import Role
from .builder import SceneBuilder
from .distances import Distances
from .editable_scene import EditableScene
from .options import Options
from .results import Clearance, Motion, Report
from .snapshot import MOTION_MARGIN, Snapshot
from .trajectory import Spline, TrajectoryCheck, check_spline, short_way


class Scene(EditableScene):
    """Bodies with poses, and the pairs among them that are checked.

    Any threads may change and query a scene at once. A query sees every change that had returned
    when it began. Joint values `q` are radians and metres, in the order of `robot.joint_names` or
    as a mapping by name; joints that a mapping leaves out are where `set_joints` put them.

    Args:
        robot: The robot, if there is one.
        method: "complete", or one of the classic tests "inward" and "outward".
        padding: A pair collides at this distance, in metres.
        self_collision: Whether links and carried objects are checked against each other.
        self_padding: Takes the place of `padding` for those pairs. None follows `padding`.
        center, sample_rate, tolerance, both_ways: The options of the rays; see `check_pair`.
    """

    __slots__ = ()

    def __init__(
        self,
        robot: Robot | None = None,
        method: str = "complete",
        padding: float = 0.0,
        self_collision: bool = True,
        *,
        self_padding: float | None = None,
        center: str = "mean",
        sample_rate: float = 1.0,
        tolerance: float = 0.0,
        both_ways: bool = True,
    ) -> None:
        if robot is not None and not isinstance(robot, Robot):
            raise VertexRayError(f"expected a Robot; got {robot!r}. Make one with Robot.load")
        options = Options(
            method, padding, self_collision, center, sample_rate, tolerance, both_ways, self_padding
        )
        self._start(SceneBuilder(robot, options), np.zeros(len(robot.joint_names) if robot else 0))

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, q: JointValues | None = None) -> Scene:
        """Returns an independent scene that holds what a snapshot holds, with the robot at `q`.

        Raises VertexRayError if a body that joint values do not move has no pose.
        """
        if not isinstance(snapshot, Snapshot):
            raise VertexRayError(f"expected what snapshot() returns; got {type(snapshot).__name__}")
        robot = snapshot.robot
        links = robot.kinematics.mounts if robot else {}
        unplaced = (snapshot.body(snapshot.table.name(slot)) for slot in snapshot.world.unplaced())
        if lost := [b.name for b in unplaced if b.role is Role.OBSTACLE or b.holder not in links]:
            raise VertexRayError(f"the scene is incomplete: no pose is known for {listed(lost, 3)}")
        joints = robot.kinematics.vector(() if q is None else q) if robot else np.zeros(0)
        scene = cls.__new__(cls)
        scene._start(snapshot.edit(), joints)
        return scene

    def copy(self) -> Scene:
        """Returns an independent scene in the same state. It is quick, since meshes are shared."""
        scene = type(self).__new__(type(self))
        with self._lock:
            scene._start(self._builder.snapshot().edit(), self._q)
        return scene

    def __copy__(self) -> Scene:
        scene = self.copy()
        if hasattr(self, "__dict__"):  # a subclass's own attributes
            vars(scene).update(vars(self))
        return scene

    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            builder = self._builder
            bodies = [(body, builder.pose(name)) for name, body in builder.bodies.items()]
            setup = builder.robot, builder.options, builder.rules
            return setup, bodies, builder.base, self._q, getattr(self, "__dict__", None)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        setup, bodies, base, q, attributes = state
        builder = SceneBuilder(*setup)
        for link in builder.bodies:
            builder.remove(link)
        for body, pose in bodies:
            builder.put(body, pose)
        builder.set_base(base)
        self._start(builder, q)
        if attributes:
            vars(self).update(attributes)

    def check(self, q: JointValues | None = None) -> Report:
        """Returns all pairs that collide now, or that would at `q`. The robot does not move."""
        joints = self._q if q is None else self._vector(q)
        return Report(self._current().contacts(joints))

    def clearance(self, limit: float = math.inf) -> Clearance:
        """Returns the nearest pair now, by true distance whatever the method.

        Args:
            limit: Pairs that are farther apart, in metres, are left out, which is faster.
        """
        return self._current().clearance(self._q, limit)

    def distances(
        self, q: JointValues | None = None, limit: float = 0.1, *, timeout: float = math.inf
    ) -> Distances:
        """Returns the signed distance, points, normal and gradient of every near pair.

        True distances are used, whatever the method.

        Args:
            q: The joint values. The default is where the robot is now.
            limit: Pairs that are farther apart, in metres, are left out.
            timeout: After this many seconds, VertexRayError is raised.
        """
        joints = self._q if q is None else self._vector(q)
        return self._current().distances(joints, limit, timeout=timeout)

    def clearances(
        self, qs: ArrayLike, limit: float = math.inf, threads: int | None = None
    ) -> Floats:
        """Returns the smallest signed distance, (n,), for each of many configurations.

        Args:
            qs: Joint values, (n, joints).
            limit: No result is larger, in metres. A small one is faster.
            threads: How many threads share the work. The default is one for each core.
        """
        return self._current().clearances(self._rows(qs), limit, threads)

    def is_colliding(self, q: JointValues) -> bool:
        """Returns whether any pair would collide at `q`. This is the cheapest single query."""
        return self._current().world.is_colliding(self._vector(q))

    def check_configurations(self, qs: ArrayLike, threads: int | None = None) -> Bools:
        """Returns whether any pair would collide, (n,), for each of many configurations.

        Args:
            qs: Joint values, (n, joints).
            threads: How many threads share the work. The default is one for each core.
        """
        return self._current().check_configurations(self._rows(qs), threads)

    def check_motion(
        self,
        q0: JointValues,
        q1: JointValues,
        margin: float = MOTION_MARGIN,
        *,
        escape: bool = False,
    ) -> Motion:
        """Proves a straight line in joint space clear, or finds where a pair first touches.

        True distances are used, whatever the method.

        Args:
            q0: The joint values at the start.
            q1: Those at the end.
            margin: A moving pair that comes this close, in metres, may count as touching.
            escape: Whether a pair that collides at `q0` fails the motion only if it gets closer
                or deeper, by over `margin`, before it is free. It may not leave on the far side of
                a thin wall, nor come back once free. Each call measures from its own start, so a
                chain of calls can creep closer by a margin each; `check_path` cannot.
        """
        path = np.array([self._vector(q0), self._vector(q1)])
        return self._current().check_path(path, margin, math.inf, escape)

    def check_motions(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        threads: int | None = None,
        *,
        margin: float = MOTION_MARGIN,
        escape: bool = False,
    ) -> Bools:
        """Returns whether `check_motion` finds a collision, (n,), for each of many motions.

        Args:
            starts: The joint values at their starts, (n, joints).
            ends: Those at their ends, (n, joints).
            threads: How many threads share the work. The default is one for each core.
            margin, escape: As for `check_motion`.
        """
        first, last = self._rows(starts), self._rows(ends)
        if len(first) != len(last):
            raise VertexRayError(f"give as many ends as starts; got {len(last)} and {len(first)}")
        both = np.ascontiguousarray(np.stack([first, last], axis=1))
        return self._current().check_motions(both, margin, escape, threads)

    def check_path(
        self,
        qs: ArrayLike,
        margin: float = MOTION_MARGIN,
        timeout: float = math.inf,
        *,
        escape: bool = False,
    ) -> Motion:
        """Does what `check_motion` does, from each configuration to the next.

        Args:
            qs: Joint values, (n, joints).
            margin: As for `check_motion`.
            timeout: After this many seconds, VertexRayError is raised.
            escape: As for `check_motion`, for the pairs that collide at the first configuration.
        """
        if len(path := self._rows(qs)) == 0:
            raise VertexRayError("a path needs at least one configuration")
        return self._current().check_path(path, margin, timeout, escape)

    def check_trajectory(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        accelerations: ArrayLike | None = None,
        *,
        start_velocity: ArrayLike | None = None,
        margin: float = MOTION_MARGIN,
        escape: bool = False,
        limit: float = 0.1,
        timeout: float = math.inf,
    ) -> TrajectoryCheck:
        """Proves a trajectory clear as joint_trajectory_controller runs it, or finds a collision.

        The points are joined by straight lines, by cubics if they have velocities, and by quintics
        if they also have accelerations. If the first time is after 0, the way there is checked too,
        from the present joint values.

        Args:
            times: Seconds from the start, (n,).
            positions: Joint values, (n, joints).
            velocities: In rad/s and m/s, (n, joints).
            accelerations: In rad/s^2 and m/s^2, (n, joints).
            start_velocity: The velocity at the time 0 on that way, (joints,). The default is rest.
            margin, escape, timeout: As for `check_path`.
            limit: The result's clearance is at most this, in metres. With 0 it costs nothing.
        """
        rows, start = self._rows(positions), self._q
        assert self._robot is not None  # or the line above would have raised
        spline = Spline.through(times, rows, velocities, accelerations)
        if spline.times[0] > 0:
            velocity = np.zeros(len(start)) if start_velocity is None else start_velocity
            start = short_way(start, rows[0], self._robot.kinematics.is_continuous)
            spline = spline.starting_at(start, velocity)
        return check_spline(self._current(), spline, margin, escape, limit, timeout)
