"""Obstacles, parameters and robot descriptions that change while the real node runs."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Duration
from rcl_interfaces.srv import GetParameters
from rclpy.serialization import serialize_message
from std_msgs.msg import String
from support import BOX_STL, HERE, SLIDER, at, box, probe_scene
from support.live_cell import publisher_of_changes
from support.markers import array, obstacle
from support.programs import held_node
from visualization_msgs.msg import Marker, MarkerArray

from tools.rig import LATCHED, values_of
from vertex_ray_collision.wire.cdr import SECOND


@pytest.fixture
def node(rig):
    rig.frames = {"probe": ("world", HERE)}
    started = rig.start(probe_scene(clearance_limit=0.5))
    started.send = lambda *markers: obstacles.publish(array(*markers))
    obstacles = publisher_of_changes(started)
    started.reaches("clear")
    return started


def test_every_kind_of_obstacle_is_added_moved_and_deleted(node):
    vertices, faces = box(1)
    kinds = [
        {"kind": Marker.CUBE, "scale": (0.9, 0.2, 0.5)},
        {"kind": Marker.SPHERE, "scale": (0.9, 0.2, 0.5)},
        {"kind": Marker.CYLINDER, "scale": (0.9, 0.2, 0.5)},
        {"kind": Marker.MESH_RESOURCE, "scale": (1, 1, 1), "mesh_resource": BOX_STL.as_uri()},
        {
            "kind": Marker.TRIANGLE_LIST,
            "scale": (0.9, 0.2, 0.5),
            "points": vertices[faces].reshape(-1, 3),
        },
    ]
    for number, kind in enumerate(kinds):
        node.send(obstacle(id=number, xyz=(0, 0.25, 0), **kind))
        near = values_of(node.reaches("clear", f"probe box/{number}: near").status[1])
        assert float(near["distance"]) == pytest.approx(0.1, abs=1e-6)
        assert [float(near[key].split()[1]) for key in ("point_a", "point_b")] == [0.05, 0.15]
        before = len(node.statuses)
        node.send(
            obstacle(action=Marker.DELETEALL, ns=""), obstacle(id=number, xyz=(0, 0.14, 0), **kind)
        )
        node.reaches("collision", f"probe box/{number}")
        assert "unknown" not in [status.status[0].message for status in node.statuses[before:]]
        node.send(obstacle(id=number, action=Marker.DELETE))
        assert len(node.reaches("clear").status) == 1


def test_an_obstacle_follows_its_frame_and_expires(rig, node):
    rig.frames["tag"] = "world", at(0, 2)
    node.send(obstacle(frame="tag", xyz=(0, -2, 0)))
    node.reaches("collision")
    rig.frames["tag"] = "world", at(0, 3)
    node.reaches("clear")
    node.send(obstacle(lifetime=Duration(sec=1)))
    node.reaches("collision")
    assert len(node.reaches("clear").status) == 1


def test_only_the_namespace_carried_is_held_by_its_link(node):
    node.send(obstacle("seen", frame="probe"))
    node.reaches("collision", "probe seen/0")
    node.send(obstacle("carried", frame="probe"), obstacle("seen", action=Marker.DELETEALL))
    node.reaches("clear")
    node.send(obstacle("carried", frame="probe", scale=(2, 0.1, 0.1)))
    node.reaches("collision", "carried/0 wall")
    node.send(obstacle("carried", frame="world"))
    node.reaches("unknown", "must be a link")


def test_a_refused_replacement_loses_nothing(node):
    node.send(obstacle())
    node.reaches("collision")
    node.send(obstacle(xyz=(0, 5, 0), scale=(0, 0, 0)))
    node.reaches("collision", "refused")


def test_the_node_ticks_on_as_unknown_while_a_mesh_loads(rig):
    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene(), program=held_node("geometry.formats.isolated", "read"))
    obstacles = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    node.reaches("clear")
    trimesh.creation.icosphere(2).export("ball.obj")
    before = len(node.statuses)
    ball = obstacle(kind=Marker.MESH_RESOURCE, mesh_resource="ball.obj", scale=(0.5,) * 3)
    obstacles.publish(array(ball))
    for _ in range(3):
        node.reaches("unknown", "still loading")
    Path("go").touch()
    node.reaches("collision", "probe box/0")
    messages = [status.status[-1].message for status in node.statuses[before:]]
    first = messages.index("still loading")
    assert messages.count("still loading") >= 3
    assert set(messages[first:]) == {"still loading", "collision"}


def test_parameters_change_live_and_a_refused_change_leaves_the_old_value(rig, node):
    rig.frames["probe"] = "world", at(0.8)
    assert node.set("padding", 1).successful
    node.reaches("collision")
    for name, value in [
        ("padding", -1.0),
        ("padding", "much"),
        ("method", "best"),
        ("frame_prefix", "a"),
        ("ignore_pairs", ["a"]),
        ("robot_description", "<robot"),
    ]:
        result = node.set(name, value)
        assert (result.successful, bool(result.reason)) == (False, True)
    values = rig.call(
        GetParameters, f"{node.name}/get_parameters", names=["padding", "method"]
    ).values
    assert (values[0].integer_value, values[1].string_value) == (1, "complete")
    for name, value, state in [
        ("ignore_pairs", ["pro* wall"], "clear"),
        ("ignore_pairs", [], "collision"),
        ("padding", 0.0, "clear"),
    ]:
        assert node.set(name, value).successful
        node.reaches(state)

    node.send(obstacle(xyz=(0.8, 0.02, 0), scale=(0.002,) * 3))  # inside, where no ray goes
    node.reaches("collision")
    assert node.set("method", "inward").successful
    node.reaches("clear")
    assert node.set("rate", 2).successful
    node.catches_up()
    before, start = len(node.flags), rig.now()
    rig.until(lambda: len(node.flags) > before + 4)
    assert rig.now() - start > SECOND


def test_a_new_robot_description_replaces_the_robot_and_a_bad_one_does_not(rig):
    rig.frames = {"cube": ("rail", at(0.5)), "rail": ("world", HERE)}
    node = rig.start({"obstacles": probe_scene()["obstacles"]})
    descriptions = rig.publisher(String, "robot_description", LATCHED)
    large = SLIDER.replace("0.02", "1.0")
    for text, state, words in [
        (SLIDER, "clear", ""),
        (large, "collision", ""),
        ("<robot/>", "collision", "refused"),
        ("robot.urdf", "collision", "holds no XML"),
        (SLIDER, "clear", ""),
    ]:
        descriptions.publish(String(data=text))
        node.reaches(state, words)
    assert node.set("robot_description", large).successful
    assert len(node.reaches("collision").status) == 2


@pytest.mark.parametrize("swept", [True, False])
def test_a_cube_that_crosses_a_wall_between_two_ticks(rig, swept):
    rig.frames = {"cube": ("world", at(-0.3))}
    wall = {"box": [0.005, 1.0, 1.0], "frame": "world"}
    node = rig.start(
        {
            "links": {"cube": {"box": 0.02}},
            "obstacles": {"wall": wall},
            "swept": swept,
            "clearance_limit": 1,
        }
    )
    node.reaches("clear")
    flags, statuses = len(node.flags), len(node.statuses)
    rig.frames = {"cube": ("world", at(0.1))}
    rig.until(
        lambda: np.isclose(float(values_of(node.statuses[-1].status[0])["clearance"]), 0.0875)
    )
    node.reaches("clear")
    rig.until(lambda: sum(flag.data for flag in node.flags[flags:]) >= swept)
    assert sum(flag.data for flag in node.flags[flags:]) == swept
    hits = [
        values_of(s.status[1])
        for s in node.statuses[statuses:]
        if s.status[0].message == "collision"
    ]
    assert [float(hit["swept_fraction"]) for hit in hits] == [
        pytest.approx(0.2875 / 0.4, abs=1e-3)
    ] * swept


def test_a_flood_of_obstacles_is_unknown_until_it_is_worked_off(rig):
    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene())
    obstacles = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    far = serialize_message(array(*(obstacle(id=i, xyz=(0, 3, i)) for i in range(100))))
    assert node.set("rate", 2).successful  # so that the messages pile up however fast the node is
    for _ in range(40):
        obstacles.publish(far)
    obstacles.publish(array(obstacle("last")))
    node.reaches("collision", "probe last/0")
    assert any("still waiting" in status.status[-1].message for status in node.statuses)
