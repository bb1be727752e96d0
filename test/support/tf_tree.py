"""Twelve moving frames in a binary tree, whose poses are known at any stamp."""

import numpy as np

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.geometry.poses import from_rpy, to_quaternion
from vertex_ray_collision.wire.cdr import SECOND

STILL = 0, 0, 0, 0, 0, 0, 1
ALL = range(12)
FRAMES = [f"f{'_' * (i % 9)}{i}" for i in range(12)]  # every alignment
PARENTS = ["world", *(FRAMES[(i - 1) // 2] for i in range(1, 12))]


def edge(index, stamp):
    """It slides and turns at steady speeds, so that interpolation is exact."""
    seconds = (stamp + 50 * SECOND) % (100 * SECOND) / SECOND - 50
    return from_rpy((1 + index, 0.2 * seconds, 0), (0.1 * index, 0, 0.3 * seconds))


def transform(index, stamp):
    pose = edge(index, stamp)
    return PARENTS[index], FRAMES[index], stamp, (*pose[:3, 3], *to_quaternion(pose))


def in_world(stamps):
    poses = {"world": np.eye(4)}
    for index, stamp in enumerate(stamps):
        poses[FRAMES[index]] = poses[PARENTS[index]] @ edge(index, stamp)
    return [poses[frame] for frame in FRAMES]


def tree_rig():
    """A monitor with a small link on each frame."""
    return MonitorRig({"links": {frame: {"sphere": 0.001} for frame in FRAMES}})
