"""Where the guard learns the positions that a controller holds."""

import importlib
from typing import Any

import numpy as np
from rclpy.node import Node

from ..control.options import JOINT_STATE, TRAJECTORY, GuardOptions
from ..control.setpoint import Setpoint
from ..errors import VertexRayError
from ..wire import joints
from .inbox import Inbox
from .topics import queue


class SetpointTopic:
    """A trajectory controller's state, or else the topic on which a controller takes positions.

    Only the newest message is kept, and the executor never wakes for one.
    """

    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self.topic, self._inbox = topic, Inbox(node, kind, topic, queue(1, reliable=False))

    def deliver(self, setpoint: Setpoint, options: GuardOptions, now: float) -> None:
        """Hand over what has arrived, in the guard's thread."""
        take = setpoint.report if options.output == TRAJECTORY else setpoint.overhear
        for message in self._inbox.take():
            given = _by_joint(message.data, options)
            take(np.array([given.get(joint, np.nan) for joint in options.own_joints]), now)


def controller_state_type() -> Any:
    """Return the type of ~/controller_state, or None where control_msgs is not installed."""
    try:
        return importlib.import_module("control_msgs.msg").JointTrajectoryControllerState
    except (ImportError, AttributeError):
        return None


def _by_joint(data: bytes, options: GuardOptions) -> dict[str, float]:
    """After a bad message, nothing is known."""
    try:
        if options.output in (TRAJECTORY, JOINT_STATE):
            names, positions = joints.decode_positions(data)
        else:
            names, positions = options.own_joints, joints.decode_array(data)
        return dict(zip(names, positions.tolist(), strict=True))
    except (VertexRayError, ValueError):
        return {}
