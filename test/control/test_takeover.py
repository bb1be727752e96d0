"""The node's guard takes a robot over from what its controller holds, and never with a jump."""

import numpy as np
import pytest
from support.guarded import START
from support.supervised import DT, Supervised

from vertex_ray_collision.control.cycle import State
from vertex_ray_collision.demo.controller import SimulatedController

SAG, ASIDE = np.array([-0.008, 0, 0]), np.array([0, 0.012, 0])


def sagging():
    """The readings are off the servos' setpoint by the sag."""
    cell = Supervised(input="position")
    cell.robot = SimulatedController(START + SAG, sag=lambda _: SAG)
    cell.run(0.2)
    return cell


def send_past_the_guard(cell, positions, count, arrives=True):
    for _ in range(count):
        cell.guard.setpoint.overhear(positions, cell.now)
        if arrives:
            cell.robot.command(positions, cell.now)
        cell.run(DT)
    cell.run(0.5)


def first_output(cell):
    seen = len(cell.cycles)
    cell.run(0.2, START)
    return next(cycle.points[0].position for cycle in cell.cycles[seen:] if cycle.points)


@pytest.mark.parametrize(("positions", "count"), [(START, 3), (START + ASIDE, 1)])
def test_a_stream_counts_and_so_does_a_command_that_moved_the_robot(positions, count):
    cell = sagging()
    send_past_the_guard(cell, positions, count)
    assert first_output(cell) == pytest.approx(positions, abs=5.1e-4)


@pytest.mark.parametrize("doubt", ["lost", "switched", "moved", "damaged"])
def test_a_command_that_may_not_be_in_force_is_not_jumped_to(doubt):
    cell, is_lost = Supervised(input="position"), doubt in ("lost", "switched")
    send_past_the_guard(cell, START + ASIDE, 1 if doubt == "lost" else 3, arrives=not is_lost)
    if doubt == "switched":
        cell.order = State.IGNORED, "it is inactive"
    elif doubt == "moved":
        cell.robot.command(START, cell.now)
    elif doubt == "damaged":
        send_past_the_guard(cell, np.full(3, np.nan), 1, arrives=False)
    cell.run(0.7)
    cell.order, stands = None, cell.robot.q
    assert first_output(cell) == pytest.approx(stands, abs=5.1e-4)


def test_it_goes_on_from_where_someone_else_has_sent_a_sagging_robot_that_it_held():
    cell = sagging()
    cell.run(0.2, START)
    cell.run(0.5)
    send_past_the_guard(cell, START + ASIDE, 3)
    assert first_output(cell) == pytest.approx(START + ASIDE, abs=5.1e-4)


@pytest.mark.parametrize("reports", [True, False])
def test_it_waits_for_a_controllers_state_but_not_for_ever(reports):
    cell = sagging()
    cell.guard.setpoint.is_reported = True
    assert cell.run(0.1, START).reason == "the guard waits for the controller's state"
    if reports:
        cell.guard.setpoint.report(START, cell.now)
    else:
        cell.run(0.5)
    assert first_output(cell) == pytest.approx(START if reports else START + SAG, abs=5.1e-4)


def test_a_guard_that_has_just_started_blames_nobody():
    cell = Supervised()
    cell.restart()
    cell.sends_states, seen = False, len(cell.cycles)
    cell.run(0.03)
    cell.sends_states = True
    cell.run(0.3)
    reasons = {cycle.reason for cycle in cell.cycles[seen:]}
    assert reasons == {"the guard has only just started", "no command has come lately"}
