"""What the node's guard finds out about its controller and its commanders, over DDS."""

import sys

import numpy as np
import pytest
from support import guarded
from support.guarded import JOINTS, START, start

AWAY = [0.3, 0.2, 0.1]


def moves(cell, command=AWAY):
    cell.command = command
    cell.rig.until(lambda: np.abs(cell.robot.q - command).max() < 1e-6)


def test_nothing_is_sent_to_a_controller_that_would_misread_it(rig):
    from tools.controllers_rig import Controller, ControllersRig

    cases = {  # the controller's joints and interface, the guard's output, and the fault
        "swapped": (["to_y", "to_x"], "position", "position", "has the joints to_y, to_x"),
        "stiff": (["to_z"], "position", "velocity", "takes position commands"),
        "running": (["to_tool"], "velocity", "position", "takes velocity commands"),
    }
    own, controllers, remaps = {}, {}, []
    for name, (joints, interface, output, words) in cases.items():
        controllers[words] = it = Controller(
            rig, name, joints, [0.3] * len(joints), "position", name
        )
        it.node.declare_parameter("interface_name", interface)
        it.command, own[name] = [0.5] * len(joints), {"joints": sorted(joints), "output": output}
        remaps += ["-r", f"~/guard/{name}/safe_command:={name}/commands"]

    def frames(q):
        return guarded.frames(q[2::-1], q[3])

    parameters = guarded.parameters() | {"guard": {"max_acceleration": 5.0, "controllers": own}}
    cell = ControllersRig(rig, parameters, list(controllers.values()), frames, remaps=remaps)
    for words, controller in controllers.items():
        assert controller.reaches("stopped", words).status[0].level == b"\2"
        rig.until(lambda words=words: words in cell.process.log)
    assert not any(controller.outputs for controller in controllers.values())


def test_trajectories_are_stamped_by_one_offset_until_the_wall_clock_is_set(monkeypatch):
    clocks = pytest.importorskip("vertex_ray_collision.ros.clocks")
    clock = clocks.WallClock()
    (offset,) = {clock.offset() for _ in range(100)}
    monkeypatch.setattr(clocks, "read_clocks", lambda: (offset - 10**7, 0))
    assert clock.offset() == offset - 10**7


def test_a_controller_gives_the_joints_their_order_the_interface_and_the_rate(rig):
    rig.sim_time = 10**10
    told = {"joints": JOINTS, "interface_name": "position", "update_rate": 500}
    cell = start(rig, told=told, controller="rig", max_velocity=0.5).ready()
    cell.speed = 0.2
    moves(cell, [0.3, 0.1, 0])
    speeds = np.diff([numbers for _, numbers in cell.outputs], axis=0) * 500
    assert 0.3 < np.abs(speeds).max() <= 0.5001
    assert np.diff(speeds[:, 1]).max() * 500 <= 5.001


@pytest.mark.parametrize("announces", [True, False])
def test_a_controller_that_was_inactive_for_a_moment_is_taken_over_anew(rig, announces):
    messages = pytest.importorskip("controller_manager_msgs.msg")
    from controller_manager_msgs.srv import ListControllers
    from lifecycle_msgs.msg import State

    from tools.rig import LATCHED

    if announces and not hasattr(messages, "ControllerManagerActivity"):
        pytest.skip("this controller_manager_msgs is too old to announce a switch")
    listing = messages.ControllerState(name="rig", state="active")
    rig.node.create_service(
        ListControllers,
        "controller_manager/list_controllers",
        lambda *_: ListControllers.Response(controller=[listing]),
    )
    told = {"joints": JOINTS, "interface_name": "position"}
    cell = start(rig, told=told, controller="rig", max_velocity=0.2).ready()
    if announces:
        kind = messages.ControllerManagerActivity
        activity = rig.publisher(kind, "controller_manager/activity", LATCHED)
    cell.command = AWAY
    rig.until(lambda: np.abs(cell.robot.q - START).max() > 0.02)
    if announces:
        for label in ("inactive", "active"):
            state = messages.NamedLifecycleState(name="rig", state=State(label=label))
            activity.publish(kind(controllers=[state]))
    else:
        listing.state = "inactive"
    assert cell.reaches("stopped", "rig is inactive").status[0].level == b"\2"
    listing.state = "active"
    moves(cell)


def test_a_controller_that_is_not_there_is_named_and_the_guard_cannot_be_changed_live(rig):
    from tools.rig import Checker

    cell = start(rig, told={"joints": JOINTS}, controller="arm_controller")
    cell.reaches("stopped", "/arm_controller is not there")
    result = Checker(rig, cell.process).set("guard.margin", 0.05)
    assert not result.successful
    assert "read-only parameter: guard.margin" in result.reason


def test_a_second_publisher_on_either_side_is_a_fault_that_names_it_and_ends_by_itself(rig):
    from std_msgs.msg import Float64MultiArray

    from tools.guard_rig import COMMAND

    cell, teleop = start(rig).ready(), rig.other_node("teleop")
    teleop.create_subscription(Float64MultiArray, cell.topic, id, 1)  # it never answers
    moves(cell)

    rival = teleop.create_publisher(Float64MultiArray, COMMAND, 10)
    timer = rig.node.create_timer(0.02, lambda: rival.publish(Float64MultiArray(data=AWAY)))
    names = f"{rig.namespace}/rig, {rig.namespace}/teleop"
    assert (
        cell.reaches("stopped", f"several nodes publish commands: {names}").status[0].level == b"\2"
    )
    timer.cancel()
    teleop.destroy_publisher(rival)
    moves(cell, START)

    rival = teleop.create_publisher(Float64MultiArray, cell.topic, 10)
    cell.reaches("stopped", f"/teleop also publishes on {rig.namespace}/rig/commands")
    teleop.destroy_publisher(rival)
    moves(cell)


def test_another_type_on_the_command_topic_is_named(rig):
    from tools.guard_rig import COMMAND

    cell = start(rig).ready()
    program = f"""
import rclpy
from trajectory_msgs.msg import JointTrajectory
rclpy.init()
node = rclpy.create_node("servo_node")
node.create_publisher(JointTrajectory, "{COMMAND}", 1)
rclpy.spin(node)
"""
    rig.run([sys.executable, "-c", program, *rig.ros_arguments()])
    cell.reaches("stopped", "servo_node sends trajectory_msgs/msg/JointTrajectory")
    cell.reaches("stopped", "publish_joint_velocities to true")


@pytest.mark.parametrize("input", ["position", "velocity"])
def test_servos_positions_get_the_fix_and_are_never_taken_for_velocities(rig, input):
    from std_msgs.msg import Float64MultiArray

    from tools.guard_rig import COMMAND

    cell, servo = start(rig, input=input).ready(), rig.other_node("servo_node", spun=True)
    servo.declare_parameter("moveit_servo.publish_joint_positions", True)
    servo.create_publisher(Float64MultiArray, COMMAND, 1)
    rig.until(lambda: "publish_joint_velocities to true" in cell.process.log)
    assert ("holds the robot: " + servo.get_fully_qualified_name() in cell.process.log) == (
        input == "velocity"
    )
