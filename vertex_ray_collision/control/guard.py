"""Changes joint commands as little as it takes to prove them clear."""

from __future__ import annotations

import math
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from .. import values
from ..errors import VertexRayError, about, explain
from ..robot.kinematics import JointValues
from ..scene.scene import Scene
from ..scene.snapshot import Snapshot
from ..values import Floats
from .floors import Pair
from .joint_limits import JointLimits
from .search import Search
from .trail import Trail

FREE, LIMITED, STOPPED = "free", "limited", "stopped"

_JUMP = 0.05  # radians or metres from the commanded path, beyond which a new motion begins
_NOISE = 0.05  # of measured velocities, in rad/s or m/s; less for joints that are slower than 1
_STANDSTILL = 1e-3  # as a share of the wanted speed
_LONGEST_DT = 10.0


@dataclass(frozen=True, eq=False)
class Step:
    """What the guard lets through.

    Attributes:
        velocity: The joint velocities to command for the next `dt`, (joints,).
        state: "free" if that is what was wanted. "stopped" if the robot brakes or stands although
            something else was wanted. Otherwise "limited".
        names: The pairs that limit it. There are none if only joint limits do.
        reason: Why it is not free, in words.
        position: Where the commanded path ends after this step, (joints,).
    """

    velocity: Floats
    state: str
    names: list[Pair]
    reason: str
    position: Floats


class Guard:
    """Lets a joint command through only as far as it, and braking after it, are proved clear.

    Among still obstacles, a robot that follows within `latency` gets no nearer to anything than
    the padding plus half the margin. A pair that is nearer already gets no nearer, and one with a
    `pad` rule of its own is held to that rule. The joints must lag alike, so that the robot stays
    on the commanded path; the margin has to cover the rest. It is no certified safety function.

    A guard remembers what it has commanded, so it serves one robot, from one thread at a time.
    Limits are one number, one for each of `robot.joint_names`, or a mapping by name.

    Args:
        scene: The robot and what it must not touch. Each step sees it as it then stands.
        margin: The distance to keep beyond each pair's padding, in metres.
        max_velocity: In rad/s or m/s; the default is the URDF's. A joint with 0 is never moved.
        max_acceleration: In rad/s² or m/s². The robot must be able to brake this hard.
        latency: The most seconds by which the robot lags behind its commands.
        timeout: A step that is not proved after this many seconds brakes instead.

    Attributes:
        limits: The joint limits that it keeps to.
    """

    def __init__(
        self,
        scene: Scene | Snapshot,
        margin: float = 0.01,
        max_velocity: JointValues | None = None,
        max_acceleration: JointValues | None = None,
        latency: float = 0.02,
        *,
        timeout: float = 0.1,
    ) -> None:
        if not isinstance(scene, Scene | Snapshot) or scene.robot is None:
            raise VertexRayError(f"the guard needs a Scene with a robot; got {scene!r}")
        if max_acceleration is None:
            raise VertexRayError(
                "give max_acceleration: what the joints can brake with, in rad/s² or m/s²"
            )
        self._scene, self._robot = scene, scene.robot
        self._margin = values.number(margin, "margin", 1e-4, 10)
        self._latency = values.number(latency, "latency", 0, 10)
        self._timeout = values.number(timeout, "timeout", 0, math.inf)
        self.limits = JointLimits(self._robot, max_velocity, max_acceleration)
        if len(self.limits.movable) == 0:
            raise VertexRayError("no joint can move; check the URDF and max_velocity")
        self._is_movable = self.limits.velocity > 0
        self._search = Search(self._robot, self.limits, self._margin, self._latency)
        self._trail: Trail | None = None
        self._time = 0.0  # the sum of all dt

    @property
    def scene(self) -> Scene | Snapshot:
        """What is guarded. It may be replaced by another with the same robot."""
        return self._scene

    @scene.setter
    def scene(self, scene: Scene | Snapshot) -> None:
        if not isinstance(scene, Scene | Snapshot) or scene.robot is not self._robot:
            raise VertexRayError("the new scene must have the same Robot; or make a new Guard")
        self._scene = scene

    def step(self, q: JointValues, velocity: JointValues, wanted: JointValues, dt: float) -> Step:
        """Returns the velocity nearest to `wanted` that the scene and the joint limits allow.

        Bad arguments raise VertexRayError and change nothing; `brake` then gives what to command.

        Args:
            q: The joint values, as measured or as last commanded, in radians and metres.
            velocity: The present joint velocities, likewise. While they fit what was commanded
                within `latency`, the acceleration counts from the last command.
            wanted: The joint velocities that are asked for. Those that a mapping omits are 0.
            dt: The seconds for which the result will be commanded.
        """
        deadline = perf_counter() + self._timeout
        asked = self._vector(wanted, "wanted")
        trail, dt = self._locate(q, velocity, dt)
        try:
            chosen, names = self._search.run(
                self._snapshot(), trail, asked, dt, self._time, deadline
            )
        except Exception as error:  # whatever went wrong, the way last proved is still there
            is_late = perf_counter() >= deadline
            reason = f"the step took over {self._timeout:g} s" if is_late else explain(error)
            return self._brake(trail, dt, [], reason)
        pairs = ", ".join(f"{a} is near {b}" for a, b in names)
        if chosen is None:
            return self._brake(trail, dt, names, pairs or "a joint is near its limit")
        if chosen.tolist() == asked.tolist():
            return self._take(trail, chosen, dt, FREE, [], "")
        stands = names and np.abs(chosen).max() <= _STANDSTILL * np.abs(asked).max()
        state = STOPPED if stands else LIMITED
        return self._take(trail, chosen, dt, state, names, pairs or "joint limits")

    def brake(self, q: JointValues, velocity: JointValues, dt: float) -> Step:
        """Returns the next step of braking along the way last proved. It does not ask the scene.

        The arguments are those of `step`.
        """
        trail, dt = self._locate(q, velocity, dt)
        return self._brake(trail, dt, [], "told to brake")

    def retime(self, seconds: float) -> Floats | None:
        """Takes note of how long the last step was really commanded, if that was not its `dt`.

        Returns where the commanded path then ends, (joints,), if there has been a step.
        """
        if self._trail is None:
            return None
        self._trail.retime(values.number(seconds, "seconds", 0, _LONGEST_DT))
        return self._trail.head.copy()

    def endangered_by(self, offset: Floats) -> Pair | None:
        """Returns a pair that a robot this far off its commands, (joints,), has too little room at.

        That is one that it takes over half the margin nearer than it should be, now or at rest.
        """
        if self._trail is None or np.abs(offset).sum() < self._margin / 8:
            return None
        scene, q, velocity = self._snapshot(), self._trail.head, self._trail.velocity
        at_rest = q + velocity * self.limits.braking_time(velocity) / 2
        endangered = self._search.endangered
        return endangered(scene, q, offset) or endangered(scene, at_rest, offset)

    def reset(self) -> None:
        """Forgets what was commanded, as after something else has moved the robot."""
        self._trail = None
        self._search.forget()

    def _vector(self, given: JointValues, name: str, others: Floats | None = None) -> Floats:
        try:
            return self._robot.kinematics.vector(given, others)
        except VertexRayError:
            with about(name):
                raise

    def _locate(self, q: JointValues, velocity: JointValues, dt: float) -> tuple[Trail, float]:
        """Returns the commanded path, moved so that the robot is on it, and the checked `dt`."""
        dt = values.number(dt, "dt", 1e-6, _LONGEST_DT)
        others = self._scene._q if isinstance(self._scene, Scene) else None
        position = self._vector(q, "q", others)
        present = self._vector(velocity, "velocity") * self._is_movable
        if (trail := self._trail) is not None:
            offset = trail.offset(position, self._is_movable)
            if (offset * offset) @ self._is_movable <= _JUMP**2:
                trail.head = trail.head + offset
                noise = _NOISE * np.minimum(self.limits.velocity, 1)
                if not trail.explains(present, np.maximum(self.limits.acceleration * dt, noise)):
                    trail.velocity = present
                return trail, dt
        self.reset()
        self._trail = Trail(position, present)
        return self._trail, dt

    def _snapshot(self) -> Snapshot:
        return self._scene._current() if isinstance(self._scene, Scene) else self._scene

    def _brake(self, trail: Trail, dt: float, names: list[Pair], reason: str) -> Step:
        velocity = self.limits.braked(trail.velocity, dt)
        return self._take(trail, velocity, dt, STOPPED, names, reason)

    def _take(
        self, trail: Trail, velocity: Floats, dt: float, state: str, names: list[Pair], reason: str
    ) -> Step:
        trail.extend(velocity, dt, self._latency)
        self._time += dt
        return Step(velocity.copy(), state, names, reason, trail.head.copy())
