"""Turns a position command into the velocity that reaches it soonest without overshoot."""

import math

import numpy as np

from ..values import Floats
from .joint_limits import JointLimits


def velocity_towards(
    target: Floats, q: Floats, limits: JointLimits, dt: float, shortest: float
) -> Floats:
    """Returns the highest velocity straight at `target` from which the joints can still stop there.

    Joints that cannot move are left out, and a target beyond a position limit counts as at it.
    It takes at least `shortest` seconds, which keeps noise in `q` from shaking the robot.
    """
    down, up = limits.room(q)
    movable = limits.movable
    error = np.zeros(len(q))
    error[movable] = np.minimum(np.maximum(target - q, down), up)[movable]
    cruising = float((np.abs(error[movable]) / limits.velocity[movable]).max())
    # Going at error / time takes `squared / time` to brake, which covers squared / time² / 2.
    squared = limits.braking_time(error)
    time = dt if squared <= dt * dt else (dt + math.sqrt(dt * dt + 2 * squared)) / 2
    if cruising < 1e-12:
        return np.zeros(len(q))
    return error / max(time, cruising, shortest)
