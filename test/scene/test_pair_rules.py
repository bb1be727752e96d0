"""Which pairs are checked: the defaults, the SRDF, and rules by name."""

import pytest
from support import at, cube, joint, link, urdf

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError, VertexRayWarning

# base and its two fixed covers; then a hinge without geometry, an arm and a hand.
ROBOT = urdf(
    *(link(name, cube(1)) for name in ("base", "left", "right", "arm", "hand")),
    link("hinge"),
    link("tool"),
    joint("base", "left", "fixed"),
    joint("base", "right", "fixed"),
    joint("base", "hinge"),
    joint("hinge", "arm"),
    joint("arm", "hand"),
    joint("hand", "tool", "fixed"),
)
SELF_PAIRS = {("base", "hand"), ("left", "hand"), ("right", "hand")}
BOX = Mesh.box(1)


def pairs_with(*entries):
    return set(Scene(Robot.load(ROBOT, urdf(*entries))).pairs)


def test_rigidly_joined_and_adjacent_links_are_not_checked():
    assert set(Scene(Robot.load(ROBOT)).pairs) == SELF_PAIRS


def test_two_branches_from_an_empty_link_are_checked():
    text = urdf(
        link("hub"), link("a", cube(1)), link("b", cube(1)), joint("hub", "a"), joint("hub", "b")
    )
    assert Scene(Robot.load(text)).pairs == [("a", "b")]


def test_srdf_disables_enables_and_exempts():
    disable = '<disable_collisions link1=" hand " link2="left" reason="Never"/>'
    enable = '<enable_collisions link1="left" link2="hand"/>'
    assert pairs_with(disable) == pairs_with(disable, enable) == SELF_PAIRS - {("left", "hand")}
    assert pairs_with(enable, '<disable_default_collisions link="hand"/>') == {("left", "hand")}
    assert pairs_with('<enable_collisions link1="hand" link2="arm"/>') == SELF_PAIRS | {
        ("arm", "hand")
    }
    with pytest.warns(VertexRayWarning, match="elbow"):
        assert pairs_with('<disable_collisions link1="elbow" link2="hand"/>') == SELF_PAIRS


def test_obstacles_meet_every_link_but_not_each_other():
    scene = Scene(Robot.load(ROBOT), self_collision=False)
    scene.add("table", BOX)
    scene.add("cup", BOX)
    assert set(scene.pairs) == {(a, b) for a in scene.robot.elements for b in ("table", "cup")}
    scene.include("cup", "table")
    assert ("table", "cup") in [contact.names for contact in scene.check().contacts]


def test_a_carried_object_is_joined_to_its_link_and_meets_obstacles():
    scene = Scene(Robot.load(ROBOT))
    scene.add("table", BOX)
    scene.add("part", BOX, at(3), parent="tool")
    partners = {a if b == "part" else b for a, b in scene.pairs if "part" in (a, b)}
    assert partners == {"base", "left", "right", "table"}


def test_later_rules_win_and_globs_reach_later_bodies():
    scene = Scene(Robot.load(ROBOT))
    scene.ignore("*", "*")
    scene.include("hand", "box_*")
    scene.add("box_1", BOX)
    scene.add("box_2", BOX)
    scene.ignore("box_2", "h*")
    assert scene.pairs == [("hand", "box_1")]
    with pytest.raises(VertexRayError, match="did you mean 'hand'"):
        scene.include("hnad", "box_1")
