"""What the joints allow: positions, velocities, accelerations, and how long braking takes."""

import copy
import math
import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from .. import values
from ..errors import VertexRayError, about
from ..geometry import resources
from ..robot.fingers import fingers
from ..robot.kinematics import JointValues
from ..robot.robot import Robot
from ..values import Bools, Floats

_FASTEST = 1e3  # rad/s or m/s; stands in for a velocity limit that the URDF does not give
_METRES_PER_RADIAN = 0.25
_PAST_LIMIT = 0.02  # radians; a target that is no further beyond a limit counts as at it
_STANDING_SHARE = 0.05  # of the fastest joint's speed


class JointLimits:
    """The limits of each joint. One whose velocity limit is 0 is never moved.

    Attributes:
        scale: What a tolerance in radians is multiplied by for each joint, since some slide.
        is_finger: Which joints are a gripper's. The others do not wait for those.
    """

    def __init__(
        self, robot: Robot, max_velocity: JointValues | None, max_acceleration: JointValues
    ) -> None:
        self.names, self.is_finger = robot.joint_names, fingers(robot)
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

    def only(self, joints: Collection[str]) -> "JointLimits":
        """Returns the limits under which no other joints move."""
        own = copy.copy(self)
        own.is_movable = self.is_movable & np.isin(self.names, list(joints))
        own.velocity = self.velocity * own.is_movable
        own.acceleration = np.where(own.is_movable, self.acceleration, math.inf)
        return own

    def braking_time(self, velocity: Floats) -> float:
        """Returns the seconds to rest when all joints brake in proportion."""
        return float(max((np.abs(velocity) / self.acceleration).tolist()))

    def accelerated(self, velocity: Floats, wanted: Floats, dt: float) -> Floats:
        """Returns the velocity after `dt` of changing straight towards the wanted one."""
        time = self.braking_time(wanted - velocity)
        return velocity + (wanted - velocity) * (dt / time) if time > dt * (1 + 1e-9) else wanted

    def braked(self, velocity: Floats, dt: float) -> Floats:
        """Returns the velocity after `dt` of braking. Its direction stays the same."""
        return self.accelerated(velocity, np.zeros(len(velocity)), dt)

    def towards(self, way: Floats, dt: float) -> Floats:
        """Returns the highest velocity along `way` from which the joints can stop at its end."""
        # Going at way / time takes `squared / time` to brake, which covers squared / time² / 2.
        squared = self.braking_time(way)
        return way / (dt if squared <= dt * dt else (dt + math.sqrt(dt * dt + 2 * squared)) / 2)

    def room(self, q: Floats) -> tuple[Floats, Floats]:
        """Returns how far each joint may move down and up. One past a limit may only return."""
        return np.minimum(self.lower - q, 0), np.maximum(self.upper - q, 0)

    def eased_in(self, targets: Floats) -> Floats:
        """Returns the targets, with those just past a limit, and a finger's, at that limit."""
        inside = np.minimum(np.maximum(targets, self.lower), self.upper)
        is_near = np.abs(targets - inside) <= _PAST_LIMIT * self.scale
        return np.where(is_near | self.is_finger, inside, targets)

    def slowed(
        self, wanted: Floats, low: Floats, high: Floats, fastest: Floats
    ) -> tuple[Floats, str]:
        """Returns `wanted`, slowed as a whole to lie between two velocities, and what slows it.

        A joint that was asked to stand is held on its own, so that noise in it holds no other.
        """
        held = np.minimum(np.maximum(wanted, low), high)
        if held.tolist() == wanted.tolist():
            return wanted, ""
        shares = np.divide(held, wanted, out=np.ones(len(held)), where=wanted != 0)
        slowing = np.where(stands(wanted) | self.is_finger, 1.0, shares)
        joint = int((slowing if slowing.min() < 1 else shares).argmin())
        kind = "speed" if abs(held[joint]) == fastest[joint] else "position"
        slowed = np.minimum(np.maximum(wanted * slowing.min(), low), high)
        return slowed, f"{self.names[joint]} is at its {kind} limit"

    def hardest_pressed(self, change: Floats) -> str:
        """Returns, in words, which joint takes longest over a change of velocity."""
        joint = int((np.abs(change) / self.acceleration).argmax())
        return f"{self.names[joint]} is at its acceleration limit"


def stands(wanted: Floats) -> Bools:
    """Returns which joints a velocity asks to stand, as compared with the fastest."""
    speeds = np.abs(wanted)
    return np.asarray(speeds <= _STANDING_SHARE * speeds.max())


class StoredLimits(NamedTuple):
    """The limits that a file gives, by joint."""

    velocity: dict[str, float]
    acceleration: dict[str, float]


def read_limits(
    file: str | os.PathLike[str], package_paths: resources.PackagePaths = ()
) -> StoredLimits:
    """Reads MoveIt's joint_limits.yaml. Its scaling factors are for planners, and do not count."""
    path = resources.resolve(file, package_paths)
    with about(str(path)):
        document = resources.read_yaml(path)
        joints = document.get("joint_limits") if isinstance(document, dict) else None
        if not isinstance(joints, dict) or not all(isinstance(it, dict) for it in joints.values()):
            raise VertexRayError("expected `joint_limits:` and the joints under it, as MoveIt has")
        return StoredLimits(_stored(joints, "velocity"), _stored(joints, "acceleration"))


def _stored(joints: Mapping[str, Mapping[str, object]], kind: str) -> dict[str, float]:
    found = {}
    for joint, keys in joints.items():
        if keys.get(f"has_{kind}_limits") in ("true", "True", "TRUE", "yes", "on"):
            name, text = f"max_{kind} of '{joint}'", keys.get(f"max_{kind}")
            try:
                found[joint] = values.number(float(text), name, 1e-6, 1e9)  # type: ignore[arg-type]
            except (TypeError, ValueError):
                raise VertexRayError(f"{name} must be a number") from None
    return found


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
