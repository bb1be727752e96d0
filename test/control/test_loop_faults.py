"""On any fault the node's guard brakes, holds the robot and says why."""

import numpy as np
import pytest
from support import at
from support.guarded import JOINTS
from support.loop_rig import AWAY, DT, EACH_OUTPUT, LoopRig

from tools.monitor_rig import dotted
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.control.session import Session
from vertex_ray_collision.settings.parameters import parse


def switched_off(name):
    return lambda cell: setattr(cell, name, False), lambda cell: setattr(cell, name, True)


FAULTS = {
    "TF": (*switched_off("sends_tf"), AWAY, "the scene is unknown"),
    "ticker": (*switched_off("ticks"), AWAY, "the last check is stale"),
    "joint states": (*switched_off("sends_states"), AWAY, "joint_states is stale"),
    "silence": (id, id, None, "no command in the last 0.1 s"),
    "length": (id, id, [1, 2], "bad command: it has 2 numbers"),
    "NaN": (id, id, [0, np.nan, 0], "bad command: it holds NaN"),
}


@EACH_OUTPUT
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_brakes_along_the_way_holds_says_why_and_resumes_smoothly(fault, output):
    begin, end, command, words = FAULTS[fault]
    cell = LoopRig(output=output)
    cell.run(0.3, AWAY)
    begin(cell)
    first = len(cell.qs)
    cycle = cell.run(0.8, command)
    assert (cycle.state, cycle.is_fault) == ("stopped", fault != "silence")
    assert words in cycle.reason
    assert not cell.velocities[-10:].any()
    assert np.cross(cell.velocities[first:], AWAY) == pytest.approx(0, abs=1e-6)
    end(cell)
    assert cell.run(0.5, AWAY).state == "free"
    cell.assert_smooth_and_clear()


@EACH_OUTPUT
@pytest.mark.parametrize("fault", ["exception", "shutdown"])
def test_an_exception_or_a_shutdown_at_full_speed_ends_at_rest(fault, output, monkeypatch):
    cell = LoopRig(output=output)
    cell.run(0.25, [-1, 0, 0])
    if fault == "shutdown":
        cell.loop.close()
    else:
        monkeypatch.setattr(Session, "wanted", lambda *_: 1 / 0)
    assert not cell.loop.is_at_rest
    reason = cell.run(0.3, [-1, 0, 0]).reason
    assert ("shutting down" if fault == "shutdown" else "ZeroDivisionError") in reason
    assert cell.loop.is_at_rest
    cell.assert_smooth_and_clear()


def test_good_commands_between_bad_ones_move_nothing():
    cell = LoopRig()
    for _ in range(10):
        cell.run(DT, [0, np.inf, 0])
        cell.run(0.04, AWAY)
    assert not cell.velocities.any()


def test_it_backs_off_from_a_known_collision_but_not_beside_an_unknown():
    more = {"obstacles.cart.box": [0.1] * 3}
    cell = LoopRig([-0.005, 0, 0], more)
    assert cell.rig.tick(0).state == "collision"
    assert "cart" in cell.run(0.2, [0.2, 0, 0]).reason
    assert not cell.velocities.any()
    cell.other_frames = {"cart": ("base", at(1, 1, 1))}
    cell.run(0.3, [-0.2, 0, 0])
    assert cell.robot.q[0] > -0.00505
    assert cell.run(0.5, [0.2, 0, 0]).state == "free"
    assert cell.robot.q[0] > 0.05


def test_a_misspelt_joint_moves_nothing():
    cell = LoopRig(joints=["to_z", "to_x", "to_yy"])
    assert "no valid position for to_yy" in cell.run(0.2, AWAY).reason


@pytest.mark.parametrize(
    ("guard", "words"),
    [
        ({"rate": 100}, "guard.joints is missing"),
        ({"joints": JOINTS}, "guard.max_acceleration is missing"),
        ({"joints": JOINTS, "max_acceleration": [1.0, 2.0]}, "or 3 as in guard.joints"),
        ({"joints": JOINTS, "max_acceleration": 0}, "guard.max_acceleration must be"),
        ({"joints": JOINTS, "max_acceleration": 1, "marign": 1}, "did you mean 'margin'"),
        ({"joints": JOINTS, "max_acceleration": 1, "input": "speed"}, "guard.input: unknown"),
        ({"joints": ["a", "a"], "max_acceleration": 1}, "twice"),
    ],
)
def test_bad_parameters_are_errors(guard, words):
    with pytest.raises(VertexRayError, match=words):
        parse(dotted({"guard": guard}))
