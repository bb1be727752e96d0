"""What ~/check_trajectory answers, on the monitor alone, and a burst through the node."""

import math

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import numpy as np
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from support import SLIDER, at, cube, joint, link, urdf
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from tools.monitor_rig import MonitorRig
from tools.rig import stamp, values_of
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.answers import trajectories

# The cube touches the wall from 1 to 1.22.
WALL = {"box": [0.2, 1.0, 1.0], "frame": "rail", "xyz": [1.11, 0.0, 0.0]}
CELL = {"robot_description": SLIDER, "obstacles": {"wall": WALL}}
# An arm with room for two turns, which hits a post at the angle 0.
WIDE = joint("hub", "arm").replace('lower="-3" upper="3"', 'lower="-6.3" upper="6.3"')
TURRET = {
    "robot_description": urdf(link("hub"), link("arm", (cube(0.1), "1 0 0")), WIDE),
    "obstacles": {"post": {"box": [0.1] * 3, "frame": "hub", "xyz": [1.0, 0.0, 0.0]}},
}


def request(*points, name="", joint_name="to_cube"):
    """Each point is a time, a position and any derivatives."""
    message = JointTrajectory(joint_names=[joint_name])
    message.header.frame_id = name
    for seconds, *numbers in points:
        rows = zip(("positions", "velocities", "accelerations"), numbers, strict=False)
        fields = {key: [float(number)] for key, number in rows}
        message.points.append(JointTrajectoryPoint(time_from_start=Duration(sec=seconds), **fields))
    return message


def answer(monitor, message):
    monitor.tick()
    (entry,) = trajectories.answer(serialize_message(message), monitor.monitor.state(), 0.1)
    return entry


@pytest.fixture
def monitor():
    started = MonitorRig(CELL)
    started.frames = {"cube": ("rail", at(0.5))}
    return started


def test_splines_the_name_and_the_least_clearance(monitor):
    entry = answer(monitor, request((0, 0, 1.9), (2, 0, -1.9), name="reach 7"))
    assert (entry.name, entry.message, entry.values["points"]) == ("reach 7", "clear", 2)
    assert float(entry.values["clearance"]) == pytest.approx(0.05, abs=1e-3)
    entry = answer(monitor, request((0, 0, 1.9, 0), (2, 0, -1.9, 0)))  # a quintic goes further
    assert (entry.name, entry.message) == ("trajectory_check", "collision")
    assert answer(monitor, request((0, 0), (1, 0.1))).values["clearance"] == "0.100000"


def test_the_way_from_the_present_pose(monitor):
    assert answer(monitor, request((0, 1.5), (1, 2))).message == "clear"
    found = answer(monitor, request((2, 1.5), (3, 2))).values
    assert (found["segment"], float(found["time"])) == (-1, pytest.approx(1, abs=1e-3))
    monitor.frames = {}
    monitor.tick(1.0)
    with pytest.raises(VertexRayError, match="TF does not give the present pose"):
        answer(monitor, request((2, 0.1)))


@pytest.mark.parametrize(
    ("positions", "state"),
    [
        ([1.01, 0.5], "clear"),
        ([1.01, 1.005], "clear"),
        ([1.01], "collision"),
        ([1.01, 1.01], "collision"),
        ([1.01, 1.5], "collision"),
        ([1.01, 0.5, 1.005], "collision"),
    ],
)
def test_a_start_in_collision_may_escape(monitor, positions, state):
    entry = answer(monitor, request(*enumerate(positions)))
    assert (entry.message, entry.values["clearance"]) == (state, "0.000000")


def test_a_joint_of_several_turns_may_start_on_any_of_them():
    monitor = MonitorRig(TURRET)
    monitor.frames = {"arm": ("hub", at(rpy=(0, 0, 2)))}
    for goal in (2.5, 2 - math.tau):
        with pytest.raises(VertexRayError, match="which turn to_arm is on"):
            answer(monitor, request((1, goal), joint_name="to_arm"))


def test_the_way_starts_with_the_velocity_that_tf_shows(monitor):
    back = request((3, 0.4, 0))
    assert answer(monitor, back).message == "clear"
    for x in np.arange(0.1, 0.52, 0.04):  # at 2 m/s, the cubic swings out past 1.3
        monitor.frames["cube"] = "rail", at(x)
        monitor.tick()
    monitor.frames["cube"] = "rail", at(0.54)
    assert answer(monitor, back).message == "collision"


def test_joint_states_give_the_turn_and_the_velocity(rig):
    rig.frames = {"arm": ("hub", at(rpy=(0, 0, 2)))}
    node = rig.start(TURRET)
    answers = rig.watch(DiagnosticArray, f"{node.name}/trajectory_status")
    requests = rig.publisher(JointTrajectory, f"{node.name}/check_trajectory")
    states, state = rig.publisher(JointState, "joint_states"), JointState(name=["to_arm"])

    def send_state():
        state.header.stamp = stamp(rig.now())
        states.publish(state)

    def ask(goal):
        """On a busy machine the joint states may lag, so the caller asks again."""
        answers.clear()
        requests.publish(request((3, goal, 0), joint_name="to_arm"))
        entry = rig.until(lambda: answers)[0].status[0]
        return values_of(entry).get("reason", entry.message)

    rig.node.create_timer(0.02, send_state)
    node.reaches("clear")
    for position, velocity, goal, expected in [
        (2.0, 0.0, 2.5, "clear"),
        (2.0, 0.0, 2 - math.tau, "collision"),
        (2 - math.tau, 0.0, 2 - math.tau, "clear"),
        (2.0, -6.0, 2.5, "collision"),
        (0.5, 0.0, 2.5, "which turn"),  # another robot's, since TF disagrees
    ]:
        state.position, state.velocity = [position], [velocity]
        rig.wait(0.1)
        rig.until(lambda goal=goal, expected=expected: expected in ask(goal))


def test_a_burst_of_100_requests_is_answered(rig):
    rig.frames = {"cube": ("rail", at(0.5))}
    node = rig.start(CELL)
    answers = rig.watch(DiagnosticArray, f"{node.name}/trajectory_status")
    requests = rig.publisher(JointTrajectory, f"{node.name}/check_trajectory")
    node.reaches("clear")
    for i in range(100):
        requests.publish(request((1, 0.5, 0), (2, 0.505 + i / 100, 0), name=str(i)))
    rig.until(lambda: len(answers) == 100)
    states = {entry.status[0].name: entry.status[0].message for entry in answers}
    assert states == {str(i): "clear" if i < 50 else "collision" for i in range(100)}
