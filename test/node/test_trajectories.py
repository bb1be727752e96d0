"""Requests on ~/check_trajectory, through the real node."""

from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import serialize_message
from support import GANTRY, HERE, at
from support.programs import held_node
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from tools.rig import stamp, values_of
from vertex_ray_collision.ros.trajectories import MOST_WAITING

OBSTACLES = {
    "wall": {"box": [0.005, 1.0, 1.0]},
    "floor": {"box": [8.0, 8.0, 1.0], "frame": "rail", "xyz": [0.0, 0.0, -0.5102]},
}


def request(number, rows, names=("to_cube",)):
    points = [
        JointTrajectoryPoint(
            positions=[float(x) for x in np.atleast_1d(row)], time_from_start=Duration(sec=2 * i)
        )
        for i, row in enumerate(rows)
    ]
    message = JointTrajectory(joint_names=list(names), points=points)
    message.header.stamp = stamp(number)
    return serialize_message(message)


@pytest.fixture
def node(rig):
    return start(rig, {})


def start(rig, parameters, **options):
    rig.frames |= {"carriage": ("rail", HERE), "cube": ("carriage", HERE), "wall": ("rail", at(1))}
    started = rig.start(
        {"robot_description": GANTRY, "obstacles": OBSTACLES} | parameters, **options
    )
    started.answers = rig.watch(DiagnosticArray, f"{started.name}/trajectory_status")
    started.requests = rig.publisher(JointTrajectory, f"{started.name}/check_trajectory")
    started.reaches("clear")
    return started


def ask(node, *arguments):
    number = 1000 + len(node.answers)
    node.requests.publish(request(number, *arguments))
    node.rig.until(lambda: node.answers and node.answers[-1].header.stamp.nanosec == number)
    return node.answers[-1].status[0].message, values_of(node.answers[-1].status[0])


def test_the_first_colliding_segment_time_and_pair(rig, node):
    assert ask(node, [0, 0.5, 0.9])[0] == "clear"
    state, found = ask(node, [0, 0.5, 1.5, 0])
    assert (state, found["segment"], found["body_a"], found["body_b"]) == (
        "collision",
        "1",
        "cube",
        "wall",
    )
    assert float(found["time"]) == pytest.approx(2 + 2 * 0.4875, abs=1e-3)

    rig.frames["carriage"] = "rail", at(y=0.6)  # the joint that is left out now passes the wall
    rig.until(lambda: ask(node, [0, 1.5])[0] == "clear")
    assert ask(node, [[0, 0], [1.5, 0]], ["to_cube", "to_carriage"])[0] == "collision"


def test_what_cannot_be_checked_is_unknown_with_the_reason(rig, node):
    for arguments, words in [
        (([0], ["to_cub"]), "did you mean 'to_cube'"),
        (([[0], [0, 1]],), "point 1 has 2 positions"),
        (([],), "no points"),
        (([0, np.nan],), "NaN"),
        (([[0, 0]], ["to_cube"] * 2), "twice"),
    ]:
        state, found = ask(node, *arguments)
        assert state == "unknown"
        assert words in found["reason"]
    for frame, words in (("carriage", "leaves out to_carriage"), ("wall", "frame 'wall' is stale")):
        del rig.frames[frame]
        node.reaches("unknown", f"'{frame}' is stale")
        assert words in ask(node, [0, 0.1])[1]["reason"]


def test_slow_requests_leave_the_boolean_ticking_and_too_many_are_refused(rig):
    node = start(rig, {}, program=held_node("answers.trajectories", "answer"))
    long = request(7, 0.02 * np.sin(np.arange(1000)))
    before = len(node.flags)
    node.requests.publish(long)
    rig.until(lambda: len(node.flags) - before >= 5)
    assert not node.answers
    assert not any(flag.data for flag in node.flags[before:])
    for _ in range(MOST_WAITING + 4):
        node.requests.publish(request(8, [0]))
        rig.wait(0.002)
    rig.until(
        lambda: any("too many" in values_of(a.status[0]).get("reason", "") for a in node.answers)
    )
    Path("go").touch()
    answered = rig.until(lambda: [a for a in node.answers if a.header.stamp.nanosec == 7])
    assert answered[0].status[0].message == "clear"
    assert node.process.stop() == 0


@pytest.mark.parametrize(("parent", "state"), [("rail", "clear"), ("cube", "collision")])
def test_a_body_on_a_frame_outside_the_urdf_stays_or_rides_on_its_link(rig, parent, state):
    rig.frames["mast"] = parent, at(0.5, 0, 0.2)
    node = start(rig, {"links": {"mast": {"box": 0.02}}})
    assert ask(node, [0, 0.6])[0] == state
    assert ask(node, [0, 1.5])[1]["body_a"] == {"rail": "cube", "cube": "mast"}[parent]
