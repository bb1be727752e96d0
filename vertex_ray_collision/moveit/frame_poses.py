"""The poses that one message is read against: TF's, except for its own joints and frames."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .. import values
from ..errors import VertexRayError, listed, suggest
from ..geometry.poses import IDENTITY, inverse
from ..robot.robot import Robot
from ..values import Floats
from .messages import frame_of, has_joints, transform_of


class UnknownFrameError(VertexRayError):
    """A frame has no pose, which TF may yet give it."""


def planning_frame(robot: Robot) -> str:
    """Return MoveIt's planning frame: the root link, unless a virtual joint lets that move."""
    joint = robot.semantics.virtual_joint
    return joint.parent_frame.removeprefix("/") if joint and joint.type != "fixed" else robot.root


class FramePoses:
    """The poses of links and other frames in the planning frame.

    Args:
        from_tf: The poses that TF gives, in the planning frame, by link or frame.
        state: The message's RobotState, if it has one.

    Attributes:
        fixed: The message's own fixed frames, which outrank TF.
    """

    def __init__(self, robot: Robot, from_tf: Mapping[str, Floats], state: Any = None) -> None:
        self.robot, self.from_tf = robot, from_tf
        self.fixed: dict[str, Floats] = {}
        self._state = state if state and has_joints(state) else None

    def link(self, name: str) -> Floats:
        """Return a link's pose. Raises VertexRayError if it is not known."""
        kinematics = self.robot.kinematics
        if self._state is None and name in self.from_tf:
            return self.from_tf[name]
        moving = kinematics.joints_moving([name])
        if lost := [joint for joint in moving if joint not in self._joints]:
            raise UnknownFrameError(f"TF does not give the position of {listed(lost)}")
        if not moving:
            return self.base @ kinematics.mounts[name].frame_from_link
        return self.base @ self._links[name]

    @cached_property
    def base(self) -> Floats:
        """The pose of the root link."""
        root, joint = self.robot.root, self.robot.semantics.virtual_joint
        if planning_frame(self.robot) == root:
            return IDENTITY
        if joint and joint.name in self._transforms:
            return self._transforms[joint.name]
        if root not in self.from_tf:
            raise UnknownFrameError(f"TF does not join '{root}' to '{planning_frame(self.robot)}'")
        return self.from_tf[root]

    @cached_property
    def given(self) -> dict[str, float]:
        """The message's joint values by name. Raises VertexRayError if they do not fit."""
        if self._state is None:
            return {}
        names, positions = self._state.joint_state.name, list(self._state.joint_state.position)
        if len(names) != len(positions):
            raise VertexRayError("its joint_state must have one position for each name")
        given = dict(zip(names, positions, strict=True))
        if len(given) < len(positions):
            raise VertexRayError("its joint_state names a joint twice")
        values.floats(positions, "its joint positions", (len(given),))
        for joint in self.robot.description.joints if self._transforms else ():
            if (motion := self._transforms.get(joint.name)) is not None:
                ends = {joint.parent: IDENTITY, joint.child: joint.parent_from_joint @ motion}
                given |= self.robot.kinematics.joint_values(ends)
        return given

    @cached_property
    def _transforms(self) -> dict[str, Floats]:
        """The message's transforms for planar and floating joints, by joint."""
        state = self._state and self._state.multi_dof_joint_state
        if not state or not (state.joint_names or state.transforms):
            return {}
        if len(state.joint_names) != len(state.transforms):
            raise VertexRayError("its multi_dof_joint_state must have one transform for each name")
        if frame_of(state) not in ("", planning_frame(self.robot)):
            raise VertexRayError(
                f"its multi_dof_joint_state must be in the frame '{planning_frame(self.robot)}'"
            )
        known = [joint.name for joint in self.robot.description.joints]
        if virtual := self.robot.semantics.virtual_joint:
            known.append(virtual.name)
        for name in state.joint_names:
            if name not in known:
                fix = f"give the SRDF if it is a virtual joint, or {suggest(name, known)}"
                raise VertexRayError(f"unknown joint '{name}'; {fix}")
        poses = map(transform_of, state.transforms)
        return dict(zip(state.joint_names, poses, strict=True))

    @cached_property
    def _joints(self) -> dict[str, float]:
        kinematics = self.robot.kinematics
        own = {name: value for name, value in self.given.items() if name in kinematics.index}
        is_whole = len(own) == len(kinematics.names)
        return own if is_whole else kinematics.joint_values(self.from_tf) | own

    @cached_property
    def _links(self) -> dict[str, Floats]:
        return self.robot.link_poses(self._joints)


def in_frame(frame_pose: Floats, poses: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return poses as they are seen from the frame that has the pose `frame_pose`."""
    stack = inverse(frame_pose) @ np.array(list(poses.values())).reshape(-1, 4, 4)
    return dict(zip(poses, stack, strict=True))
