"""MoveIt's topics, and how to read the fields of their messages."""

import enum
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .. import limits
from ..errors import VertexRayError
from ..geometry.poses import IDENTITY, from_quaternions
from ..values import Floats

Decode: TypeAlias = Callable[[str, bytes], Any]  # from the name of a type in moveit_msgs/msg

SCENE, OBJECT, ATTACHMENT = "PlanningScene", "CollisionObject", "AttachedCollisionObject"
FOLLOWED_TOPIC = "monitored_planning_scene"
OWN_TOPICS = {
    "planning_scene": SCENE,
    "collision_object": OBJECT,
    "attached_collision_object": ATTACHMENT,
}
TYPES = {FOLLOWED_TOPIC: SCENE, **OWN_TOPICS}

_NO_TURN = (0.0, 0.0, 0.0, 1.0)
_TRIANGLES_PER_SHAPE = 20  # that take as long to read and apply as a shape does


class Operation(enum.IntEnum):
    """CollisionObject.operation"""

    ADD = 0
    REMOVE = 1
    APPEND = 2
    MOVE = 3


def operation_of(given: Any) -> int:
    """Return a CollisionObject's operation, which rclpy gives as bytes."""
    return int(given.operation[0] if isinstance(given.operation, bytes) else given.operation)


def frame_of(stamped: Any) -> str:
    """Return the frame in a message's header, without a leading slash."""
    return str(stamped.header.frame_id).removeprefix("/")


def has_joints(state: Any) -> bool:
    """Return whether a RobotState has any joint. MoveIt keeps the attached objects if not."""
    single, multi = state.joint_state, state.multi_dof_joint_state
    return any(map(len, (single.name, single.position, multi.joint_names, multi.transforms)))


def has_shapes(given: Any) -> bool:
    """Return whether a CollisionObject has a primitive, a mesh or a plane."""
    return bool(given.primitives or given.meshes or given.planes)


def objects_in(kind: str, message: Any) -> tuple[list[Any], list[Any]]:
    """Return a message's CollisionObjects: those for the world, and the attached ones."""
    if kind == OBJECT:
        return [message], []
    if kind == ATTACHMENT:
        return [], [message.object]
    attached = message.robot_state.attached_collision_objects
    return list(message.world.collision_objects), [one.object for one in attached]


def size_of(kind: str, message: Any) -> int:
    """Return how long a message takes to read and apply, in triangles."""
    world, attached = objects_in(kind, message)
    return sum(
        _TRIANGLES_PER_SHAPE * max(len(one.primitives) + len(one.meshes) + len(one.planes), 1)
        + sum(len(mesh.triangles) for mesh in one.meshes)
        for one in world + attached
    )


def pose_of(pose: Any) -> Floats:
    """Return a Pose as a matrix. The default pose gives IDENTITY itself."""
    return _matrix(pose.position, pose.orientation)


def transform_of(transform: Any) -> Floats:
    """Return a Transform as a matrix."""
    return _matrix(transform.translation, transform.rotation)


def _matrix(place: Any, turn: Any) -> Floats:
    """Return a pose. A zero quaternion is no turn, as in MoveIt."""
    xyz, xyzw = (place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w)
    if not any(xyz) and xyzw == _NO_TURN:
        return IDENTITY
    if not math.hypot(*xyz, *xyzw) <= limits.COORDINATE:
        raise VertexRayError("a pose holds NaN or an infinite or huge number; give metres")
    length = math.hypot(*xyzw)
    unit = [part / length for part in xyzw] if length else _NO_TURN
    pose: Floats = from_quaternions(np.array([[*xyz, *unit]]))[0]
    return pose
