"""How `Guard.follow` goes after a leader, on a robot that is at once where it is sent."""

import copy

import numpy as np
import pytest
from support import at, cube, joint, link, urdf
from support.cells import gantry, over_table
from support.driving import drive, follow, unhurried_guard

from vertex_ray_collision import Guard, Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.demo.scenes import DATA

START = np.array([0, 0, 0.5, 0])


def turntable(kind, limit=0.0):
    text = urdf(link("base"), link("arm", (cube(0.1), "0.3 0 0")), joint("base", "arm", kind))
    return Scene(Robot.load(text.replace('"-3"', f'"{-limit}"').replace('"3"', f'"{limit}"')))


def wrapped(q):
    return (q + np.pi) % (2 * np.pi) - np.pi


@pytest.mark.parametrize("dt", [0.001, 0.01, 1 / 30])
def test_a_safe_command_within_the_limits_passes_unchanged_and_at_once(dt):
    def leader(time, _=None):
        return START + 0.15 * (1 - np.cos(time * np.array([3, 5, 4, 2])))

    run = follow(unhurried_guard(over_table()), START, leader, 200 * dt, dt)
    assert run.qs == pytest.approx(leader(np.arange(1, 201)[:, None] * dt), abs=1e-9)
    assert {step.state for step in run.steps} == {"free"}


@pytest.mark.parametrize("period", [0.02, 0.1])
def test_a_slower_commander_is_followed_smoothly_at_most_its_period_and_20_ms_late(period):
    def sweep(time):
        return 0.3 * (1 - np.cos(np.pi * time))  # at up to 0.94 m/s

    def leader(time, _):
        return START + np.eye(4)[0] * sweep((time + 1e-9) // period * period)

    run, times = follow(unhurried_guard(over_table()), START, leader, 4), np.arange(1, 401) / 100
    speeds = 0.3 * np.pi * np.sin(np.pi * (times - period))
    fast = (np.abs(speeds) > 0.5) & (times > 0.5)
    assert ((sweep(times - period) - run.qs[:, 0])[fast] / speeds[fast]).max() < 0.02
    assert np.abs(run.velocities[:, 0] - speeds)[fast].max() < 0.25
    assert "stopped" not in [step.state for step in run.steps]


@pytest.mark.parametrize("share", [1e-4, 0.01, 1])
def test_a_target_that_jumps_is_reached_in_a_straight_line_without_overshoot(share):
    way = share * np.array([0.6, -0.05, -0.2, 0.3])
    run = follow(unhurried_guard(over_table()), START, lambda t, _: START + way * (t > 0.05), 1.2)
    shares = (run.qs - START) / way
    assert np.ptp(shares, axis=1).max() < 1e-6
    assert np.diff(shares, axis=0).min() > -1e-9
    assert shares[-1] == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("call", ["follow", "step"])
def test_a_hand_stays_level_when_one_joint_reaches_its_limit(call):
    links = link("base"), link("arm", (cube(0.1), "0.2 0 0")), link("hand", (cube(0.05), "0.1 0 0"))
    joints = joint("base", "arm", axis="0 1 0"), joint("arm", "hand", xyz="0.4 0 0", axis="0 1 0")
    guard = unhurried_guard(Scene(Robot.load(urdf(*links, *joints))))
    start, level = np.array([0, -2.6]), np.array([0.5, -0.5])
    if call == "step":
        run = drive(guard, start, level, 3)
    else:
        run = follow(guard, start, lambda t, _: start + level * t, 3)
    assert run.qs[-1, 1] == pytest.approx(-3, abs=1e-6)
    assert np.abs(run.qs.sum(axis=1) + 2.6).max() < 0.035
    assert run.steps[-1].reason == "to_hand is at its position limit"


def test_a_leader_that_is_just_past_a_limit_holds_no_other_joint():
    target = [0.4, 0, 0.5, 3.015]
    run = follow(unhurried_guard(over_table()), [0, 0, 0.5, 3], target, 1)
    assert run.qs[-1] == pytest.approx([0.4, 0, 0.5, 3])


@pytest.mark.parametrize("kind", ["continuous", "revolute"])
@pytest.mark.parametrize("wraps", ["driver", "commander", "both"])
def test_an_angle_that_wraps_at_pi_is_followed_the_short_way(kind, wraps):
    def leader(time, reading):
        if wraps == "driver":  # it jogs from the reading, and then holds that
            return reading + 0.005 * (time < 1)
        return wrapped(np.array([2.9 + 0.5 * min(time, 1)]))

    guard = unhurried_guard(turntable(kind, 2 * np.pi))
    run = follow(guard, [2.9], leader, 2, report=np.array if wraps == "commander" else wrapped)
    assert 3.2 < run.qs[-1, 0] < 3.6
    assert 2.9 <= run.qs.min() <= run.qs.max() < 3.6
    assert not any(step.is_fault for step in run.steps)


def test_a_joint_with_limits_goes_the_long_way_when_it_is_sent_there():
    run = follow(unhurried_guard(turntable("revolute", 2 * np.pi)), [2.9], [-2.9], 7, 0.05)
    assert run.qs[-1] == pytest.approx([-2.9])


def test_joints_that_a_mapping_omits_keep_their_targets():
    guard = unhurried_guard(over_table())
    follow(guard, START, START + 0.1, 0.1)
    run = follow(guard, START, {"to_x": -0.2}, 1.5)
    assert run.qs[-1] == pytest.approx([-0.2, 0.1, 0.6, 0.1])


def test_a_program_for_commanded_values_and_a_known_latency_still_runs():
    scene = Scene(Robot.load(DATA / "arm.urdf"))
    scene.add("ball", Mesh.sphere(0.1), at(0.6, 0, 0.5))
    guard = Guard(scene, margin=0.01, max_acceleration=5.0, latency=0.02, timeout=60)
    q, velocity = np.array([1.0, 0.5, 1.25, 0.0]), np.zeros(4)
    for _ in range(200):
        step = guard.step(q, velocity, wanted=[-1.0, 0.0, 0.0, 0.0], dt=0.01)
        q, velocity = q + step.velocity * 0.01, step.velocity
        assert not scene.is_colliding(q)
    assert q[0] < 0.4
    assert 0.01 < scene.distances(q).distances[0] < 0.03


def test_readings_that_come_at_10_hz_stop_nothing():
    guard, q, held = unhurried_guard(over_table()), START, START
    for index in range(400):
        held = q if index % 10 == 0 else held
        step = guard.follow(START + np.eye(4)[0] * 0.3 * (1 - np.cos(index / 32)), held, 0.01)
        assert step.state == "free"
        q = step.position


def test_readings_that_freeze_take_the_robot_no_nearer():
    guard, q = unhurried_guard(over_table()), np.array([0, 0, 0.04, 0])
    run = follow(guard, q, lambda t, _: q - [0, 0, 0.05 * t, 0], 3, report=lambda _: q)
    assert run.qs[:, 2].min() > 0.005
    assert run.steps[-1].is_fault


def test_a_robot_that_was_moved_far_is_taken_over_where_it_stands():
    guard, elsewhere = unhurried_guard(over_table()), START + 0.3
    follow(guard, START, START, 0.5)
    run = follow(guard, elsewhere, elsewhere, 2.5, report=lambda _: elsewhere)
    assert run.steps[50].is_fault
    assert run.steps[-1].state == "free"
    assert not run.velocities.any()
    assert run.qs[-1] == pytest.approx(elsewhere)


@pytest.mark.parametrize("gap", [0.006, 0.009])
def test_links_that_pass_each_other_closely_by_design_move_freely(gap):
    beside = (cube(0.1), f"0.2 0 {0.1 + gap}")
    text = urdf(
        link("base", (cube(0.1), "0.2 0 0")),
        link("hub"),
        link("arm", beside),
        *(
            joint("base", "hub"),
            joint("hub", "arm", "prismatic", axis="0 0 1")
            .replace('"-3"', '"-0.002"')
            .replace('"3"', '"0.002"'),
        ),
    )
    scene = Scene(Robot.load(text))
    scene.include("base", "arm")
    run = follow(unhurried_guard(scene), [-1.5, 0], [1.5, -0.002], 3.5, 0.02)
    assert not any(step.names for step in run.steps)
    assert run.qs[-1] == pytest.approx([1.5, -0.002], abs=1e-6)


def test_a_robot_inside_a_closed_room_never_crosses_its_wall():
    room = Mesh.box((2.0, 4.0, 4.0))
    run = drive(unhurried_guard(gantry(room)), [0.3, 0, 0, 0], [1, 0, 0, 0], 1)
    assert not run.velocities.any()
    assert "`solid: false`" in run.steps[-1].reason
    shell = Mesh(room.vertices, room.faces, solid=False)
    run = drive(unhurried_guard(gantry(shell)), [0.3, 0, 0, 0], [1, 0, 0, 0], 2)
    assert run.qs[-1, 0] == pytest.approx(0.97, abs=0.001)


LIMITS = """
default_velocity_scaling_factor: 0.1
joint_limits:
  to_x: {has_velocity_limits: true, max_velocity: 0.5, has_acceleration_limits: true, max_acceleration: 2}
  to_y: {has_velocity_limits: false, max_velocity: 0, has_acceleration_limits: true, max_acceleration: 3e0}
  to_z: {has_acceleration_limits: true, max_acceleration: 4.0}
  to_tool: {has_acceleration_limits: true, max_acceleration: 5.0}
  of_another_robot: {has_acceleration_limits: true, max_acceleration: 1.0}
"""  # noqa: E501


def test_the_limits_may_come_from_moveits_file(tmp_path):
    (file := tmp_path / "joint_limits.yaml").write_text(LIMITS, encoding="utf-16")
    limits = Guard(gantry(Mesh.box(1), at(9)), joint_limits=file).limits
    assert limits.velocity.tolist() == [0.5, 1, 1, 1]
    assert limits.acceleration.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LIMITS.replace("to_z: {has_acceleration_limits: true", "to_z: {a: b"), "for 'to_z'"),
        (LIMITS.replace("4.0", "fast"), "max_acceleration of 'to_z' must be a number"),
        ("a: [", "not valid YAML"),
        ("/**: {ros__parameters: {}}", "expected `joint_limits:`"),
    ],
    ids=range(4),
)
def test_a_bad_file_of_limits_is_an_error(text, words, tmp_path):
    (file := tmp_path / "joint_limits.yaml").write_text(text)
    with pytest.raises(VertexRayError, match=words):
        Guard(over_table(), joint_limits=file)


def test_a_lagging_joint_that_rests_at_its_very_limit_is_free():
    guard, measured = unhurried_guard(turntable("revolute", 1.6)), np.array([-1.3])
    for _ in range(300):
        step = guard.follow([-1.6], measured, 0.01)
        measured = measured + 0.15 * (step.position - measured)
    assert step.state == "free"
    assert step.position == pytest.approx(-1.6, abs=1e-9)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_the_limits_can_be_copied(duplicate):
    limits = duplicate(unhurried_guard(over_table(), max_velocity={"to_y": 0}).limits)
    assert limits.velocity.tolist() == [1, 0, 1, 1]
    assert limits.braking_time(np.ones(4)) == 0.2
