"""Stands in for robot_state_publisher, for those joints of which a bag has no transform."""

import math
from collections.abc import Callable

import numpy as np

from ..errors import VertexRayError
from ..geometry import poses
from ..robot.description import Joint
from ..robot.robot import Robot
from ..values import Floats
from ..wire import joints
from ..wire.transforms import Names, Transforms, encode


class StatePublisher:
    """Makes the transforms of some of a robot's joints. `frame_of` names a link's frame."""

    def __init__(self, robot: Robot, lacking: list[Joint], frame_of: Callable[[str], str]) -> None:
        self._frame_of = frame_of
        self._fixed = [joint for joint in lacking if joint.type == "fixed"]
        self.moving = [j for j in lacking if j.type not in ("fixed", "planar", "floating")]
        self._source_of = robot.kinematics.source_of
        self._rest = {j.name: poses.to_quaternion(j.parent_from_joint).tolist() for j in lacking}

    def static(self) -> bytes:
        """Return the message for /tf_static."""
        return self._message(0, [(joint, 0.0) for joint in self._fixed])

    def transforms(self, joint_state: bytes) -> bytes:
        """Return the message for /tf. That of an unreadable joint state is unreadable too."""
        try:
            state = joints.decode_state(joint_state)
        except VertexRayError:
            return b""
        positions = dict(zip(state.names, state.positions, strict=False))
        moved = []
        for joint in self.moving:
            source, multiplier, offset = self._source_of(joint.name)
            if source in positions:
                moved.append((joint, positions[source] * multiplier + offset))
        return self._message(state.stamp, moved)

    def _message(self, stamp: int, moved: list[tuple[Joint, float]]) -> bytes:
        parents = [self._frame_of(joint.parent) for joint, _ in moved]
        children = [self._frame_of(joint.child) for joint, _ in moved]
        with np.errstate(all="ignore"):  # the monitor reports what is not finite
            values = np.array([self._transform(joint, position) for joint, position in moved])
        transforms = Transforms(Names(parents, children), [stamp] * len(moved), values, 0, 0)
        return encode(transforms, range(len(moved)))

    def _transform(self, joint: Joint, position: float) -> Floats:
        """Return x, y, z and the quaternion of the child in its parent."""
        origin, rest = joint.parent_from_joint, self._rest[joint.name]
        axis = origin[:3, :3] @ joint.axis
        if joint.type == "prismatic":
            return np.array([*origin[:3, 3] + position * axis, *rest])
        half = position / 2 if math.isfinite(position) else math.nan
        (a, b, c), d = (math.sin(half) * axis).tolist(), math.cos(half)
        x, y, z, w = rest
        turned = (
            d * x + a * w + b * z - c * y,
            d * y - a * z + b * w + c * x,
            d * z + a * y - b * x + c * w,
            d * w - a * x - b * y - c * z,
        )
        return np.array([*origin[:3, 3], *turned])
