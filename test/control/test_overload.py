"""The node's guard on a computer that is late with its steps, commands and joint states."""

import numpy as np
import pytest
from support.guarded import JOINTS, START
from support.servos import smooth
from support.supervised import DT, Supervised

from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.robot.joint_states import JointState

ACCELERATION, WAY = 1.0, 1.2
DURATION = np.pi * np.sqrt(WAY / 2 / (0.8 * ACCELERATION))  # it needs 80% of the acceleration


def sweep(cell, before_each):
    """Returns the targets of to_x. `before_each(time)` says whether that one is delivered."""
    times = np.arange(round((DURATION + 2) / DT)) * DT
    targets = WAY * smooth(times / DURATION)
    for time, target in zip(times, targets, strict=True):
        cell.run(DT, np.add(START, [0, target, 0]) if before_each(time) else None)
    assert cell.robot.q[1] == pytest.approx(WAY, abs=1e-3)
    return targets


def weak_cell():
    return Supervised(input="position", max_acceleration=ACCELERATION)


def outages(seed):
    """Returns what says whether something works. It fails for 10 to 50 ms at a time."""
    random = np.random.default_rng(seed)
    works = np.repeat(np.arange(400) % 2 == 0, random.integers(1, [9, 6] * 200))
    return lambda time: works[round(time / DT)]


@pytest.mark.parametrize("seed", range(2))
def test_commands_that_come_in_bunches_are_followed_closely(seed):
    cell = weak_cell()
    targets = sweep(cell, outages(seed))
    reached = np.array(cell.qs)[-len(targets) :, 1]
    assert (targets - reached).max() < 0.1 * np.diff(targets).max() / DT  # under 0.1 s behind
    assert reached.max() < WAY + 0.005


@pytest.mark.parametrize("seed", range(2))
def test_missed_steps_are_made_up_for_without_passing_the_goal(seed):
    cell, works = weak_cell(), outages(seed)

    def before_each(time):
        cell.runs = works(time)
        return True

    sweep(cell, before_each)
    assert np.array(cell.qs)[:, 1].max() < WAY + 0.02


def test_after_a_stall_it_says_so_and_arrives_as_soon_as_a_robot_at_rest_can():
    cell = weak_cell()

    def before_each(time):
        cell.runs = not 1.2 < time < 1.5
        return True

    targets = sweep(cell, before_each)
    reached = np.array(cell.qs)[-len(targets) :, 1]
    least_time = 2 * np.sqrt((WAY - reached[150]) / ACCELERATION)
    assert np.argmax(reached > WAY - 1e-3) * DT < 1.5 + least_time + 0.2
    assert reached.max() < WAY + 0.005
    stops = {cycle.reason for cycle in cell.cycles[40:] if cycle.summary == "stopped"}
    assert [reason.partition(",")[0] for reason in stops] == ["the guard has stalled"]
    assert not any("speed limit" in cycle.reason for cycle in cell.cycles)


@pytest.mark.parametrize("seconds", [0.3, 0.6])
def test_a_controller_that_stalls_with_its_joint_states_teaches_no_wrong_lag(seconds):
    cell, lags = weak_cell(), []
    cell.robot = SimulatedController(START, lag=0.06)

    def before_each(time):
        cell.robot.is_blocked = 1 < time < 1 + seconds
        cell.sends_states = not 1 < time < 1 + seconds - DT
        lags.append(cell.guard.lag_and_sag().get("lag", np.zeros(3))[1])
        return True

    sweep(cell, before_each)
    assert lags[100:] == pytest.approx(np.full(len(lags) - 100, 0.06), abs=0.03)
    assert not any(cycle.is_fault for cycle in cell.cycles[-250:])


def test_gaps_in_joint_states_that_keep_coming_do_not_hold_an_arm_that_has_taken_a_load():
    cell = weak_cell()
    cell.run(0.5, START)
    cell.robot = SimulatedController(START, sag=lambda _: np.array([0, 0, -0.005]))

    def before_each(time):
        cell.sends_states = round(time / DT) % 25 >= 12
        return True

    sweep(cell, before_each)


def test_a_controller_that_stalls_twice_in_a_row_teaches_no_wrong_lag():
    cell, lags = weak_cell(), []
    cell.robot = SimulatedController(START, lag=0.06)

    def before_each(time):
        cell.robot.is_blocked = 1 < time < 1.3 or 1.32 < time < 1.7
        cell.sends_states = not cell.robot.is_blocked
        lags.append(cell.guard.lag_and_sag().get("lag", np.zeros(3))[1])
        return True

    sweep(cell, before_each)
    assert lags[100:] == pytest.approx(np.full(len(lags) - 100, 0.06), abs=0.03)


@pytest.mark.parametrize("size", [12, 20])
def test_joint_states_that_come_in_bunches_stop_nothing_until_they_end(size):
    cell, waiting = weak_cell(), []
    cell.sends_states = False

    def before_each(_):
        waiting.append(JointState(0, JOINTS, cell.robot.q))
        if len(waiting) == size:
            for index, state in enumerate(waiting):
                cell.guard.feedback.receive(state, cell.now - (size - index) * 1e-5)
            waiting.clear()
        return True

    sweep(cell, before_each)
    assert not any(cycle.is_fault for cycle in cell.cycles[100:])
    assert "joint_states is stale" in cell.run(2 * size * DT, cell.robot.q).reason
