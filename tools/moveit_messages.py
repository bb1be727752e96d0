"""Makes MoveIt's messages from plain dicts, for tests and benchmarks. It needs moveit_msgs."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import moveit_msgs.msg
import numpy as np
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from moveit_msgs.srv import GetStateValidity
from rclpy.serialization import deserialize_message
from rosidl_parser.definition import AbstractNestedType, NamespacedType

KINDS = {
    "collision_object": CollisionObject,
    "attached_collision_object": AttachedCollisionObject,
    "planning_scene": PlanningScene,
    "monitored_planning_scene": PlanningScene,
}
ADD, REMOVE, APPEND, MOVE = range(4)


def build(kind: Any, fields: Mapping[str, Any]) -> Any:
    """Return a message with these fields. An octomap's data may be bytes or base64."""
    message = kind()
    slots = dict(zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True))
    for name, value in fields.items():
        slot = slots[name]
        if name == "data":
            data = base64.b64decode(value) if isinstance(value, str) else value
            converted = np.frombuffer(data, np.int8).tolist()
        elif isinstance(slot, AbstractNestedType):
            converted = [_convert(slot.value_type, item) for item in value]
        else:
            converted = _convert(slot, value)
        setattr(message, name, converted)
    return message


def decode(kind: str, data: bytes) -> Any:
    """Return a message of the type `kind` in moveit_msgs/msg, as the node reads it."""
    return deserialize_message(data, getattr(moveit_msgs.msg, kind))


def _convert(slot: Any, value: Any) -> Any:
    if isinstance(slot, NamespacedType):
        return build(getattr(__import__(".".join(slot.namespaces), fromlist="*"), slot.name), value)
    kind = getattr(slot, "typename", "")
    if kind == "octet":
        return bytes([value])
    return float(value) if kind in ("float", "double") else value


def position(x: float = 0, y: float = 0, z: float = 0) -> dict[str, Any]:
    """Return a pose without a turn."""
    return {"position": {"x": x, "y": y, "z": z}}


def solid(
    id: str, dimensions: Sequence[float], xyz: Sequence[float], frame: str, kind: int = 1
) -> dict[str, Any]:
    """Return a CollisionObject that adds one primitive, which is a box unless `kind` says not."""
    return {
        "header": {"frame_id": frame},
        "id": id,
        "pose": position(*xyz),
        "primitives": [{"type": kind, "dimensions": dimensions}],
        "primitive_poses": [{}],
    }


def mesh(id: str, shape: Any, xyz: Sequence[float], frame: str) -> dict[str, Any]:
    """Return a CollisionObject that adds a Mesh."""
    triangles = [{"vertex_indices": face} for face in shape.faces.tolist()]
    vertices = [dict(zip("xyz", vertex, strict=True)) for vertex in shape.vertices.tolist()]
    meshes = [{"triangles": triangles, "vertices": vertices}]
    return {"header": {"frame_id": frame}, "id": id, "pose": position(*xyz), "meshes": meshes}


def validity_request(
    joints: Mapping[str, float], group: str = "", is_diff: bool = True, **state: Any
) -> Any:
    """Return a request for these joint values, with further fields of its RobotState."""
    joint_state = {"name": list(joints), "position": list(joints.values())}
    state = {"joint_state": joint_state, "is_diff": is_diff, **state}
    return build(GetStateValidity.Request, {"robot_state": state, "group_name": group})
