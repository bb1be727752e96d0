"""Twists and poses of one link, on real arms' kinematics."""

import numpy as np
import pytest
from support import at
from support.driving import unhurried_guard
from support.servos import Teleoperation, cells

from vertex_ray_collision import Mesh, VertexRayError
from vertex_ray_collision.geometry.poses import turn, twist_between

DT = 0.02
SIX_OR_MORE = pytest.mark.parametrize("name", ["Panda", "UR5"])


class Hand:
    """An arm that is at once where it is sent. It keeps each step, and the pose after it."""

    def __init__(self, name, obstacles=None, start=None):
        self.cell = cells().Cell(name, obstacles or {})
        self.link, self.q = (
            self.cell.arm.hand,
            self.cell.whole(np.array(start or self.cell.arm.ready)),
        )
        self.guard = unhurried_guard(self.cell.scene, max_velocity=self.cell.fastest)
        self.steps, self.poses = [], [self.cell.robot.link_poses(self.q)[self.link]]
        self.twist(1, np.zeros(6))

    def twist(self, seconds, twist):
        return self._run(seconds, self.guard.follow_twist, lambda _: twist)

    def pose(self, seconds, pose):
        return self._run(
            seconds, self.guard.follow_pose, pose if callable(pose) else lambda _: pose
        )

    def _run(self, seconds, follow, command):
        for index in range(round(seconds / DT)):
            self.steps.append(follow(self.link, command((index + 1) * DT), self.q, DT))
            self.q = self.steps[-1].position
            self.poses.append(self.cell.robot.link_poses(self.q)[self.link])
        return self.steps[-round(seconds / DT) :]

    def moves(self):
        """The shift and the rotation vector from the start, after each step."""
        return np.array([twist_between(self.poses[0], pose) for pose in self.poses])

    def assert_calm(self):
        velocities = np.array([step.velocity for step in self.steps])
        assert np.abs(np.diff(velocities, axis=0)).max() <= 5 * DT * 1.001
        assert np.abs(velocities[-25:]).max() < 0.05
        assert np.ptp(velocities[-25:], axis=0).max() < 0.02
        assert not any(step.is_fault for step in self.steps)


@SIX_OR_MORE
@pytest.mark.parametrize("twist", [[0.05, -0.1, 0.08, 0, 0, 0], [0, 0.05, 0, 0.2, -0.1, 0.3]])
def test_a_twist_moves_the_hand_as_asked(name, twist):
    hand = Hand(name)
    steps = hand.twist(1.5, twist)
    assert {step.state for step in steps[10:]} == {"free"}
    assert twist_between(*hand.poses[-2:]) / DT == pytest.approx(twist, abs=1e-3)
    assert not hand.twist(0.3, np.zeros(6))[-1].velocity.any()
    assert hand.moves()[-1] == pytest.approx(1.5 * np.array(twist), abs=0.005)


@SIX_OR_MORE
@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_twist_slides_along_a_slanted_wall_and_keeps_its_orientation(name, noise):
    place = Hand(name).poses[0][:3, 3]
    wall = at(*place) @ turn(np.array([0, 0, 0.5])) @ at(x=0.2)
    hand, normal = Hand(name, {"wall": (Mesh.box((0.01, 2, 2)), wall)}), wall[:3, 0]
    twist = np.array([*(0.1 * normal - [0, 0, 0.04]), 0, 0, noise])
    step = hand.twist(3, twist)[-1]
    assert step.state == "limited"
    assert step.directions[0] == pytest.approx(normal, abs=1e-3)
    assert twist_between(*hand.poses[-2:])[:3] / DT == pytest.approx([0, 0, -0.04], abs=0.004)
    assert hand.moves()[-1, 3:] == pytest.approx([0, 0, 3 * noise], abs=0.01)
    assert (
        0.005
        < hand.cell.scene.snapshot().distances(hand.q, 1, self_pairs=False).distances[0]
        < 0.02
    )


@SIX_OR_MORE
@pytest.mark.parametrize("direction", [(1, 0, 0), (0.5, 0.5, 0.7), (0, 0, 1)])
def test_a_twist_ends_calmly_on_its_line_at_the_edge_of_the_reach_and_comes_back(name, direction):
    hand, twist = Hand(name), np.array([*direction, 0, 0, 0]) * 0.3
    step = hand.twist(5, twist)[-1]
    assert step.state != "free"
    assert step.reason
    hand.assert_calm()
    moves, along = hand.moves(), twist[:3] / np.linalg.norm(twist)
    assert moves[-1, :3] @ along > 0.15
    assert np.linalg.norm(np.cross(moves[:, :3], along), axis=1).max() < 0.02
    assert np.abs(moves[:, 3:]).max() < 0.03
    hand.twist(1, -twist)
    assert (moves[-1] - hand.moves()[-1])[:3] @ along > 0.15


def test_a_turn_ends_calmly_at_a_joints_limit_and_the_hand_stays():
    hand = Hand("Panda")
    assert "limit" in hand.twist(8, [0, 0, 0, 0, 0, 1.0])[-1].reason
    hand.assert_calm()
    assert np.abs(hand.moves()[:, :3]).max() < 0.02


def test_a_twist_from_the_wrists_singularity_flings_no_joint():
    hand = Hand("UR5", start=(0, -1.2, 1.9, -2.27, 0, 0))
    steps = hand.twist(1, [0.05, 0.05, 0.05, 0, 0, 0]) + hand.twist(1, [0, 0, 0, 0.1, 0, 0.1])
    assert np.abs([step.velocity for step in steps]).max() < 1.2
    assert hand.moves()[100, :3].sum() > 0.02


def test_an_arm_with_five_joints_puts_the_position_first():
    hand = Hand("SO-101")
    hand.twist(1, [0, 0.05, 0.03, 0, 0, 0])
    assert twist_between(*hand.poses[-2:])[:3] / DT == pytest.approx([0, 0.05, 0.03], abs=0.002)
    target = at(0.02, -0.08, 0.03) @ hand.poses[0]
    hand.pose(2, target)
    assert hand.poses[-1][:3, 3] == pytest.approx(target[:3, 3], abs=0.002)
    assert hand.q[5] == 0.5  # the jaw
    hand.assert_calm()


@SIX_OR_MORE
def test_a_pose_is_reached_on_a_straight_line_and_a_moving_one_is_kept_up_with(name):
    hand = Hand(name)
    shift = np.array([-0.1, 0.25, 0.15])
    target = at(*shift) @ hand.poses[0]
    assert hand.pose(1.5, target)[-1].state == "free"
    assert hand.poses[-1] == pytest.approx(target, abs=1e-6)
    along = shift / np.linalg.norm(shift)
    assert np.linalg.norm(np.cross(hand.moves()[:, :3], along), axis=1).max() < 0.015
    assert (hand.moves()[:, :3] @ along).max() < np.linalg.norm(shift) + 0.005

    def moving(time):
        share = 1 - np.cos(2 * time)
        return at(0.05 * share, -0.1 * share) @ target @ turn(np.array([0.1, 0, 0.2]) * share)

    hand.pose(2, moving)
    assert np.abs(twist_between(hand.poses[-1], moving(2))).max() < 5e-4


@SIX_OR_MORE
@pytest.mark.parametrize("shift", [(1.5, 0, 0), (0.5, 0.5, 0.2), (0, 0, 3)])
def test_a_pose_out_of_reach_is_neared_calmly_and_left_again(name, shift):
    hand = Hand(name)
    assert hand.pose(6, at(*shift) @ hand.poses[0])[-1].state != "free"
    hand.assert_calm()
    assert hand.moves()[-1, :3] @ shift / np.linalg.norm(shift) > 0.15
    assert np.abs(hand.moves()[-1, 3:]).max() < 0.3
    hand.pose(3, hand.poses[0])
    assert hand.poses[-1] == pytest.approx(hand.poses[0], abs=1e-4)


@pytest.mark.parametrize("name", ["Panda", "Two arms"])
def test_a_pose_under_the_table_leaves_a_sagging_hand_level_above_it(name):
    arm = Teleoperation(name, rate=50)
    start, link = arm.hand(arm.ready), arm.cell.arm.hand
    for shift in ([0, 0, -0.4], [-0.05, -0.08, -0.4]):
        for _ in range(75):
            arm.take(arm.guard.follow_pose(link, at(*shift) @ start, arm.measure(), arm.dt))
    moved = twist_between(start, arm.hand(arm.steps[-1].position))
    assert moved[[0, 1, 3, 4, 5]] == pytest.approx([-0.05, -0.08, 0, 0, 0], abs=0.015)
    assert 0.003 < arm.gap(arm.q) < 0.02
    assert arm.contacts() == 0


@pytest.mark.parametrize(("seed", "steps"), [(0, 200), (1, 200), (3, 200), (7, 200), (14, 40)])
def test_hostile_twists_and_poses_touch_nothing(seed, steps):
    cells()
    from benchmarks import guard_hostile

    counts = guard_hostile.run(seed, steps, guard_hostile.OF_THE_HAND)
    assert [counts[breach] for breach in guard_hostile.BREACHES] == [0, 0]
    assert counts["faults"] < steps / 2


@pytest.mark.parametrize(
    ("link", "twist", "words"),
    [
        ("panda_hnd", np.zeros(6), "did you mean 'panda_hand'"),
        ("panda_link0", np.zeros(6), "no guarded joint moves 'panda_link0'"),
        ("panda_hand", np.zeros(3), r"shape \(6,\)"),
        ("panda_hand", [np.nan] * 6, "finite"),
    ],
)
def test_a_bad_twist_is_refused(link, twist, words):
    hand = Hand("Panda")
    with pytest.raises(VertexRayError, match=words):
        hand.guard.follow_twist(link, twist, hand.q, DT)


def test_a_spare_joint_takes_over_from_one_at_its_limit():
    hand = Hand("Panda", start=(2.897, 0.1, 0, -2.2, 0, 2.3, 0.785))
    sideways = np.cross([0, 0, 1], hand.poses[0][:3, 3])
    hand.twist(0.5, [*0.1 * sideways, 0, 0, 0.1])
    assert hand.moves()[-1, :3] == pytest.approx(0.05 * sideways, abs=0.005)
