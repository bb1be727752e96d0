"""The node's guard in front of several controllers, and of ones that hold a sagging arm."""

import numpy as np
import pytest
from support import at, guarded
from support.guarded import JOINTS, START
from support.servos import Teleoperation, cells

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from tools.controllers_rig import Controller, ControllersRig
from tools.guard_ends import awaited
from tools.monitor_rig import root_frames
from tools.rig import values_of
from vertex_ray_collision.ros.guard_setpoint import controller_state_type

GUARD = "vertex_ray_collision/guard"


def in_physics(rig, arm, controllers, guard):
    def physics(setpoints, seconds):
        arm.plant.advance(setpoints, seconds)
        arm.qs.append(arm.q)
        return arm.measure()

    table = {"box": [3.0, 3.0, 0.1], "frame": "bench", "xyz": [0.0, 0.0, -0.055]}
    parameters = {
        "robot_description": str(cells().ARMS["Two arms"].urdf),
        "obstacles": {"table": table},
        "guard": {"max_acceleration": 5.0, **guard},
    }
    return ControllersRig(
        rig, parameters, controllers, lambda q: root_frames(arm.robot, q), physics
    )


def test_sagging_arms_just_over_a_table_are_taken_over_without_sinking(rig):
    if not controller_state_type():
        pytest.skip("control_msgs is not installed")
    arm = Teleoperation("Two arms")
    low = arm.shifted(arm.ready, [0.1, 0, 0.014 - arm.gap(arm.q)])[:6]
    arm = Teleoperation("Two arms", start=[*low, *low])
    names, twice_sagged = arm.cell.joints, 2 * arm.q - arm.ready
    assert arm.gap(twice_sagged) < 0.005 < 0.01 < arm.gap(arm.q)
    left = Controller(rig, "left", names[:6], low, "trajectory", "left")
    right = Controller(rig, "right", names[6:], low, "position", "right")
    cell = in_physics(rig, arm, [left, right], {"controllers": ["left", "right"]}).ready()

    homing = rig.other_node("homing")
    publisher = homing.create_publisher(Float64MultiArray, "right/commands", 10)
    timer = rig.node.create_timer(0.02, lambda: publisher.publish(Float64MultiArray(data=low)))
    right.reaches("stopped", "homing also publishes")
    cell.run(0.1)
    timer.cancel()
    homing.destroy_publisher(publisher)
    right.reaches("stopped", "no command")

    heard, left.command, right.command = len(right.outputs), low, low
    rig.until(lambda: len(left.outputs) > 20 and len(right.outputs) > heard + 20)
    assert left.outputs[0][0][1] == pytest.approx(low, abs=1e-9)
    assert right.outputs[heard] == pytest.approx(low, abs=5.1e-4)
    assert min(map(arm.gap, arm.qs[-100::10])) > 0.01


def test_two_arms_in_physics_with_hostile_commanders_never_touch(rig):
    arm, random = Teleoperation("Two arms"), np.random.default_rng(0)
    names, ready = arm.cell.joints, arm.ready[:6]
    left = Controller(rig, "left", names[:6], ready, "trajectory", "left")
    right = Controller(rig, "right", names[6:], ready, "position", "right")
    own = {"left": {"rate": 50}, "right": {"rate": 30}}
    cell = in_physics(rig, arm, [left, right], {"controllers": own}).ready()
    overview = rig.watch(DiagnosticArray, f"{GUARD}/status")
    stretched = arm.shifted(arm.ready, [0.25, 0, 0.1])[:6]
    assert arm.cell.scene.is_colliding([*stretched, *stretched])

    def lunging(period):
        """At the other arm, and now and then back or to a side."""
        targets = stretched + random.normal(0, 0.15, (99, 6))
        targets[1::3] = ready + random.normal(0, 0.3, (33, 6))
        began = rig.now() / 1e9
        return lambda now: targets[int((now - began) / period) % len(targets)]

    left.command, right.command = lunging(0.7), lunging(0.55)
    cell.run(2.5)
    pairs = {it.name for status in overview for it in status.status[3:]}
    assert any("left" in pair and "right" in pair for pair in pairs)
    arm.qs = arm.qs[-500:]
    assert arm.contacts() == 0


def test_each_controller_has_its_own_commander_output_faults_and_hold(rig):
    lift = Controller(rig, "lift", JOINTS[:1], START[:1], "trajectory", "lift")
    slide = Controller(rig, "slide_controller", JOINTS[1:], START[1:], "position", "slide")
    own = {
        "lift": {"rate": 40},
        "slide": {"controller": "slide_controller", "rate": 50},
        "late": {"controller": "twin", "rate": 20},
    }
    parameters = guarded.parameters() | {"guard": {"max_acceleration": 5.0, "controllers": own}}
    cell = ControllersRig(rig, parameters, [lift, slide], guarded.frames).ready()
    overview = rig.watch(DiagnosticArray, f"{GUARD}/status")
    drawn = rig.watch(MarkerArray, f"{GUARD}/lift/markers")
    twin = Controller(rig, "twin", JOINTS[:1], START[:1], "position", "late")
    twin.reaches("stopped", "to_z: guard.controllers.lift commands that already")

    lift.command, slide.command = [-0.5], [1.0]
    slide.reaches("stopped", "it has 1 numbers")
    rig.until(lambda: np.max(cell.setpoints[-60:], axis=0)[0] < 0.012)
    summary, *entries, pair = awaited(rig, overview, "stopped", "lift: tool is near table").status
    assert (summary.name, summary.level) == ("guard", b"\2")
    assert {it.name: it.level for it in entries} == {"lift": b"\1", "slide": b"\2", "late": b"\2"}
    assert (pair.name, values_of(pair)["controller"]) == ("tool table", "lift")
    rig.until(lambda: drawn and any(it.text.startswith("lift") for it in drawn[-1].markers))
    assert not slide.outputs

    rig.call(SetBool, f"{GUARD}/lift/hold", data=True)
    lift.reaches("stopped", "until ~/guard/lift/hold is set to false")
    lift.command, slide.command = [0.1], [0.1, 0.05]
    rig.until(lambda: slide.servos.q == pytest.approx(slide.command))
    assert np.diff(slide.outputs, 2, axis=0).max() == pytest.approx(5 / 50**2)
    rig.call(SetBool, f"{GUARD}/hold", data=True)
    rig.call(SetBool, f"{GUARD}/lift/hold", data=False)
    for controller in (lift, slide):
        controller.reaches("stopped", "until ~/guard/hold is set to false")
    assert 0.005 < np.min(cell.setpoints, axis=0)[0] <= lift.servos.q[0] < 0.02
    rig.call(SetBool, f"{GUARD}/hold", data=False)
    rig.until(lambda: lift.servos.q == pytest.approx(lift.command))
    assert cell.process.stop() == 0


def test_robots_in_namespaces_are_commanded_by_their_own_names_for_their_joints(rig):
    sides = {"left": -0.3, "right": 0.3}
    left, right = (Controller(rig, f"{it}/arm", JOINTS, START, "trajectory", it) for it in sides)

    def frames(q):
        found = {}
        for (side, y), own in zip(sides.items(), np.split(q, 2), strict=True):
            found[f"{side}/base"] = "world", at(y=y)
            for link, (parent, pose) in guarded.frames(own).items():
                found[f"{side}/{link}"] = f"{side}/{parent}", pose
        return found

    own = {side: {"controller": f"{side}/arm", "rate": 50} for side in sides}
    parameters = {
        "robot_description": guarded.URDF,
        "robots": list(sides),
        "guard": {"max_acceleration": 5.0, "controllers": own},
    }
    cell = ControllersRig(rig, parameters, [left, right], frames).ready()
    by_name = rig.node.create_publisher(JointState, f"{left.guard}/joint_command", 10)
    towards = JointState(name=["to_y", "left/to_x"], position=[1.0, 0.0])
    rig.node.create_timer(0.02, lambda: by_name.publish(towards))
    rig.until(lambda: left.outputs)
    right.command = [0.3, 0.0, -1.0]

    def gap(q):
        return 0.6 - 0.04 + q[5] - q[2]

    rig.until(lambda: gap(cell.setpoints[-1]) < 0.025)
    cell.run(0.2)
    assert min(map(gap, cell.setpoints)) > 0.005
    assert left.servos.q[2] > 0.1 > -0.1 > right.servos.q[2]


def test_controllers_that_share_a_joint_stop_start_up(rig):
    own = {"a": {"joints": JOINTS[:2]}, "b": {"joints": JOINTS[1:]}}
    node = rig.launch(guarded.parameters() | {"guard": {"max_acceleration": 5, "controllers": own}})
    assert node.wait() == 2
    assert "guard.controllers.b: to_x: guard.controllers.a commands that already" in node.log
