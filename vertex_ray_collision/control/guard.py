"""Changes joint commands as little as it takes to prove them clear."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from .. import values
from ..errors import VertexRayError, about, listed
from ..geometry import poses
from ..robot.kinematics import JointValues
from ..scene.scene import Scene
from ..scene.snapshot import Snapshot
from ..scene.trajectory import Spline
from ..values import Floats
from .arms import Arm, gathered, limits_of_parts, merged
from .commands import Command, Pose, Positions, Trajectory, Twist, Velocities, require_sane
from .jacobians import levers
from .joint_limits import JointLimits
from .movers import Movers
from .safety_filter import SafetyFilter, Step
from .stored_limits import read_limits
from .traffic import Traffic

Links = str | Sequence[str]

_LONGEST_DT = 10.0
_CHANGEOVER = "the arms come to rest between a trajectory and other commands"


class Guard:
    """Lets a joint command through only as far as it, and braking after it, are proved clear.

    From the measured joints it learns how the robot lags and sags. It proves the way that the robot
    will take, and keeps further off by as much as it has lately been wrong about that. A pair that
    is too near already gets no nearer, and one with a `pad` rule of its own is held to that rule.
    It has the robot at rest, or moving away, before a body that is seen to move or has a
    `max_speed` can reach it. The arms of a joined robot go at their own pace, and keep out of each
    other's way. It is no certified safety function.

    A guard remembers what it has commanded, so it serves one robot, from one thread at a time.
    Limits are one number, one for each of `robot.joint_names`, or a mapping by name.

    Args:
        scene: The robot and what it must not touch. Each step sees it as it then stands.
        margin: The distance to keep beyond each pair's padding, in metres.
        max_velocity: In rad/s or m/s; the default is the URDF's. A joint with 0 is never moved.
        max_acceleration: In rad/s² or m/s². The robot must be able to brake this hard.
        latency: The most seconds by which a joint lags. It is needed only above 0.2, or to make
            `step` less cautious about a robot that is not measured.
        timeout: A step that is not proved after this many seconds brakes instead.
        joint_limits: MoveIt's joint_limits.yaml, for the limits that are not given.
        max_deviation: Radians or metres by which a joint may be off, beyond its lag and sag.

    Attributes:
        limits: The joint limits that it keeps to.
    """

    def __init__(
        self,
        scene: Scene | Snapshot,
        margin: float = 0.01,
        max_velocity: JointValues | None = None,
        max_acceleration: JointValues | None = None,
        latency: float | None = None,
        *,
        timeout: float = 0.1,
        joint_limits: str | os.PathLike[str] | None = None,
        max_deviation: float | None = None,
    ) -> None:
        if not isinstance(scene, Scene | Snapshot) or scene.robot is None:
            raise VertexRayError(f"the guard needs a Scene with a robot; got {scene!r}")
        self._scene, self._robot = scene, scene.robot
        if joint_limits is not None:
            stored = [self._robot.by_joint(by_name) for by_name in read_limits(joint_limits)]
            max_velocity = stored[0] if max_velocity is None else max_velocity
            max_acceleration = stored[1] if max_acceleration is None else max_acceleration
        if max_acceleration is None:
            raise VertexRayError(
                "give max_acceleration: what the joints can brake with, in rad/s² or m/s²"
            )
        margin = values.number(margin, "margin", 1e-4, 10)
        timeout = values.number(timeout, "timeout", 0, math.inf)
        if latency is not None:
            latency = values.number(latency, "latency", 0, 10)
        if max_deviation is not None:
            max_deviation = values.number(max_deviation, "max_deviation", 1e-6, 10)
        self.limits = JointLimits(self._robot, max_velocity, max_acceleration)
        self._movers = Movers(levers(self._robot), self.limits.is_movable)

        def arm(limits: JointLimits, traffic: Traffic | None) -> Arm:
            options = margin, latency, timeout, max_deviation
            return Arm(SafetyFilter(self._snapshot(), limits, *options, traffic, self._movers))

        parts, traffic = limits_of_parts(self._robot, self.limits), Traffic()
        self._whole = [arm(self.limits, None)]
        self._apart = [arm(limits, traffic) for limits in parts] if len(parts) > 1 else self._whole
        self._arms = self._apart  # those in use
        self._command: Command | None = None  # the last one
        self._held: Floats | None = None  # what the servos were sent before the first step
        self._time = 0.0

    @property
    def scene(self) -> Scene | Snapshot:
        """What is guarded. It may be replaced by another with the same robot."""
        return self._scene

    @scene.setter
    def scene(self, scene: Scene | Snapshot) -> None:
        if not isinstance(scene, Scene | Snapshot) or scene.robot is not self._robot:
            raise VertexRayError("the new scene must have the same Robot; or make a new Guard")
        self._scene = scene

    @property
    def lag(self) -> Floats:
        """The seconds by which each joint has been found to follow its commands, (joints,)."""
        return gathered(self._arms, [arm.safety.tracking.lag for arm in self._arms])

    @property
    def sag(self) -> Floats:
        """Where each joint has been found to come to rest, less its command, (joints,)."""
        return gathered(self._arms, [arm.safety.tracking.offset for arm in self._arms])

    def follow(self, target: JointValues, measured: JointValues, dt: float) -> Step:
        """Returns the step towards a target that the scene and the joint limits allow.

        Call it at an even rate, and command `step.position`. The first call takes the robot to
        stand. Bad arguments raise VertexRayError and change nothing.

        Args:
            target: Joint positions, in radians and metres. Joints that a mapping omits keep theirs.
            measured: The newest reading of the joints.
            dt: The seconds until the next call.
        """
        return self._pursue([Positions(self._partial(target, "target"))], measured, dt)

    def follow_twist(self, link: Links, twist: ArrayLike, measured: JointValues, dt: float) -> Step:
        """Returns the step that moves a link at a twist, as far as it may. See `follow`.

        Args:
            link: Or a list with a link of each of some arms of a joined robot. The others stand.
            twist: The velocity of the link's origin in m/s and then its angular one in rad/s, (6,),
                in the world's axes. For a list of links, one for each.
        """
        given = self._per_link(link, twist, "twist", (6,))
        return self._pursue([Twist(name, require_sane(it)) for name, it in given], measured, dt)

    def follow_pose(self, link: Links, pose: ArrayLike, measured: JointValues, dt: float) -> Step:
        """Returns the step that takes a link to a pose, world from link. See `follow_twist`."""
        given = self._per_link(link, pose, "pose", (4, 4))
        return self._pursue([Pose(name, poses.rigid(it)) for name, it in given], measured, dt)

    def start_trajectory(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        accelerations: ArrayLike | None = None,
    ) -> None:
        """Takes the trajectory that `follow_trajectory` runs from now on, in place of any other.

        Its points are joined as joint_trajectory_controller joins them. Bad arguments raise
        VertexRayError and change nothing.

        Args:
            times: Rising seconds from the next step, (points,).
            positions: (points, joints), as are the velocities and accelerations.
        """
        moves = self.limits.is_movable
        rows = values.floats(positions, "positions", (-1, len(moves)))
        spline = Spline.through(times, rows, velocities, accelerations)
        spline = replace(spline, derivatives=spline.derivatives[:, :, moves])
        trajectory = Trajectory(tuple(compress(self.limits.names, moves)), spline)
        trajectory.check(self.limits)
        self._command = trajectory

    def follow_trajectory(self, measured: JointValues, dt: float) -> Step:
        """Returns the next step along the trajectory, with its `progress`. See `follow`.

        Where the way is blocked it slows along the path, waits, and goes on.
        """
        if not isinstance(self._command, Trajectory):
            raise VertexRayError("there is no trajectory to follow; call start_trajectory first")
        step, arm = self._pursue([self._command], measured, dt), self._whole[0]
        goal = arm.pursuit.of_trajectory if self._arms is self._whole else None
        return replace(step, progress=goal.progress(arm.safety.tracking) if goal else 0.0)

    def step(self, q: JointValues, velocity: JointValues, wanted: JointValues, dt: float) -> Step:
        """Returns the velocity nearest to `wanted` that the scene and the joint limits allow.

        Bad arguments raise VertexRayError and change nothing; `brake` then gives what to command.

        Args:
            q: The joint values, in radians and metres. Unless they lag behind the commands, as
                measured ones do, the guard keeps room for the lag and sag that a servo may have.
            velocity: The present joint velocities. They count in the first step and after a jump
                of `q`; otherwise the acceleration counts from the last command.
            wanted: The joint velocities that are asked for. Those that a mapping omits are 0.
            dt: The seconds for which the result will be commanded.
        """
        asked = self._vector(wanted, "wanted")
        dt = self._locate(q, velocity, dt, together=False)
        self._command = Velocities(asked)
        return self._advance([self._command], dt)

    def brake(self, q: JointValues, velocity: JointValues, dt: float) -> Step:
        """Returns the next step of braking along the way last proved. It does not ask the scene.

        The arguments are those of `step`.
        """
        dt = self._locate(q, velocity, dt, together=self._arms is self._whole)
        return merged(self._arms, [arm.brake(dt, "told to brake") for arm in self._arms])

    def reset(self, commanded: JointValues | None = None) -> None:
        """Forgets what was commanded, as after something else has moved the robot.

        Args:
            commanded: The positions that the servos were last sent. The next step goes on from
                those. Without them it starts at the reading, so an arm that sags sinks once more.
                One that is over 0.08 rad from the reading is no sag, and is left out.
        """
        self._held = None if commanded is None else self._partial(commanded, "commanded")
        for arm in self._arms:
            arm.reset(self._held)
        self._command = None

    def _pursue(self, commands: Sequence[Command], measured: JointValues, dt: float) -> Step:
        dt = values.number(dt, "dt", 1e-6, _LONGEST_DT)
        reading = self._reading(measured, "measured")
        self._regroup(isinstance(commands[0], Trajectory))
        for arm in self._arms:
            arm.measure(reading)
        self._watch(reading, dt)
        self._command = commands[0]
        return self._advance(commands, dt)

    def _locate(self, q: JointValues, velocity: JointValues, dt: float, together: bool) -> float:
        """Takes in what `step` is told of the robot, and returns the checked `dt`."""
        dt = values.number(dt, "dt", 1e-6, _LONGEST_DT)
        reading, present = self._reading(q, "q"), self._vector(velocity, "velocity")
        self._regroup(together)
        for arm in self._arms:
            arm.locate(self._snapshot().base, reading, present, dt)
        self._watch(reading, dt)
        return dt

    def _watch(self, reading: Floats, dt: float) -> None:
        self._movers.watch(self._snapshot(), reading, self._time)
        self._time += dt

    def _regroup(self, together: bool) -> None:
        """The arms of a joined robot run a trajectory as one. They change over at rest."""
        old, new = self._arms, self._whole if together else self._apart
        if new is old or not all(arm.is_at_rest for arm in old if arm.runs):
            return
        position = gathered(old, [arm.safety.tracking.position for arm in old])
        settled = gathered(old, [arm.safety.tracking.settled for arm in old])
        for arm in new:
            arm.reset(position if old[0].runs else self._held)
            if old[0].runs:
                arm.measure(settled)
        self._arms = new

    def _advance(self, commands: Sequence[Command], dt: float) -> Step:
        arms, scene = self._arms, self._snapshot()
        if arms is (self._whole if isinstance(commands[0], Trajectory) else self._apart):
            return merged(arms, [arm.pursue(scene, commands, dt) for arm in arms])
        return merged(arms, [arm.brake(dt, _CHANGEOVER) for arm in arms])

    def _per_link(
        self, links: Links, given: ArrayLike, name: str, shape: tuple[int, ...]
    ) -> list[tuple[str, Floats]]:
        checked = self._whole[0].safety.jacobians.checked
        if not (isinstance(links, list | tuple) and links):
            return [(checked(links), values.floats(given, name, shape))]
        names = [checked(link) for link in links]
        if any(sum(map(arm.steers, names)) > 1 for arm in self._apart):
            raise VertexRayError(f"one arm moves several of {listed(names)}; name one link of each")
        return list(zip(names, values.floats(given, name, (len(names), *shape)), strict=True))

    def _reading(self, given: JointValues, name: str) -> Floats:
        if isinstance(given, Mapping) and self._apart is not self._whole:
            for arm in self._apart:
                if given.keys().isdisjoint(joints := list(compress(self.limits.names, arm.joints))):
                    raise VertexRayError(f"{name} has none of {listed(joints, 3)}; give every arm")
        return self._vector(given, name, self._scene._q if isinstance(self._scene, Scene) else None)

    def _partial(self, given: JointValues, name: str) -> Floats:
        """The joints that a mapping omits are NaN."""
        vector = self._vector(given, name)
        if isinstance(given, Mapping):
            vector[[joint not in given for joint in self.limits.names]] = np.nan
        return vector

    def _vector(self, given: JointValues, name: str, others: Floats | None = None) -> Floats:
        try:
            return self._robot.kinematics.vector(given, others)
        except VertexRayError:
            with about(name):
                raise

    def _snapshot(self) -> Snapshot:
        return self._scene._current() if isinstance(self._scene, Scene) else self._scene
