"""An arm over a table whose shoulder is much quicker than its elbow, so that it dips."""

import numpy as np
import pytest
from support.dipping_arm import DT, guard_over_table, height

from vertex_ray_collision.demo.controller import SimulatedController


@pytest.mark.parametrize("lags", [(0.04, 0.17), (0.075, 0.17), (0.17, 0.04)])
def test_a_reach_along_the_table_does_not_dip_into_it(lags):
    places = [[-0.1, 1.0], [0.42, 0.0]][:: 1 if lags[0] < lags[1] else -1]
    guard, arm = guard_over_table(), SimulatedController(places[0], lag=np.array(lags))
    for time in DT * np.arange(250):
        assert height(arm.advance(time)) > 0.004
        arm.command(guard.follow(places[1], arm.q, DT).position, time)
    assert arm.q == pytest.approx(places[1], abs=0.05)


@pytest.mark.parametrize("lag", [0.6, 1.2])
def test_a_lag_beyond_the_longest_that_is_modelled_is_not_taken_for_a_sag(lag):
    guard, arm = guard_over_table(), SimulatedController([-0.6, 0.6], lag=lag)
    for time in DT * np.arange(800):
        assert height(arm.advance(time)) > 0.005
        arm.command(guard.follow([0.45, 0.4], arm.q, DT).position, time)
    assert height(arm.q) < 0.03


@pytest.mark.parametrize("top_speed", [0.5, 0.8, 1.2])
def test_a_joint_that_is_slower_than_its_urdf_says_is_waited_for(top_speed):
    guard, q, target = guard_over_table(), np.array([-0.9, 1.8]), [0.2, -0.1]
    most = np.array([2, top_speed]) * DT
    for _ in range(500):
        step = guard.follow(target, q, DT)
        q = q + np.clip((step.position - q) * DT / 0.08, -most, most)
        assert height(q) > 0.004
    assert q == pytest.approx(target, abs=0.05)


@pytest.mark.parametrize("spoilt", [np.float32, lambda q: q + 1e-4 * np.sin(1e4 * q)])
def test_commanded_values_that_are_not_exact_are_not_taken_for_a_perfect_robot(spoilt):
    guard, q = guard_over_table(), np.array([-0.4, 1.0])
    arm = SimulatedController(q, lag=np.array([0.04, 0.17]), sag=lambda _: np.array([0.015, 0.01]))
    for time in DT * np.arange(200):
        q = guard.step(spoilt(q), [0, 0], [1.0, -0.7], DT).position
        arm.command(q, time)
        assert height(arm.advance(time)) > 0
    assert height(arm.q) < 0.03
