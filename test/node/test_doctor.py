"""The doctor's own process, beside a real node and without one."""

import sys

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from support import GANTRY, HERE, guarded, written
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory

from tools.rig import LATCHED, stamp

DOCTOR = [sys.executable, "-m", "vertex_ray_collision.ros.doctor.main", "--duration", "1"]


def examine(rig, *words, ros=()):
    """Returns the exit status, and the report with single spaces."""
    doctor = rig.run([*DOCTOR, *words, *rig.ros_arguments(), *ros])
    rig.until(lambda: doctor.popen.poll() is not None, timeout=90)
    assert len(doctor.log.splitlines()) <= 30, doctor.log
    return doctor.popen.returncode, " ".join(doctor.log.replace(rig.namespace, "").split())


def test_a_healthy_guarded_robot_has_no_fault(rig):
    guarded.start(rig, controller="rig", told={"joints": guarded.JOINTS}).ready()
    status, report = examine(rig)
    assert status == 0, report
    for words in (
        "ok node /vertex_ray_collision says clear",
        "ok description from the parameters",
        "ok TF /tf has 4 frames at",
        "ok joint states /joint_states has 3 joints at",
        "ok clocks real time",
        "its output goes to /rig ok middleware rmw_",
    ):
        assert words in report


def test_each_robots_and_each_controllers_fault_is_named(rig):
    for name in ("left", "other"):
        latched = rig.node.create_publisher(String, f"{name}/robot_description", LATCHED)
        latched.publish(String(data=GANTRY))
    rig.node.create_publisher(TFMessage, "other/tf", 10)
    guard = {"controllers": ["first", "second"], "max_acceleration": 1.0}
    sensors = {"eye": {"topic": "points"}}
    rig.start({"robots": ["left", "right"], "guard": guard, "sensors": sensors})
    status, report = examine(rig, "--node", f"{rig.namespace}/vertex_ray_collision")
    assert status == 1, report
    for words in (
        "FAULT description right/robot_description: no robot yet",
        "there is one on /other/robot_description",
        "does not listen to /other/tf",
        "/left/joint_states lacks to_carriage, to_cube",
        "FAULT sensor 'eye'",
        "FAULT guard 'first' the controller /first is not there",
        "FAULT guard 'second' the controller /second is not there",
    ):
        assert words in report


def test_a_node_whose_topics_are_discovered_late_is_not_taken_for_dead(rig):
    figures = [KeyValue(key=key, value="30") for key in ("achieved_rate", "check_time_mean_ms")]
    entries = [
        DiagnosticStatus(name="collision_check", message="clear"),
        DiagnosticStatus(name=rig.node.get_fully_qualified_name(), values=figures),
    ]
    rig.node.create_publisher(Float64, "~/obstacle_clearance", 1)
    late = []

    def answer():
        if not late and rig.node.count_subscribers("~/events"):
            late.append(rig.node.create_publisher(DiagnosticArray, "~/status", 1))
        for publisher in late:
            publisher.publish(DiagnosticArray(status=entries))

    rig.node.create_timer(0.1, answer)
    assert "ok node /rig says clear" in examine(rig)[1]


def test_without_the_node_a_trial_finds_its_causes(rig):
    rig.node.create_publisher(String, "robot_description", LATCHED).publish(String(data=GANTRY))
    rig.frames = {"carriage": ("rail", HERE)}
    states, late = rig.node.create_publisher(JointState, "joint_states", 10), JointState()
    late.name, late.position = ["to_carriage"], [0.0]

    def send():
        late.header.stamp = stamp(rig.now() - 30 * 10**9)
        states.publish(late)

    rig.node.create_timer(0.05, send)
    rig.node.create_subscription(JointTrajectory, "rig/joint_trajectory", lambda _: None, 1)
    status, report = examine(rig)
    assert status == 1, report
    for words in (
        "FAULT node /vertex_ray_collision is not running",
        "ok description from /rig on /robot_description",
        "FAULT TF cube: no transform joins frame",
        "doubt joint states /joint_states lacks to_cube",
        "to_carriage on /joint_states is stamped 30",
        "guard.controller could be /rig",
    ):
        assert words in report


def test_parameters_with_which_the_node_would_not_start(rig):
    file = written("cell.yaml", "/**: {ros__parameters: {tf_timout: 1}}")
    status, report = examine(rig, ros=["--params-file", str(file)])
    assert status == 2
    assert "would not start: unknown parameter 'tf_timout': did you mean 'tf_timeout'" in report
