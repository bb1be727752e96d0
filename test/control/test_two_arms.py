"""The arms of a joined robot: each at its own pace, and never in the other's way."""

import numpy as np
import pytest
from support import GANTRY, at
from support.driving import follow, unhurried_guard
from support.servos import cells

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError

DT = 0.01


def facing(apart=1.0):
    """Each gantry's joints are y and then x. The cubes are 2 cm wide."""
    gantry = Robot.load(GANTRY)
    return Scene(
        Robot.join({"left": (gantry, at()), "right": (gantry, at(apart, rpy=(0, 0, np.pi)))})
    )


def gaps(qs, apart=1.0):
    return np.maximum(np.abs(apart - qs[:, 1] - qs[:, 3]), np.abs(qs[:, 0] + qs[:, 2])) - 0.02


@pytest.mark.parametrize("dt", [0.002, 0.01, 0.04])
def test_head_on_they_stop_at_the_margin(dt):
    run = follow(unhurried_guard(facing()), np.zeros(4), [0, 1, 0, 1], 1, dt)
    assert gaps(run.qs).min() > 0.005
    assert gaps(run.qs)[-1] < 0.02
    assert run.velocities[:, [1, 3]].max(axis=0) == pytest.approx(1)
    assert run.steps[-1].names == [("left/cube", "right/cube")]


@pytest.mark.parametrize("lead", np.arange(-0.12, 0.13, 0.04))
def test_on_ways_that_cross_one_waits_and_both_arrive(lead):
    start, end = [0, 0, 0.5 + lead, 0.5], [0, 1, -0.5, 0.5]
    run = follow(unhurried_guard(facing()), start, end, 2.5)
    assert gaps(run.qs).min() > 0.005
    assert run.qs[-1] == pytest.approx(end, abs=1e-3)


def test_one_that_is_held_or_at_a_limit_does_not_slow_the_other():
    scene = facing(3)
    scene.add("wall", Mesh.box((0.1, 1, 1)), at(0.2))

    def leader(time, _):
        return [3 * (-1) ** round(time * 20), 1, 0.1 * (1 - np.cos(3 * time)), 0]

    run = follow(unhurried_guard(scene), np.zeros(4), leader, 1)
    assert run.qs[:, 2] == pytest.approx(0.1 * (1 - np.cos(3 * DT * np.arange(1, 101))))
    assert run.steps[-1].state == "limited"


def test_side_by_side_they_keep_their_speed():
    run = follow(unhurried_guard(facing()), [0, 0.48, 0, 0.47], [1, 0.48, -1, 0.47], 0.8)
    assert np.abs(run.velocities[25:, [0, 2]]) == pytest.approx(1)


def test_one_that_follows_the_other_can_stop_if_that_is_blocked():
    def blocked(q):
        return np.maximum(q, [-9, -9, -9, 0.3])

    run = follow(unhurried_guard(facing()), [0, 0, 0, 0.9], [0, 2, 0, -1], 1.5, report=blocked)
    assert gaps(blocked(run.qs)).min() > 0.005
    assert "right/to_cube does not follow" in run.steps[-1].reason


def test_a_pad_rule_lets_them_hand_an_object_over():
    scene = facing()
    scene.add("part", Mesh.box(0.04), at(0.03), parent="left/cube")
    scene.pad("right/cube", "part", -0.002)
    scene.pad("left/cube", "part", -0.002)
    guard = unhurried_guard(scene)
    q = follow(guard, np.zeros(4), [0, 0.47, 0, 0.471], 1.5).qs[-1]
    assert q == pytest.approx([0, 0.47, 0, 0.471], abs=1e-4)
    scene.set_joints(q)
    scene.attach("part", "right/cube")
    assert follow(guard, q, np.zeros(4), 1).qs[-1] == pytest.approx(0, abs=1e-6)


def test_a_twist_moves_one_arm():
    guard, q = unhurried_guard(facing()), np.zeros(4)
    for _ in range(30):
        step = guard.follow_twist("right/cube", [0, 0.2, 0, 0, 0, 0], q, DT)
        q = step.position
    assert step.velocity == pytest.approx([0, 0, -0.2, 0], abs=1e-3)


def test_each_arm_takes_a_twist_of_its_own():
    guard, q = unhurried_guard(facing()), np.zeros(4)
    links, twists = ["right/cube", "left/cube"], np.eye(6)[:2] / 5
    for _ in range(30):
        step = guard.follow_twist(links, twists, q, DT)
        q = step.position
    assert step.velocity == pytest.approx([0.2, 0, 0, -0.2], abs=1e-3)
    with pytest.raises(VertexRayError, match="one arm moves several"):
        guard.follow_twist(["left/cube", "left/carriage"], twists, q, DT)


def test_a_reading_that_leaves_out_an_arm_is_refused():
    with pytest.raises(VertexRayError, match="measured has none of right/to_carriage"):
        unhurried_guard(facing()).follow(np.zeros(4), {"left/to_cube": 0.0}, DT)


def test_a_floating_base_is_part_of_its_arm():
    gantry = Robot.load(GANTRY)
    robot = Robot.join({"left": (gantry, None), "right": (gantry, at(2))})
    q = follow(unhurried_guard(Scene(robot)), np.zeros(10), {"world:left/x": 0.1}, 0.4).qs[-1]
    assert q == pytest.approx(np.eye(10)[0] / 10)


def lagging(q, step_of, steps, lag, sag=lambda _: 0.0):
    """Returns the true joints after each step, and the commands."""
    qs, commands = [np.array(q, float)], []
    for index in range(steps):
        commands.append(step_of(index, qs[-1]).position)
        qs.append(qs[-1] + (commands[-1] + sag(index) - qs[-1]) * -np.expm1(-DT / lag))
    return np.array(qs), np.array(commands)


@pytest.mark.parametrize(("speed", "lag", "pad"), [(1, 0.18, None), (0.03, 0.06, 0.0)])
def test_servos_that_lag_stop_short_of_each_other(speed, lag, pad):
    scene = facing(apart := 0.02 + 0.9 * speed)
    if pad is not None:
        scene.pad("left/cube", "right/cube", pad)
    guard = unhurried_guard(scene, max_velocity=speed)
    qs, _ = lagging(np.zeros(4), lambda _, q: guard.follow([0, 1, 0, 1], q, DT), 110, lag)
    assert gaps(qs, apart).min() > (0.005 if pad is None else 0)


def test_no_command_jumps_when_a_trajectory_starts_under_a_heavy_load():
    guard = unhurried_guard(facing(3))

    def step_of(index, q):
        if index == 200:
            guard.start_trajectory([0.3], [np.full(4, 0.02)])
        return guard.follow(np.zeros(4), q, DT) if index < 200 else guard.follow_trajectory(q, DT)

    _, sent = lagging(np.zeros(4), step_of, 250, 0.05, lambda i: -0.023 * min(i / 160, 1))
    assert np.abs(np.diff(sent, 2, axis=0)).max() <= 5 * DT**2 + 1e-9
    assert sent[-1] == pytest.approx(0.02)


def test_after_braking_a_trajectory_goes_on_from_where_it_was():
    guard, q = unhurried_guard(facing(3)), np.zeros(4)
    guard.start_trajectory([0.01, 0.5, 1], [q, [0.2, 0, 0, 0], [0.2, 0.2, 0, 0]], np.zeros((3, 4)))
    for index in range(150):
        step = guard.brake(q, 0 * q, DT) if 70 < index < 100 else guard.follow_trajectory(q, DT)
        q = step.position
        assert index < 55 or q[0] == pytest.approx(0.2, abs=1e-4)
    assert step.progress == 1


def test_a_trajectory_over_both_starts_from_rest_and_keeps_them_in_step():
    guard = unhurried_guard(facing(3))
    q = follow(guard, np.zeros(4), [0, 1, 0, 0], 0.3).qs[-1]
    guard.start_trajectory([0.5], [[2, 0.3, 0.2, 0]])
    steps = []
    while len(steps) < 400 and not (steps and steps[-1].progress == 1):
        steps.append(guard.follow_trajectory(q, DT))
        q = steps[-1].position
        assert q[2] == pytest.approx(q[0] / 10, abs=1e-4)
    assert q == pytest.approx([2, 0.3, 0.2, 0])
    assert np.abs(np.diff([step.velocity for step in steps], axis=0)).max() <= 5 * DT + 1e-9
    assert follow(guard, q, [2, 0.3, 0.2, 0.1], 0.5).qs[-1, 3] == pytest.approx(0.1)


@pytest.mark.parametrize("seed", [1])
def test_hostile_commanders_on_servos_touch_nothing(seed):
    cells()
    from benchmarks import guard_two_arms

    counts = guard_two_arms.run(seed, 200)
    assert [counts[breach] for breach in guard_two_arms.BREACHES] == [0, 0]
    assert counts["held by the other arm"] > 0
