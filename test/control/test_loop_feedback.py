"""What the node's guard makes of joint states: where it starts, and when the robot strays."""

import numpy as np
import pytest
from support import at
from support.guarded import JOINTS, START, frames
from support.loop_rig import AWAY, DT, EACH_OUTPUT, LoopRig

from vertex_ray_collision.control.loop import GuardLoop
from vertex_ray_collision.demo.controller import SimulatedController


def test_it_starts_where_the_robot_stands_and_only_once_it_does():
    cell = LoopRig(input="position")
    outputs = [cycle.output for cycle in cell.cycles]
    assert outputs[0] is None
    assert outputs[-1].tolist() == START.tolist()
    cell.loop = GuardLoop(cell.options)
    for _ in range(50):
        cell.error = cell.error + 0.001
        assert cell.run(DT, [1, 1, 1]).output is None


def test_one_joint_state_does_not_show_that_the_robot_stands():
    cell = LoopRig(joint_states_timeout=0.3)
    cell.loop = GuardLoop(cell.options)
    for index in range(150):
        cell.sends_states, cell.error = index % 40 == 0, cell.error + 1e-4
        assert cell.run(DT).output is None


def test_it_does_not_start_on_joint_states_that_are_contradicted():
    cell = LoopRig()
    cell.loop, cell.error = GuardLoop(cell.options), np.array([0.5, 0, 0])
    assert cell.run(0.3).output is None
    assert "joint_states and TF disagree about to_z" in cell.cycles[-1].reason
    cell.error = np.zeros(3)
    for _ in range(50):
        cell.loop.feedback.receive(0, JOINTS, START + 0.7, cell.now)
        assert "two publishers" in cell.run(DT).reason


def test_a_joint_that_is_not_guarded_may_lag_in_tf_but_not_stand_elsewhere():
    cell = LoopRig()

    def run(tilt):
        cell.loop.feedback.receive(0, ["to_tool"], [tilt], cell.now)
        return cell.run(DT, np.zeros(3))

    for tilt in np.linspace(0.1, 1, 100):
        cell.tilt = tilt - 0.1
        assert run(tilt).state == "free"
    assert "disagree about to_tool" in [run(1.0) for _ in range(320)][-1].reason
    cell.tilt = 1.0
    assert [run(1.0) for _ in range(70)][-1].state == "free"


@pytest.mark.parametrize(("offset", "stops"), [(0.004, False), (0.006, True), (0.1, True)])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_tf_may_differ_from_a_standing_joint_by_half_the_margin(offset, stops, from_the_start):
    cell = LoopRig()
    if from_the_start:
        cell.loop = GuardLoop(cell.options)
    cell.other_frames = frames(START - [offset, 0, 0])
    cycle = cell.run(0.4, np.zeros(3))
    assert ("disagree about to_z" in cycle.reason) == stops


def test_tf_may_lag_behind_joints_that_creep():
    cell = LoopRig(margin=0.002)
    for _ in range(60):
        cell.other_frames = frames(cell.qs[max(len(cell.qs) - 100, 0)])
        assert cell.run(8 * DT, [0.01, 0.01, 0.01]).state == "free"


def test_it_stops_while_tf_has_a_link_where_the_urdf_cannot():
    cell = LoopRig()
    parent, pose = frames(START)["tool"]
    cell.other_frames = {"tool": (parent, pose @ at(z=-0.03))}
    cell.run(0.05)
    assert "TF puts the link 'tool' where" in cell.run(0.3, [-0.3, 0, 0]).reason
    assert cell.robot.q.tolist() == START.tolist()
    cell.other_frames = {}
    assert cell.run(0.3, [-0.3, 0, 0]).state == "free"


def test_no_position_is_sent_to_a_robot_that_has_long_been_out_of_sight():
    cell = LoopRig()
    cell.sends_states = False
    assert cell.run(1.2).output is None
    cell.robot = SimulatedController(START + 0.4)
    cell.sends_states = True
    cell.run(0.5, [0.001, 0, 0])
    assert cell.robot.q == pytest.approx(START + 0.4, abs=0.001)


def test_joint_states_that_repeat_their_stamp_are_stale():
    cell = LoopRig()
    cell.sends_states = False
    for _ in range(40):
        cell.loop.feedback.receive(7, JOINTS, START, cell.now)
        cycle = cell.run(DT, np.zeros(3))
    assert "joint_states is stale" in cycle.reason


@EACH_OUTPUT
def test_a_blocked_robot_is_stopped_and_starts_again_from_where_it_is(output):
    cell = LoopRig(output=output)
    cell.run(0.3, AWAY)
    cell.robot.is_blocked = True
    cycle = cell.run(0.8, AWAY)
    assert "strays from its commands: to_x" in cycle.reason
    assert cycle.output is None if output == "position" else not cycle.output.any()
    assert cell.run(0.3).state == "stopped"
    where, cell.robot.is_blocked = cell.robot.q, False
    cell.run(0.1)
    assert cell.robot.q.tolist() == where.tolist()
    cycle = cell.run(DT, AWAY)
    assert cycle.step.position[[2, 0, 1]] == pytest.approx(where, abs=1e-4)


@pytest.mark.parametrize("speed", [0.035, 0.3, 1.0])
def test_joint_states_that_freeze_stop_a_robot_that_takes_velocities(speed):
    cell = LoopRig([0.03 + speed / 5, 0, 0], output="velocity")
    cell.run(0.15, [-speed, 0, 0])
    frozen, cell.sends_states = cell.robot.q, False
    cell.other_frames = frames(frozen)  # TF comes from the same joint states
    for _ in range(250):
        cell.loop.feedback.receive(0, JOINTS, frozen, cell.now)
        cycle = cell.run(DT, [-speed, 0, 0])
    assert "strays" in cycle.reason
    assert cell.robot.q[0] > 0.004


def test_late_cycles_do_not_count_as_straying_or_lengthen_the_braking():
    cell, random = LoopRig(output="velocity", max_deviation=0.005), np.random.default_rng(0)
    cycle = cell.loop.cycle
    held = [cell.cycles[-1]]

    def sometimes(now):
        if len(cell.qs) % 6 == 0 or (len(cell.qs) // 30 % 2 and random.random() < 0.7):
            held.append(cycle(now))
        return held[-1]

    cell.loop.cycle = sometimes
    cell.run(1.5, [-1, 0.5, 0])
    assert {it.reason for it in held[1:]} <= {"", "joint limits", "tool is near table"}
    assert np.array(cell.qs)[:, 0].min() == pytest.approx(0.01, abs=0.001)


def test_noise_does_not_shake_a_robot_that_holds_a_position_by_velocities():
    cell, random = LoopRig(input="position", output="velocity"), np.random.default_rng(0)
    for _ in range(200):
        cell.error = random.normal(0, 1e-4, 3)
        assert cell.run(DT, START).state == "free"
    assert np.abs(cell.velocities).max() < 0.01


def test_a_robot_that_sags_is_not_sent_after_itself():
    cell = LoopRig()
    cell.error = np.array([-0.03, 0, 0])
    cell.run(2)
    assert cell.robot.q.tolist() == START.tolist()


def test_a_small_deviation_counts_only_where_it_takes_up_the_margin():
    cell = LoopRig()
    cell.error = np.array([-0.008, 0, 0])
    assert cell.run(0.3, AWAY).state == "free"
    reasons = {cell.run(DT, [-0.3, 0, 0]).reason for _ in range(400)}
    assert any("takes tool too near table" in reason for reason in reasons)
