"""Drives a robot through a guard."""

from typing import NamedTuple

import numpy as np

from benchmarks.guard_cell import LaggingRobot
from vertex_ray_collision import Guard


class Drive(NamedTuple):
    qs: np.ndarray  # where the robot was after each step
    velocities: np.ndarray  # as commanded
    steps: list


def drive(guard, q, wanted, seconds, dt=0.01, latency=0.0, each=None):
    """`wanted` is velocities, or a function of the joint values. The guard gets measured values."""
    robot, qs, steps = LaggingRobot(np.array(q, float), latency), [], []
    for index in range(round(seconds / dt)):
        if each:
            each(index, robot)
        asked = wanted(robot.q) if callable(wanted) else wanted
        steps.append(guard.step(robot.q, robot.velocity, asked, dt))
        robot.advance(steps[-1].velocity, dt)
        qs.append(robot.q)
    return Drive(np.array(qs), np.array([step.velocity for step in steps]), steps)


def unhurried_guard(scene, **options):
    """A guard whose steps are in time however busy the machine is."""
    return Guard(scene, **{"max_acceleration": 5.0, "timeout": 60, **options})
