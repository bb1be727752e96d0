"""Where a marker may have been lost, the answer is unknown until all have been sent again."""

import pytest
from support import HERE
from support.monitor_cell import CELL, WIPE, clear_cell, crate, reasons

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.inputs.messages import HEARD_LATE, HISTORY_CUT_SHORT, Loss


@pytest.mark.parametrize("starts_afresh", [True, False])
def test_after_an_overflow_the_newest_obstacle_is_there_or_the_loss_stays(starts_afresh):
    rig = clear_cell()
    for number in range(1005):
        rig.send_markers(*[WIPE] * starts_afresh, crate(y=5, id=number, ns="box"))
    while "still waiting" in reasons(verdict := rig.tick()):
        assert verdict.state == "unknown"
    assert "box/1004" in verdict.snapshot
    assert ("dropped" in reasons(verdict)) != starts_afresh


def test_only_a_deleteall_that_comes_after_a_loss_makes_up_for_it():
    rig = clear_cell()
    rig.send_markers(WIPE)
    rig.inputs.append(Loss("~/obstacles", "messages were lost"))
    rig.send_markers(WIPE._replace(ns="crate"), crate(y=5))
    assert set(rig.states(1)) == {"unknown"}
    rig.send_markers(WIPE, crate(y=5))
    assert rig.tick().state == "clear"


def test_a_publisher_that_cannot_be_heard_is_named_until_it_has_gone_and_all_is_sent_again():
    rig = clear_cell()
    rig.set_publishers("~/obstacles", ["camera"], "is best-effort")
    rig.send_markers(WIPE)
    assert "/camera is best-effort" in reasons(rig.tick())
    rig.set_publishers("~/obstacles", [])
    assert rig.tick().state == "unknown"
    rig.send_markers(WIPE)
    assert rig.tick().state == "clear"


@pytest.mark.parametrize("publisher", ["before", "after", None])
def test_a_stall_past_the_lease_loses_obstacles_if_anyone_sends_them(publisher):
    rig = MonitorRig(CELL, live=True)
    rig.frames = {"tool": ("world", HERE)}
    rig.set_publishers("~/obstacles", ["a"] * (publisher == "before"))
    assert rig.states(1)[-1] == "clear"
    states = [rig.tick(25).state, *rig.states(3)]
    rig.set_publishers("~/obstacles", ["a"] * bool(publisher))
    assert set(states) == {"unknown"}
    assert rig.states(3)[-1] == ("unknown" if publisher else "clear")
    rig.send_markers(WIPE)
    assert rig.tick().state == "clear"


@pytest.mark.parametrize(("next_message", "state"), [([0, 1], "clear"), ([1], "unknown")])
def test_a_latched_history_that_is_cut_short_is_a_loss_unless_all_is_repeated(next_message, state):
    rig = clear_cell()
    rig.inputs.append(Loss("~/obstacles", HISTORY_CUT_SHORT))
    rig.send_markers(crate(y=5), crate(y=5, id=1))
    assert "no longer holds all" in reasons(rig.tick())
    rig.send_markers(*(crate(y=6, id=number) for number in next_message))
    assert rig.tick().state == state


def test_a_missed_start_is_made_up_for_by_a_whole_round_of_single_markers():
    rig = clear_cell()
    rig.inputs.append(Loss("~/obstacles", HEARD_LATE))
    states = []
    for number in (1, 2, 0, 1):
        rig.send_markers(crate(y=5, id=number))
        states.append(rig.tick().state)
    assert states == ["unknown", "unknown", "unknown", "clear"]
