"""On any fault the node's guard brakes, holds the robot and says why."""

import numpy as np
import pytest
from support import at
from support.guarded import JOINTS
from support.supervised import AWAY, DT, EACH_OUTPUT, Supervised

from tools.monitor_rig import dotted
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.control.cycle import State
from vertex_ray_collision.control.goals.joints import VelocityGoal
from vertex_ray_collision.settings.parameters import parse


def switched_off(name):
    return lambda cell: setattr(cell, name, False), lambda cell: setattr(cell, name, True)


FAULTS = {
    "TF": (*switched_off("sends_tf"), AWAY, "the scene is unknown"),
    "joint states": (*switched_off("sends_states"), AWAY, "joint_states is stale"),
    "silence": (id, id, None, "no command"),
    "length": (id, id, [1, 2], "bad command: it has 2 numbers"),
    "NaN": (id, id, [0, np.nan, 0], "bad command: it holds NaN"),
}


@EACH_OUTPUT
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_brakes_along_the_way_holds_says_why_and_resumes_smoothly(fault, output):
    begin, end, command, words = FAULTS[fault]
    cell = Supervised(output=output)
    cell.run(0.3, AWAY)
    begin(cell)
    first = len(cell.qs)
    cycle = cell.run(0.8, command)
    assert (cycle.summary, cycle.is_fault) == ("stopped", fault != "silence")
    assert words in cycle.reason
    assert not cell.velocities[-10:].any()
    assert np.cross(cell.velocities[first:], AWAY) == pytest.approx(0, abs=1e-6)
    end(cell)
    assert cell.run(0.5, AWAY).summary == "free"
    cell.assert_smooth_and_clear()


@EACH_OUTPUT
@pytest.mark.parametrize("fault", ["exception", "shutdown"])
def test_an_exception_or_a_shutdown_at_full_speed_ends_at_rest(fault, output, monkeypatch):
    cell = Supervised(output=output)
    cell.run(0.25, [-1, 0, 0])
    if fault == "shutdown":
        cell.order = State.CLOSING, "the node is shutting down"
    else:
        monkeypatch.setattr(VelocityGoal, "wish", lambda *_: 1 / 0)
    assert not cell.guard.is_at_rest
    reason = cell.run(0.3, [-1, 0, 0]).reason
    assert ("shutting down" if fault == "shutdown" else "ZeroDivisionError") in reason
    assert cell.guard.is_at_rest
    cell.assert_smooth_and_clear()


@pytest.mark.parametrize("output", ["position", "trajectory"])
@pytest.mark.parametrize("goes_on", [False, True])
def test_after_a_stall_a_standing_robot_stays_or_starts_gently(output, goes_on):
    cell = Supervised(output=output)
    cell.run(0.4, [0, 1, 0])
    cell.runs = False
    cell.run(2, [0, 1, 0])  # these wait in the queue
    cell.runs, first = True, len(cell.qs)
    cell.run(0.5, [0, 1, 0] if goes_on else None)
    speeds = cell.velocities[first - 2 :, 1]
    assert speeds.max() == pytest.approx(float(goes_on), abs=1e-6)
    assert np.abs(np.diff(speeds)).max() <= 5 * DT * 1.001


def test_a_step_during_which_the_process_stalls_is_not_sent():
    cell = Supervised()
    cell.run(0.4, [0, 1, 0])
    sent = cell.cycles[-1].points[0].position
    times = iter([cell.now + DT, cell.now + 2])
    cell.guard._clock = lambda: next(times, cell.now + 2)
    assert not cell.guard.cycle(cell.observation).points
    assert cell.guard.cycle(cell.observation).points[0].position.tolist() == sent.tolist()


@EACH_OUTPUT
def test_a_controller_that_is_switched_off_is_let_go_and_taken_over_anew(output):
    cell = Supervised(output=output)
    cell.run(0.3, AWAY)
    cell.order = State.CUT_OFF, "the controller is not there"
    assert not cell.run(0.3, AWAY).points
    assert not cell.velocities[-5:].any()
    cell.robot = cell.controller(elsewhere := cell.robot.q + 0.015)
    cell.run(0.7, AWAY)
    cell.order, first = None, len(cell.qs)
    assert cell.run(0.5, AWAY).summary == "free"
    assert cell.qs[first] == pytest.approx(elsewhere)
    assert np.abs(np.diff(cell.velocities[first - 3 :], axis=0)).max() <= 5 * DT * 1.001


@EACH_OUTPUT
def test_an_inactive_controller_gets_no_braking_to_jump_to_when_it_is_back_at_once(output):
    cell = Supervised(output=output)
    cell.run(0.3, AWAY)
    cell.order = State.IGNORED, "the controller is inactive"
    cell.robot, first = cell.controller(cell.robot.q), len(cell.qs)
    assert cell.run(0.03, AWAY).is_fault
    cell.order = None
    assert cell.run(0.5, AWAY).summary == "free"
    assert np.abs(np.diff(cell.velocities[first:], axis=0)).max() <= 5 * DT * 1.001


def test_a_robot_that_keeps_its_last_velocity_over_a_switch_is_stopped():
    cell = Supervised(output="velocity")
    cell.order = State.IGNORED, "the controller is inactive"
    assert not cell.run(0.1, AWAY).points
    cell.order = None
    cell.run(0.3, AWAY)
    assert cell.velocities[-1].any()
    cell.order = State.IGNORED, "the controller is inactive"
    cell.run(0.1, AWAY)
    assert not cell.velocities[-1].any()


def test_good_commands_between_bad_ones_move_nothing():
    cell = Supervised()
    for _ in range(10):
        cell.run(DT, [0, np.inf, 0])
        cell.run(0.04, AWAY)
    assert not cell.velocities.any()


def test_it_backs_off_from_a_known_collision_but_not_beside_an_unknown():
    more = {"obstacles.cart.box": [0.1] * 3}
    cell = Supervised([-0.005, 0, 0], more)
    assert cell.rig.tick(0).state == "collision"
    assert "cart" in cell.run(0.2, [0.2, 0, 0]).reason
    assert not cell.velocities.any()
    cell.other_frames = {"cart": ("base", at(1, 1, 1))}
    cell.run(0.3, [-0.2, 0, 0])
    assert cell.robot.q[0] > -0.00505
    assert cell.run(0.5, [0.2, 0, 0]).summary == "free"
    assert cell.robot.q[0] > 0.05


def test_a_misspelt_joint_moves_nothing():
    cell = Supervised(joints=["to_z", "to_x", "to_yy"])
    assert "no valid position for to_yy" in cell.run(0.2, AWAY).reason


@pytest.mark.parametrize(
    ("guard", "words"),
    [
        ({"rate": 100}, "guard.joints is missing"),
        ({"joints": JOINTS}, "guard.max_acceleration is missing"),
        ({"joints": JOINTS, "max_acceleration": [1.0, 2.0]}, "or 3, one for each joint"),
        ({"joints": JOINTS, "max_acceleration": 0}, "guard.max_acceleration must be"),
        ({"joints": JOINTS, "max_acceleration": 1, "marign": 1}, "did you mean 'margin'"),
        ({"joints": JOINTS, "max_acceleration": 1, "input": "speed"}, "guard.input: unknown"),
        ({"joints": ["a", "a"], "max_acceleration": 1}, "twice"),
        ({"joints": ["x", True], "max_acceleration": 1}, "YAML reads y.* put the names in quotes"),
        ({"controller": "arm controller", "max_acceleration": 1}, "a controller's name"),
        ({"controller": "arm", "joint_limits": "lost.yaml"}, "guard.joint_limits: lost.yaml does"),
        ({"controllers": ["a"]}, "guard.controllers.a: guard.max_acceleration is missing"),
        ({"controllers": {"a": {"marign": 1}}}, "'guard.controllers.a.marign'; did you mean"),
        ({"controllers": {"margin": 1}}, "as guard.controllers.<name>.<key>"),
        ({"left": {"controller": "arm"}}, "as guard.controllers.<name>.<key>"),
        ({"controllers": ["left/arm"]}, "only letters, digits and _"),
        ({"controllers": {"a": {"controller": ""}}}, "no controller and no joints"),
        ({"controller": "arm", "controllers": ["hand"]}, "move it to guard.controllers.<name>"),
    ],
)
def test_bad_parameters_are_errors(guard, words):
    with pytest.raises(VertexRayError, match=words):
        parse(dotted({"guard": guard}))


def test_the_plain_keys_are_the_defaults_of_several_controllers():
    own = {
        "arm": {"margin": 0.03},
        "hand": {"joints": ["finger"], "output": "velocity", "rate": "auto"},
    }
    given = {"max_acceleration": 2, "margin": 0.02, "rate": 50, "controllers": own}
    arm, hand = parse(dotted({"guard": given})).guards
    assert (arm.controller, arm.margin, arm.rate, arm.max_acceleration) == ("arm", 0.03, 50, (2,))
    assert (hand.controller, hand.margin, hand.rate, hand.name) == ("", 0.02, None, "hand")
