"""How the node's guard follows commands while all is well."""

import numpy as np
import pytest
from support import guarded
from support.guarded import START
from support.supervised import AWAY, DT, EACH_OUTPUT, Supervised

from vertex_ray_collision.display.guard import guard_markers


@EACH_OUTPUT
def test_positions_are_reached_in_a_straight_line_without_overshoot_or_drift(output):
    cell, target = Supervised(input="position", output=output), np.array([0.1, 0.6, -0.05])
    assert cell.run(2, target).summary == "free"
    slack = 0.01 if output == "velocity" else 1e-9  # velocities are corrected by the readings
    shares = (np.array(cell.qs) - START) / (target - START)
    assert shares.max() <= 1 + slack
    assert np.diff(shares, axis=0).min() >= -slack
    assert cell.robot.q == pytest.approx(target, abs=slack / 50)
    assert np.ptp(shares[np.argmin(np.abs(shares[:, 1] - 0.7))]) < 0.1
    cell.assert_smooth_and_clear()


@EACH_OUTPUT
@pytest.mark.parametrize("input", ["position", "velocity"])
def test_a_command_into_the_table_slides_along_it(input, output):
    cell = Supervised(input=input, output=output)
    cycle = cell.run(2, [-0.5, 0.3, 0])
    assert cycle.step.names == [("tool", "table")]
    assert cell.robot.q[0] == pytest.approx(0.01, abs=5e-4)
    assert cell.robot.q[1] > 0.29
    cell.assert_smooth_and_clear()
    drawn = {m.ns: m for m in guard_markers(cycle, cell.observation, "base")}
    assert np.diff(drawn["asked"].points[:, 2]) < -0.1
    assert sorted(drawn["limits"].points[:, 2]) == pytest.approx([-0.02, -0.01], abs=1e-3)


@pytest.mark.parametrize("gaps", [(4,), (8, 12)])
def test_a_slow_commanders_positions_are_followed_at_an_even_speed(gaps):
    cell = Supervised(input="position")
    began = cell.now
    for gap in np.resize(gaps, 20):
        cell.run(DT, [0.3, 0.2 * (cell.now - began), 0])
        cell.run((gap - 1) * DT)
    assert {cycle.state.name for cycle in cell.cycles[32:]} == {"FOLLOWING"}
    assert cell.velocities[-40:, 1] == pytest.approx(0.2, abs=0.002 if len(gaps) == 1 else 0.2)


@EACH_OUTPUT
def test_nothing_is_sent_before_the_first_command(output):
    cell = Supervised(output=output)
    assert (cell.run(1).reason, cell.cycles[-1].is_fault) == ("no command has come lately", False)
    assert not any(cycle.points for cycle in cell.cycles)
    assert cell.run(DT, np.zeros(3)).points


def test_joint_state_output_goes_on_while_the_commander_is_silent():
    cell = Supervised(output="joint_state")
    cell.run(0.2, AWAY)
    assert cell.run(1).points[0].position == pytest.approx(cell.robot.q)


@pytest.mark.parametrize("seed", range(3))
def test_a_trajectory_controller_keeps_the_limits_however_late_the_guard_is(seed):
    cell, random = Supervised(output="trajectory"), np.random.default_rng(seed)
    for _ in range(15):
        command, cell.runs = random.uniform(-2, 2, 3), True
        cell.run(random.uniform(0.05, 0.3), command)
        cell.runs = False
        cell.run(random.choice([0.01, 0.02, 0.04, 0.07, 0.3]), command)
    assert np.abs(cell.velocities).max() > 0.5
    cell.assert_smooth_and_clear()


def test_the_delay_that_lateness_adds_is_not_taken_for_a_blocked_robot():
    cell, random = Supervised(output="trajectory", max_acceleration=1.25), np.random.default_rng(1)
    cell.run(1, [0, 0.5, 0])
    cell.run(1, [0, -0.5, 0])
    for index in range(14):
        command, cell.runs = [0, 0.5 * (-1) ** (index // 6), 0], True
        cell.run(random.uniform(0.05, 0.3), command)
        cell.runs = False
        cell.run(random.choice([0.03, 0.05, 0.08]), command)
    assert not any(cycle.is_fault for cycle in cell.cycles[40:])


def test_a_trajectory_controller_brakes_on_the_proved_path_if_the_guard_dies():
    cell = Supervised(output="trajectory")
    last = cell.run(0.25, [-1, 0.5, 0]).step
    assert last.names
    cell.runs = False
    cell.run(0.5)
    assert np.cross(cell.velocities[-45:], last.velocity[[2, 0, 1]]) == pytest.approx(0, abs=1e-6)
    assert not cell.velocities[-10:].any()
    cell.assert_smooth_and_clear()


def test_other_joints_are_taken_as_they_are_measured():
    cell = Supervised()
    cell.tilt = np.pi / 4
    cell.run(2.5, [-1, 0, 0])
    assert cell.robot.q[0] == pytest.approx(0.01 + 0.02 * (2**0.5 - 1), abs=2e-4)


def test_a_new_robot_is_taken_over_at_rest():
    cell = Supervised()
    cell.run(0.3, AWAY)
    cell.rig.set(robot_description=guarded.URDF.replace("0.04", "0.05"))
    assert cell.run(0.8, AWAY).summary == "free"
    assert not np.abs(cell.velocities[60:]).max(axis=1).all()
    cell.assert_smooth_and_clear()


@pytest.mark.parametrize("speed", [0.03, 0.5, 0.525])
def test_a_trajectory_ends_just_where_the_guard_takes_it_to_after_a_stall(speed):
    cell = Supervised(output="trajectory")
    end = cell.run(0.2, [0, speed, 0]).points[-1].position
    cell.runs = False
    cell.run(0.3)
    cell.runs = True
    assert cell.run(0.01).points[0].position == pytest.approx(end, abs=1e-12)
