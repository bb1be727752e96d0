"""Reads an SRDF's named poses, its <group_state> elements."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from ..errors import VertexRayError, listed
from ..geometry import poses
from ..geometry.xml_tree import line
from .attributes import fault, numbers, text
from .description import Description, Joint
from .groups import VirtualJoint

Pose = dict[str, float]


def parse(
    robot: Element, description: Description, virtual: VirtualJoint | None, warnings: list[str]
) -> dict[str, Pose]:
    """Returns joint values by pose name. What is skipped is added to `warnings`.

    Poses that several groups call by one name are listed as "group/name". The plain name then
    stands for all of them together, unless they disagree about a joint.
    """
    joints = {joint.name: joint for joint in description.joints}
    by_name: dict[str, dict[str, Pose]] = {}
    unknown: set[str] = set()
    for state in robot.findall("group_state"):
        try:
            name = text(state, "name").strip()
            pose: Pose = {}
            for entry in state.findall("joint"):
                if joint := joints.get(joint_name := text(entry, "name").strip()):
                    pose |= _values(entry, joint)
                elif virtual is None or joint_name != virtual.name:
                    unknown.add(joint_name)
        except VertexRayError as error:
            warnings.append(f"the pose on line {line(state)} is skipped: {error}")
        else:
            by_name.setdefault(name, {}).setdefault(state.get("group", "").strip(), pose)
    if unknown:
        warnings.append(f"its poses name joints that the URDF lacks: {listed(sorted(unknown))}")

    named = {}
    for name, by_group in by_name.items():
        merged = {joint: value for pose in by_group.values() for joint, value in pose.items()}
        if all(pose.items() <= merged.items() for pose in by_group.values()):
            named[name] = merged
        if len(by_group) > 1:
            named |= {f"{group}/{name}": pose for group, pose in by_group.items()}
    return named


def _values(entry: Element, joint: Joint) -> Pose:
    """The variables that one <joint> sets. A fixed or mimic joint has none."""
    if joint.type == "fixed" or joint.mimic:
        return {}
    if joint.type == "planar":
        values = dict(zip(("x", "y", "theta"), numbers(entry, "value", 3), strict=True))
    elif joint.type == "floating":
        values = _floating(entry)
    else:
        return {joint.name: numbers(entry, "value", 1)[0]}
    return {f"{joint.name}/{variable}": value for variable, value in values.items()}


def _floating(entry: Element) -> Pose:
    """A floating joint's variables, from MoveIt's x, y, z and quaternion x, y, z, w."""
    row = numbers(entry, "value", 7)
    if math.hypot(*row[3:]) < 1e-9:
        raise fault(entry, "needs a quaternion that is not zero")
    rotation = poses.from_quaternions(np.array([row]))[0, :3, :3]
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    rest = poses.from_rpy((0, 0, 0), (0, 0, -yaw))[:3, :3] @ rotation
    pitch = math.atan2(-rest[2, 0], rest[0, 0])
    roll = math.atan2(-rest[1, 2], rest[1, 1])
    return {"x": row[0], "y": row[1], "z": row[2], "yaw": yaw, "pitch": pitch, "roll": roll}
