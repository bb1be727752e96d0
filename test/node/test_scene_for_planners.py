"""CollisionNode.scene(), in the test's own process and in the OMPL example."""

import sys

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.parameter import Parameter
from support import GANTRY, HERE, ROOT, SLIDER, at

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.ros.node import CollisionNode


def test_the_scene_is_the_callers_own_and_there_is_none_while_unknown(rig):
    given = {"robot_description": SLIDER, "obstacles.wall.box": [0.1, 1.0, 1.0]}
    node = CollisionNode(
        context=rig.node.context,
        cli_args=rig.ros_arguments(),
        parameter_overrides=[Parameter(name, value=value) for name, value in given.items()],
    )

    def scene_or_reason():
        try:
            return node.scene()
        except VertexRayError as error:
            return str(error)

    def next_of(kind):
        return rig.until(lambda: isinstance(found := scene_or_reason(), kind) and [found])[0]

    try:
        assert "not known" in scene_or_reason()
        rig.frames = {"cube": ("rail", at(0.25)), "wall": ("rail", at(1))}
        scene = next_of(Scene)
        assert scene.joints == pytest.approx([0.25])
        assert scene.check_motion([0.25], [2.0]).names == ("cube", "wall")
        scene.remove("wall")
        rig.frames["cube"] = "rail", at(1)
        rig.until(lambda: next_of(Scene).check().colliding)
        assert scene.joints == pytest.approx([0.25])
        del rig.frames["wall"]
        rig.until(lambda: "'wall' is stale" in next_of(str))
    finally:
        node.destroy_node()


def test_the_example_plans_around_an_obstacle_on_tf(rig):
    pytest.importorskip("ompl")
    rig.frames = {
        "carriage": ("rail", HERE),
        "cube": ("carriage", at(0.1)),
        "pane": ("rail", at(1)),
    }
    parameters = {"robot_description": GANTRY, "obstacles": {"pane": {"box": [0.001, 3.0, 1.0]}}}
    program = [sys.executable, str(ROOT / "examples" / "plan_in_live_scene.py"), "0", "2"]
    example = rig.launch(parameters, program=program)
    rig.until(lambda: example.popen.poll() is not None)
    assert example.popen.returncode == 0, example.log

    path, scene = np.loadtxt("path.csv", delimiter=","), Scene(Robot.load(GANTRY))
    scene.add("pane", Mesh.box((0.001, 3, 1)), at(1))
    np.testing.assert_allclose(path[[0, -1]], [[0, 0.1], [0, 2]], atol=1e-9)
    dense = np.linspace(path[:-1], path[1:], 3000).reshape(-1, 2)
    assert not scene.check_configurations(dense).any()
