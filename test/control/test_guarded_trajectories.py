"""Trajectories in the library: they keep their path, and their timing while the way is clear."""

import numpy as np
import pytest
from scipy.interpolate import BPoly
from support import at
from support.driving import unhurried_guard
from support.guarded import URDF
from support.servos import cells

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError

RADIUS = 0.3


class Gantry:
    """A 4 cm cube whose first three joints are its place. It is at once where it is sent."""

    def __init__(self, dt=0.01, **options):
        self.scene, self.dt = Scene(Robot.load(URDF)), dt
        self.guard = unhurried_guard(self.scene, max_velocity=[1, 1, 1, 0], **options)
        self.steps = [self.guard.follow(np.zeros(4), np.zeros(4), dt)]
        for _ in range(20):  # its first doubt fades
            self.guard.follow(np.zeros(4), np.zeros(4), 0.2)

    @property
    def qs(self):
        return np.array([step.position for step in self.steps])

    def run(self, seconds=20):
        """Returns the last step, at the trajectory's end or after so long."""
        for _ in range(round(seconds / self.dt)):
            self.steps.append(self.guard.follow_trajectory(self.steps[-1].position, self.dt))
            if self.steps[-1].progress == 1 and seconds == 20:
                break
        return self.steps[-1]

    def assert_smooth(self):
        velocities = np.diff(self.qs, axis=0) / self.dt
        assert np.abs(np.diff(velocities, axis=0)).max() <= 5 * self.dt * (1 + 1e-6)
        assert np.abs(velocities).max() <= 1 + 1e-6

    def off_circle(self):
        return np.abs(np.hypot(self.qs[:, 0], self.qs[:, 1] - RADIUS) - RADIUS).max()


def circle(seconds, points=41):
    """Once round from the origin, from rest to rest: times, positions and two derivatives."""
    times = np.linspace(0, seconds, points)
    phase = np.pi * times / seconds
    angle, pace = np.pi * (1 - np.cos(phase)), np.pi**2 / seconds
    rate, gain = pace * np.sin(phase), pace * np.pi / seconds * np.cos(phase)
    spoke = -1j * RADIUS * np.exp(1j * angle)
    rows = spoke + 1j * RADIUS, 1j * rate * spoke, (1j * gain - rate**2) * spoke
    return times, *(np.column_stack([it.real, it.imag, 0 * times, 0 * times]) for it in rows)


@pytest.mark.parametrize("rate", [30, 100, 1000])
@pytest.mark.parametrize("order", [1, 2])
def test_in_the_open_it_commands_what_the_controller_would(order, rate):
    gantry, (times, *rows) = Gantry(1 / rate), circle(3.2, 17)
    gantry.guard.start_trajectory(times, *rows[: order + 1])
    gantry.run()
    expected = BPoly.from_derivatives(times, np.stack(rows[: order + 1], axis=1))
    assert len(gantry.steps) - 1 == pytest.approx(3.2 * rate, abs=1)
    assert gantry.qs == pytest.approx(expected(np.minimum(np.arange(len(gantry.qs)) / rate, 3.2)))
    assert {step.state for step in gantry.steps} == {"free"}
    assert (np.diff([step.progress for step in gantry.steps[1:]]) > 0).all()


def test_one_at_the_very_limits_ends_on_time():
    gantry, along = Gantry(), np.array([[1, -0.5, 0, 0]])
    gantry.guard.start_trajectory(
        [0, 0.2, 1, 1.2], [[0], [0.1], [0.9], [1]] @ along, [[0], [1], [1], [0]] @ along
    )
    assert gantry.run().position == pytest.approx(along[0])
    assert len(gantry.steps) - 1 == pytest.approx(120, abs=1)
    gantry.assert_smooth()


@pytest.mark.parametrize("rate", [30, 250])
def test_one_that_is_too_fast_is_slowed_on_its_path(rate):
    gantry = Gantry(1 / rate)
    gantry.guard.start_trajectory(*circle(0.5))
    assert gantry.run().progress == 1
    assert "limits slow the trajectory" in gantry.steps[rate // 2].reason
    assert len(gantry.steps) / rate < 2.2
    assert gantry.off_circle() < 1e-4
    gantry.assert_smooth()


def test_the_corners_between_lines_are_cut_by_under_a_millimetre():
    gantry, corners = Gantry(), np.array([[0.3, 0, 0, 0], [0.3, 0.3, 0, 0], [0, 0.3, 0, 0]])
    gantry.guard.start_trajectory([0.5, 1, 1.5], corners)
    assert gantry.run().position == pytest.approx(corners[-1])
    x, y = gantry.qs[:, :2].T
    assert 1e-4 < np.min([y, 0.3 - x, 0.3 - y], axis=0).max() < 1e-3
    assert len(gantry.steps) < 200
    gantry.assert_smooth()


@pytest.mark.parametrize("rate", [30, 100, 500])
def test_it_waits_on_its_path_for_a_plate_that_appears_and_goes_on_when_that_has_gone(rate):
    gantry = Gantry(1 / rate)
    gantry.guard.start_trajectory(*circle(3.2))
    gantry.run(1.2)
    gantry.scene.add("plate", Mesh.box((0.001, 0.3, 0.3)), at(0, 2 * RADIUS))
    step = gantry.run(1.5)
    assert (step.state, step.names) == ("stopped", [("tool", "plate")])
    assert step.directions[0] == pytest.approx([-1, 0, 0])
    assert not step.velocity.any()
    assert 0.009 < gantry.scene.clearances([step.position])[0] < 0.015
    gantry.scene.remove("plate")
    assert gantry.run().progress == 1
    assert gantry.off_circle() < 1e-4
    gantry.assert_smooth()


def test_a_path_that_curves_away_from_a_wall_inside_the_margin_keeps_its_timing():
    gantry = Gantry()
    gantry.scene.add("wall", Mesh.box((2, 0.01, 1)), at(y=2 * RADIUS + 0.02 + 0.005 + 0.007))
    gantry.guard.start_trajectory(*circle(3.2))
    gantry.run()
    assert {step.state for step in gantry.steps} == {"free"}


def test_braking_stays_on_the_path_and_it_goes_on_from_there():
    gantry = Gantry()
    gantry.guard.start_trajectory(*circle(3.2))
    step = gantry.run(1.6)
    for _ in range(40):
        gantry.steps.append(step := gantry.guard.brake(step.position, step.velocity, gantry.dt))
    assert not step.velocity.any()
    assert gantry.run().progress == 1
    assert gantry.off_circle() < 1e-4
    gantry.assert_smooth()


def figure(times):
    times = np.asarray(times, float)
    return 0.2 * np.column_stack(
        [1 - np.cos(2 * times), 1 - np.cos(3 * times), 0 * times, 0 * times]
    )


@pytest.mark.parametrize("period", [3, 10, 20])
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("offset", [0, 0.005])
def test_chunks_that_replace_each_other_join_without_a_jump_or_a_stop(period, first, offset):
    gantry, random = Gantry(), np.random.default_rng(period)
    times = np.arange(first, 20) / 30
    for index in range(0, 300, period):
        chunk = figure(index / 100 + times) + random.normal(0, offset, 4)
        gantry.guard.start_trajectory(times, chunk)
        gantry.run(period / 100)
    gantry.assert_smooth()
    assert np.abs(gantry.qs - figure(np.arange(301) / 100)).max() < 0.003 + 4 * offset
    assert "stopped" not in [step.state for step in gantry.steps]


@pytest.mark.parametrize("period", [3, 20])
@pytest.mark.parametrize("is_timed", [False, True])
def test_single_points_are_followed_without_a_jump(period, is_timed):
    gantry = Gantry()
    for index in range(0, 300, period):
        gantry.guard.start_trajectory([is_timed * period / 100], figure([index / 100]))
        gantry.run(period / 100)
    assert np.abs(gantry.qs - figure(np.arange(301) / 100)).max() < 0.07 + 0.007 * period
    assert gantry.run().position == pytest.approx(figure([index / 100])[0])
    gantry.assert_smooth()


def test_chunks_into_a_wall_wait_before_it_and_lead_away_again():
    gantry = Gantry()
    gantry.scene.add("wall", Mesh.box((0.001, 2, 2)), at(x=0.3))
    times = np.arange(20) / 30
    for index in range(0, 320, 10):
        gantry.guard.start_trajectory(times, figure(index / 100 + times))
        gantry.run(0.1)
    assert 0.005 < gantry.scene.clearances(gantry.qs).min() < 0.02
    assert gantry.qs[-1] == pytest.approx(figure([3.2])[0], abs=0.005)
    gantry.assert_smooth()


def test_a_replacement_that_turns_round_at_full_speed_is_smooth():
    gantry = Gantry()
    gantry.guard.start_trajectory(*circle(3.2))
    gantry.run(1.6)
    gantry.guard.start_trajectory([1.0], [[0.5, 0.5, 0.2, 0]])
    assert gantry.run().position == pytest.approx([0.5, 0.5, 0.2, 0])
    gantry.assert_smooth()


def test_one_that_starts_a_little_nearer_to_a_table_than_the_arm_may_go_still_leaves_it():
    gantry = Gantry()
    gantry.scene.add("table", Mesh.box((2, 2, 0.01)), at(z=-0.033))
    gantry.guard.start_trajectory([0, 1], [[0, 0, -0.005, 0], [0, 0, 0.2, 0]], np.zeros((2, 4)))
    assert gantry.run().progress == 1
    assert len(gantry.steps) < 130
    assert gantry.qs[:, 2].min() > -1e-4


def test_one_that_runs_along_a_table_nearer_than_the_arm_may_go_is_run_above_it():
    gantry = Gantry()
    gantry.scene.add("table", Mesh.box((2, 2, 0.01)), at(z=-0.033))
    places = [[0, 0, -0.005, 0], [0.3, 0, -0.005, 0], [0.3, 0, 0.1, 0]]
    gantry.guard.start_trajectory([0, 1, 1.5], places, np.zeros((3, 4)))
    assert gantry.run().progress == 1
    assert len(gantry.steps) < 200
    assert gantry.qs[:, 2].min() > -1e-4
    gantry.assert_smooth()


def test_one_that_is_blocked_before_the_arm_has_joined_it_is_joined_there():
    gantry, (times, positions, *rates) = Gantry(), circle(3.2)
    gantry.scene.add("plate", Mesh.box((0.001, 0.3, 0.3)), at(0.04))
    gantry.guard.start_trajectory(times, positions + np.array([0, 0, 0.04, 0]), *rates)
    assert gantry.run(2).names == [("tool", "plate")]
    gantry.scene.remove("plate")
    assert gantry.run().progress == 1
    assert gantry.off_circle() < 2e-4


def test_a_cubic_that_is_too_fast_and_ends_at_speed_does_not_crawl():
    gantry, along = Gantry(), np.eye(4)[:1]
    gantry.guard.start_trajectory([0, 0.4], [[0], [0.3]] @ along, [[0], [0.2]] @ along)
    assert gantry.run().progress == 1
    assert len(gantry.steps) < 70
    gantry.assert_smooth()


def test_dense_points_that_are_each_at_rest_keep_the_path():
    gantry, (times, positions, *_) = Gantry(), circle(1, 251)
    gantry.guard.start_trajectory(times, positions, 0 * positions, 0 * positions)
    assert gantry.run(2).progress > 0.1
    assert gantry.off_circle() < 1e-4


@pytest.mark.parametrize("ahead", [0.01, 0.1])
def test_a_stream_of_single_points_with_velocities_is_kept_up_with(ahead):
    gantry, velocity = Gantry(), np.array([[0.5, 0, 0, 0]])
    for index in range(100):
        gantry.guard.start_trajectory([ahead], velocity * (index / 100 + ahead), velocity)
        gantry.run(0.01)
    assert gantry.qs[-1, 0] > 0.44
    gantry.assert_smooth()


def test_a_gripper_that_holds_something_neither_stops_the_arm_nor_takes_it_off_its_path():
    cell = cells().over_table("Panda")
    guard, start = unhurried_guard(cell.scene), np.array([*cell.arm.ready, 0.04])
    closed, way = start * (np.arange(8) < 7), np.array([0.3, 0.5, 0, 0, 0, 0, 0, 0])
    guard.start_trajectory([0.5, 2, 3.5], [closed, closed + way, start], np.zeros((3, 8)))
    qs, steps = [start], []
    for index in range(400):
        if index == 200:
            cell.scene.remove("table")
        steps.append(guard.follow_trajectory(np.append(qs[-1][:7], max(qs[-1][7], 0.02)), 0.02))
        qs.append(steps[-1].position)
    assert "finger_joint1 does not follow" in steps[199].reason
    assert "is near table" in steps[199].reason
    assert not any(step.is_fault for step in steps)
    assert (steps[-1].progress, steps[-1].state) == (1, "free")
    moves = np.array(qs)[:, :7] - start[:7]
    assert moves[:, 1].max() == pytest.approx(0.5, abs=1e-3)
    assert np.abs(moves - moves[:, [1]] * way[:7] / 0.5).max() < 1e-3


def test_a_cubic_that_would_swing_past_a_joints_limit_stays_within_it():
    gantry = Gantry()
    upper = gantry.guard.limits.upper[0]
    positions, velocities = np.zeros((2, 3, 4))
    positions[1:, 0], velocities[1, 0] = upper - 0.01, 0.5
    gantry.guard.start_trajectory([0, 2 * upper, 2 * upper + 1], positions, velocities)
    assert gantry.run().progress == 1
    assert gantry.qs[:, 0].max() <= upper + 1e-9
    gantry.assert_smooth()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([], np.zeros((0, 4))), "at least one point"),
        (([1, 1], np.zeros((2, 4))), "times must rise"),
        (([-1, 1], np.zeros((2, 4))), "times must rise"),
        (([1], [[np.nan] * 4]), "finite"),
        (([1], [[0, 0, 0]]), "shape"),
        (([1], [[99, 0, 0, 0]]), "point 0 puts to_x at 99, outside its limits"),
        (([1], np.zeros((1, 4)), None, np.zeros((1, 4))), "accelerations need velocities"),
        ((np.arange(10_001), np.zeros((10_001, 4))), "over the limit of 10,000"),
    ],
)
def test_a_bad_one_is_refused_and_the_running_one_goes_on(arguments, words):
    gantry = Gantry()
    with pytest.raises(VertexRayError, match="call start_trajectory first"):
        gantry.run()
    gantry.guard.start_trajectory([0.3], [[0.1, 0, 0, 0]])
    gantry.run(0.1)
    with pytest.raises(VertexRayError, match=words):
        gantry.guard.start_trajectory(*arguments)
    assert gantry.run().position == pytest.approx([0.1, 0, 0, 0])


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5, 369])
def test_arms_on_servos_touch_nothing_among_obstacles_that_appear_and_go(seed):
    cells()
    from benchmarks import guard_trajectories

    assert not guard_trajectories.is_breach(guard_trajectories.run(seed))
