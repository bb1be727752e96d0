"""A link that has only a visual is checked against obstacles, and adds no pair within the robot."""

import pytest
from support import at, cube, joint, link, names, urdf, written
from support.urdfs import as_visuals

from tools.monitor_rig import root_frames
from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:these links have no collision geometry")


def visual(name, *shapes):
    return as_visuals(link(name, *shapes))


# All links overlap. The gripper reaches to x = 0.3, and the others to 0.1.
ARM = urdf(
    link("base", cube(0.2)),
    visual("cover", cube(0.2)),
    link("wrist", cube(0.2)),
    visual("gripper", ('<box size="0.3 0.04 0.04"/>', "0.15 0 0")),
    joint("base", "cover"),
    joint("cover", "wrist"),
    joint("wrist", "gripper"),
)
WALL = {"box": [0.1, 1.0, 1.0], "frame": "base", "xyz": [0.3, 0.0, 0.0]}


def scene_of(**options):
    scene = Scene(Robot.load(ARM, **options))
    scene.add("part", Mesh.box(0.02), at(0.2), parent="gripper")
    return scene


def test_by_default_a_visual_meets_obstacles_and_adds_no_pair_within_the_robot():
    scene = scene_of()
    assert scene.pairs == scene_of(use_visuals=False).pairs
    assert not scene.check()
    scene.add("wall", Mesh.box(WALL["box"]), at(0.3))
    assert names(scene.check()) == [("gripper", "wall")]
    assert not scene.check({"to_gripper": 3})


def test_use_visuals_true_checks_a_visual_against_links_too_and_false_not_at_all():
    assert ("base", "gripper") in names(scene_of(use_visuals=True).check())
    assert "gripper" not in scene_of(use_visuals=False).names


@pytest.mark.parametrize("content", [None, "damaged"])
def test_a_visual_that_cannot_be_read_is_an_error_that_names_the_way_out(content):
    if content:
        written("cover.stl", content)
    text = urdf(visual("cover", '<mesh filename="cover.stl"/>'))
    with pytest.raises(VertexRayError, match=r"link 'cover'.*use_visuals is false.*cover\.stl"):
        Robot.load(text)
    assert Robot.load(text, use_visuals=False).link_names == ["cover"]


def test_the_command_line_checks_a_visual_against_obstacles(capsys):
    written("arm.urdf", ARM)
    written("cell.yaml", f"/**: {{ros__parameters: {{obstacles: {{wall: {WALL}}}}}}}")
    line = ["check", "arm.urdf", "--params", "cell.yaml"]
    assert main(line) == 1
    assert "depth: 0.050000 m between gripper and wall" in capsys.readouterr().out
    assert main([*line, "--joints", "to_gripper=3"]) == 0


def test_the_node_checks_a_visual_against_obstacles(rig):
    def turn_gripper(angle):
        rig.frames = root_frames(Robot.load(ARM), {"to_gripper": angle})

    turn_gripper(3)
    node = rig.start({"robot_description": ARM, "obstacles": {"wall": WALL}})
    node.reaches("clear")
    turn_gripper(0)
    node.reaches("collision", "gripper wall")
