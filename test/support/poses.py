"""Poses, as 4x4 matrices."""

import numpy as np

from vertex_ray_collision.geometry.poses import from_quaternions, from_rpy

HERE = np.eye(4)
UTM = (5e5, 5e6, 0)


def at(x=0.0, y=0.0, z=0.0, rpy=(0, 0, 0)):
    return from_rpy((x, y, z), rpy)


def random_pose(random, spread=1.0):
    return from_quaternions(np.r_[random.normal(size=3) * spread, random.normal(size=4)][None])[0]
