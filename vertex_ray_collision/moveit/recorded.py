"""Decodes MoveIt's messages in a bag, without ROS.

rosbags knows none of MoveIt's types, and Humble's bags hold no definitions. These fields are the
same on every distribution.
"""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..wire.cdr import HEADER_SIZE

_HEADER, _POSE = "std_msgs/Header header", "geometry_msgs/Pose"
# A semicolon stands for a new line.
_FIELDS = {
    "object_recognition_msgs/msg/ObjectType": "string key; string db",
    "octomap_msgs/msg/Octomap": (
        f"{_HEADER}; bool binary; string id; float64 resolution; int8[] data"
    ),
    "octomap_msgs/msg/OctomapWithPose": f"{_HEADER}; {_POSE} origin; Octomap octomap",
    "moveit_msgs/msg/CollisionObject": (
        f"{_HEADER}; {_POSE} pose; string id; object_recognition_msgs/ObjectType type; "
        f"shape_msgs/SolidPrimitive[] primitives; {_POSE}[] primitive_poses; "
        f"shape_msgs/Mesh[] meshes; {_POSE}[] mesh_poses; "
        f"shape_msgs/Plane[] planes; {_POSE}[] plane_poses; "
        f"string[] subframe_names; {_POSE}[] subframe_poses; uint8 operation"
    ),
    "moveit_msgs/msg/AttachedCollisionObject": (
        "string link_name; CollisionObject object; string[] touch_links; "
        "trajectory_msgs/JointTrajectory detach_posture; float64 weight"
    ),
    "moveit_msgs/msg/RobotState": (
        "sensor_msgs/JointState joint_state; sensor_msgs/MultiDOFJointState multi_dof_joint_state; "
        "AttachedCollisionObject[] attached_collision_objects; bool is_diff"
    ),
    "moveit_msgs/msg/AllowedCollisionEntry": "bool[] enabled",
    "moveit_msgs/msg/AllowedCollisionMatrix": (
        "string[] entry_names; AllowedCollisionEntry[] entry_values; "
        "string[] default_entry_names; bool[] default_entry_values"
    ),
    "moveit_msgs/msg/LinkPadding": "string link_name; float64 padding",
    "moveit_msgs/msg/LinkScale": "string link_name; float64 scale",
    "moveit_msgs/msg/ObjectColor": "string id; std_msgs/ColorRGBA color",
    "moveit_msgs/msg/PlanningSceneWorld": (
        "CollisionObject[] collision_objects; octomap_msgs/OctomapWithPose octomap"
    ),
    "moveit_msgs/msg/PlanningScene": (
        "string name; RobotState robot_state; string robot_model_name; "
        "geometry_msgs/TransformStamped[] fixed_frame_transforms; "
        "AllowedCollisionMatrix allowed_collision_matrix; LinkPadding[] link_padding; "
        "LinkScale[] link_scale; ObjectColor[] object_colors; PlanningSceneWorld world; "
        "bool is_diff"
    ),
}


def decode(kind: str, data: bytes) -> Any:
    """Return a message of the type `kind` in moveit_msgs/msg.

    `deserialize_cdr` would refuse the spare bytes with which Fast DDS may end a PlanningScene.
    """
    store = _types()
    known = store.get_msgdef(f"moveit_msgs/msg/{kind}")
    read = {b"\0\1": known.deserialize_cdr_le, b"\0\0": known.deserialize_cdr_be}[data[:2]]
    return read(data[HEADER_SIZE:], 0, known.cls, store)[0]


@cache
def _types() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in _FIELDS.items():
        store.register(get_types_from_msg(fields.replace("; ", "\n"), name))
    return store
