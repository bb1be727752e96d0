"""xacro arguments and glTF files on the running node."""

from pathlib import Path

import pytest
import trimesh

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from support import CASES, at, probe_scene
from support.markers import array, obstacle
from visualization_msgs.msg import Marker, MarkerArray

from vertex_ray_collision.geometry.sources import rviz_turns_gltf


def test_xacro_arguments_shape_the_robot_and_change_live(rig):
    wall = {"box": [0.1, 1.0, 1.0], "frame": "a", "xyz": [1.0, 0.0, 0.0]}
    path = CASES / "files" / "needs_argument.urdf.xacro"
    node = rig.start(
        {"robot_description": str(path), "xacro_args": ["side:=2"], "obstacles": {"wall": wall}}
    )
    node.reaches("collision", "a wall")
    assert node.set("xacro_args", "side:=2 side:=1").successful
    node.reaches("clear")
    assert "name:=value" in node.set("xacro_args", ["side=2"]).reason
    assert "side:=VALUE" in node.set("xacro_args", ["other:=2"]).reason


def write_bar(length):
    """A bar along the file's y. Only the .bin files of an existing export are written again."""
    scene = trimesh.Scene(trimesh.creation.box([0.1, length, 0.1]))
    for name, content in trimesh.exchange.gltf.export_gltf(scene).items():
        if name.endswith(".bin") or not Path(name).exists():
            Path(name).write_bytes(content)
    return Path("model.gltf").absolute().as_uri()


@pytest.mark.parametrize(
    ("parameters", "where"),
    [({}, (0, 0.5, 0)), ({"y_up": True}, (0, 0, 0.5))],
    ids=["auto", "true"],
)
def test_a_gltf_marker_lies_as_told_and_follows_its_buffer(rig, parameters, where):
    if not parameters and rviz_turns_gltf():
        where = (0, 0, 0.5)
    rig.frames = {"probe": ("world", at(*where))}
    node = rig.start(probe_scene(**parameters))
    obstacles = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    node.reaches("clear")
    for length, state in ((2, "collision"), (0.2, "clear")):
        bar = obstacle(kind=Marker.MESH_RESOURCE, scale=(1, 1, 1), mesh_resource=write_bar(length))
        obstacles.publish(array(bar))
        node.reaches(state)
