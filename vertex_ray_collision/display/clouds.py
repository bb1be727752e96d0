"""A cloud's points, all for a topic of their own, and thinned for the markers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import poses
from ..geometry.cloud import Cloud
from ..monitor.verdict import Verdict
from ..values import Floats

POINT = np.dtype([(name, "<f4") for name in "xyz"])


def checked_points(verdict: Verdict, name: str) -> NDArray[Any] | None:
    """Return a sensor's points in the fixed frame as POINT rows, or None if it has no pose."""
    snapshot = verdict.snapshot
    if snapshot is None or name not in snapshot or (pose := snapshot.pose(name)) is None:
        return None
    cloud = snapshot.body(name).elements[0].mesh
    if not isinstance(cloud, Cloud):
        return None
    # A matrix product this large would wake BLAS's threads, which then spin.
    points: Floats = np.einsum("nj,ij->ni", cloud.points, pose[:3, :3]) + pose[:3, 3]
    return points.astype("<f4", order="C").view(POINT).ravel()


def thinned(cloud: Cloud, pose: Floats, robot: Floats, most: int) -> Floats:
    """Return at most `most` points: half are the nearest to the robot, and half are spread evenly.

    Args:
        pose: The cloud's pose.
        robot: A point in the middle of the robot, in the same frame as `pose`.
    """
    points, half = cloud.points, max(most // 2, 1)
    if len(points) <= 2 * half:
        return points
    offsets = points - poses.apply(poses.inverse(pose), robot)
    nearest = np.argpartition(np.einsum("ij,ij->i", offsets, offsets), half)[:half]
    return np.vstack([points[nearest], points[:: math.ceil(len(points) / half)]])
