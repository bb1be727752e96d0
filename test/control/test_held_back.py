"""Joints that something holds back, so that they fall short of their commands for a while."""

import numpy as np
import pytest
from support import cube, joint, link, urdf
from support.dipping_arm import DT, guard_over_table, height
from support.driving import unhurried_guard

from vertex_ray_collision import Robot, Scene
from vertex_ray_collision.control.commands import Velocities
from vertex_ray_collision.control.goals.joints import VelocityGoal
from vertex_ray_collision.control.joint_limits import JointLimits
from vertex_ray_collision.control.safety_filter import SafetyFilter


def least_height(start, target, seconds, top_speeds, **options):
    """Of an arm with quick servos. Both `target` and `top_speeds` are functions of the time."""
    guard, q, heights = guard_over_table(**options), np.array(start), []
    for time in np.arange(0, seconds, DT):
        step, most = guard.follow(target(time), q, DT), np.array(top_speeds(time)) * DT
        q = q + np.clip((step.position - q) * DT / 0.05, -most, most)
        heights.append(height(q))
    return min(heights)


@pytest.mark.parametrize("held_at", np.linspace(0.3, 0.7, 5))
def test_a_joint_that_creeps_is_not_taken_to_sag(held_at):
    def top_speeds(time):
        return [0.03 if held_at < time < 3 else 9, 9]

    assert least_height([-0.5, 0.5], lambda _: [0.9, 0.5], 4, top_speeds) > 0.004


@pytest.mark.parametrize("start", [-0.5, -0.3, -0.1])
def test_nor_is_one_that_still_runs_flat_out_when_its_command_has_slowed(start):
    def target(time):
        return [start - 0.2 if time < 1.5 else 0.9, 0.6]

    assert least_height([start, 0.6], target, 5, lambda _: [0.4, 9]) > 0.004


@pytest.mark.parametrize("jams_at", [1.6, 2.0, 2.4])
def test_a_slow_slide_stops_when_the_joint_that_lifts_jams(jams_at):
    def top_speeds(time):
        return [9 * (time < jams_at), 9]

    assert least_height([-0.1, 0.5], lambda _: [0.8, 1.5], 4, top_speeds, max_velocity=0.5) > 0.001


def gripper():
    def finger(name, side, mimic=""):
        slide = joint("hand", name, "prismatic", "0.5 0 0", f"0 {side} 0", mimic)
        slide = slide.replace('"-3"', '"0"').replace('"3"', '"0.04"')
        return link(name, (cube(0.01), f"0 {side * 0.006} 0")), slide

    fingers = *finger("left", 1), *finger("right", -1, '<mimic joint="to_left"/>')
    return Robot.load(urdf(link("base"), link("hand"), joint("base", "hand"), *fingers))


def test_fingers_that_hold_something_thin_do_not_slow_the_arm():
    guard = unhurried_guard(
        Scene(gripper()), max_velocity=[1, 0.1], max_acceleration=[5, 1], latency=None
    )
    q = np.array([0, 0.04])
    for time in np.arange(0, 3.5, DT):
        step = guard.follow([time > 2, 0], q, DT)
        q = np.maximum(q + (step.position - q) / 3, [0, 0.008])
    assert step.names == [("left", "right")]
    assert q[0] == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("held_at", [0.004, 0.012, 0.02, 0.025])
def test_fingers_without_lag_let_go_of_what_they_hold(held_at):
    limits = {"max_velocity": [1, 0.05], "max_acceleration": [5, 1]}
    guard, q = unhurried_guard(Scene(gripper()), latency=None, **limits), np.array([0, 0.04])
    for time in np.arange(0, 3.5, DT):
        q = np.maximum(guard.follow([0, 0.04 * (time > 2)], q, DT).position, [0, held_at])
    assert q[1] == pytest.approx(0.04, abs=0.001)


@pytest.mark.parametrize("lag", [0, 0.05])
def test_fingers_that_take_velocities_hold_on_until_they_are_opened(lag):
    scene, q, velocity = Scene(gripper()), np.array([0, 0.04]), np.zeros(2)
    limits = JointLimits(scene.robot, [1, 0.1], [5, 1])
    safety, goal = (
        SafetyFilter(scene.snapshot(), limits, 0.01, None, 60, None),
        VelocityGoal(limits),
    )
    safety.start(q, velocity, drifts=True)
    openings = []
    for time in np.arange(0, 4.5, DT):
        goal.aim(Velocities(np.array([0, -0.05 if time < 4 else 0.02])))
        safety.tracking.observe(q)
        step = safety.pursue(scene.snapshot(), goal, DT)
        velocity = velocity + (step.velocity - velocity) * DT / (DT + lag)
        q = np.maximum(q + velocity * DT, [0, 0.025])
        openings.append(q[1])
    assert max(openings[50:400]) == 0.025
    assert openings[-1] == pytest.approx(0.034, abs=0.002)
