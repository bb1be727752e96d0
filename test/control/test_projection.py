"""The quadratic programme against trying every set of active rows, and Jacobians against poses."""

from itertools import combinations

import numpy as np
import pytest
from support.cells import random_scene

from vertex_ray_collision.control.jacobians import Jacobians
from vertex_ray_collision.control.joint_limits import JointLimits
from vertex_ray_collision.kernel._native import project, unit_ball


def by_brute_force(target, metric, rows, bounds):
    inverse = np.linalg.inv(metric)
    for count in range(len(target) + 1):
        for active in map(list, combinations(range(len(rows)), count)):
            own = rows[active]
            weights = np.linalg.solve(own @ inverse @ own.T, bounds[active] - own @ target)
            x = target + inverse @ own.T @ weights
            if (weights >= 0).all() and (rows @ x >= bounds - 1e-9).all():
                return x
    return None


def test_the_nearest_point_is_found_or_there_is_none():
    random, solved = np.random.default_rng(0), 0
    for _ in range(150):
        root = random.normal(size=(4, 4))
        metric, target = root @ root.T + 0.01 * np.eye(4), random.normal(size=4)
        rows, bounds = random.normal(size=(7, 4)), random.normal(size=7)
        expected = by_brute_force(target, metric, rows, bounds)
        twice = np.vstack([rows, rows]), np.tile(bounds, 2)  # as a flat face gives them
        found = project(target, unit_ball(metric), *twice)
        assert (found is None) == (expected is None)
        if found:
            assert found[0] == pytest.approx(expected, rel=1e-5, abs=1e-6)
            solved += 1
    assert 50 < solved < 150


def test_a_joint_that_is_bound_from_both_sides_alike_is_as_one_that_is_left_out():
    random = np.random.default_rng(0)
    for _ in range(200):
        root, is_free = random.normal(size=(8, 8)), np.arange(8) < random.integers(2, 7)
        metric, target = root @ root.T + 0.01 * np.eye(8), random.normal(size=8) * is_free
        rows, bounds = random.normal(size=(4, 8)), -random.uniform(0, 0.1, 4)
        pins = np.eye(8)[~is_free]
        pinned = np.vstack([rows, pins, -pins]), np.concatenate([bounds, np.zeros(2 * len(pins))])
        found, _ = project(target, unit_ball(metric), *pinned)
        ball = unit_ball(metric[np.ix_(is_free, is_free)])
        expected, _ = project(target[is_free], ball, rows[:, is_free], bounds)
        assert found == pytest.approx(np.pad(expected, (0, len(pins))), abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_jacobians_agree_with_how_the_frames_move(seed):
    random = np.random.default_rng(seed)
    scene = random_scene(random)
    q, velocity = random.normal(size=(2, len(scene.joints)))
    jacobians, base = (
        Jacobians(scene.robot, JointLimits(scene.robot, None, 1.0)),
        scene.snapshot().base,
    )
    jacobians.place(base, q + 1e-7 * velocity)
    later = jacobians._frames
    jacobians.place(base, q)
    motion = (later - jacobians._frames) / 1e-7 @ np.linalg.inv(jacobians._frames)
    expected = np.hstack([motion[:, :3, 3], motion[:, [2, 0, 1], [1, 2, 0]]])
    assert jacobians._jacobians[:-1] @ velocity == pytest.approx(expected, abs=1e-4)
