"""What the joints allow: positions, velocities, accelerations, and how long braking takes."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .. import values
from ..errors import VertexRayError
from ..kernel import _native
from ..robot.fingers import fingers
from ..robot.kinematics import JointValues
from ..robot.robot import Robot
from ..values import Floats

_FASTEST = 1e3  # rad/s or m/s; stands in for a velocity limit that the URDF does not give
_METRES_PER_RADIAN = 0.25


class JointLimits(_native.JointLimits):
    """The limits of each joint. One whose velocity limit is 0 is never moved.

    Attributes:
        scale: What a tolerance in radians is multiplied by for each joint, since some slide.
        is_finger: Which joints are a gripper's. The others do not wait for those.
    """

    def __init__(
        self, robot: Robot, max_velocity: JointValues | None, max_acceleration: JointValues
    ) -> None:
        self._robot, self.names, self.is_finger = robot, robot.joint_names, fingers(robot)
        self.lower, self.upper = np.ascontiguousarray(robot.kinematics.limits_with_mimics().T)
        self.scale = np.where(robot.kinematics.turns, 1.0, _METRES_PER_RADIAN)
        self.turns_fully = robot.kinematics.turns & (self.upper - self.lower > math.tau - 0.01)
        self.velocity = np.minimum(robot.velocity_limits, _FASTEST)
        if max_velocity is not None:
            given = _per_joint(robot, max_velocity, "max_velocity", self.velocity, math.inf)
            self.velocity = np.minimum(given, _FASTEST)
        nothing = np.zeros(len(self.velocity))
        self.acceleration = _per_joint(robot, max_acceleration, "max_acceleration", nothing, 1e9)
        self.is_movable = self.velocity > 0
        if not self.is_movable.any():
            raise VertexRayError("no joint can move; check the URDF and max_velocity")
        for joint in np.flatnonzero(self.is_movable & (self.acceleration < 1e-6)).tolist():
            raise VertexRayError(
                f"max_acceleration must be above 0 for '{self.names[joint]}'; "
                "give what the joint can brake with, in rad/s² or m/s²"
            )
        self.acceleration[~self.is_movable] = math.inf
        rows = self.lower, self.upper, self.velocity, self.acceleration, self.scale
        super().__init__(np.array([*rows, self.is_finger, self.turns_fully]))

    def __reduce__(self) -> tuple[Any, ...]:
        acceleration = np.where(self.is_movable, self.acceleration, 0.0)
        return JointLimits, (self._robot, self.velocity, acceleration)

    def only(self, joints: Collection[str]) -> "JointLimits":
        """Returns the limits under which no other joints move."""
        moves = self.is_movable & np.isin(self.names, list(joints))
        velocity, acceleration = np.where(moves, [self.velocity, self.acceleration], 0.0)
        return JointLimits(self._robot, velocity, acceleration)


def _per_joint(robot: Robot, given: JointValues, name: str, others: Floats, most: float) -> Floats:
    """One number, one per joint, or a mapping by name that leaves the rest as in `others`."""
    if isinstance(given, Mapping):
        result = others.copy()
        for joint, value in given.items():
            index = robot.kinematics.index[values.choice(joint, "joint", robot.joint_names)]
            result[index] = values.number(value, f"{name} of '{joint}'", 0, most)
    else:
        numbers = np.array(given, object)
        if numbers.shape not in ((), others.shape):
            raise VertexRayError(
                f"{name} must be one number, or one for each of the {len(others)} joints; "
                f"got the shape {numbers.shape}"
            )
        each = np.broadcast_to(numbers, others.shape)
        result = np.array([values.number(value, name, 0, most) for value in each])
    return result
