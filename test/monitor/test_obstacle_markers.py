"""Every obstacle that was sent is in the scene or is a cause, and changing ones cry no wolf."""

import numpy as np
import pytest
import trimesh
from support import HERE, at, box
from support.monitor_cell import ARM, CELL, clear_cell, crate, reasons

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.monitor.inputs import HEARD_LATE, HISTORY_CUT_SHORT, Loss
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.markers import Action, Kind, Marker

WIPE = Marker("", 0, "", action=Action.DELETEALL)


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


def test_namespaces_that_differ_in_a_byte_that_is_not_utf8():
    rig = clear_cell()
    message = markers.encode([crate(ns="aX"), crate(y=5, ns="aY")])
    rig.send("~/obstacles", message.replace(b"aX", b"a\xfe").replace(b"aY", b"a\xff"))
    verdict = rig.tick()
    assert (verdict.state, len(verdict.snapshot.bodies)) == ("collision", 4)


def driving_cell(fixed_frame):
    rig = MonitorRig({"robot_description": ARM, "fixed_frame": fixed_frame})
    rig.frames = {"base": ("odom", HERE), "tool": ("base", HERE), "odom": ("map", HERE)}
    rig.send_tf({"camera": ("base", at(0.1))}, topic="/tf_static")
    rig.states(0.2)
    return rig


@pytest.mark.parametrize("fixed_frame", ["map", "odom", "base"])
@pytest.mark.parametrize("frame", ["base", "camera"])
@pytest.mark.parametrize("age", [-0.05, 0, 0.1])
def test_a_stamped_marker_on_the_robot_stays_where_it_was_seen(fixed_frame, frame, age):
    rig = driving_cell(fixed_frame)
    rig.send_markers(crate(2, frame=frame, stamp=rig.now - int(age * SECOND)))
    assert set(rig.states(0.2)) == {"clear"}
    rig.frames["base"] = "odom", at(2)
    assert rig.tick().colliding_pairs == [("tool", "crate/0")]


def test_it_is_pinned_at_its_stamp_even_if_that_is_newer_than_tf():
    rig = driving_cell("map")
    rig.send_markers(crate(2, frame="base", stamp=rig.now + SECOND // 10))
    for step in range(1, 11):
        rig.frames["base"] = "odom", at(y=step * 0.1)
        verdict = rig.tick()
    np.testing.assert_allclose(verdict.snapshot.pose("crate/0"), at(2, 0.5), atol=1e-9)


@pytest.mark.parametrize("fields", [{"stamp": 0}, {"frame_locked": True}, {"frame": "cart"}])
def test_other_markers_follow_their_frame(fields):
    rig = driving_cell("map")
    rig.frames["cart"] = "odom", HERE
    rig.tick()
    rig.send_markers(crate(2, **{"frame": "base", "stamp": rig.now} | fields))
    rig.tick()
    rig.frames |= {"base": ("odom", at(2)), "cart": ("odom", at(2))}
    verdict = rig.tick()
    assert (verdict.state, verdict.snapshot.pose("crate/0")[0, 3]) == ("clear", 4)


@pytest.mark.parametrize("age", [-5, 5])
def test_a_stamp_that_tf_cannot_place_is_a_cause(age):
    rig = driving_cell("map")
    rig.send_markers(crate(2, frame="base", stamp=rig.now - age * SECOND))
    assert rig.states(0.6)[-1] == "unknown"
    assert "cannot place frame 'base'" in reasons(rig.tick())
    rig.send_markers(crate(2, frame="base", stamp=rig.now))
    assert rig.tick().state == "clear"


@pytest.mark.parametrize("arrives_after_jump", [False, True])
def test_a_stamp_from_before_a_jump_is_not_placed_when_the_clock_shows_it_again(arrives_after_jump):
    rig = driving_cell("map")
    marker = crate(2, frame="base", stamp=rig.now + SECOND // 10)
    if not arrives_after_jump:
        rig.send_markers(marker)
        rig.tick()
    rig.wall -= 3 * SECOND
    rig.frames["base"] = "odom", at(2)
    if arrives_after_jump:
        rig.send_markers(marker)
    assert "clear" not in rig.states(5)


def thousand_boxes(y):
    vertices, faces = box(0.01)
    places = np.array([(0.02 * i, y, 0) for i in range(1000)])
    points = (vertices[faces].reshape(1, -1, 3) + places[:, None]).reshape(-1, 3)
    return Marker("boxes", 0, "world", Kind.TRIANGLE_LIST, points=points)


def test_geometry_that_keeps_changing_is_checked_version_by_version():
    rig = clear_cell()
    rig.send_markers(thousand_boxes(5))
    assert rig.states(0.04) == ["unknown", "clear"]
    rig.loads, states = False, []
    for step in range(8):  # ten versions a second, and each load takes a fifth of one
        rig.send_markers(thousand_boxes(5 + step * 0.01))
        states += rig.states(0.1)
        rig.loader.finish(step % 2)
    assert set(states) == {"clear"}
    rig.send_markers(thousand_boxes(0))
    states = rig.states(1)
    assert "clear" not in states[25:]
    rig.loads = True
    assert rig.states(0.06)[-1] == "collision"


def test_another_mesh_file_is_unknown_at_once_and_a_rewritten_one_is_read_again():
    rig = clear_cell()
    for name in ("a", "b"):
        trimesh.creation.box((0.1,) * 3).export(f"{name}.stl")
        marker = crate(y=2, kind=Kind.MESH_RESOURCE, mesh_resource=f"{name}.stl", scale=(1, 1, 1))
        rig.send_markers(marker)
        assert rig.states(0.04) == ["unknown", "clear"]
    rig.send_markers(WIPE, marker._replace(pose=(0, 1, 0, 0, 0, 0, 1)))
    assert rig.states(0.04) == ["clear", "clear"]
    trimesh.creation.box((0.1, 9, 0.1)).export("b.stl")
    rig.send_markers(marker)
    assert rig.states(0.04)[-1] == "collision"


@pytest.mark.parametrize("rivals_word", [crate(y=5), WIPE], ids=["moves", "wipes"])
def test_two_publishers_that_keep_overruling_each_other(rivals_word):
    rig = clear_cell()
    rig.set_publishers("~/obstacles", "ab")
    for round_ in range(5):
        rig.send_markers(crate(), publisher="a")
        rig.tick()
        rig.send_markers(rivals_word, publisher="b")
        assert ("clear" in rig.states(0.2)) == (round_ == 0)  # once is no conflict
    assert rig.states(2)[-1] == "unknown"
    assert "two publishers (/a, /b)" in reasons(rig.tick())
    rig.send_markers(crate(y=5), publisher="b")
    assert rig.tick().state == "clear"


def test_a_lifetime_ignores_jumps_of_the_wall_clock_and_is_renewed():
    rig = clear_cell()
    rig.send_markers(crate(lifetime=SECOND))
    rig.tick()
    rig.wall += 3600 * SECOND
    assert set(rig.states(0.8)) == {"collision"}
    rig.send_markers(crate(lifetime=SECOND))
    assert set(rig.states(0.8)) == {"collision"}
    assert rig.states(0.4)[-1] == "clear"


def test_a_change_to_one_obstacle_touches_no_other(monkeypatch):
    from vertex_ray_collision.scene.builder import SceneBuilder

    rig, touched = clear_cell(), []
    rig.send_markers(*(crate(y=5 + i, id=i) for i in range(50)))
    rig.tick()
    for method, count in (("put", lambda _: 1), ("place", len)):
        real = getattr(SceneBuilder, method)
        monkeypatch.setattr(
            SceneBuilder, method, lambda s, *a, r=real, c=count: touched.append(c(a[0])) or r(s, *a)
        )
    rig.send_markers(crate(id=7))
    assert (rig.tick().colliding_pairs, sum(touched)) == ([("tool", "crate/7")], 1)


def test_two_publishers_that_seldom_wipe_each_other():
    rig, states = clear_cell(), []
    rig.set_publishers("~/obstacles", "ab")
    for _ in range(3):
        rig.send_markers(WIPE, crate(), publisher="a")
        rig.tick()
        rig.send_markers(WIPE, crate(y=5, ns="far"), publisher="b")
        states.append({rig.tick(0.2).state for _ in range(50)})
    assert states == [{"clear"}, {"unknown"}, {"unknown"}]


def test_a_dispute_ends_with_the_obstacles_lifetime():
    rig = clear_cell()
    rig.set_publishers("~/obstacles", "ab")
    for publisher, y in zip("abab", (5, 6, 5, 6), strict=True):
        rig.send_markers(crate(y=y, lifetime=SECOND), publisher=publisher)
    states = rig.states(1.1)
    assert (states[40], states[-1]) == ("unknown", "clear")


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


def test_a_marker_that_came_before_the_odometry_does_not_ride_on_the_base():
    rig = MonitorRig({"robot_description": ARM})
    rig.frames = {"tool": ("base", HERE)}
    rig.tick()
    rig.send_markers(crate(2, frame="tool", stamp=rig.now))
    assert rig.tick().state == "clear"
    rig.frames["base"] = "odom", HERE
    rig.tick()
    rig.frames["base"] = "odom", at(2)
    assert "clear" not in rig.states(1)


def test_a_stamped_marker_may_be_repeated_for_longer_than_tf_remembers():
    rig = driving_cell("map")
    marker, states = crate(2, frame="base", stamp=rig.now), []
    for _ in range(130):
        rig.send_markers(marker)
        states.append(rig.tick(0.1).state)
    rig.frames["base"] = "odom", at(2)
    assert (set(states), rig.tick().state) == ({"clear"}, "collision")


def test_a_tracker_with_ever_new_ids_cries_no_wolf():
    rig = clear_cell()
    for step in range(5):
        sizes = {10 * step + i: (0.3 + 0.01 * i + 0.001 * step,) * 3 for i in range(10)}
        rig.send_markers(
            WIPE, *(crate(y=5, id=i, kind=Kind.SPHERE, scale=s) for i, s in sizes.items())
        )
        assert rig.tick().state == "clear"
