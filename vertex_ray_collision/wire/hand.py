"""Reads geometry_msgs/TwistStamped and PoseStamped. Both raise VertexRayError if they cannot."""

import math

import numpy as np

from ..errors import VertexRayError
from ..geometry import poses
from ..values import Floats
from .cdr import Reader


def decode_twist(data: bytes) -> tuple[str, Floats]:
    """Return the frame, and the linear and then the angular velocity, (6,)."""
    return _framed(data, 6)


def decode_pose(data: bytes) -> tuple[str, Floats]:
    """Return the frame, and the pose in it."""
    frame, numbers = _framed(data, 7)
    if not 0.9 < math.hypot(*numbers[3:].tolist()) < 1.1:
        raise VertexRayError("its orientation is no unit quaternion")
    with np.errstate(invalid="ignore"):
        return frame, poses.from_quaternions(numbers[None])[0]


def _framed(data: bytes, count: int) -> tuple[str, Floats]:
    reader = Reader(data)
    _, frame = reader.header()
    return frame.lstrip("/"), np.array(reader.numbers("d", count))
