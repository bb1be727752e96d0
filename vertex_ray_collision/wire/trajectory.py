"""Reads trajectory_msgs/JointTrajectory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..values import Floats, Ints
from .cdr import SECOND, Reader

_DERIVATIVES = ("positions", "velocities", "accelerations")


class JointTrajectory(NamedTuple):
    """The joints' names, and the points as `Spline` holds them."""

    joint_names: list[str]
    times: Floats
    derivatives: Floats
    orders: Ints


def header_of(data: bytes) -> tuple[int, str]:
    """Return the header's stamp and frame_id, or 0 and nothing if even those cannot be read."""
    try:
        return Reader(data).header()
    except VertexRayError:
        return 0, ""


def decode(data: bytes, check_count: Callable[[int], object] = int) -> JointTrajectory:
    """Return the trajectory. Raises VertexRayError if it is damaged or lacks a joint's value.

    Args:
        check_count: May refuse the number of points, before any is read.
    """
    reader = Reader(data)
    reader.header()
    names = reader.strings()
    absent = np.zeros(len(names))
    rows, times, orders = [], [], []
    count = reader.length()
    check_count(count)
    for index in range(count):
        given = [reader.sequence("d") for _ in _DERIVATIVES]
        for kind, row in zip(_DERIVATIVES, given, strict=True):
            if len(row) != len(names) and (len(row) or kind == "positions"):
                raise VertexRayError(
                    f"point {index} has {len(row)} {kind} for {len(names)} joint names"
                )
        if len(given[2]) and not len(given[1]):
            raise VertexRayError(f"point {index} has accelerations; give it velocities too")
        reader.skip("d", reader.length())  # the efforts
        rows.append([row if len(row) else absent for row in given])
        orders.append(sum(len(row) > 0 for row in given[1:]))
        times.append(reader.time() / SECOND)
    derivatives = np.array(rows, np.float64).reshape(len(rows), 3, len(names)).swapaxes(0, 1)
    return JointTrajectory(names, np.array(times), derivatives, np.array(orders, np.int64))
