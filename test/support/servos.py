"""A real arm on servos in MuJoCo, behind a guard at its default settings."""

import math

import numpy as np
import pytest

from vertex_ray_collision import Guard

ARMS = ("Panda", "UR5", "SO-101", "Two arms")


def cells():
    """Returns the module of the cells, which needs MuJoCo and Pinocchio."""
    pytest.importorskip("mujoco")
    pytest.importorskip("pinocchio")
    from benchmarks import guard_cell

    return guard_cell


class Teleoperation:
    """Keeps each step, and where the arm truly was after it."""

    def __init__(self, name, cell=None, rate=100, seed=0, sags=True, start=None, **options):
        self.cell, self.dt = cell or cells().over_table(name), 1 / rate
        self.robot, self.count = self.cell.robot, len(self.cell.joints)
        self.ready = self.cell.whole(np.array(start or self.cell.arm.ready, float))
        self.plant = self.cell.plant(self.ready, np.random.default_rng(seed), sags)
        options = {"max_acceleration": 5.0, "timeout": math.inf, **options}
        fingers = dict.fromkeys(self.robot.joint_names[self.count :], 0)
        self.guard = Guard(self.cell.scene, max_velocity=fingers, **options)
        self.steps, self.qs = [], []

    @property
    def q(self):
        return self.cell.whole(self.plant.q)

    def measure(self):
        return self.cell.whole(self.plant.measure())

    def take(self, step):
        self.plant.advance(step.position[: self.count], self.dt)
        self.steps.append(step)
        self.qs.append(self.q)
        return step

    def follow(self, seconds, leader):
        """`leader` is joint values, or gives them for the seconds since this call."""
        first = len(self.steps)
        for index in range(round(seconds / self.dt)):
            target = leader((index + 1) * self.dt) if callable(leader) else leader
            self.take(self.guard.follow(target, self.measure(), self.dt))
        return self.steps[first:]

    def reach(self, seconds, start, end):
        """The leader goes smoothly from one place to another."""
        return self.follow(seconds, lambda t: start + (end - start) * smooth(t / seconds))

    def hand(self, q):
        return self.robot.link_poses(q)[self.cell.arm.hand]

    def gap(self, q, obstacle="table"):
        """Between the obstacle and the parts that can get nearer to it."""
        near = self.cell.scene.distances(q, 1.0)
        moves = np.abs(near.gradients).sum(axis=1) > 0.05
        return near.distances[[obstacle in pair for pair in near.names] & moves].min()

    def shifted(self, q, shift):
        """Returns joint values that move the hand by `shift`, and turn it as little as may be."""
        goal, q = self.hand(q), q.copy()
        goal[:3, 3] += shift
        weights = np.array([0.1, 0.1, 0.1, 1])

        def error(q):
            return ((goal - self.hand(q)) * weights)[:3].ravel()

        for _ in range(30):
            rates = np.array([error(q) - error(q + 1e-6 * unit) for unit in np.eye(len(q))]) / 1e-6
            q += np.linalg.lstsq(rates.T, error(q), rcond=1e-3)[0] / 2
        return q

    def contacts(self):
        from benchmarks.guard_judge import Judge

        return Judge(self.cell).contacts(np.array(self.qs))


def smooth(share):
    return (1 - np.cos(np.pi * np.clip(share, 0, 1))) / 2


class PhysicsController:
    """Takes the place of a GuardRig's robot."""

    def __init__(self, arm):
        self._arm, self._command, self._time, self.q = arm, None, None, arm.measure()

    def command(self, numbers, _):
        self._command = numbers

    def advance(self, now):
        self._arm.plant.advance(self._command, now - (self._time or now - 0.01))
        self._arm.qs.append(self._arm.q)
        self._time, self.q = now, self._arm.measure()
        return self.q
