"""What the joints allow: positions, velocities, accelerations, and how long braking takes."""

import math
from collections.abc import Mapping

import numpy as np

from .. import values
from ..errors import VertexRayError
from ..robot.kinematics import JointValues
from ..robot.robot import Robot
from ..values import Floats

_FASTEST = 1e3  # rad/s or m/s; stands in for a velocity limit that the URDF does not give


class JointLimits:
    """The limits of each joint. One whose velocity limit is 0 is never moved."""

    def __init__(
        self, robot: Robot, max_velocity: JointValues | None, max_acceleration: JointValues
    ) -> None:
        self.lower, self.upper = np.ascontiguousarray(robot.kinematics.limits_with_mimics().T)
        self.velocity = np.minimum(robot.velocity_limits, _FASTEST)
        if max_velocity is not None:
            given = _per_joint(robot, max_velocity, "max_velocity", self.velocity, math.inf)
            self.velocity = np.minimum(given, _FASTEST)
        nothing = np.zeros(len(self.velocity))
        self.acceleration = _per_joint(robot, max_acceleration, "max_acceleration", nothing, 1e9)
        self.movable = np.flatnonzero(self.velocity)
        for joint in self.movable.tolist():
            if self.acceleration[joint] < 1e-6:
                raise VertexRayError(
                    f"max_acceleration must be above 0 for '{robot.joint_names[joint]}'; "
                    "give what the joint can brake with, in rad/s² or m/s²"
                )
        self.acceleration[self.velocity == 0] = math.inf

    def braking_time(self, velocity: Floats) -> float:
        """Returns the seconds to rest when all joints brake in proportion."""
        return float(max((np.abs(velocity) / self.acceleration).tolist()))

    def braked(self, velocity: Floats, dt: float) -> Floats:
        """Returns the velocity after `dt` of braking. Its direction stays the same."""
        time = self.braking_time(velocity)
        return velocity * (1 - dt / time) if time > dt else np.zeros(len(velocity))

    def room(self, q: Floats) -> tuple[Floats, Floats]:
        """Returns how far each joint may move down and up. One past a limit may only return."""
        return np.minimum(self.lower - q, 0), np.maximum(self.upper - q, 0)

    def allowed(self, room: tuple[Floats, Floats], horizon: float) -> tuple[Floats, Floats]:
        """Returns the lowest and highest velocities that can be kept up for `horizon` seconds."""
        down, up = room
        return np.maximum(down / horizon, -self.velocity), np.minimum(up / horizon, self.velocity)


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
