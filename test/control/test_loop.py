"""How the node's guard follows commands while all is well."""

import numpy as np
import pytest
from support import guarded
from support.guarded import START
from support.loop_rig import AWAY, DT, EACH_OUTPUT, LoopRig

from vertex_ray_collision.display.guard import guard_markers


@EACH_OUTPUT
def test_positions_are_reached_in_a_straight_line_without_overshoot_or_drift(output):
    cell, target = LoopRig(input="position", output=output), np.array([0.1, 0.6, -0.05])
    assert cell.run(1.2, target).state == "free"
    shares = (np.array(cell.qs) - START) / (target - START)
    assert shares.max() <= 1 + 1e-9
    assert np.diff(shares, axis=0).min() >= -1e-9
    assert cell.robot.q == pytest.approx(target, abs=1e-9 if output == "position" else 1e-4)
    assert np.ptp(shares[np.argmin(np.abs(shares[:, 1] - 0.7))]) < 0.1
    cell.assert_smooth_and_clear()


@EACH_OUTPUT
@pytest.mark.parametrize("input", ["position", "velocity"])
def test_a_command_into_the_table_slides_along_it(input, output):
    cell = LoopRig(input=input, output=output)
    cycle = cell.run(1.5, [-0.5, 0.3, 0])
    assert cycle.names == (("tool", "table"),)
    assert cell.robot.q[0] == pytest.approx(0.01, abs=5e-4)
    assert cell.robot.q[1] > 0.29
    cell.assert_smooth_and_clear()
    drawn = {m.ns: m for m in guard_markers(cycle, cell.loop.sight, "base")}
    assert np.diff(drawn["asked"].points[:, 2]) < -0.1
    assert sorted(drawn["limits"].points[:, 2]) == pytest.approx([-0.02, -0.01], abs=1e-3)


def test_a_slow_commanders_positions_are_followed_at_an_even_speed():
    cell = LoopRig(input="position")
    for count in range(25):
        cell.run(DT, [0.3, 0.008 * count, 0])
        cell.run(9 * DT)
    assert cell.velocities[-100:, 1] == pytest.approx(0.2, abs=0.002)
    cell.run(0.3, [0.3, 0.192, 0])
    assert np.array(cell.qs)[:, 1].max() == pytest.approx(0.192, abs=1e-9)


def test_other_joints_are_taken_as_they_are_measured():
    cell = LoopRig()
    cell.tilt = np.pi / 4
    cell.run(1.2, [-1, 0, 0])
    assert cell.robot.q[0] == pytest.approx(0.01 + 0.02 * (2**0.5 - 1), abs=2e-4)


def test_a_new_robot_is_taken_over_at_rest():
    cell = LoopRig()
    cell.run(0.3, AWAY)
    cell.rig.set(robot_description=guarded.URDF.replace("0.04", "0.05"))
    assert cell.run(0.8, AWAY).state == "free"
    assert not np.abs(cell.velocities[130:]).max(axis=1).all()
    cell.assert_smooth_and_clear()
