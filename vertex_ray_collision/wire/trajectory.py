"""Reads trajectory_msgs/JointTrajectory."""

from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..values import Floats
from .cdr import SECOND, Reader


class Trajectory(NamedTuple):
    """Names, positions (points, joints) and seconds from the start (points,)."""

    joint_names: list[str]
    positions: Floats
    times: Floats


def stamp_of(data: bytes) -> int:
    """The header's stamp, or 0 if even that cannot be read."""
    try:
        return Reader(data).time()
    except VertexRayError:
        return 0


def decode(data: bytes) -> Trajectory:
    """Raises VertexRayError if the message is damaged or a point lacks a position for a joint."""
    reader = Reader(data)
    reader.time(), reader.string()
    names = [reader.string() for _ in range(reader.length())]
    rows, times = [], []
    for index in range(reader.length()):
        rows.append(reader.sequence("d"))
        if len(rows[-1]) != len(names):
            raise VertexRayError(
                f"point {index} has {len(rows[-1])} positions for {len(names)} joint names"
            )
        for _ in ("velocities", "accelerations", "effort"):
            reader.skip("d", reader.length())
        times.append(reader.time() / SECOND)
    positions = np.array(rows, dtype=np.float64).reshape(len(rows), len(names))
    return Trajectory(names, positions, np.array(times))
