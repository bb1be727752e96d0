"""Obstacles that move, or live by their lifetimes, are in doubt once their publisher has gone."""

import pytest
from support.monitor_cell import ANY_MIDDLEWARE, OBSTACLES, WIPE, clear_cell, crate, reasons

from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.markers import Action

pytestmark = ANY_MIDDLEWARE
TRACKED = pytest.mark.parametrize(
    "marker_at",
    [
        pytest.param(lambda step: crate(y=5 - 0.02 * step), id="moving"),
        pytest.param(lambda step: crate(y=5, lifetime=SECOND // 2), id="lifetime"),
        pytest.param(lambda step: crate(y=5, id=step, lifetime=SECOND // 2), id="ever new ids"),
    ],
)


def tracked_cell(middleware, marker_at, others=(), **parameters):
    rig = clear_cell(middleware=middleware)
    rig.states(1)
    rig.set(**parameters)
    rig.set_publishers(OBSTACLES, ["tracker", *others])
    assert set(track(rig, marker_at, range(10))) == {"clear"}
    return rig


def track(rig, marker_at, steps, publisher="tracker"):
    states = []
    for step in steps:
        rig.send_markers(marker_at(step), publisher=publisher)
        states += rig.states(0.04)
    return states


@TRACKED
@pytest.mark.parametrize("others", [[], ["scene"]], ids=["alone", "beside another"])
def test_a_tracker_that_leaves_is_a_cause_until_it_is_back(middleware, marker_at, others):
    rig = tracked_cell(middleware, marker_at, others)
    rig.set_publishers(OBSTACLES, others)
    rig.send_markers(marker_at(10), publisher="tracker")  # the graph is read after the messages
    assert set(rig.states(1)[5:] + [rig.tick(1).state for _ in range(40)]) == {"unknown"}
    assert "(/tracker) that kept crate/" in reasons(rig.tick())
    rig.set_publishers(OBSTACLES, [*others, "tracker#2"])
    assert rig.tick().state == "unknown"
    assert set(track(rig, marker_at, range(20, 30), "tracker#2")) == {"clear"}


@pytest.mark.parametrize(
    "messages_at",
    [
        pytest.param(lambda step: [[crate(y=5 - 0.02 * (step // 2))]], id="each estimate twice"),
        pytest.param(lambda step: [[WIPE], [crate(y=5 - 0.02 * step)]], id="DELETEALL apart"),
        pytest.param(
            lambda step: [[crate(id=step - 1, action=Action.DELETE), crate(y=5, id=step)]],
            id="a new id each time",
        ),
    ],
)
def test_a_tracker_is_missed_however_it_moved_its_obstacles(middleware, messages_at):
    rig = tracked_cell(middleware, lambda _: crate(y=5))
    for step in range(10):
        for message in messages_at(step):
            rig.send_markers(*message, publisher="tracker")
        assert rig.tick(0.05).state == "clear"
    rig.set_publishers(OBSTACLES, [])
    assert set(rig.states(1)) == {"unknown"}


def test_a_tracker_is_missed_while_another_publisher_goes_on_in_its_namespace(middleware):
    rig = tracked_cell(middleware, lambda step: crate(y=5 + 0.02 * step), ["scene"])
    for step in range(10, 40):
        rig.send_markers(crate(y=9, id=7), publisher="scene")
        if step == 15:
            rig.set_publishers(OBSTACLES, ["scene"])
        rig.send_markers(
            *[crate(y=5 + 0.02 * step)] * (step < 15), publisher="tracker" if step < 15 else "scene"
        )
        verdict = rig.tick(0.05)
    assert "kept crate/0 up to date has gone" in reasons(verdict)


@pytest.mark.parametrize("deletion", [crate(action=Action.DELETE), WIPE], ids=["one", "all"])
def test_a_tracker_that_has_left_is_no_cause_once_its_obstacles_are_deleted(middleware, deletion):
    rig = tracked_cell(middleware, lambda _: crate(y=5, lifetime=SECOND // 2))
    rig.set_publishers(OBSTACLES, ["user"])
    assert rig.states(1)[-1] == "unknown"
    rig.send_markers(deletion, publisher="user")
    assert rig.tick().state == "clear"


@TRACKED
@pytest.mark.parametrize("lease", [10, 20])
def test_a_killed_tracker_is_a_cause_once_the_graph_drops_it(middleware, marker_at, lease):
    rig = tracked_cell(middleware, marker_at)
    for _ in range(4 * lease):
        rig.tick(0.25)
    rig.set_publishers(OBSTACLES, [])
    assert "has gone" in reasons(rig.tick())


@TRACKED
@pytest.mark.parametrize("others", [[], ["scene"]], ids=["alone", "beside another"])
def test_a_heartbeat_shows_a_silent_tracker_at_once(middleware, marker_at, others):
    rig = tracked_cell(middleware, marker_at, others, obstacle_timeout=0.3)
    heartbeat = (lambda: rig.send_markers(publisher="scene")) if middleware.ids else (lambda: None)
    assert set(rig.states(2, heartbeat if others else lambda: None)[15:]) == {"unknown"}
    assert set(track(rig, marker_at, range(20, 30))) == {"clear"}


def test_a_heartbeat_shows_a_publisher_that_never_connects(middleware):
    rig = clear_cell(middleware=middleware)
    rig.set(obstacle_timeout=0.3)
    assert "obstacle_timeout" in reasons(rig.tick())
    assert set(rig.states(1, lambda: rig.send_markers(publisher="tracker"))) == {"clear"}


@pytest.mark.parametrize("lifetime", [0, SECOND])
def test_a_publisher_that_sends_once_and_leaves_is_no_cause(middleware, lifetime):
    rig = clear_cell(middleware=middleware)
    rig.states(1)
    for number, (y, state) in enumerate(
        [(5, "clear"), (0, "collision"), (6, "clear"), (7, "clear")]
    ):
        rig.set_publishers(OBSTACLES, [f"cli{number}"])
        rig.send_markers(crate(y=y, lifetime=lifetime), publisher=f"cli{number}")
        rig.tick()
        rig.set_publishers(OBSTACLES, [])
        verdict = rig.tick()
        assert (verdict.state, verdict.causes) == (state, [])


@TRACKED
def test_others_may_come_and_go_beside_a_tracker(middleware, marker_at):
    rig = tracked_cell(middleware, marker_at)
    rig.set_publishers(OBSTACLES, ["tracker", "cli"])
    rig.send_markers(crate(y=9, ns="table"), publisher="cli")
    states = track(rig, marker_at, range(10, 20))
    rig.set_publishers(OBSTACLES, ["tracker"])
    states += rig.states(0.02) + track(rig, marker_at, range(20, 40))
    assert set(states) == {"clear"}


@pytest.mark.parametrize("ending", ["comes to rest", "is deleted", "expires"])
def test_a_publisher_may_leave_once_nothing_depends_on_it(middleware, ending):
    lifetime = SECOND // 2 * (ending == "expires")
    rig = tracked_cell(middleware, lambda step: crate(y=5 + 0.02 * step, lifetime=lifetime))
    if ending == "is deleted":
        rig.send_markers(crate(action=Action.DELETE), publisher="tracker")
    rig.states(0.1 if ending == "is deleted" else 3)
    rig.set_publishers(OBSTACLES, [])
    assert set(rig.states(1)) == {"clear"}
