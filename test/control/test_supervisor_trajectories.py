"""Trajectories in the node's guard: its faults, its outputs and the results of executions."""

import numpy as np
import pytest
from support.guarded import JOINTS, START
from support.supervised import AWAY, EACH_OUTPUT, Supervised

from vertex_ray_collision.control.commands import Positions, Trajectory
from vertex_ray_collision.control.cycle import State
from vertex_ray_collision.control.execution import Code, Execution
from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.scene.trajectory import Spline

RADIUS = 0.3


def circle(seconds=3.2):
    """Once round, in the plane of to_x and to_y."""
    times = np.linspace(0, seconds, 41)
    angle = np.pi * (1 - np.cos(np.pi * times / seconds))
    rate = np.pi**2 / seconds * np.sin(np.pi * times / seconds)
    positions = START + RADIUS * np.column_stack([0 * times, np.sin(angle), 1 - np.cos(angle)])
    velocities = RADIUS * rate[:, None] * np.column_stack([0 * times, np.cos(angle), np.sin(angle)])
    return Trajectory(tuple(JOINTS), Spline.through(times, positions, velocities, None))


def towards(end):
    spline = Spline.through(np.array([0.8]), end[None], np.zeros((1, 3)), None)
    return Execution(Trajectory(tuple(JOINTS), spline))


def off_circle(cell):
    _, x, y = np.array(cell.qs).T
    return np.abs(np.hypot(x, y - RADIUS) - RADIUS).max()


def running(output="position", **tolerances):
    cell, execution = Supervised(output=output), Execution(circle(), **tolerances)
    assert cell.guard.execute(execution)
    return cell, execution


@EACH_OUTPUT
@pytest.mark.parametrize("cause", ["sends_tf", "sends_states", "order"])
def test_it_brakes_on_its_path_for_a_fault_or_the_hold_and_goes_on(output, cause):
    cell, execution = running(output)
    cell.run(1.0)
    before = getattr(cell, cause)
    setattr(cell, cause, (State.HELD, "held") if cause == "order" else False)
    cell.run(1.2)
    assert not cell.velocities[-1].any()
    assert execution.result is None
    setattr(cell, cause, before)
    assert cell.run(3).state is State.IDLE
    assert execution.result == (Code.SUCCESSFUL, "")
    assert cell.robot.q == pytest.approx(START, abs=1e-3)
    assert off_circle(cell) < 1e-3
    cell.assert_smooth_and_clear()


def test_a_trajectory_controller_brakes_on_the_path_if_the_guard_stalls_and_then_goes_on():
    cell, execution = running("trajectory")
    cell.run(1.5)
    cell.runs = False
    cell.run(1)
    assert not cell.velocities[-1].any()
    cell.runs = True
    cell.run(3)
    assert execution.result == (Code.SUCCESSFUL, "")
    assert off_circle(cell) < 1e-3
    cell.assert_smooth_and_clear()


@EACH_OUTPUT
def test_a_cancel_ends_at_rest_on_the_path(output):
    cell, execution = running(output)
    cell.run(1.5)
    execution.is_cancelled = True
    cell.run(0.05)
    assert execution.result is None
    cell.run(0.5)
    assert execution.result.reason == "it was cancelled"
    assert not cell.velocities[-1].any()
    assert off_circle(cell) < 1e-3
    cell.assert_smooth_and_clear()


@pytest.mark.parametrize("how", ["an empty one", "a bad command", "the controller is cut off"])
def test_a_trajectory_that_was_ended_never_goes_on(how):
    cell = Supervised(output="position")
    cell.send(circle())
    cell.run(1)
    if how == "the controller is cut off":
        cell.order = State.CUT_OFF, "inactive"
    else:
        cell.send(None if how == "an empty one" else [1.0])
    cell.run(0.5)
    cell.order, stood = None, cell.robot.q
    cell.run(2)
    assert cell.robot.q == pytest.approx(stood)
    assert off_circle(cell) < 1e-3


@pytest.mark.parametrize(
    ("seconds", "words"), [(1, "has moved the robot"), (0, "starts elsewhere")]
)
def test_a_robot_that_was_moved_while_it_was_held_does_not_go_on_from_there(seconds, words):
    cell, execution = running()
    cell.run(seconds)
    cell.order = State.HELD, "held"
    cell.run(1)
    cell.robot = cell.controller(cell.robot.q + 0.2)
    cell.run(1)
    cell.order, stood = None, cell.robot.q
    cell.run(5)
    assert words in execution.result.reason
    assert cell.robot.q == pytest.approx(stood)


def test_success_waits_for_a_lagging_robot_and_never_comes_for_a_blocked_one():
    cell, execution = running()
    cell.robot = SimulatedController(START, lag=0.15)
    while execution.result is None:
        cell.run(0.01)
    assert cell.robot.q == pytest.approx(START, abs=0.002)

    cell, execution = running(time_tolerance=1)
    cell.run(2.5)
    cell.robot.is_blocked = True
    cell.run(2)
    assert execution.result.code is Code.GOAL_TOLERANCE_VIOLATED
    assert "does not follow" in execution.result.reason


@pytest.mark.parametrize("slows_at", [2.8, 3.0, 3.1])
def test_success_waits_for_a_robot_whose_lag_has_grown_on_the_way(slows_at):
    cell, execution = running()
    cell.run(slows_at)
    cell.robot = SimulatedController(cell.robot.q, lag=0.06)
    while execution.result is None:
        cell.run(0.01)
    assert cell.robot.q == pytest.approx(START, abs=0.0011)


@pytest.mark.parametrize("held_at", [0.5, 0.6, 0.7, 0.8])
@pytest.mark.parametrize("creep", [0, 0.015])
def test_a_robot_that_is_held_back_late_goes_on_to_its_goal_before_it_succeeds(held_at, creep):
    cell, end = Supervised(), np.add(START, [0, 0.5, 0])
    cell.robot = SimulatedController(START, lag=0.15)
    assert cell.guard.execute(execution := towards(end))
    cell.run(held_at)
    cell.robot.is_blocked = True
    for _ in range(150):
        cell.robot.q = cell.robot.q + np.array([0, creep * 0.01, 0])
        cell.run(0.01)
    assert execution.result is None
    cell.robot.is_blocked = False
    cell.run(4)
    assert execution.result.code is Code.SUCCESSFUL
    assert cell.robot.q == pytest.approx(end, abs=0.001)


@pytest.mark.parametrize("loaded_at", [2.0, 3.1, 3.25])
def test_the_goal_of_an_overloaded_robot_fails_before_it_has_sunk_again_and_again(loaded_at):
    cell, execution = running()
    cell.robot = SimulatedController(START, lag=0.05)
    cell.run(loaded_at)
    cell.robot = SimulatedController(cell.robot.q, lag=0.05, sag=lambda _: np.array([0, 0.2, 0]))
    cell.run(6)
    assert execution.result == (Code.INVALID_GOAL, "something else has moved the robot")
    sunk = cell.robot.q
    cell.run(10)
    assert cell.robot.q == pytest.approx(sunk, abs=0.001)


def test_a_goal_from_where_the_robot_was_pushed_to_is_not_aborted():
    cell = Supervised()
    cell.robot = SimulatedController(START, sag=lambda _: np.array([-0.003, 0, 0]))
    assert cell.guard.execute(towards(AWAY + START))
    cell.run(3)
    cell.robot = SimulatedController(cell.robot.q + np.array([0, 0.1, 0]))
    cell.run(3)
    assert cell.guard.execute(execution := towards(START))
    cell.run(3)
    assert execution.result.code is Code.SUCCESSFUL


@pytest.mark.parametrize("delay", [0.1, 0.15])
def test_velocities_that_turn_out_to_have_led_elsewhere_are_made_up_for(delay):
    cell, end = Supervised(output="velocity"), np.add(START, [0, 0.5, 0])
    cell.robot = SimulatedController(START, "velocity", delay)
    assert cell.guard.execute(execution := towards(end))
    cell.run(4)
    assert execution.result.code is Code.SUCCESSFUL
    assert cell.robot.q == pytest.approx(end, abs=0.004)


def test_a_robot_that_sags_succeeds_in_time():
    cell, execution = running(time_tolerance=0.4)
    cell.robot = SimulatedController(START, lag=0.03, sag=lambda _: np.array([-0.012, 0, 0]))
    cell.run(4)
    assert execution.result.code is Code.SUCCESSFUL


def test_success_waits_for_a_robot_that_swings_through_its_goal():
    cell, execution = running()
    cell.run(3)
    for time in np.arange(0, 3, 0.01):
        cell.error = np.array([0, 0.008 * np.exp(-2 * time) * np.sin(12 * time), 0])
        if not execution.result:
            cell.run(0.01)
        else:
            assert np.abs(cell.error).max() < 0.003
    assert execution.result.code is Code.SUCCESSFUL


def test_success_comes_though_the_readings_never_stand():
    (cell, execution), random = running(), np.random.default_rng(0)
    for _ in range(450):
        cell.error = random.normal(0, 8e-4, 3)
        cell.run(0.01)
    assert execution.result.code is Code.SUCCESSFUL


@pytest.mark.parametrize(
    ("kind", "code"),
    [("path", Code.PATH_TOLERANCE_VIOLATED), ("goal", Code.GOAL_TOLERANCE_VIOLATED)],
)
def test_a_sag_beyond_a_tolerance_is_named(kind, code):
    cell, execution = running(**{f"{kind}_tolerance": {"to_z": 0.002}})
    cell.robot = SimulatedController(START, sag=lambda _: np.array([-0.004, 0, 0]))
    cell.run(5)
    assert execution.result == (code, "to_z is 0.004 off, and its tolerance is 0.002")


def single(time, **positions):
    rows = np.array([list(positions.values())], float)
    return Trajectory(tuple(positions), Spline.through([time], rows, 0 * rows, None))


def test_a_joint_that_a_new_goal_leaves_out_brakes_and_stands():
    cell, _ = running()
    cell.run(1.6)
    before = cell.robot.q
    assert cell.guard.execute(Execution(single(8, to_z=0.5)))
    cell.run(3)
    assert np.abs(np.array(cell.qs[-300:]) - before)[:, 1:].max() < 0.13


def test_a_goals_tolerance_is_about_its_own_point_and_waits_for_a_small_move():
    cell = Supervised(output="position")
    cell.robot = SimulatedController(START, lag=0.1)
    cell.run(2, Positions(START))
    execution = Execution(single(0.1, to_x=0.003), goal_tolerance={"to_x": 2e-4})
    assert cell.guard.execute(execution)
    cell.run(1)
    assert execution.result.code is Code.SUCCESSFUL

    past = cell.rig.monitor.context.scene.robot.joint_limits[0, 1] + 0.004
    execution = Execution(single(past, to_x=past), goal_tolerance={"to_x": 0.001})
    assert cell.guard.execute(execution)
    cell.run(1.6 * past + 3)
    assert execution.result.reason == "to_x is 0.004 off, and its tolerance is 0.001"


def test_positions_for_different_joints_in_one_cycle_all_count():
    cell = Supervised(output="position")
    for _ in range(100):
        cell.send(Positions(np.array([0.4, np.nan, np.nan])))
        cell.run(0.01, Positions(np.array([np.nan, 0.1, np.nan])))
    assert cell.robot.q == pytest.approx([0.4, 0.1, 0])
