"""The answers of check_state_validity, on the monitor."""

import re

import pytest

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")

import numpy as np
from support import at
from support.moveit import BENT, CRATE, CRATE_PAIRS, RECORDED, UPRIGHT, SceneRig, removal

from tools.moveit_messages import MOVE, solid, validity_request
from vertex_ray_collision.moveit import validity

LID = solid("lid", [0.4, 0.4, 0.1], (0, 0, 1.2), "base")  # its underside is at z = 1.15
ROD = {"link_name": "hand", "object": solid("rod", [0.005, 0.005, 0.2], (0, 0, 0.23), "hand")}


@pytest.fixture
def monitor():
    started = SceneRig(fixed_frame="map")
    started.frames["base"] = "map", at(3, 4, 5, (0.1, 0.2, 0.3))
    started.publish("collision_object", LID)
    return started


@pytest.mark.parametrize("padding", [0.0, 0.02])
def test_a_contact_is_in_the_planning_frame(monitor, padding, monkeypatch):
    monkeypatch.setattr(validity, "_DEPTH_TIMEOUT", np.inf)  # or a stall would leave the depth out
    padded = {"is_diff": True, "link_padding": [{"link_name": "hand", "padding": padding}]}
    monitor.publish("planning_scene", padded)
    found = monitor.answer(validity_request(UPRIGHT, attached_collision_objects=[ROD]))
    (contact,) = found.contacts
    assert (found.frame, found.valid, found.doubt) == ("base", False, "")
    assert (contact.ids, contact.types) == (("rod", "lid"), (2, 1))
    assert contact.depth == pytest.approx(0.01 + padding)
    np.testing.assert_allclose(contact.normal, [0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(contact.position, [0, 0, 1.155], atol=0.003)
    assert monitor.pairs_at(UPRIGHT) == []  # the request left nothing behind


def test_a_request_replaces_or_removes_attached_objects(monitor):
    monitor.publish("attached_collision_object", ROD)
    assert monitor.pairs_at(UPRIGHT) == monitor.pairs_at({}, is_diff=False) == [["lid", "rod"]]
    assert monitor.pairs_at(UPRIGHT, group="gripper") == []
    assert monitor.pairs_at(UPRIGHT, is_diff=False) == []
    dropped = {"object": removal("rod")}
    assert monitor.pairs_at(UPRIGHT, attached_collision_objects=[dropped]) == []
    in_palm = ROD | {"object": solid("rod", [0.005] * 3, (0, 0, 0.025), "hand")}
    assert monitor.pairs_at(UPRIGHT, attached_collision_objects=[in_palm]) == [["hand", "rod"]]
    in_palm["touch_links"] = ["hand"]
    assert monitor.pairs_at(UPRIGHT, attached_collision_objects=[in_palm]) == []


def test_an_object_in_another_frame_is_attached_at_the_requests_joint_values(monitor):
    in_lid = ROD | {"object": solid("rod", [0.01] * 3, (0, 0, 0), "lid")}
    assert monitor.pairs_at(BENT, attached_collision_objects=[in_lid]) == [["lid", "rod"]]


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"joint_state": {"name": ["elbw"], "position": [0]}}, "did you mean 'elbow'"),
        ({"joint_state": {"name": ["elbow"], "position": [np.nan]}}, "NaN"),
        ({"joint_state": {"name": ["elbow"]}}, "one position for each"),
        ({"joint_state": {"position": [1]}}, "one position for each"),
        ({"joint_state": {"name": ["elbow"] * 2, "position": [0, 1]}}, "twice"),
        ({"multi_dof_joint_state": {"joint_names": ["odom"], "transforms": [{}]}}, "'odom'"),
        ({"attached_collision_objects": [ROD | {"link_name": "hnd"}]}, "did you mean 'hand'"),
        ({"attached_collision_objects": [ROD | {"object": {"id": "lid"}}]}, "no shapes"),
        ({"attached_collision_objects": [{"object": {"operation": MOVE}}]}, "ADD or REMOVE"),
        (
            {"attached_collision_objects": [ROD | {"object": solid("a", [1], (9, 0, 0), "hand")}]},
            "a box has the dimensions",
        ),
    ],
)
def test_a_request_that_cannot_be_checked_is_not_valid(monitor, state, words):
    found = monitor.answer(validity_request(UPRIGHT, **state))
    assert not found.valid
    assert words in found.doubt


def test_only_the_joints_that_are_left_out_need_tf():
    monitor = SceneRig("none")
    monitor.frames = {}
    monitor.tick()
    assert monitor.pairs_at(UPRIGHT, attached_collision_objects=[ROD]) == []
    assert "leaves out shoulder" in monitor.answer(validity_request({"turn": 0})).doubt


def test_known_contacts_are_given_while_the_scene_is_in_doubt(monitor):
    monitor.publish("attached_collision_object", ROD)
    monitor.publish("collision_object", solid("lost", [1] * 3, (0, 0, 0), "nowhere"))
    found = monitor.answer(validity_request(UPRIGHT))
    assert [contact.ids for contact in found.contacts] == [("rod", "lid")]
    assert "nowhere" in found.doubt


@pytest.mark.parametrize(
    "entries",
    [
        "",
        '<link name="fre"/>',
        '<chain base_link="base" tip_link="tol"/>',
        '<joint name="grip"/><joint name="elbw"/>',
        '<group name="gripper"/><group name="amr"/>',
        '<group name="inner"/></group><group name="inner"><joint name="grip"/><link name="fre"/>',
    ],
)
def test_a_group_that_is_empty_or_has_a_typo_means_the_whole_robot(entries):
    arm = '<group name="arm">'
    srdf = RECORDED["srdf"].replace(arm, f'<group name="odd">{entries}</group>{arm}')
    monitor = SceneRig(robot_description_semantic=srdf)
    monitor.publish("collision_object", CRATE)
    assert monitor.pairs_at(BENT, group="gripper") == []
    assert monitor.pairs_at(BENT, group="odd") == CRATE_PAIRS


@pytest.mark.parametrize("mode", ["own", "none"])
def test_a_requests_object_is_checked_against_a_body_that_rides_on_its_link(mode):
    monitor = SceneRig(mode, links={"camera": {"box": [0.04] * 3}})
    monitor.frames["camera"] = "hand", at(0, 0, 0.23)
    monitor.tick()
    assert monitor.pairs_at(UPRIGHT) == []
    assert monitor.pairs_at(UPRIGHT, attached_collision_objects=[ROD]) == [["camera", "rod"]]


@pytest.mark.parametrize("x", [0.0, 3.0])
def test_an_obstacle_on_a_mobile_base_drives_with_it(x):
    drive = '<virtual_joint name="drive" type="planar" parent_frame="odom" child_link="base"/>'
    srdf = re.sub("<virtual_joint[^>]*>", drive, RECORDED["srdf"])
    mast = {"box": [0.1] * 3, "frame": "base", "xyz": [0.45, 0.0, 0.24]}
    monitor = SceneRig("none", robot_description_semantic=srdf, obstacles={"mast": mast})
    monitor.frames["base"] = "odom", at()
    monitor.tick()
    place = {"joint_names": ["drive"], "transforms": [{"translation": {"x": x}}]}
    assert monitor.pairs_at(UPRIGHT, multi_dof_joint_state=place) == []
    assert ["fore", "mast"] in monitor.pairs_at(BENT, multi_dof_joint_state=place)
