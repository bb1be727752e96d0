"""What the node's guard makes of joint states: where it starts, and when the robot strays."""

import numpy as np
import pytest
from support import at
from support.guarded import JOINTS, START, frames
from support.supervised import AWAY, DT, EACH_OUTPUT, Supervised

from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.robot.joint_states import JointState


def test_it_starts_where_the_robot_stands_and_only_once_it_does():
    cell = Supervised(input="position")
    assert cell.run(DT, START).points[0].position.tolist() == START.tolist()
    cell.restart()
    for _ in range(50):
        cell.error = cell.error + 0.001
        assert not cell.run(DT, [1, 1, 1]).points


def test_readings_from_while_the_scene_was_unknown_are_never_commanded():
    cell = Supervised(input="position")
    cell.sends_tf = False
    cell.run(0.6)
    cell.error = -START  # as a relay gives before it has heard the driver
    assert not cell.run(0.5, START).points
    cell.sends_tf, cell.other_frames = True, frames(0 * START)
    cell.run(0.09, START)
    cell.error, cell.other_frames = 0 * START, {}
    assert cell.run(0.5, START).summary == "free"
    assert np.ptp(cell.qs, axis=0).tolist() == [0, 0, 0]


def test_encoders_that_flicker_stop_nothing():
    cell = Supervised(input="position")
    cell.restart()
    for index in range(200):
        cell.error = np.full(3, (-1) ** index * 2 * np.pi / 4096)
        cell.run(DT, [0.3, 0.5, 0])
    assert not any(cycle.is_fault for cycle in cell.cycles[50:])
    assert cell.robot.q == pytest.approx([0.3, 0.5, 0])


@EACH_OUTPUT
def test_joint_states_at_10_hz_stop_nothing(output):
    cell = Supervised(output=output)
    cell.restart()
    for index in range(300):
        cell.sends_states = index % 20 in (0, 9)
        cell.run(DT, [0, np.sin(index / 40), 0])
    assert not any(cycle.is_fault for cycle in cell.cycles[70:])
    assert np.abs(cell.velocities).max() > 0.99


def test_one_joint_state_does_not_show_that_the_robot_stands():
    cell = Supervised(joint_states_timeout=0.3)
    cell.restart()
    for index in range(100):
        cell.sends_states, cell.error = index % 20 == 0, cell.error + 3e-4
        assert not cell.run(DT, AWAY).points


def test_it_does_not_start_on_joint_states_that_are_contradicted():
    cell = Supervised()
    cell.restart()
    cell.error = np.array([0.5, 0, 0])
    assert not cell.run(0.3, AWAY).points
    assert "joint_states and TF disagree about to_z" in cell.cycles[-1].reason
    cell.error = np.zeros(3)
    for _ in range(50):
        cell.guard.feedback.receive(JointState(0, JOINTS, START + 0.7), cell.now)
        assert not cell.run(DT, AWAY).points
    assert "two publishers" in cell.cycles[-1].reason


def test_a_joint_that_is_not_guarded_may_lag_in_tf_but_not_stand_elsewhere():
    cell = Supervised()

    def run(tilt):
        cell.guard.feedback.receive(JointState(0, ["to_tool"], [tilt]), cell.now)
        return cell.run(DT, np.zeros(3))

    for tilt in np.linspace(0.1, 1, 100):
        cell.tilt = tilt - 0.1
        assert run(tilt).summary == "free"
    assert "disagree about to_tool" in [run(1.0) for _ in range(130)][-1].reason
    cell.tilt = 1.0
    assert [run(1.0) for _ in range(30)][-1].summary == "free"


@pytest.mark.parametrize(("offset", "stops"), [(0.004, False), (0.006, True), (0.1, True)])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_tf_may_differ_from_a_standing_joint_by_half_the_margin(offset, stops, from_the_start):
    cell = Supervised()
    if from_the_start:
        cell.restart()
    cell.other_frames = frames(START - [offset, 0, 0])
    cycle = cell.run(0.4, np.zeros(3))
    assert ("disagree about to_z" in cycle.reason) == stops


def test_tf_may_lag_behind_joints_that_creep():
    cell = Supervised(margin=0.002)
    for _ in range(60):
        cell.other_frames = frames(cell.qs[max(len(cell.qs) - 40, 0)])
        assert cell.run(3 * DT, [0.01, 0.01, 0.01]).summary == "free"


def test_it_stops_while_tf_has_a_link_where_the_urdf_cannot():
    cell = Supervised()
    parent, pose = frames(START)["tool"]
    cell.other_frames = {"tool": (parent, pose @ at(z=-0.03))}
    cell.run(0.05)
    assert "TF puts the link 'tool' where" in cell.run(0.3, [-0.3, 0, 0]).reason
    assert cell.robot.q.tolist() == START.tolist()
    cell.other_frames = {}
    assert cell.run(0.3, [-0.3, 0, 0]).summary == "free"


def test_no_position_is_sent_to_a_robot_that_has_long_been_out_of_sight():
    cell = Supervised()
    cell.run(0.2, np.zeros(3))
    cell.sends_states = False
    assert not cell.run(1.2).points
    cell.robot = SimulatedController(START + 0.4)
    cell.sends_states = True
    cell.run(2.6, [0.001, 0, 0])
    assert cell.cycles[-1].summary == "free"
    assert cell.robot.q == pytest.approx(START + 0.4, abs=0.003)


def test_joint_states_that_repeat_their_stamp_are_stale():
    cell = Supervised()
    cell.sends_states = False
    for _ in range(40):
        cell.guard.feedback.receive(JointState(7, JOINTS, START), cell.now)
        cycle = cell.run(DT, np.zeros(3))
    assert "joint_states is stale" in cycle.reason


@EACH_OUTPUT
def test_a_blocked_robot_is_a_fault_that_ends_by_itself(output):
    cell = Supervised(output=output)
    cell.run(0.3, AWAY)
    cell.robot.is_blocked = True
    cell.run(3, AWAY)
    assert any("to_x does not follow" in cycle.reason for cycle in cell.cycles[-100:])
    ahead = np.array([cycle.step.position[0] for cycle in cell.cycles[-200:]]) - cell.robot.q[1]
    assert ahead.max() < (0.15 if output == "velocity" else 0.02)
    cell.robot.is_blocked = False
    assert cell.run(2, AWAY).summary == "free"


@pytest.mark.parametrize("way", [0.015, 0.3])
def test_a_robot_that_another_controller_has_moved_does_not_snap_back(way):
    cell = Supervised(input="position")
    cell.run(0.6, START + 0.05)
    cell.run(0.5)
    cell.robot = SimulatedController(elsewhere := cell.robot.q + np.array([0, way, 0]))
    cell.run(0.5)
    assert cell.robot.q.tolist() == elsewhere.tolist()
    first = len(cell.qs)
    cell.run(1, START)
    assert cell.robot.q == pytest.approx(START)
    assert np.abs(np.diff(cell.velocities[first - 3 :], axis=0)).max() <= 5 * DT * 1.001


@pytest.mark.parametrize("speed", [0.035, 0.3, 1.0])
def test_joint_states_that_freeze_stop_a_robot_that_takes_velocities(speed):
    cell = Supervised([0.03 + speed / 5, 0, 0], output="velocity")
    cell.run(0.15, [-speed, 0, 0])
    frozen, cell.sends_states = cell.robot.q, False
    cell.other_frames = frames(frozen)  # TF comes from the same joint states
    for _ in range(250):
        cell.guard.feedback.receive(JointState(0, JOINTS, frozen), cell.now)
        cell.run(DT, [-speed, 0, 0])
    assert any(cycle.is_fault for cycle in cell.cycles[-250:]) == (speed > 0.1)
    assert np.array(cell.qs)[:, 0].min() > 0.004


def test_late_cycles_are_no_fault_and_do_not_lengthen_the_braking():
    cell, random = Supervised(output="velocity"), np.random.default_rng(0)
    for index in range(250):
        cell.runs = index % 3 == 0 or random.random() < 0.5
        cell.run(DT, [-1, 0.5, 0])
    assert not any(cycle.is_fault for cycle in cell.cycles[30:])
    assert 0.008 < np.array(cell.qs)[:, 0].min() < 0.02


def test_noise_does_not_shake_a_robot_that_holds_a_position_by_velocities():
    cell, random = Supervised(input="position", output="velocity"), np.random.default_rng(0)
    for _ in range(200):
        cell.error = random.normal(0, 1e-4, 3)
        assert cell.run(DT, START).summary == "free"
    assert np.abs(cell.velocities).max() < 0.01


def test_a_robot_that_sags_is_not_sent_after_itself_in_pauses():
    cell = Supervised(input="position")
    cell.robot = SimulatedController(START, lag=0.05, sag=lambda _: np.array([-0.007, 0, 0]))
    for _ in range(5):
        assert cell.run(0.3, START).summary == "free"
        cell.run(0.7)
    assert {cycle.step.position[2] for cycle in cell.cycles if cycle.step} == {START[0]}
    assert cell.guard.lag_and_sag()["sag"] == pytest.approx([-0.007, 0, 0], abs=1e-4)
