"""Splines as joint_trajectory_controller runs them."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import SLIDER, at, cube, joint, link, urdf

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.scene import trajectory
from vertex_ray_collision.scene.trajectory import Spline


def slider(face=1.0):
    """The cube touches the wall when the joint is at `face`."""
    scene = Scene(Robot.load(SLIDER))
    scene.add("wall", Mesh.box((0.2, 1, 1)), at(face + 0.11))
    return scene


@pytest.mark.parametrize("order", [1, 2])
def test_an_arm_agrees_with_dense_sampling_of_scipy(robots, order):
    pytest.importorskip("scipy")
    from benchmarks import spline_accuracy

    outcomes = spline_accuracy.compare(spline_accuracy.cell(), order, 25, seed=10 + order)
    assert 3 <= outcomes["colliding"] <= 22
    assert outcomes["missed"] == outcomes["refused"] == outcomes["clearance"] == 0


def test_each_segment_uses_the_derivatives_that_both_its_ends_have():
    interpolate = pytest.importorskip("scipy.interpolate")
    random, orders = np.random.default_rng(0), np.array([2, 2, 1, 2, 0, 1])
    times, derivatives = random.uniform(0.1, 2, 6).cumsum(), random.normal(size=(3, 6, 2))
    curves = Spline(times, derivatives, orders).control_points()
    ours = interpolate.BPoly(curves.swapaxes(0, 1), times)
    for i in range(5):
        ends = derivatives[: min(orders[i : i + 2]) + 1, i : i + 2].swapaxes(0, 1)
        theirs = interpolate.BPoly.from_derivatives(times[i : i + 2], ends)
        samples = np.linspace(*times[i : i + 2])
        np.testing.assert_allclose(ours(samples), theirs(samples), atol=1e-12)


@pytest.mark.parametrize(("gap", "colliding"), [(1e-3, False), (3e-4, False), (-1e-6, True)])
def test_a_bulge_between_two_equal_points(gap, colliding):
    """With the velocities v and -v, a cubic of T seconds peaks at v T / 4."""
    result = slider(1 + gap).check_trajectory([0, 2], [[0], [0]], [[2], [-2]])
    assert result.colliding == colliding
    if colliding:
        assert (result.names, result.segment) == (("cube", "wall"), 0)
        assert 0.98 < result.time < 1
    else:
        assert gap - 1e-9 <= result.clearance <= gap + 1e-3


def test_the_way_to_a_first_point_after_the_time_0():
    scene = slider()
    assert not scene.check_trajectory([0], [[2]])
    result = scene.check_trajectory([4], [[2]])
    assert (result.segment, result.time) == (-1, pytest.approx(2, abs=1e-3))


def test_that_way_overshoots_if_the_robot_is_moving():
    assert not slider().check_trajectory([3], [[0]], [[0]])
    assert slider().check_trajectory([3], [[0]], [[0]], start_velocity=[2.5])


def test_running_out_of_time_for_the_clearance_leaves_the_verdict(monkeypatch):
    clock = iter([0.0, 99.0])
    monkeypatch.setattr(trajectory, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    result = slider().check_trajectory([0, 2], [[0.9], [0.95]], timeout=10)
    assert (result.colliding, result.clearance) == (False, pytest.approx(0.05))


def test_a_continuous_joint_takes_the_short_way_only_to_the_first_point():
    arm = link("arm", (cube(0.1), "1 0 0"))
    scene = Scene(Robot.load(urdf(link("hub"), arm, joint("hub", "arm", "continuous"))))
    scene.add("post", Mesh.box(0.1), at(1))
    scene.set_joints([3.0])
    assert not scene.check_trajectory([1], [[-3.0]])
    assert scene.check_trajectory([1, 2], [[-3.0], [3.0]]).segment == 0


@pytest.mark.parametrize("order", [1, 2])
def test_a_spline_escapes_unless_it_first_swings_deeper(order):
    scene, rest = slider(), [np.zeros((2, 1))] * order
    assert scene.check_trajectory([0, 1], [[1.005], [0]], *rest)
    assert not scene.check_trajectory([0, 1], [[1.005], [0]], *rest, escape=True)
    assert scene.check_trajectory([0, 1], [[1.005], [0]], [[0.3], [0]], *rest[1:], escape=True)


def test_allowed_contact_holds_along_a_spline():
    scene = slider()
    scene.pad("cube", "wall", -0.002)
    assert not scene.check_trajectory([0, 2], [[0], [0]], [[2.002], [-2.002]])
    assert scene.check_trajectory([0, 2], [[0], [0]], [[2.005], [-2.005]])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([], []), "at least one point"),
        (([0], [[0], [1]]), "times"),
        (([1, 0], [[0], [1]], [[0], [0]]), "backwards"),
        (([0, 1], [[0], [1]], [[0], [np.nan]]), "velocities"),
        (([0, 1], [[0], [1]], None, [[0], [0]]), "need velocities"),
        (([0, 1], [[0], [0]], [[-1e7], [0]]), "10 km"),
    ],
)
def test_bad_trajectories_are_errors(arguments, words):
    with pytest.raises(VertexRayError, match=words):
        slider().check_trajectory(*arguments)
