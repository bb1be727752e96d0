"""Where a marker may have been lost, the answer is unknown until all have been sent again."""

import pytest
from support import HERE
from support.monitor_cell import ANY_MIDDLEWARE, CELL, OBSTACLES, WIPE, clear_cell, crate, reasons

from tools.middleware import MIDDLEWARES
from tools.monitor_rig import MonitorRig
from vertex_ray_collision.inputs.messages import Loss, Message, Publisher, Publishers
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.cdr import SECOND

NUMBERED = pytest.mark.parametrize("middleware", [m for m in MIDDLEWARES if m.numbers], ids=str)


def started_beside(middleware, missed):
    """A node that starts beside a publisher which has sent that many messages already."""
    rig = MonitorRig(CELL, live=True, middleware=middleware)
    rig.frames = {"tool": ("world", HERE)}
    rig.set_publishers(OBSTACLES, "a")
    for _ in range(missed):
        rig.network.skip(OBSTACLES, "a")
    return rig


def streamed(rig, markers_at, seconds=3):
    """The states while the publisher sends ten messages a second."""
    states = []
    for step in range(10 * seconds):
        rig.send_markers(*markers_at(step), publisher="a")
        states += rig.states(0.1)
    return states


def cart(step, **fields):
    return crate(0.01 * step, 5, ns="cart", **fields)


@ANY_MIDDLEWARE
def test_a_restarted_node_does_not_take_a_moving_cart_for_all_there_is(middleware):
    rig = started_beside(middleware, missed=40)
    assert "clear" not in streamed(rig, lambda step: [cart(step)])
    assert "all obstacles again" in reasons(rig.tick())
    rig.send_markers(WIPE, crate(), cart(0), publisher="a")
    verdict = rig.tick()
    assert (verdict.state, verdict.causes) == ("collision", [])


@ANY_MIDDLEWARE
@pytest.mark.parametrize(
    "markers_at",
    [
        pytest.param(lambda step: [cart(step), crate(y=5)], id="all in each message"),
        pytest.param(lambda step: [crate(y=5, id=step % 3)], id="all in turn"),
        pytest.param(lambda step: [cart(step, lifetime=SECOND)], id="lifetimes"),
        pytest.param(lambda step: [cart(step, id=step, lifetime=SECOND)], id="ever new ids"),
        pytest.param(lambda step: [WIPE._replace(ns="cart"), cart(step)], id="its own DELETEALL"),
    ],
)
def test_a_publisher_that_keeps_all_up_to_date_recovers_by_itself(middleware, markers_at):
    assert set(streamed(started_beside(middleware, missed=40), markers_at)[60:]) == {"clear"}


@ANY_MIDDLEWARE
@pytest.mark.parametrize(
    ("wait", "markers_at"),
    [
        pytest.param(0, lambda step: [cart(step)] if step else [crate(y=5)], id="a wall first"),
        pytest.param(0, lambda step: [WIPE] * (step == 0) + [cart(step)], id="DELETEALL first"),
        pytest.param(1, lambda step: [cart(step)], id="a while later"),
        pytest.param(0, lambda step: [crate(y=5, id=step)], id="one after another"),
    ],
)
def test_a_publisher_that_has_waited_for_the_node_is_clear(middleware, wait, markers_at):
    rig = started_beside(middleware, missed=0)
    assert set((rig.states(wait) + streamed(rig, markers_at))[25:]) == {"clear"}


@NUMBERED
def test_a_gap_in_the_numbers_is_a_loss(middleware):
    rig = started_beside(middleware, missed=0)
    assert streamed(rig, lambda step: [cart(step)], 1)[-1] == "clear"
    rig.network.skip(OBSTACLES, "a")
    assert set(streamed(rig, lambda _: [cart(0)], 1)) == {"unknown"}


@ANY_MIDDLEWARE
def test_a_publisher_that_comes_back_into_reach_is_a_loss(middleware):
    rig = started_beside(middleware, missed=0)
    for publishers, state in (("a", "clear"), ("", "clear"), ("a", "unknown")):
        rig.set_publishers(OBSTACLES, publishers)
        assert rig.states(1)[-1] == state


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
    rig.inputs.append(Loss(OBSTACLES, "messages were lost"))
    rig.send_markers(WIPE._replace(ns="crate"), crate(y=5))
    assert set(rig.states(1)) == {"unknown"}
    rig.send_markers(WIPE, crate(y=5))
    assert rig.tick().state == "clear"


def test_a_publisher_that_cannot_be_heard_is_named_until_it_has_gone_and_all_is_sent_again():
    rig = clear_cell()
    rig.set_publishers(OBSTACLES, ["camera"], "is best-effort")
    rig.send_markers(WIPE)
    assert "/camera is best-effort" in reasons(rig.tick())
    rig.set_publishers(OBSTACLES, [])
    assert rig.tick().state == "unknown"
    rig.send_markers(WIPE)
    assert rig.tick().state == "clear"


@pytest.mark.parametrize("publisher", ["before", "after", None])
def test_a_stall_past_the_lease_loses_obstacles_if_anyone_sends_them(publisher):
    rig = MonitorRig(CELL, live=True)
    rig.frames = {"tool": ("world", HERE)}
    rig.set_publishers(OBSTACLES, ["a"] * (publisher == "before"))
    assert rig.states(1)[-1] == "clear"
    states = [rig.tick(25).state, *rig.states(3)]
    rig.set_publishers(OBSTACLES, ["a"] * bool(publisher))
    assert set(states) == {"unknown"}
    assert rig.states(3)[-1] == ("unknown" if publisher else "clear")
    rig.send_markers(WIPE)
    assert rig.tick().state == "clear"


def latched(*sent, publisher="a", time=100, number=1):
    return Message(OBSTACLES, markers.encode(sent), publisher, time, number, fetched=True)


@pytest.mark.parametrize(("y", "state"), [(5, "clear"), (6, "unknown")])
def test_a_latched_history_that_is_cut_short_is_a_loss_unless_all_is_repeated(y, state):
    rig = clear_cell()
    rig.inputs.append(latched(crate(y=5), number=7))
    assert "no longer holds all" in reasons(rig.tick())
    rig.send_markers(crate(y=y), publisher="a")
    assert rig.tick().state == state


def started_beside_latched(names="a"):
    rig = MonitorRig(CELL, live=True)
    rig.frames = {"tool": ("world", HERE)}
    publishers = tuple(Publisher(name, f"/{name}", latched=True) for name in names)
    rig.inputs.append(Publishers(OBSTACLES, publishers))
    return rig


@pytest.mark.parametrize("publisher", ["a", ""])
@pytest.mark.parametrize(("y", "state"), [(0, "collision"), (5, "clear")])
def test_start_up_waits_for_what_was_latched(publisher, y, state):
    rig = started_beside_latched()
    assert set(rig.states(2)) == {"unknown"}
    rig.inputs.append(latched(crate(y=y), publisher=publisher))
    assert rig.states(0.5)[-1] == state


@pytest.mark.parametrize("senders", [("a", "b"), ("", "")])
def test_what_one_publisher_has_latched_does_not_end_the_wait_for_another(senders):
    rig = started_beside_latched("ab")
    rig.inputs.append(latched(crate(y=5), publisher=senders[0]))
    assert "clear" not in rig.states(1)
    rig.inputs.append(latched(crate(y=0), publisher=senders[1], time=200))
    assert rig.states(2.5)[-1] == "collision"


def test_start_up_ends_beside_a_publisher_that_has_latched_nothing():
    assert started_beside_latched().states(3.5)[-1] == "clear"


def test_a_stall_in_start_up_is_no_wait_for_the_publishers():
    rig = MonitorRig(CELL, live=True)
    rig.frames = {"tool": ("world", HERE)}
    assert [rig.tick().state, rig.tick(1.0).state] == ["unknown"] * 2
    assert rig.states(0.3)[-1] == "clear"


def test_start_up_waits_for_the_other_topics_of_a_peer_that_is_found_late():
    rig = MonitorRig(CELL, live=True)
    rig.states(4)
    rig.set_publishers("/tf", "a")
    rig.frames = {"tool": ("world", HERE)}
    assert set(rig.states(0.3)) == {"unknown"}
    assert rig.states(0.2)[-1] == "clear"


def test_an_old_latched_deleteall_does_not_wipe_a_newer_obstacle():
    rig = clear_cell()
    rig.inputs.append(latched(crate(), publisher="b", time=200)._replace(fetched=False))
    rig.tick()
    rig.inputs.append(latched(WIPE))
    assert set(rig.states(4)) == {"collision"}
    rig.inputs.append(latched(WIPE, publisher="c", time=101))
    assert "long after newer ones" in reasons(rig.tick())
