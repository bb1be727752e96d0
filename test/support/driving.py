"""Drives a robot through a guard."""

from collections import deque
from typing import NamedTuple

import numpy as np

from vertex_ray_collision import Guard


class Drive(NamedTuple):
    qs: np.ndarray  # where the robot was after each step
    velocities: np.ndarray  # as commanded
    steps: list


def drive(guard, q, wanted, seconds, dt=0.01, latency=0.0, each=None):
    """The robot does what it was commanded, `latency` later, and the guard gets measured values.

    `wanted` is velocities, or a function of the joint values.
    """
    q, qs, steps = np.array(q, float), [], []
    velocity = np.zeros(len(q))
    waiting = deque([velocity] * round(latency / dt))
    for index in range(round(seconds / dt)):
        if each:
            each(index, q)
        steps.append(guard.step(q, velocity, wanted(q) if callable(wanted) else wanted, dt))
        waiting.append(steps[-1].velocity)
        velocity = waiting.popleft()
        qs.append(q := q + velocity * dt)
    return Drive(np.array(qs), np.array([step.velocity for step in steps]), steps)


def follow(guard, q, leader, seconds, dt=0.01, report=lambda q: q):
    """The robot is at once where it is sent. `leader` is a target, or takes time and reading."""
    q, steps = np.array(q, float), []
    for index in range(round(seconds / dt)):
        target = leader((index + 1) * dt, report(q)) if callable(leader) else leader
        steps.append(guard.follow(target, report(q), dt))
        q = steps[-1].position
    return Drive(
        *(np.array([getattr(s, it) for s in steps]) for it in ("position", "velocity")), steps
    )


def unhurried_guard(scene, **options):
    """A guard whose steps are in time however busy the machine is. It guesses no lag."""
    return Guard(scene, **{"max_acceleration": 5.0, "timeout": 60, "latency": 0, **options})
