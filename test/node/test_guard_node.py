"""The guard in the real node, over DDS, in front of a simulated forward controller."""

import re
import signal
import sys

import numpy as np
import pytest
import yaml
from support import ROOT, at, guarded

from vertex_ray_collision import Mesh, Robot, Scene
from vertex_ray_collision.demo.scenes import DATA
from vertex_ray_collision.wire import joints

# The machine may be busy, so the simulated robot may be very late.
PATIENT = {"latency": 0.15, "max_deviation": 0.05, "timeout": 0.1, "joint_states_timeout": 0.3}
DOWN, UP = [-1.0, 0.3, 0.0], [1.0, -0.3, 0.0]
FAILS_WITH_A_FILE = """
import os, sys
from vertex_ray_collision.control.session import Session
from vertex_ray_collision.ros.main import main
def wanted(*arguments, real=Session.wanted):
    return 1 / 0 if os.path.exists("fail") else real(*arguments)
Session.wanted = wanted
sys.exit(main())
"""


def start(rig, program=None, **guard):
    from tools.guard_rig import NODE, GuardRig

    parameters = guarded.parameters(**PATIENT, command_timeout=0.3, **guard)
    return GuardRig(rig, parameters, guarded.START, guarded.frames, program or NODE)


def dive(cell):
    """Returns while the cube is on its way down, as fast as the guard lets it."""
    cell.command = UP
    cell.rig.until(lambda: cell.robot.q[0] > 0.3)
    cell.command = DOWN
    cell.rig.until(lambda: cell.robot.q[0] < min(0.29, cell.qs[-3][0]))


@pytest.mark.parametrize("output", ["position", "velocity"])
def test_every_fault_ends_at_rest_without_contact(rig, output, tmp_path):
    cell = start(rig, [sys.executable, "-c", FAILS_WITH_A_FILE], input="velocity", output=output)
    faults = [
        (cell, "command", None, "no command"),
        (cell, "command", [1.0], "it has 1 numbers"),
        (cell, "command", [np.nan] * 3, "NaN"),
        (cell, "sends_states", False, "joint_states is stale"),
        (cell, "sends_tf", False, "the scene is unknown"),
    ]
    for owner, name, value, words in faults:
        dive(cell)
        before = getattr(owner, name)
        setattr(owner, name, value)
        cell.reaches("stopped", words)
        cell.comes_to_rest()
        setattr(owner, name, before)

    dive(cell)
    (tmp_path / "fail").touch()
    cell.reaches("stopped", "ZeroDivisionError")
    cell.comes_to_rest()
    (tmp_path / "fail").unlink()

    dive(cell)
    cell.process.popen.send_signal(signal.SIGINT)
    cell.reaches("stopped", "shutting down")
    rig.until(lambda: cell.process.popen.poll() is not None)
    cell.comes_to_rest()
    assert cell.process.popen.returncode == 0
    # A velocity goes on acting while a busy machine keeps the node from sending the next.
    longest_gap = np.diff([time for time, _ in cell.outputs]).max()
    if output == "position" or longest_gap <= PATIENT["latency"]:
        assert np.array(cell.qs)[:, 0].min() > 0.005
    if output == "position":
        sent = np.array([numbers for _, numbers in cell.outputs])
        assert sent[0].tolist() == guarded.START.tolist()
        assert np.abs(np.diff(sent, 2, axis=0)).max() <= 5 / 250**2 * 1.001


def test_it_follows_positions_slides_and_stops_a_robot_that_strays(rig):
    from visualization_msgs.msg import MarkerArray

    cell = start(rig)
    drawn = rig.watch(MarkerArray, "vertex_ray_collision/guard/markers")
    cell.command = [-0.5, 0.2, 0.0]
    rig.until(lambda: np.abs(cell.robot.q - [0.01, 0.2, 0]).max() < 1e-3)
    assert cell.reaches("stopped", "near").status[1].name == "tool table"
    rig.until(lambda: drawn and any(m.ns == "limits" and m.points for m in drawn[-1].markers))
    cell.command = [0.1, 0.1, 0.1]
    rig.until(lambda: np.abs(cell.robot.q - 0.1).max() < 1e-9)

    cell.robot.is_blocked, cell.command = True, [2.0, 0.1, 0.1]
    cell.reaches("stopped", "strays")
    rig.wait(0.5)
    assert cell.outputs[-1][1][0] < 0.6
    rig.until(lambda: "the guard holds the robot: the robot strays" in cell.process.log)


def test_the_manuals_recipe_keeps_the_arm_off_the_table(rig):
    from tools.guard_rig import GuardRig

    page = (ROOT / "docs" / "guard.md").read_text()
    parameters = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    parameters = parameters["/**"]["ros__parameters"]
    parameters["robot_description"] = str(DATA / parameters["robot_description"])
    parameters["guard"] |= PATIENT
    robot = Robot.load(parameters["robot_description"])

    def frames(q):
        return {name: ("base", p) for name, p in robot.link_poses(q).items() if name != "base"}

    cell = GuardRig(rig, parameters, np.array([0, 0.9, 1.0, 0.5]), frames)
    cell.command = yaml.safe_load(re.search(r"'(\{data: .*\})'", page)[1])["data"]
    assert cell.reaches("limited", "near").status[1].name == "hand table"
    rig.wait(1)
    scene = Scene(robot)
    scene.add("table", Mesh.box((1.6, 1.6, 0.05)), at(z=-0.026))
    scene.ignore("base", "table")
    assert scene.is_colliding(cell.command)
    assert scene.clearances(cell.qs).min() > 0.005


def test_a_misspelt_joint_stops_start_up(rig):
    node = rig.launch(guarded.parameters(joints=["to_zz"]))
    assert node.popen.wait(30) == 2
    assert "guard.joints: unknown joint 'to_zz'; did you mean 'to_z'?" in node.log


def test_the_messages_are_read_and_written_as_ros_does():
    serialization = pytest.importorskip("rclpy.serialization")
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray, MultiArrayDimension

    array = Float64MultiArray(data=[1.5, -2.0])
    written = joints.encode_array(np.array(array.data))
    assert serialization.deserialize_message(written, Float64MultiArray) == array
    array.layout.dim = [MultiArrayDimension(label="joints", size=2, stride=2)]
    assert joints.decode_array(serialization.serialize_message(array)).tolist() == [1.5, -2]
    state = JointState(name=["a", "elbow"], position=[0.5, 1.0], velocity=[3.0, 4.0])
    state.header.stamp.nanosec, state.header.frame_id = 7, "base"
    assert joints.decode_state(serialization.serialize_message(state)) == (7, state.name, [0.5, 1])
