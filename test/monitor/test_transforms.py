"""Poses are fresh and unambiguous, and a healthy TF tree never cries wolf."""

import numpy as np
import pytest
from support import HERE, at
from support.monitor_cell import CELL, IN_WALL, clear_cell, reasons

from tools.monitor_rig import MonitorRig, tf_message
from vertex_ray_collision.wire.cdr import SECOND

IDS = [("a", "b"), ("", ""), ("a", "a")]  # two known publishers, unknown ones, and one relay
NAMED = pytest.mark.parametrize("ids", IDS, ids=str)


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
    assert rig.states(0.02, send) == ["collision"]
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


def test_a_publisher_whose_clock_is_set_right_is_heard_at_once():
    rig = MonitorRig(CELL)
    assert rig.states(1, lambda: rig.send_tf({"tool": ("world", HERE)}, 0.9))[-1] == "clear"
    rig.frames = {"tool": ("world", IN_WALL)}
    assert rig.tick().state == "collision"


@pytest.mark.parametrize("back", [0.005, 0.03, 1, 60])
@pytest.mark.parametrize("late_one_last", [False, True])
def test_a_transform_from_before_a_reset_never_clears_a_paused_simulation(back, late_one_last):
    rig = clear_cell(use_sim_time=True)
    rig.frames, rig.paused = {}, True
    rig.sim_time -= int(back * SECOND)
    rig.tick()
    for pose, ahead in [(HERE, back), (IN_WALL, 0)][:: -1 if late_one_last else 1]:
        rig.send_tf({"tool": ("world", pose)}, ahead)
        assert rig.tick().state != "clear"
    assert "clear" not in rig.states(3)
    rig.frames = {"tool": ("world", HERE)}
    assert rig.states(0.1)[-1] == "clear"


def test_a_localiser_is_heard_again_after_a_reset():
    rig = clear_cell({"tool": ("odom", HERE), "odom": ("world", HERE)}, use_sim_time=True)
    del rig.frames["odom"]

    def localise():
        rig.send_tf({"odom": ("world", HERE)}, 0.9)

    rig.states(1, localise)
    rig.sim_time -= SECOND
    assert set(rig.states(0.9, localise)) == {"unknown"}
    rig.states(0.2, localise)
    assert set(rig.states(2, localise)) == {"clear"}


@pytest.mark.parametrize("delay", [0.3, 0.46, 0.6])
def test_a_late_transform_whose_stamp_the_clock_has_reached_again_never_clears(delay):
    rig = clear_cell(use_sim_time=True)
    before = rig.sim_time
    rig.sim_time -= SECOND // 2
    rig.frames = {"tool": ("world", IN_WALL)}
    states = rig.states(delay)
    rig.frames = {}
    rig.send_tf({"tool": ("world", HERE)}, (before - SECOND // 25 - rig.now) / SECOND)
    assert "clear" not in states + rig.states(1)


def test_poses_age_while_the_simulated_clock_is_silent():
    rig = clear_cell(use_sim_time=True)
    rig.frames = {}
    assert rig.states(0.4)[-1] == "clear"
    rig.sim_time = None
    assert rig.states(0.16)[-1] == "unknown"


def test_two_clocks_are_a_cause():
    rig = clear_cell(use_sim_time=True)
    for step in range(20):
        rig.sim_time += 50 * SECOND if step % 4 == 0 else -50 * SECOND if step % 4 == 1 else 0
        verdict = rig.tick()
        assert step < 6 or "keeps jumping back" in reasons(verdict)


def test_a_wall_clock_that_is_set_back_forgets_the_frames():
    rig = clear_cell()
    rig.wall -= SECOND
    rig.frames = {}
    assert "jumped back" in reasons(rig.tick())
    assert rig.tick().state == "unknown"


def test_what_waited_for_a_stalled_node_is_not_fresh():
    rig = MonitorRig(CELL)
    for _ in range(2):
        rig.tick()
        rig.send_tf({"tool": ("world", HERE)}, 0.9)
    assert "stale" in reasons(rig.tick(0.9))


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


def test_static_frames_survive_12_000_new_moving_ones():
    rig = clear_cell()
    rig.send_tf({"spare": ("world", IN_WALL)}, topic="/tf_static")
    still = (0, 0, 0, 0, 0, 0, 1)
    for first in range(0, 12_000, 500):
        rig.send(
            "/tf", tf_message([("world", f"f{first + i}", rig.now, still) for i in range(500)])
        )
    rig.states(1.1)
    assert len(rig.monitor.context.buffer.frames) <= 10_001
    rig.frames = {"tool": ("spare", HERE)}
    assert rig.tick().state == "collision"


def test_a_check_that_outlasts_its_poses_is_not_clear(monkeypatch):
    from vertex_ray_collision.scene.snapshot import Snapshot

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


def test_outliers_of_one_known_publisher_are_no_conflict():
    rig, random = MonitorRig(CELL), np.random.default_rng(0)

    def send():
        rig.send_tf({"tool": ("world", at(0.05 * (random.random() < 0.03)))}, 0, "detector")

    assert set(rig.states(20, send)) == {"clear"}


def test_a_static_frame_stands_again_once_its_moving_rival_has_stopped():
    rig = clear_cell()
    rig.set_publishers("/tf_static", "a")
    rig.send_tf({"tool": ("world", IN_WALL)}, 0, "a", "/tf_static")
    rig.states(0.2)
    rig.frames = {}
    assert rig.states(0.7)[-1] == "collision"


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


def test_a_coarse_clock_that_passes_the_time_of_its_reset_again():
    rig = clear_cell(use_sim_time=True)
    rig.sim_time, rig.frames, states = rig.sim_time - 8 * SECOND, {}, []
    for _ in range(100):
        rig.send_tf({"tool": ("world", HERE)}, 0.19)  # 90 ms after the next /clock
        states.append(rig.tick(0.1).state)
    assert set(states[1:]) == {"clear"}
