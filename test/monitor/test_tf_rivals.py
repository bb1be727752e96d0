"""A frame that is given several places is checked in each, and that alone stops nothing."""

import numpy as np
import pytest
from support import HERE, at
from support.monitor_cell import ANY_MIDDLEWARE, ARM, CELL, IN_WALL, WALL, clear_cell, reasons

from tools.middleware import FAST_DDS, HUMBLE
from tools.monitor_rig import MonitorRig
from vertex_ray_collision import VertexRayError

# For /tf, all that matters is whether a message says whose it is.
NAMED_OR_NOT = pytest.mark.parametrize("middleware", [FAST_DDS, HUMBLE], ids=str)


def tool(pose):
    return {"tool": ("world", pose)}


@NAMED_OR_NOT
@pytest.mark.parametrize("lag", [0, 0.001, 0.03])
@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize(
    ("own", "other", "state"),
    [(HERE, IN_WALL, "collision"), (IN_WALL, HERE, "collision"), (HERE, at(0.5), "clear")],
    ids=["the rival collides", "the driver collides", "neither does"],
)
def test_two_publishers_that_disagree_are_checked_in_both_places(
    middleware, lag, every, own, other, state
):
    rig, states = MonitorRig(CELL, middleware=middleware), []
    rig.set_publishers("/tf", "ab")
    for step in range(110):
        sent = [(own if step < 70 else HERE, 0, "a")]
        if 25 <= step < 70 and step % every == 0:
            sent.insert(int(lag < 0.01), (other, -lag, "b"))
        for pose, ahead, publisher in sent:
            rig.send_tf(tool(pose), ahead, publisher)
        states.append(rig.tick().state)
    assert set(states[25:70]) == {state}
    assert states[-1] == "clear"


@NAMED_OR_NOT
@pytest.mark.parametrize(("period", "apart"), [(5, 0.01), (15, 0.1), (50, 1)])
def test_slow_rivals_are_checked_in_both_places(middleware, period, apart):
    rig, states = MonitorRig(CELL | {"tf_timeout": 2}, middleware=middleware), []
    for step in range(8 * period):
        if step % period in (0, period // 2):
            own = step % period == 0
            rig.send_tf(tool(at(0.905 if own else 0.905 - apart)), 0, "a" if own else "b")
        states.append(rig.tick().state)
    assert set(states[2 * period :]) == {"collision"}


@NAMED_OR_NOT
def test_a_rival_that_is_slower_than_the_timeout_keeps_counting(middleware):
    rig, states = MonitorRig(CELL, middleware=middleware), []
    for step in range(250):
        if step % 50 == 10:
            rig.send_tf(tool(IN_WALL), 0, "b")
        rig.send_tf(tool(HERE), 0.001, "a")
        states.append(rig.tick().state)
    assert set(states[60:]) == {"collision"}


@pytest.mark.parametrize("seed", range(16))
def test_rivals_at_any_rates_on_a_moving_robot(seed):
    """Two or three publishers, each moving or not, one of which is in the wall."""
    random, rig = np.random.default_rng(seed), MonitorRig(CELL, middleware=HUMBLE)
    count = random.integers(2, 4)
    periods, phases = random.choice([2, 5, 10, 20, 50, 100], count), random.integers(0, 100, count)
    speeds, states = random.choice([0, 0.3], count), []
    for millisecond in range(1500):
        rig.wait(0.001)
        for i in np.flatnonzero((millisecond + phases) % periods == 0):
            rig.send_tf(tool(at(1 - 0.4 * i, speeds[i] * millisecond / 1000)), 0, f"p{i}")
        if millisecond % 33 == 0:
            states.append(rig.tick(0).state)
    assert set(states[10:]) == {"collision"}


@NAMED_OR_NOT
@pytest.mark.parametrize("ahead", [-12, -1e9, 2])
def test_a_rival_on_another_clock_is_never_clear(middleware, ahead):
    rig = MonitorRig(CELL, middleware=middleware)

    def send():
        rig.send_tf(tool(IN_WALL), ahead, "b")
        rig.send_tf(tool(HERE), 0, "a")

    assert "clear" not in rig.states(1, send)[1:]


@NAMED_OR_NOT
def test_two_parents_for_one_frame_are_a_cause(middleware):
    rig = clear_cell({"tool": ("world", HERE), "odom": ("world", HERE)}, middleware)
    del rig.frames["tool"]

    def send():
        rig.send_tf({"tool": ("odom", HERE)}, 0.001, "a")
        rig.send_tf({"tool": ("world", HERE)}, 0.002, "b")

    assert set(rig.states(1, send)[2:]) == {"unknown"}
    assert "different parents" in reasons(rig.tick())


@NAMED_OR_NOT
def test_a_tag_whose_pose_flips_leaves_the_node_clear(middleware):
    tag = {"box": [0.3, 0.3, 0.01], "frame": "tag"}
    rig = MonitorRig({"robot_description": ARM, "obstacles": {"tag": tag}}, middleware=middleware)
    rig.frames, random, flips = {"tool": ("base", HERE)}, np.random.default_rng(0), []

    def send():
        flips.append(random.random() < 0.02)
        pose = at(
            *(2, 0, 0) + random.normal(size=3) * 0.001, rpy=(0, np.radians(10) * flips[-1], 0)
        )
        rig.send_tf({"tag": ("base", pose)}, 0, "tracker")

    assert set(rig.states(10, send)) == {"clear"} and sum(flips) > 5


@pytest.mark.parametrize("fixed_frame", ["base", "world"])
@pytest.mark.parametrize("flipping", ["base", "wall"])
def test_a_question_about_other_joint_values_covers_both_places(fixed_frame, flipping):
    wall = {"box": WALL["box"], "xyz": WALL["xyz"]}
    rig = MonitorRig(
        {"robot_description": ARM, "obstacles": {"wall": wall}, "fixed_frame": fixed_frame}
    )
    rig.frames = {"tool": ("base", HERE), "base": ("world", HERE), "wall": ("world", HERE)}
    rig.states(0.1)
    assert not rig.monitor.state().scene().is_colliding([0.87])
    rig.send_tf({flipping: ("world", at(0.05 if flipping == "base" else -0.05))})
    assert rig.tick().state == "clear"
    scene = rig.monitor.state().scene()
    assert scene.is_colliding([0.87]) and not scene.is_colliding([0.84])


def test_a_joint_that_flips_has_no_present_value_but_may_be_given_one():
    rig = MonitorRig({"robot_description": ARM, "obstacles": {"wall": WALL | {"frame": "base"}}})
    rig.frames = {"tool": ("base", HERE)}
    assert rig.states(0.2, lambda: rig.send_tf({"tool": ("base", at(0.5))}))[-1] == "clear"
    world = rig.monitor.state()
    assert not world.what_if().contacts(np.array([0.88]))
    with pytest.raises(VertexRayError, match="leaves out to_tool"):
        world.joint_values()


@NAMED_OR_NOT
def test_a_driver_that_restarts_elsewhere_leaves_nothing_behind(middleware):
    rig = MonitorRig(CELL, middleware=middleware)
    assert rig.states(0.5, lambda: rig.send_tf(tool(IN_WALL), 0, "a"))[-1] == "collision"
    assert set(rig.states(0.5, lambda: rig.send_tf(tool(HERE), 0, "b"))[2:]) == {"clear"}


@pytest.mark.parametrize("every", [1, 3])
def test_a_robot_that_bounces_off_a_wall_is_clear_as_soon_as_it_is_away(every):
    rig = MonitorRig(CELL)
    for step in range(100):
        x = 0.92 - 0.02 * abs(step - 48)
        if step % every == 0:
            rig.send_tf(tool(at(x)), 0.02)
        state = rig.tick().state
        assert state == ("collision" if step == 48 else "clear") or 0 < abs(step - 48) <= 2 * every


@pytest.mark.parametrize(("every", "hertz", "jitter"), [(5, 2, 0), (10, 1, 0), (1, 1, 0.004)])
def test_joints_that_cancel_each_other_are_never_taken_apart(every, hertz, jitter):
    """The carriage shakes, and the tool on it keeps 2 cm from the wall."""
    rig, random = MonitorRig(CELL), np.random.default_rng(0)
    for step in range(300):
        if step % every == 0:
            x = 0.1 * np.sin(2 * np.pi * hertz * (step / 100 + random.normal() * jitter))
            rig.send_tf({"carriage": ("world", at(x)), "tool": ("carriage", at(0.88 - x))})
        assert rig.tick(0.01).state == "clear"


@NAMED_OR_NOT
@pytest.mark.parametrize(("every", "speed"), [(10, 1.5), (20, 1.5), (100, 1)])
def test_a_slow_rival_of_a_frame_that_moves_fast(middleware, every, speed):
    rig, states = MonitorRig(CELL, middleware=middleware), []
    for step in range(400):
        y = 0.4 * np.sin(step * speed / 40)
        if step % every == 5:
            rig.send_tf(tool(at(0.92, y)), -0.004, "b")
        rig.send_tf(tool(at(0.88, y)), 0, "a")
        states.append(rig.tick(0.01).state)
    assert set(states[every + 6 :]) == {"collision"}


@pytest.mark.parametrize("noise", [0.001, 0.01, 0.05])
@pytest.mark.parametrize("jitter", [0, 0.03])
def test_one_noisy_publisher_stays_clear(noise, jitter):
    rig, random = MonitorRig(CELL), np.random.default_rng(0)

    def send():
        pose = at(*random.normal(size=3) * noise, rpy=random.normal(size=3) * noise)
        rig.send_tf(tool(pose), -random.uniform(0, jitter))

    assert set(rig.states(3, send)) == {"clear"}


def test_two_publishers_that_agree_stay_clear():
    rig = MonitorRig(CELL)
    for step in range(200):
        for publisher, lag in (("a", 0), ("b", 0.03)):
            rig.send_tf(tool(at(0.5 * np.sin(3 * (step * 0.02 - lag)))), -lag, publisher)
        assert rig.tick().state == "clear" or step < 2


@ANY_MIDDLEWARE
@pytest.mark.parametrize("leaves", "ab")
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_static_rivals_until_one_of_them_has_gone(middleware, leaves, order):
    rig = MonitorRig(CELL, middleware=middleware)
    rig.set_publishers("/tf_static", ["a", "b", "silent"])
    for publisher in order:
        rig.send_tf(tool(IN_WALL if publisher == "a" else HERE), 0, publisher, "/tf_static")
    assert set(rig.states(4)) == {"collision"}
    rig.set_publishers("/tf_static", {"a", "b", "silent"} - {leaves})
    states = rig.states(4)
    assert set(states) == {"collision"} if leaves == "b" else states[-1] == "clear"


@ANY_MIDDLEWARE
def test_a_publisher_that_latches_another_place_is_no_rival_of_itself(middleware):
    rig = MonitorRig(CELL, middleware=middleware)
    rig.set_publishers("/tf_static", "ab")
    rig.send_tf({"camera": ("world", HERE)}, 0, "b", "/tf_static")
    rig.send_tf(tool(IN_WALL), 0, "a", "/tf_static")
    assert rig.states(1)[-1] == "collision"
    rig.send_tf(tool(HERE), 0, "a", "/tf_static")
    states = rig.states(1)
    assert "unknown" not in states and states[-1] == "clear"


@ANY_MIDDLEWARE
def test_a_cut_static_message_is_a_cause_until_its_publisher_has_gone(middleware):
    rig = clear_cell(middleware=middleware)
    rig.set_publishers("/tf_static", "ab")
    rig.send("/tf_static", b"\0\1\0\0\5\0\0\0", "a")
    rig.send_tf({"camera": ("world", HERE)}, 0, "b", "/tf_static")
    assert set(rig.states(4)) == {"unknown"}
    assert "could not be read" in reasons(rig.tick())
    rig.set_publishers("/tf_static", "b")
    assert rig.states(1)[-1] == "clear"


@ANY_MIDDLEWARE
@pytest.mark.parametrize(("moving", "static"), [(HERE, IN_WALL), (IN_WALL, HERE)])
def test_a_static_and_a_moving_publisher_of_one_frame(middleware, moving, static):
    rig = MonitorRig(CELL, middleware=middleware)
    rig.set_publishers("/tf_static", "a")
    rig.send_tf(tool(moving))
    rig.tick()
    rig.send_tf(tool(static), 0, "a", "/tf_static")
    states = [rig.tick().state]
    rig.frames = tool(moving)
    assert set(states + rig.states(1)) == {"collision"}
    rig.frames = tool(HERE)
    rig.set_publishers("/tf_static", "")
    assert rig.states(1)[-1] == "clear"


def test_a_static_frame_stands_again_once_its_moving_rival_has_stopped():
    rig = clear_cell()
    rig.set_publishers("/tf_static", "a")
    rig.send_tf(tool(at(0.5)), 0, "a", "/tf_static")
    rig.states(0.2)
    rig.frames = {}
    assert set(rig.states(1)) == {"clear"}
    assert rig.tick().snapshot.pose("tool")[0, 3] == 0.5


def test_a_frame_of_a_robots_message_moves_again_after_it_stood_as_a_static_one():
    rig = MonitorRig(CELL)
    driven = rig.frames = {"base": ("world", HERE), "tool": ("base", at(0.3))}
    rig.tick()
    rig.set_publishers("/tf_static", "a")
    rig.send_tf({"tool": ("base", HERE)}, 0, "a", "/tf_static")
    for _ in range(60):  # long enough for the two to share a history again
        rig.tick(0.2)
    rig.frames = {}
    rig.states(1)
    rig.frames = driven
    rig.set_publishers("/tf_static", "")
    assert rig.states(1)[-1] == "clear"
    rig.frames = driven | {"tool": ("base", IN_WALL)}
    assert set(rig.states(1)) == {"collision"}
