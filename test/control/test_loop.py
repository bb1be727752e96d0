"""The node's guard on the real monitor, without DDS and on a clock of the test's own."""

import numpy as np
import pytest
from support import at, guarded
from support.guarded import JOINTS, START

from tools.monitor_rig import MonitorRig, dotted
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.control.loop import GuardLoop
from vertex_ray_collision.control.search import Search
from vertex_ray_collision.control.session import Session
from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.display.guard import guard_markers
from vertex_ray_collision.monitor.sight import sight_of
from vertex_ray_collision.settings.parameters import parse

DT = 0.004
KINDS = pytest.mark.parametrize("output", ["position", "velocity"])
AWAY = [0.0, 0.5, 0.25]


class Cell:
    """Each of `ticks`, `sends_tf` and `sends_states` can be switched off."""

    def __init__(self, start=START, more=None, **guard):
        given = guarded.parameters(**{"timeout": 0.02, "input": "velocity", **guard})
        self.rig = MonitorRig(dotted(given) | (more or {}))
        self.options = self.rig.monitor.context.settings.guard
        self.loop = GuardLoop(self.options)
        self.robot = SimulatedController(start, self.options.output, delay=0.016)
        self.ticks = self.sends_tf = self.sends_states = True
        self.tilt, self.error, self.other_frames = 0.0, np.zeros(3), {}
        self.qs, self.cycles = [self.robot.q], []
        self.run(0.2)

    def run(self, seconds, command=None):
        for _ in range(round(seconds / DT)):
            now = 1000 + len(self.qs) * DT
            self.qs.append(q := self.robot.advance(now))
            if len(self.qs) % 8 == 0:
                self.rig.frames = guarded.frames(q, self.tilt) if self.sends_tf else {}
                self.rig.frames |= self.other_frames
                verdict = self.rig.tick(8 * DT)
                if self.ticks:
                    self.loop.sight = sight_of(verdict, self.rig.monitor.context, JOINTS)
            if self.sends_states:
                self.loop.feedback.receive(len(self.qs), JOINTS, q + self.error, now)
            if command is not None:
                self.loop.commands.receive(np.array(command, float), now)
            self.cycles.append(cycle := self.loop.cycle(now))
            if cycle.output is not None:
                self.robot.command(cycle.output, now)
        return cycle

    @property
    def velocities(self):
        return np.diff(self.qs, axis=0) / DT

    def assert_smooth_and_clear(self):
        assert np.abs(np.diff(self.velocities, axis=0)).max() <= 5 * DT * 1.001
        assert np.abs(self.velocities).max() <= 1.001
        assert np.array(self.qs)[:, 0].min() > 0.005


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A busy machine must not make a step late."""
    monkeypatch.setattr(Search, "_time_left", lambda _: 60.0)


@KINDS
def test_positions_are_reached_in_a_straight_line_without_overshoot_or_drift(output):
    cell, target = Cell(input="position", output=output), np.array([0.1, 0.6, -0.05])
    assert cell.run(1.2, target).state == "free"
    shares = (np.array(cell.qs) - START) / (target - START)
    assert shares.max() <= 1 + 1e-9
    assert np.diff(shares, axis=0).min() >= -1e-9
    assert cell.robot.q == pytest.approx(target, abs=1e-9 if output == "position" else 1e-4)
    assert np.ptp(shares[np.argmin(np.abs(shares[:, 1] - 0.7))]) < 0.1
    cell.assert_smooth_and_clear()


@KINDS
@pytest.mark.parametrize("input", ["position", "velocity"])
def test_a_command_into_the_table_slides_along_it(input, output):
    cell = Cell(input=input, output=output)
    cycle = cell.run(1.5, [-0.5, 0.3, 0])
    assert cycle.names == (("tool", "table"),)
    assert cell.robot.q[0] == pytest.approx(0.01, abs=5e-4)
    assert cell.robot.q[1] > 0.29
    cell.assert_smooth_and_clear()
    drawn = {m.ns: m for m in guard_markers(cycle, cell.loop.sight, "base")}
    assert np.diff(drawn["asked"].points[:, 2]) < -0.1
    assert sorted(drawn["limits"].points[:, 2]) == pytest.approx([-0.02, -0.01], abs=1e-3)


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


@KINDS
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_brakes_along_the_way_holds_says_why_and_resumes_smoothly(fault, output):
    begin, end, command, words = FAULTS[fault]
    cell = Cell(output=output)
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


@KINDS
@pytest.mark.parametrize("fault", ["exception", "shutdown"])
def test_an_exception_or_a_shutdown_at_full_speed_ends_at_rest(fault, output, monkeypatch):
    cell = Cell(output=output)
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


def test_late_cycles_do_not_count_as_straying_or_lengthen_the_braking():
    cell, random = Cell(output="velocity", max_deviation=0.005), np.random.default_rng(0)
    cycle = cell.loop.cycle
    held = [cell.cycles[-1]]

    def sometimes(now):
        if len(cell.qs) % 6 == 0 or (len(cell.qs) // 30 % 2 and random.random() < 0.7):
            held.append(cycle(now))
        return held[-1]

    cell.loop.cycle = sometimes
    cell.run(1.5, [-1, 0.5, 0])
    assert {it.reason for it in held[1:]} <= {"", "joint limits", "tool is near table"}
    assert np.array(cell.qs)[:, 0].min() == pytest.approx(0.01, abs=0.001)


def test_good_commands_between_bad_ones_move_nothing():
    cell = Cell()
    for _ in range(10):
        cell.run(DT, [0, np.inf, 0])
        cell.run(0.04, AWAY)
    assert not cell.velocities.any()


def test_joint_states_that_repeat_their_stamp_are_stale():
    cell = Cell()
    cell.sends_states = False
    for _ in range(40):
        cell.loop.feedback.receive(7, JOINTS, START, 1000 + len(cell.qs) * DT)
        cycle = cell.run(DT, np.zeros(3))
    assert "joint_states is stale" in cycle.reason


@KINDS
def test_a_blocked_robot_is_stopped_and_starts_again_from_where_it_is(output):
    cell = Cell(output=output)
    cell.run(0.3, AWAY)
    cell.robot.is_blocked = True
    cycle = cell.run(0.8, AWAY)
    assert "strays from its commands: to_x" in cycle.reason
    assert cycle.output is None if output == "position" else not cycle.output.any()
    assert cell.run(0.3).state == "stopped"
    where, cell.robot.is_blocked = cell.robot.q, False
    cell.run(0.1)
    assert cell.robot.q.tolist() == where.tolist()
    cycle = cell.run(DT, AWAY)
    assert cycle.step.position[[2, 0, 1]] == pytest.approx(where, abs=1e-4)


@pytest.mark.parametrize("speed", [0.035, 0.3, 1.0])
def test_joint_states_that_freeze_stop_a_robot_that_takes_velocities(speed):
    cell = Cell([0.03 + speed / 5, 0, 0], output="velocity")
    cell.run(0.15, [-speed, 0, 0])
    frozen, cell.sends_states = cell.robot.q, False
    for _ in range(250):
        cell.loop.feedback.receive(0, JOINTS, frozen, 1000 + len(cell.qs) * DT)
        cycle = cell.run(DT, [-speed, 0, 0])
    assert "strays" in cycle.reason
    assert cell.robot.q[0] > 0.004


def test_noise_does_not_shake_a_robot_that_holds_a_position_by_velocities():
    cell, random = Cell(input="position", output="velocity"), np.random.default_rng(0)
    for _ in range(200):
        cell.error = random.normal(0, 1e-4, 3)
        assert cell.run(DT, START).state == "free"
    assert np.abs(cell.velocities).max() < 0.01


def test_a_robot_that_sags_is_not_sent_after_itself():
    cell = Cell()
    cell.error = np.array([-0.03, 0, 0])
    cell.run(2)
    assert cell.robot.q.tolist() == START.tolist()


def test_a_small_deviation_counts_only_where_it_takes_up_the_margin():
    cell = Cell()
    cell.error = np.array([-0.008, 0, 0])
    assert cell.run(0.3, AWAY).state == "free"
    reasons = {cell.run(DT, [-0.3, 0, 0]).reason for _ in range(400)}
    assert any("takes tool too near table" in reason for reason in reasons)


def test_it_starts_where_the_robot_stands_and_only_once_it_does():
    cell = Cell(input="position")
    outputs = [cycle.output for cycle in cell.cycles]
    assert outputs[0] is None
    assert outputs[-1].tolist() == START.tolist()
    cell.loop = GuardLoop(cell.options)
    for _ in range(50):
        cell.error = cell.error + 0.001
        assert cell.run(DT, [1, 1, 1]).output is None


def test_one_joint_state_does_not_show_that_the_robot_stands():
    cell = Cell(joint_states_timeout=0.3)
    cell.loop = GuardLoop(cell.options)
    for index in range(150):
        cell.sends_states, cell.error = index % 40 == 0, cell.error + 1e-4
        assert cell.run(DT).output is None


def test_it_does_not_start_on_joint_states_that_are_contradicted():
    cell = Cell()
    cell.loop, cell.error = GuardLoop(cell.options), np.array([0.5, 0, 0])
    assert cell.run(0.3).output is None
    assert "joint_states and TF disagree about to_z" in cell.cycles[-1].reason
    cell.error = np.zeros(3)
    for _ in range(50):
        cell.loop.feedback.receive(0, JOINTS, START + 0.7, 1000 + len(cell.qs) * DT)
        assert "two publishers" in cell.run(DT).reason


def test_no_position_is_sent_to_a_robot_that_has_long_been_out_of_sight():
    cell = Cell()
    cell.sends_states = False
    assert cell.run(1.2).output is None
    cell.robot = SimulatedController(START + 0.4)
    cell.sends_states = True
    cell.run(0.5, [0.001, 0, 0])
    assert cell.robot.q == pytest.approx(START + 0.4, abs=0.001)


def test_a_slow_commanders_positions_are_followed_at_an_even_speed():
    cell = Cell(input="position")
    for count in range(25):
        cell.run(DT, [0.3, 0.008 * count, 0])
        cell.run(9 * DT)
    assert cell.velocities[-100:, 1] == pytest.approx(0.2, abs=0.002)
    cell.run(0.3, [0.3, 0.192, 0])
    assert np.array(cell.qs)[:, 1].max() == pytest.approx(0.192, abs=1e-9)


def test_it_backs_off_from_a_known_collision_but_not_beside_an_unknown():
    more = {"obstacles.cart.box": [0.1] * 3}
    cell = Cell([-0.005, 0, 0], more)
    assert cell.rig.tick(0).state == "collision"
    assert "cart" in cell.run(0.2, [0.2, 0, 0]).reason
    assert not cell.velocities.any()
    cell.other_frames = {"cart": ("base", at(1, 1, 1))}
    cell.run(0.3, [-0.2, 0, 0])
    assert cell.robot.q[0] > -0.00505
    assert cell.run(0.5, [0.2, 0, 0]).state == "free"
    assert cell.robot.q[0] > 0.05


def test_other_joints_are_taken_as_they_are_measured():
    cell = Cell()
    cell.tilt = np.pi / 4
    cell.run(1.2, [-1, 0, 0])
    assert cell.robot.q[0] == pytest.approx(0.01 + 0.02 * (2**0.5 - 1), abs=2e-4)


def test_a_new_robot_is_taken_over_at_rest():
    cell = Cell()
    cell.run(0.3, AWAY)
    cell.rig.set(robot_description=guarded.URDF.replace("0.04", "0.05"))
    assert cell.run(0.8, AWAY).state == "free"
    assert not np.abs(cell.velocities[130:]).max(axis=1).all()
    cell.assert_smooth_and_clear()


def test_a_misspelt_joint_moves_nothing():
    cell = Cell(joints=["to_z", "to_x", "to_yy"])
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
