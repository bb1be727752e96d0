"""A robot that does nothing for a while after each command, unlike the guard's model of it."""

import numpy as np
import pytest
from support.cells import over_table
from support.driving import unhurried_guard

from vertex_ray_collision.demo.controller import SimulatedController

DT = 0.025
X, _, Z, _ = np.eye(4)


def run(start, leader, seconds, delay, lag, sag=0.0, blocked=(0, 0)):
    """Returns where the robot was in each step."""
    guard = unhurried_guard(over_table(), latency=None)
    guard.reset(commanded=start)
    robot, qs = SimulatedController(start + sag * Z, "", delay, lag, lambda _: sag * Z), []
    for time in np.arange(0, seconds, DT):
        robot.is_blocked = blocked[0] <= time < blocked[1]
        qs.append(robot.advance(time))
        robot.command(guard.follow(leader(time), robot.q, DT).position, time)
    return np.array(qs)


@pytest.mark.parametrize(("delay", "lag"), [(0.1, 0), (0.06, 0.03), (0.1, 0.05)])
@pytest.mark.parametrize("sag", [0, -0.006])
def test_one_that_arrives_before_its_model_is_not_kept_far_off(delay, lag, sag):
    for height in np.linspace(0.1, 0.4, 8):
        heights = run(height * Z, lambda _: -Z, 3.5, delay, lag, sag)[:, 2]
        assert 0.009 < heights.min() <= heights[-1] < 0.012


@pytest.mark.parametrize("delay", [0.06, 0.1, 0.15])
def test_one_that_is_blocked_as_it_arrives_keeps_its_distance_when_it_is_freed(delay):
    for time in np.linspace(0.35, 0.7, 12):
        assert run(0.2 * Z, lambda _: -Z, 3.2, delay, 0, blocked=(time, 2.5))[:, 2].min() > 0.007


@pytest.mark.parametrize(("delay", "lag"), [(0.1, 0), (0.05, 0.12), (0.19, 0)])
@pytest.mark.parametrize("speed", [0.03, 0.1, 0.3])
def test_a_slow_jog_is_not_taken_for_its_top_speed(delay, lag, speed):
    start = 0.5 * Z - 0.8 * X
    qs = run(start, lambda t: start + X * (speed * t if t < 0.6 else 1.7), 2, delay, lag)
    assert (qs[-1, 0] - qs[-2, 0]) / DT == pytest.approx(1, abs=0.01)
