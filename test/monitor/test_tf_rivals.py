"""Publishers that disagree about a frame are a cause, and a healthy one never is."""

import numpy as np
import pytest
from support import HERE, at
from support.monitor_cell import CELL, IN_WALL, clear_cell, reasons

from tools.monitor_rig import MonitorRig

IDS = [("a", "b"), ("", ""), ("a", "a")]  # two known publishers, unknown ones, and one relay
NAMED = pytest.mark.parametrize("ids", IDS, ids=str)


# One publisher's second word on a stamp replaces its first, as in tf2.
@pytest.mark.parametrize(
    ("ids", "lag"),
    [(ids, lag) for ids in IDS for lag in (0, 0.001, 0.03) if lag or ids != ("a", "a")],
    ids=str,
)
@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("rival_at", [IN_WALL, at(0.5)], ids=["wall", "free"])
def test_two_publishers_that_disagree(ids, lag, every, rival_at):
    rig, states = MonitorRig(CELL), []
    rig.set_publishers("/tf", "ab")
    for step in range(150):
        sent = [(HERE, 0, ids[0])]
        if 25 <= step < 100 and step % every == 0:
            sent.insert(int(lag > 0.01), (rival_at, -lag, ids[1]))
        for pose, ahead, publisher in sent:
            rig.send_tf({"tool": ("world", pose)}, ahead, publisher)
        verdict = rig.tick()
        states.append(verdict.state)
        if step == 90:
            assert "two publishers" in reasons(verdict)
            assert ("(/a, /b)" in reasons(verdict)) == (ids == ("a", "b"))
    noticed_at = 25 if ids == ("a", "b") or lag > 0.01 else 25 + every * (4 if ids[0] else 1)
    assert "clear" not in states[noticed_at:100]
    assert states[-1] == "clear"


@NAMED
def test_two_parents_for_one_frame(ids):
    rig = clear_cell({"tool": ("world", HERE), "odom": ("world", HERE)})
    del rig.frames["tool"]

    def send():
        rig.send_tf({"tool": ("odom", HERE)}, 0.001, ids[0])
        rig.send_tf({"tool": ("world", HERE)}, 0.002, ids[1])

    assert set(rig.states(1, send)[2:]) == {"unknown"}


@NAMED
def test_a_driver_that_restarts_elsewhere_is_no_conflict(ids):
    rig, states = MonitorRig(CELL), []
    for publisher, x in ((ids[0], 0), (ids[1], 0.5), (ids[0] + "2" * bool(ids[0]), -0.5)):
        states += rig.states(
            0.5, lambda p=publisher, x=x: rig.send_tf({"tool": ("world", at(x))}, 0, p)
        )
        states += rig.states(0.1)
    assert set(states) == {"clear"}


@pytest.mark.parametrize("publisher", ["a", ""])
@pytest.mark.parametrize("noise", [0.001, 0.01, 0.05])
@pytest.mark.parametrize("jitter", [0, 0.03])
def test_one_noisy_publisher_is_no_conflict(publisher, noise, jitter):
    rig, random = MonitorRig(CELL), np.random.default_rng(0)

    def send():
        pose = at(*random.normal(size=3) * noise, rpy=random.normal(size=3) * noise)
        rig.send_tf({"tool": ("world", pose)}, -random.uniform(0, jitter), publisher)

    assert set(rig.states(6, send)) == {"clear"}


def test_outliers_of_one_known_publisher_are_no_conflict():
    rig, random = MonitorRig(CELL), np.random.default_rng(0)

    def send():
        rig.send_tf({"tool": ("world", at(0.05 * (random.random() < 0.03)))}, 0, "detector")

    assert set(rig.states(20, send)) == {"clear"}


def test_two_publishers_that_agree_are_no_conflict():
    rig = MonitorRig(CELL)
    for step in range(200):
        for publisher, lag in (("a", 0), ("b", 0.03)):
            pose = at(0.5 * np.sin(3 * (step * 0.02 - lag)))
            rig.send_tf({"tool": ("world", pose)}, -lag, publisher)
        assert rig.tick().state == "clear" or step < 2


def test_static_rivals_until_one_of_them_has_gone():
    rig = MonitorRig(CELL)
    rig.set_publishers("/tf_static", "ab")
    for publisher, pose, state in [
        ("a", HERE, "clear"),
        ("a", IN_WALL, "collision"),
        ("b", IN_WALL, "collision"),
        ("b", HERE, "unknown"),
    ]:
        rig.send_tf({"tool": ("world", pose)}, 0, publisher, "/tf_static")
        assert rig.states(1)[-1] == state
    rig.set_publishers("/tf_static", "a")
    assert rig.tick().state == "collision"


def test_a_static_and_a_moving_publisher_of_one_frame():
    rig = clear_cell()
    rig.set_publishers("/tf_static", "a")
    rig.send_tf({"tool": ("world", IN_WALL)}, 0, "a", "/tf_static")
    assert set(rig.states(1)) == {"unknown"}
    rig.set_publishers("/tf_static", "")
    assert rig.states(0.6)[-1] == "clear"


def test_a_static_frame_stands_again_once_its_moving_rival_has_stopped():
    rig = clear_cell()
    rig.set_publishers("/tf_static", "a")
    rig.send_tf({"tool": ("world", IN_WALL)}, 0, "a", "/tf_static")
    rig.states(0.2)
    rig.frames = {}
    assert rig.states(0.7)[-1] == "collision"


def test_a_frame_of_a_robots_message_moves_again_after_it_stood_as_a_static_one():
    rig = MonitorRig(CELL)
    driven = {"base": ("world", HERE), "tool": ("base", at(0.3))}
    rig.frames = driven
    rig.tick()
    rig.set_publishers("/tf_static", "a")
    rig.send_tf({"tool": ("base", HERE)}, 0, "a", "/tf_static")
    assert set(rig.states(12)) == {"unknown"}  # long enough for the two to share a history again
    rig.frames = {}
    rig.states(1)
    rig.frames = driven
    assert rig.states(1)[-1] == "unknown"
    rig.set_publishers("/tf_static", "")
    assert rig.states(3)[-1] == "clear"
    rig.frames = driven | {"tool": ("base", IN_WALL)}
    assert set(rig.states(1)) == {"collision"}


@NAMED
@pytest.mark.parametrize("ahead", [-12, -1e9, 2])
def test_a_rival_on_another_clock(ids, ahead):
    rig = MonitorRig(CELL)

    def send():
        rig.send_tf({"tool": ("world", IN_WALL)}, ahead, ids[1])
        rig.send_tf({"tool": ("world", HERE)}, 0, ids[0])

    assert "clear" not in rig.states(1, send)[1:]


@pytest.mark.parametrize(("period", "apart"), [(5, 0.01), (15, 0.1), (50, 1)])
def test_slow_rivals(period, apart):
    rig, states = MonitorRig(CELL | {"tf_timeout": 2}), []
    for step in range(12 * period):
        if step % period in (0, period // 2):
            own = step % period == 0
            rig.send_tf({"tool": ("world", at(0 if own else -apart))}, 0, "a" if own else "b")
        states.append(rig.tick().state)
    assert set(states[3 * period :]) == {"unknown"}
