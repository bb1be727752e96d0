"""The options of a guard that runs between a commander and a controller."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from .. import values
from ..errors import VertexRayError, about, listed
from ..robot.robot import Robot
from .joint_limits import JointLimits
from .stored_limits import StoredLimits

POSITION, VELOCITY, TRAJECTORY, JOINT_STATE = "position", "velocity", "trajectory", "joint_state"
INPUTS = POSITION, VELOCITY
OUTPUTS = POSITION, VELOCITY, TRAJECTORY, JOINT_STATE
USUAL_RATE = 100.0


@dataclass(frozen=True)
class GuardOptions:
    """The node's `guard.*`. Times are seconds. What is None or empty is measured or asked for.

    Limits are one number, or one for each of `joints`.

    Attributes:
        controller_rate: Read from the controller.
        name: Under `guard.controllers`, if it is one of those.
        prefix: What the scene puts before the names of its robot's joints, if it has several.
        other_timeouts: The `timeout` of each other controller, whose steps take the same thread.
    """

    joints: tuple[str, ...] = ()
    controller: str = ""
    max_acceleration: tuple[float, ...] = ()
    max_velocity: tuple[float, ...] = ()
    joint_limits: StoredLimits | None = None
    input: str = POSITION
    tip: str = ""
    output: str | None = None
    rate: float | None = None
    margin: float = 0.01
    latency: float | None = None
    timeout: float | None = None
    command_timeout: float | None = None
    joint_states_timeout: float | None = None
    max_deviation: float | None = None
    controller_rate: float | None = None
    name: str = ""
    prefix: str = ""
    other_timeouts: tuple[float | None, ...] = ()

    @property
    def own_joints(self) -> list[str]:
        """`joints`, as the controller knows them."""
        return [joint.removeprefix(self.prefix) for joint in self.joints]

    def in_scene(self, names: Iterable[str]) -> tuple[str, ...]:
        """Returns the scene's names for those in `own_joints`, and any others as they are."""
        return tuple(self.prefix * (self.prefix + it in self.joints) + it for it in names)

    def topic(self, plain: str) -> str:
        """Returns its own name for a topic, service or action under ~/guard."""
        return plain.replace("~/guard/", f"~/guard/{self.name}/") if self.name else plain

    def about(self) -> AbstractContextManager[None]:
        """Says in errors which of several controllers is meant."""
        return about(f"guard.controllers.{self.name}") if self.name else nullcontext()

    def limits_for(self, robot: Robot | None) -> JointLimits:
        """Returns limits under which only `joints` move, or raises VertexRayError."""
        if robot is None:
            raise VertexRayError("the guard needs a URDF; set robot_description")
        with about("guard.controller" if self.controller else "guard.joints"):
            for joint in self.joints:
                values.choice(joint, "joint", robot.joint_names)
        if self.tip:
            with about("guard.tip"):
                values.choice(self.tip, "link", robot.description.links)
        stored = self.joint_limits or StoredLimits({}, {})
        by_urdf = dict(zip(robot.joint_names, robot.velocity_limits.tolist(), strict=True))
        speeds = self.by_joint("max_velocity", by_urdf | robot.by_joint(stored.velocity))
        accelerations = self.by_joint("max_acceleration", robot.by_joint(stored.acceleration))
        return JointLimits(robot, dict.fromkeys(robot.joint_names, 0.0) | speeds, accelerations)

    def by_joint(self, key: str, otherwise: dict[str, float]) -> dict[str, float]:
        """Returns one kind of limit for each of `joints`. Raises VertexRayError if any lacks it."""
        count = len(self.joints)
        given = getattr(self, key) or [otherwise.get(joint, np.inf) for joint in self.joints]
        if len(given) not in (1, count):
            raise VertexRayError(
                f"guard.{key} must be one number, or {count}, one for each joint; got {len(given)}"
            )
        limits = dict(zip(self.joints, np.resize(given, count).tolist(), strict=True))
        if lacking := [joint for joint, limit in limits.items() if limit == np.inf]:
            raise VertexRayError(f"no file gives a {key} for {listed(lacking, 3)}; set guard.{key}")
        return limits
