"""Each body is checked in its newest pose, and one without a fresh pose is a cause."""

import pytest
from support import HERE, at
from support.monitor_cell import CELL, IN_WALL, clear_cell, reasons

from tools.monitor_rig import MonitorRig, tf_message
from vertex_ray_collision.scene.snapshot import Snapshot
from vertex_ray_collision.wire.cdr import SECOND


def test_a_silent_finger_does_not_hold_the_arm_back():
    links = {"tool": {"sphere": 0.1}, "finger": {"sphere": 0.01}, "post": {"sphere": 0.1}}
    frames = {"tool": ("world", HERE), "finger": ("tool", at(z=0.3)), "post": ("world", at(y=1))}
    rig = clear_cell(frames, links=links)
    del rig.frames["finger"]
    assert rig.tick().state == "clear"
    rig.frames["tool"] = "world", IN_WALL
    assert ("tool", "wall") in rig.tick().colliding_pairs
    rig.frames["tool"] = "world", at(y=1)
    assert rig.tick().colliding_pairs == [("post", "tool")]


def test_links_from_two_publishers_that_move_together_do_not_collide():
    rig = MonitorRig({"links": {"a": {"sphere": 0.1}, "b": {"sphere": 0.1}}})
    for step in range(100):
        x = step * 0.02
        rig.send_tf({"a": ("world", at(x))}, ahead=0.02)
        if step % 5 == 0:
            rig.send_tf({"b": ("world", at(x + 0.22))}, ahead=0.02)
        assert rig.tick().state == "clear"


@pytest.mark.parametrize("fixed_frame", ["world", "base"])
@pytest.mark.parametrize(
    ("ahead", "moved"), [("tool", "tool"), ("tool", "base"), ("base", "tool"), ("base", "base")]
)
def test_a_frame_that_is_dated_ahead_delays_nothing(fixed_frame, ahead, moved):
    rig = MonitorRig(CELL | {"fixed_frame": fixed_frame})
    frames = {"base": ("world", HERE), "tool": ("base", HERE)}

    def send():
        for frame, edge in frames.items():
            rig.send_tf({frame: edge}, ahead=0.9 * (frame == ahead))

    assert set(rig.states(2, send)[1:]) == {"clear"}
    frames[moved] = frames[moved][0], IN_WALL
    assert rig.states(0.04, send) == ["collision"] * 2
    frames[moved] = frames[moved][0], HERE
    assert rig.states(0.06, send)[-1] == "clear"


def test_a_slow_localiser_does_not_delay_a_robot_that_drives_into_a_wall():
    rig = MonitorRig(CELL | {"fixed_frame": "tool"})
    rig.frames = {"tool": ("odom", HERE)}
    rig.tick()
    rig.send_tf({"odom": ("world", HERE)})
    assert rig.states(0.2)[-1] == "clear"
    rig.frames = {"tool": ("odom", IN_WALL)}
    assert rig.tick().state == "collision"


def test_what_waited_for_a_stalled_node_is_not_fresh():
    rig = MonitorRig(CELL)
    for _ in range(2):
        rig.tick()
        rig.send_tf({"tool": ("world", HERE)}, 0.9)
    assert "stale" in reasons(rig.tick(0.9))


def test_a_quaternion_that_tf2_drops_is_unknown():
    rig = clear_cell()
    rig.frames = {}
    rig.send("/tf", tf_message([("world", "tool", rig.now + 1, (0, 0, 0, 0, 0, 1.57, 1))]))
    assert "normalise" in reasons(rig.tick())


@pytest.mark.parametrize("topic", ["/tf", "/tf_static"])
def test_an_unreadable_message_is_a_cause_until_its_publisher_is_readable(topic):
    rig = clear_cell()
    rig.send(topic, b"\0\1\0\0\5\0\0\0", "a")
    assert set(rig.states(0.2)) == {"unknown"}
    rig.send_tf({"other": ("world", HERE)}, 0, "a", topic)
    assert rig.tick().state == "clear"


def test_a_check_that_outlasts_its_poses_is_not_clear(monkeypatch):
    rig = clear_cell()

    def slowly(snapshot, real=Snapshot.contacts):
        rig.steady += SECOND
        return real(snapshot)

    monkeypatch.setattr(Snapshot, "contacts", slowly)
    assert "poses went stale" in reasons(rig.tick())
    rig.frames["tool"] = "world", IN_WALL
    assert rig.tick().all_in_doubt


@pytest.mark.parametrize("pair_padding", [[], ["tool person -0.002"]])
def test_a_hidden_obstacle_with_a_max_speed_grows_until_it_is_seen_again(pair_padding):
    frames = {"tool": ("world", HERE), "person": ("world", at(1.2))}
    person = {"person": {"sphere": 0.1, "max_speed": 0.5}}
    rig = clear_cell(frames, obstacles=person, pair_padding=pair_padding)
    del rig.frames["person"]
    states = rig.states(3)
    assert set(states) == {"clear", "collision"}
    assert states.index("collision") / 50 == pytest.approx(2, abs=0.03)  # 1 m at 0.5 m/s
    rig.frames = frames
    assert rig.tick().state == "clear"


def test_a_max_speed_excuses_neither_the_robot_nor_an_obstacle_never_seen():
    person = {"person": {"sphere": 0.1, "max_speed": 0.1}}
    rig = MonitorRig(CELL | {"obstacles": person, "fixed_frame": "tool"})
    rig.frames = {"tool": ("world", HERE)}
    assert rig.tick().state == "unknown"
    rig.frames["person"] = "world", at(5)
    assert rig.tick().state == "clear"
    del rig.frames["tool"]
    assert rig.states(0.6)[-1] == "unknown"


def test_a_silent_part_does_not_hold_back_the_cart_that_carries_it():
    frames = {"tool": ("world", HERE), "cart": ("world", at(2)), "fork": ("cart", HERE)}
    rig = clear_cell(frames, obstacles={"fork": {"sphere": 0.1}})
    del rig.frames["fork"]
    rig.tick()
    rig.frames["cart"] = "world", HERE
    assert rig.tick().state == "collision"


def test_a_tag_that_the_wrist_saw_stays_where_it_was_however_long_it_is_hidden():
    frames = {"tool": ("world", HERE), "tag": ("tool", at(3))}
    rig = clear_cell(frames, obstacles={"tag": {"sphere": 0.1, "max_speed": 0.001}})
    del rig.frames["tag"]
    rig.tick()
    rig.frames["tool"] = "world", at(1)
    assert {rig.tick(0.1).state for _ in range(130)} == {"clear"}
    rig.frames["tool"] = "world", at(3)
    assert rig.tick().state == "collision"


def test_a_small_step_under_another_parent_is_followed():
    rig = clear_cell({"tool": ("world", HERE), "dock": ("world", IN_WALL)})
    rig.frames = {"tool": ("dock", HERE)}
    assert rig.tick().state == "collision"
    rig.frames = {"tool": ("world", HERE)}
    assert rig.tick().state != "collision"
