"""Two publishers that overrule each other's obstacles make the answer unknown."""

import pytest
from support.monitor_cell import ANY_MIDDLEWARE, OBSTACLES, WIPE, clear_cell, crate, reasons

from vertex_ray_collision.wire.cdr import SECOND


@pytest.mark.parametrize("rivals_word", [crate(y=5), WIPE], ids=["moves", "wipes"])
def test_two_publishers_that_keep_overruling_each_other(rivals_word):
    rig = clear_cell()
    rig.set_publishers(OBSTACLES, "ab")
    for round_ in range(5):
        rig.send_markers(crate(), publisher="a")
        rig.tick()
        rig.send_markers(rivals_word, publisher="b")
        assert ("clear" in rig.states(0.2)) == (round_ == 0)  # once is no conflict
    assert rig.states(2)[-1] == "unknown"
    assert "two publishers (/a, /b)" in reasons(rig.tick())
    rig.send_markers(crate(y=5), publisher="b")
    assert rig.tick().state == "clear"


@ANY_MIDDLEWARE
@pytest.mark.parametrize("rivals_word", [crate(y=5), WIPE], ids=["moves", "wipes"])
@pytest.mark.parametrize(("publishers", "state"), [("ab", "unknown"), ("aa", "clear")])
def test_rivals_are_found_on_any_middleware_and_one_publisher_is_none(
    middleware, rivals_word, publishers, state
):
    rig = clear_cell(middleware=middleware)
    rig.states(1)
    rig.set_publishers(OBSTACLES, set(publishers))
    for _ in range(4):
        rig.send_markers(crate(), publisher=publishers[0])
        rig.states(0.1)
        rig.send_markers(rivals_word, publisher=publishers[1])
        states = rig.states(0.1)
    assert set(states) == {state}


def test_two_publishers_that_seldom_wipe_each_other():
    rig, states = clear_cell(), []
    rig.set_publishers(OBSTACLES, "ab")
    for _ in range(3):
        rig.send_markers(WIPE, crate(), publisher="a")
        rig.tick()
        rig.send_markers(WIPE, crate(y=5, ns="far"), publisher="b")
        states.append({rig.tick(0.2).state for _ in range(50)})
    assert states == [{"clear"}, {"unknown"}, {"unknown"}]


def test_a_dispute_ends_with_the_obstacles_lifetime():
    rig = clear_cell()
    rig.set_publishers(OBSTACLES, "ab")
    for publisher, y in zip("abab", (5, 6, 5, 6), strict=True):
        rig.send_markers(crate(y=y, lifetime=SECOND), publisher=publisher)
    states = rig.states(1.1)
    assert (states[40], states[-1]) == ("unknown", "clear")
