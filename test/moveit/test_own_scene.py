"""`planning_scene: own` on the monitor: what the recorded scenarios leave out."""

import pytest

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")

import numpy as np
from rclpy.serialization import serialize_message
from support import at, mutated, ring
from support.moveit import (
    BENT,
    CRATE,
    CRATE_PAIRS,
    RECORDED,
    SCENARIOS,
    START,
    UPRIGHT,
    SceneRig,
    frames_at,
    removal,
)

from tools.monitor_rig import string_message
from tools.moveit_messages import APPEND, KINDS, MOVE, build, mesh, position, solid
from vertex_ray_collision.inputs.messages import LateStart, Loss

OBJECT, ATTACHED, SCENE = "collision_object", "attached_collision_object", "planning_scene"


def matrix(*allowed, **defaults):
    """A diff whose matrix allows these pairs beside the SRDF's."""
    start = START["allowed_collision_matrix"]
    names, rows = start["entry_names"], [row["enabled"] for row in start["entry_values"]]
    pairs = {(a, b) for a, row in zip(names, rows) for b, value in zip(names, row) if value}  # noqa: B905
    pairs |= {*allowed, *(pair[::-1] for pair in allowed)}
    names = sorted({name for pair in pairs for name in pair})
    values = [{"enabled": [(a, b) in pairs for b in names]} for a in names]
    fields = {"default_entry_names": list(defaults), "default_entry_values": [*defaults.values()]}
    fields |= {"entry_names": names, "entry_values": values}
    return {"is_diff": True, "allowed_collision_matrix": fields}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"header": {"frame_id": "nowhere"}}, "frame 'nowhere'"),
        ({"header": {}}, "frame_id is empty"),
        ({"pose": position(np.nan)}, "NaN"),
        ({"primitives": [], "primitive_poses": []}, "no shapes"),
        ({"primitives": [{"type": 1, "dimensions": [1, -1, 1]}]}, "a box has the dimensions"),
        ({"primitives": [{"type": 9}]}, "no type of SolidPrimitive"),
        ({"primitives": [{"type": 5, "dimensions": [1]}]}, "polygon has 0 corners"),
        ({"meshes": [{}]}, "triangle"),
        ({"meshes": [{"triangles": [{"vertex_indices": [0, 1, 2]}], "vertices": [{}]}]}, "vertex"),
        ({"planes": [{"coef": [0, 0, 0, 1]}]}, "give it a normal"),
        ({"subframe_poses": [{}]}, "more subframe poses"),
        ({"operation": MOVE}, "no such object"),
        ({"operation": 7}, "operation 7"),
    ],
)
@pytest.mark.parametrize("cure", [removal("crate"), removal(""), CRATE])
def test_what_moveit_would_drop_is_unknown_until_it_is_replaced_or_removed(change, words, cure):
    rig = SceneRig()
    assert rig.publish(OBJECT, CRATE | change).state == "unknown"
    assert "'crate'" in rig.why()
    assert words in rig.why()
    assert rig.pairs_at(UPRIGHT) is None
    assert rig.publish(OBJECT, cure).state == "clear"


def test_a_fault_goes_with_its_object_through_a_grasp_and_a_release():
    rig = SceneRig()
    rig.publish(OBJECT, CRATE)
    rig.publish(OBJECT, CRATE | {"operation": APPEND, "header": {"frame_id": "nowhere"}})
    assert rig.publish(ATTACHED, {"link_name": "hand", "object": {"id": "crate"}}).causes
    assert rig.publish(ATTACHED, {"object": removal("crate")}).causes
    assert rig.publish(OBJECT, removal("crate")).state == "clear"


def test_a_failed_grasp_is_not_cured_by_the_removal_that_comes_with_it():
    rig = SceneRig()
    state = {"is_diff": True, "attached_collision_objects": [{"link_name": "hnd", "object": CRATE}]}
    world = {"collision_objects": [removal("crate")]}
    rig.publish(SCENE, {"is_diff": True, "robot_state": state, "world": world})
    assert "did you mean 'hand'" in rig.why()
    assert rig.publish(ATTACHED, {"object": removal("crate")}).state == "clear"


def test_an_append_that_drops_a_world_object_is_unknown():
    rig = SceneRig()
    rig.publish(OBJECT, CRATE)
    rig.publish(ATTACHED, {"link_name": "hand", "object": CRATE | {"operation": APPEND}})
    assert "drops the world object" in rig.why()


def test_tf_outranks_a_fixed_frame_except_in_that_frames_own_message():
    rig, on_cart = SceneRig(), CRATE | {"header": {"frame_id": "cart"}}
    rig.frames["cart"] = "base", at(0)
    away = {"translation": {"x": 5}}
    cart = {"header": {"frame_id": "cart"}, "child_frame_id": "base", "transform": away}
    world = {"collision_objects": [on_cart]}
    rig.publish(SCENE, {"is_diff": True, "fixed_frame_transforms": [cart], "world": world})
    assert rig.pairs_at(BENT) == []
    rig.publish(OBJECT, on_cart)
    assert rig.pairs_at(BENT) == CRATE_PAIRS


def test_a_subframes_name_may_hold_a_slash():
    rig = SceneRig()
    subframe = {"subframe_names": ["x/y"], "subframe_poses": [position(-5)]}
    rig.publish(OBJECT, solid("a/b", [0.1] * 3, (5, 0, 0), "base") | subframe)
    rig.publish(OBJECT, CRATE | {"header": {"frame_id": "a/b/x/y"}})
    assert rig.pairs_at(BENT) == CRATE_PAIRS


def test_messages_in_an_unknown_frame_wait_for_it_side_by_side():
    rig = SceneRig()
    rig.states(2, lambda: rig.queue(OBJECT, CRATE | {"header": {"frame_id": "nowhere"}}))
    rig.queue(OBJECT, CRATE)
    assert rig.states(0.6)[-1] == "clear"


def test_removing_what_is_not_there_is_harmless():
    rig = SceneRig()
    assert rig.publish(OBJECT, removal("ghost")).state == "clear"
    assert rig.publish(ATTACHED, {"object": removal("ghost")}).state == "clear"


def test_a_concave_prism_leaves_its_notch_free():
    corners = [(-1, -1), (1, -1), (1, 1), (0.5, 1), (0.5, -0.5), (-0.5, -0.5), (-0.5, 1), (-1, 1)]
    polygon = {"points": [{"x": x / 5, "y": y / 5} for x, y in corners]}
    prism = {"primitives": [{"type": 5, "dimensions": [0.1], "polygon": polygon}]}
    rig = SceneRig()
    assert rig.publish(OBJECT, CRATE | prism | {"pose": position(0, 0, 0.7)}).state == "clear"

    rig.publish(OBJECT, CRATE | prism | {"pose": position(0.15, 0, 0.7)})
    assert rig.pairs_at(UPRIGHT) == CRATE_PAIRS


def test_a_tf_frame_is_resolved_once_and_may_come_a_little_late():
    rig = SceneRig()
    rig.queue(OBJECT, solid("crate", [0.1] * 3, (0, 0, 0.24), "bench"))
    assert rig.tick().state == "unknown"
    rig.frames["bench"] = "base", at(0.45)
    assert rig.settle().state == "clear"
    rig.frames["bench"] = "base", at(5)
    rig.tick()
    assert rig.pairs_at(BENT) == CRATE_PAIRS


def test_the_nodes_own_rules_come_last_and_its_own_obstacles_ignore_the_defaults():
    post = {"box": [0.1] * 3, "frame": "base", "xyz": [0.45, 0.0, 0.24]}
    rig = SceneRig(obstacles={"post": post}, pair_padding=["hand later 0.1"])
    rig.publish(OBJECT, CRATE)
    rig.publish(SCENE, matrix(fore=True))
    assert rig.pairs_at(BENT) == [["fore", "post"]]
    rig.publish(SCENE, {"is_diff": False})
    assert ["base", "column"] in rig.pairs_at(UPRIGHT)
    rig.set(ignore_pairs=["base column"])
    assert ["base", "column"] not in rig.pairs_at(UPRIGHT)
    rig.set(self_collision=False)
    assert rig.tick().state == "clear"


@pytest.mark.parametrize("id", ["*", "f[o]re", "fore", ""])
def test_an_id_is_no_glob_and_may_be_a_links_name(id):
    rig = SceneRig()
    rig.publish(OBJECT, CRATE)
    rig.publish(SCENE, matrix((id, "upper"), ("*", "fore")))
    assert rig.pairs_at(BENT) == CRATE_PAIRS
    rig.publish(OBJECT, solid(id, [0.05] * 3, (0.56, 0, 0.24), "base"))
    assert CRATE_PAIRS[0] in rig.pairs_at(BENT)
    assert (sorted([id, "fore"]) in rig.pairs_at(BENT)) == (id != "*")


def test_a_large_mesh_is_built_beside_the_ticks_and_only_once():
    rig, hoop = SceneRig(), mesh("hoop", ring(0.5, 0.05, 100, 24), (0, 0, 0.24), "base")
    rig.loads = False
    rig.queue(OBJECT, hoop)
    assert set(rig.states(0.4)[13:]) == {"unknown"}  # for a quarter second it is on its way
    assert "still loading a message" in rig.why()
    for _ in ("read", "applied"):
        rig.loader.finish()
        assert rig.tick().state == "unknown"
    assert "still loading hoop" in rig.why()
    rig.loader.finish()
    assert rig.tick().state == "clear"
    rig.loads = True
    rig.queue(SCENE, START | {"world": {"collision_objects": [hoop]}})
    rig.queue(ATTACHED, {"link_name": "hand", "object": {"id": "hoop"}})
    assert set(rig.states(0.4)) == {"clear"}
    assert rig.tick().snapshot.body("hoop").holder == "hand"


def test_many_objects_take_several_ticks_and_none_is_clear_before_the_last():
    far = [solid(f"box {i}", [0.1] * 3, (5, i, 0), "base") for i in range(500)]
    inside = solid("last", [0.1] * 3, (0, 0, 0.65), "base")
    rig = SceneRig()
    rig.queue(SCENE, {"is_diff": True, "world": {"collision_objects": [*far, inside]}})
    states = rig.states(0.4)[2:]  # by then it has been read
    assert (states[0], states[-1]) == ("unknown", "collision")
    assert "clear" not in states


@pytest.mark.parametrize("apart", [False, True])
def test_messages_on_different_topics_apply_in_the_order_in_which_they_were_sent(apart):
    rig = SceneRig()
    rig.queue(OBJECT, CRATE, sent=rig.wall + 2)
    if apart:
        rig.tick()
    rig.queue(SCENE, START, sent=rig.wall - 20_000_000 * apart + 1)
    rig.settle()
    assert rig.pairs_at(BENT) == CRATE_PAIRS


@pytest.mark.parametrize("topic", [OBJECT, ATTACHED, SCENE])
def test_a_lost_or_unreadable_message_is_unknown_until_a_full_scene(topic):
    rig = SceneRig()
    for fault in (lambda: rig.inputs.append(Loss(topic, "lost")), lambda: rig.send(topic, b"\0\1")):
        fault()
        assert rig.publish(OBJECT, CRATE).state == "unknown"
        assert "send a full scene" in rig.why()
        stateless = rig.publish(SCENE, START | {"robot_state": {}})  # it keeps what is attached
        assert stateless.state == ("clear" if topic == OBJECT else "unknown")
        assert rig.publish(SCENE, START).state == "clear"


@pytest.mark.parametrize("is_noticed_late", [False, True])
def test_an_emptied_world_does_not_make_up_for_a_loss_that_may_be_attached(is_noticed_late):
    rig = SceneRig()
    rig.publish(OBJECT, CRATE)
    steps = [
        lambda: rig.inputs.append(Loss(OBJECT, "lost")),
        lambda: rig.publish(ATTACHED, {"link_name": "hand", "object": {"id": "crate"}}),
    ]
    for step in steps[::-1] if is_noticed_late else steps:
        step()
    assert rig.publish(OBJECT, removal("")).state == "unknown"
    assert rig.publish(SCENE, START | {"robot_state": {}}).state == "unknown"
    assert rig.publish(SCENE, START).state == "clear"


@pytest.mark.parametrize(("topic", "fields"), [(OBJECT, CRATE), (SCENE, START)])
def test_a_missed_start_is_unknown_until_a_repeat_or_a_full_scene(topic, fields):
    rig = SceneRig()
    rig.inputs.append(LateStart(OBJECT, "a publisher sent messages before it had found the node"))
    assert rig.publish(OBJECT, CRATE).state == "unknown"
    assert rig.publish(OBJECT, CRATE | {"id": "another"}).state == "unknown"
    assert "repeat its objects" in rig.why()
    assert rig.publish(topic, fields).state == "clear"


def test_an_object_that_is_repeated_elsewhere_does_not_make_up_for_a_missed_start():
    rig = SceneRig()
    rig.inputs.append(LateStart(OBJECT, "a publisher sent messages before it had found the node"))
    for x in range(5, 10):
        assert rig.publish(OBJECT, CRATE | {"pose": position(x)}).state == "unknown"


def test_a_stream_of_small_meshes_stays_clear():
    rig, hoop = SceneRig(), ring(0.5, 0.05, 50, 12)
    for x in range(5, 15):
        rig.queue(OBJECT, mesh("hoop", hoop, (x, 0, 0), "base"))
        assert set(rig.states(0.1)) == {"clear"}
        assert rig.tick().snapshot.pose("hoop")[0, 3] == x


def test_damaged_messages_never_break_the_monitor():
    random, rig = np.random.default_rng(0), SceneRig()
    sent = [next(iter(step.items())) for steps in SCENARIOS.values() for step in steps]
    for topic, fields in sent:
        if topic in KINDS:
            rig.send(topic, mutated(serialize_message(build(KINDS[topic], fields)), random))
            rig.tick(0.6)
            assert "please report" not in rig.why()


def test_the_srdf_may_come_on_its_topic_and_without_one_the_nodes_pairs_hold():
    rig = SceneRig(robot_description_semantic="")
    assert rig.tick().state == "clear"
    rig.set_publishers("robot_description_semantic", "ab")
    assert "has sent nothing yet" in rig.why()
    rig.send("robot_description_semantic", string_message(RECORDED["srdf"]), "a")
    assert rig.tick().state == "clear"
    assert "gripper" in rig.monitor.state().scene().robot.groups
    rig.send("robot_description_semantic", string_message("<robot name='x'/>"), "b")
    assert "(/a, /b) differ" in rig.why()


def test_objects_stay_in_the_planning_frame_of_a_mobile_robot():
    rig = SceneRig(robot_description_semantic=RECORDED["srdf"].replace('"fixed"', '"planar"'))
    rig.frames = frames_at(BENT) | {"base": ("world", at(-1))}
    assert rig.publish(OBJECT, CRATE | {"header": {"frame_id": "world"}}).state == "clear"
    at_origin = {"joint_names": ["anchor"], "transforms": [{}]}
    assert rig.pairs_at({}, multi_dof_joint_state=at_origin) == CRATE_PAIRS
    rig.frames["base"] = "world", at(0)
    assert rig.tick().colliding_pairs == [("fore", "crate")]
