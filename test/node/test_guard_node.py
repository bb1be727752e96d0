"""The guard in the real node, over DDS, in front of a simulated forward controller."""

import re
import signal
from functools import partial

import numpy as np
import pytest
import yaml
from support import ROOT, at, guarded
from support.guarded import START, start
from support.programs import failing_node
from support.servos import cells

from tools.monitor_rig import root_frames
from vertex_ray_collision import Mesh, Robot, Scene
from vertex_ray_collision.demo.scenes import DATA

DOWN, UP = [-1.0, 0.3, 0.0], [1.0, -0.3, 0.0]


def dive(cell):
    """Returns while the cube is on its way down, as fast as the guard lets it."""
    cell.command = UP
    cell.rig.until(lambda: cell.robot.q[0] > 0.3)
    cell.command = DOWN
    cell.rig.until(lambda: cell.robot.q[0] < min(0.29, cell.qs[-3][0]))


@pytest.mark.parametrize("output", ["position", "velocity", "trajectory"])
def test_every_fault_ends_at_rest_without_contact(rig, output, tmp_path):
    rig.sim_time = 10**10 if output == "velocity" else None  # or a busy machine lets it coast
    program = failing_node("control.goals.joints", "VelocityGoal.wish")
    cell = start(rig, program=program, input="velocity", output=output).ready()
    cell.speed = 0.5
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
    assert np.array(cell.qs)[:, 0].min() > 0.002


def test_it_follows_positions_slides_and_goes_on_after_it_was_blocked(rig):
    from visualization_msgs.msg import MarkerArray

    from tools.rig import values_of

    cell = start(rig, output="joint_state").ready()
    drawn = rig.watch(MarkerArray, "vertex_ray_collision/guard/markers")
    assert not cell.outputs
    cell.command = [-0.5, 0.2, 0.0]
    rig.until(lambda: np.abs(cell.robot.q - [0.01, 0.2, 0]).max() < 1e-3)
    assert cell.outputs[0][1] == pytest.approx(START, abs=0.001)
    summary, pair = cell.reaches("stopped", "near").status
    assert pair.name == "tool table"
    assert [len(values_of(summary)[key].split()) for key in ("lag", "sag")] == [3, 3]
    rig.until(lambda: drawn and any(m.ns == "limits" and m.points for m in drawn[-1].markers))
    cell.command = [0.1, 0.1, 0.1]
    rig.until(lambda: np.abs(cell.robot.q - 0.1).max() < 1e-9)

    cell.robot.is_blocked, cell.command = True, [1.0, 0.1, 0.1]
    cell.reaches("stopped", "to_z does not follow")
    rig.until(lambda: cell.outputs[-1][1][0] < 0.12)
    rig.until(lambda: "the guard holds the robot: to_z does not follow" in cell.process.log)
    cell.robot.is_blocked = False
    rig.until(lambda: cell.robot.q[0] > 0.99)
    rig.until(lambda: "no longer holds" in cell.process.log.rpartition("does not follow")[2])


def test_after_a_stall_the_standing_robot_stays(rig):
    cell = start(rig).ready()
    cell.command = [0.3, 2.0, 0.0]
    rig.until(lambda: cell.robot.q[1] > 0.3)
    cell.process.popen.send_signal(signal.SIGSTOP)
    rig.wait(0.3)
    cell.command = None
    rig.wait(0.7)
    stood = cell.robot.q
    cell.process.popen.send_signal(signal.SIGCONT)
    cell.reaches("stopped", "no command")
    cell.comes_to_rest()
    assert cell.robot.q == pytest.approx(stood, abs=0.0101)  # a step may have been on its way out


def test_a_check_that_has_gone_stale_stops_it(rig):
    cell = start(rig, {"rate": 0.5, "tf_timeout": 0.3}, input="velocity")
    cell.command = UP
    cell.reaches("stopped", "the last check is stale")


@pytest.mark.parametrize("speed", [0.1, 2.0])
def test_it_runs_on_simulated_time(rig, speed):
    rig.sim_time = 10**10
    cell = start(rig, input="velocity", output="velocity").ready()
    cell.speed, cell.command = speed, [0, 0.6, 0]
    rig.until(lambda: cell.robot.q[1] > 0.1)
    times, velocities = map(np.array, zip(*cell.outputs, strict=True))
    assert velocities.max() == pytest.approx(0.6)
    first = np.flatnonzero(velocities[:, 1])[0]
    assert times[velocities[:, 1].argmax()] - times[first] > 0.05
    assert np.diff(velocities[:, 1]).max() <= 5 * 0.01 * 1.001


def test_a_hand_leads_a_sagging_arm_in_physics_into_the_table_and_back(rig):
    from support.servos import PhysicsController, Teleoperation, smooth

    from tools.guard_rig import GuardRig

    arm = Teleoperation("Two arms")
    deep = arm.shifted(arm.ready, [0.05, 0.05, -arm.gap(arm.ready) - 0.03])
    parameters = {
        "robot_description": str(cells().ARMS["Two arms"].urdf),
        "use_sim_time": True,
        "obstacles": {
            "table": {"box": [3.0, 3.0, 0.1], "frame": "bench", "xyz": [0.0, 0.0, -0.055]}
        },
        "guard": {"controller": "rig", "max_acceleration": 5.0},
    }
    rig.sim_time, told = 10**10, {"joints": arm.cell.joints}
    cell = GuardRig(rig, parameters, arm.ready, partial(root_frames, arm.robot), told=told)
    cell.robot, cell.speed = PhysicsController(arm), 0.5
    cell.ready()
    began = rig.now() / 1e9
    cell.command = lambda t: arm.ready + (deep - arm.ready) * smooth(1.5 - abs(t - began - 1.5))
    rig.until(
        lambda: rig.now() / 1e9 > began + 3 and cell.outputs[-1][1] == pytest.approx(arm.ready)
    )
    assert 0.003 < min(map(arm.gap, arm.qs[::10])) < 0.02
    assert arm.contacts() == 0


def test_the_manuals_recipe_keeps_the_arm_off_the_table(rig):
    from tools.guard_rig import GuardRig

    page = (ROOT / "docs" / "guard.md").read_text()
    parameters = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    parameters = parameters["/**"]["ros__parameters"]
    parameters["robot_description"] = str(DATA / parameters["robot_description"])
    parameters["guard"]["controller"] = "rig"
    robot = Robot.load(parameters["robot_description"])

    q, told = np.array([0, 0.9, 1.0, 0.5]), {"joints": robot.joint_names, "update_rate": 100}
    cell = GuardRig(
        rig, parameters, q, partial(root_frames, robot), told=told, kind="trajectory"
    ).ready()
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
    assert node.wait() == 2
    assert "guard.joints: unknown joint 'to_zz'; did you mean 'to_z'?" in node.log
