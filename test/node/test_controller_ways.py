"""~/check_trajectory is clear only if each way that the controller may take is clear."""

import math

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from support import GANTRY, at, cube, joint, link, urdf
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from tools.rig import Rig, stamp, values_of
from vertex_ray_collision.wire.cdr import SECOND

# The gantry's joints do 1 m/s. Its cube slides 0.2 mm over the floor.
FLOOR = {"box": [8.0, 8.0, 1.0], "frame": "rail", "xyz": [0.0, 0.0, -0.5102]}
POST = {"box": [0.2] * 3, "frame": "rail", "xyz": [0.5, 0.5, 0.0]}
# Each point is a time, the positions and any velocities. This goes round the post.
AROUND = [(0, [0, 0]), (1.5, [1, 0]), (3, [1, 1]), (9, [1, 2])]


class Asker:
    """A node on simulated time, which moves on only by a millisecond with each transform."""

    def __init__(self, rig, parameters, frames, names):
        self.rig, self.names = rig, names
        rig.sim_time, rig.sim_step, rig.frames = 100 * SECOND, SECOND // 1000, frames
        self.node = node = rig.start({"use_sim_time": True, **parameters})
        self.answers = rig.watch(DiagnosticArray, f"{node.name}/trajectory_status")
        self.requests = rig.publisher(JointTrajectory, f"{node.name}/check_trajectory")
        node.reaches("clear")

    def stand(self, frames):
        """Puts the robot there, for long enough that TF shows it at rest."""
        self.rig.frames = frames
        for _ in range(200):
            self.rig.broadcast()
            self.rig.wait(0.001)

    def ask(self, points, lead=None):
        """`lead` is the seconds from now to the stamp. Without it the stamp is 0."""
        self.node.catches_up()
        message = JointTrajectory(joint_names=self.names)
        if lead is not None:
            message.header.stamp = stamp(self.rig.now() + round(lead * SECOND))
        for seconds, *rows in points:
            fields = zip(("positions", "velocities"), rows, strict=False)
            point = JointTrajectoryPoint(**{key: list(map(float, row)) for key, row in fields})
            point.time_from_start = Duration(sec=int(seconds), nanosec=round(seconds % 1 * SECOND))
            message.points.append(point)
        self.answers.clear()
        self.requests.publish(message)
        (entry,) = self.rig.until(lambda: self.answers)[0].status
        return entry.message, values_of(entry)


def gantry_at(x, y):
    return {"carriage": ("rail", at(y=y)), "cube": ("carriage", at(x))}


@pytest.fixture(scope="module")
def gantry():
    cell = {"robot_description": GANTRY, "obstacles": {"floor": FLOOR, "post": POST}}
    with Rig() as rig:
        yield Asker(rig, cell, gantry_at(0, 0), ["to_cube", "to_carriage"])


def test_a_past_stamp_jumps_unless_the_robot_is_already_there(gantry):
    gantry.stand(gantry_at(0, 0))
    assert gantry.ask(AROUND)[0] == gantry.ask(AROUND, 0)[0] == "clear"
    state, found = gantry.ask(AROUND, -3)
    assert (state, found["body_b"]) == ("collision", "post")
    assert gantry.ask(AROUND, -1)[0] == "clear"  # that jump is along the path
    assert gantry.ask(AROUND, -20)[0] == "clear"  # no controller takes it; the stamp is a label
    gantry.stand(gantry_at(1, 1))
    assert gantry.ask(AROUND, -3)[0] == "clear"


def test_a_jump_may_take_any_way_that_the_joints_allow(gantry):
    """Neither the straight line nor the joints at their full speeds would meet the post."""
    gantry.stand(gantry_at(0.3, -0.3))
    path = [(0, [0.3, -0.3]), (2, [1.6, -0.3]), (4, [1.6, 0.8]), (9, [1.6, 0.8])]
    assert gantry.ask(path)[0] == "clear"
    assert gantry.ask(path, -5)[0] == "collision"


@pytest.mark.parametrize("first", [0, 0.5])
def test_a_future_stamp_stretches_the_first_leg(gantry, first):
    gantry.stand(gantry_at(0.8, 0.5))
    onwards = [(first, [0.8 + first / 2, 0.5], [0.9, 0]), (first + 1, [1.5, 0.5], [0, 0])]
    assert gantry.ask(onwards)[0] == "clear"
    state, found = gantry.ask(onwards, 3)  # it backs off into the post, to take a run-up
    assert (state, found["segment"]) == ("collision", "-1")
    from_rest = [(first, [0.8 + first / 4, 0.5], [0, 0]), (first + 2, [1.5, 0.5], [0, 0])]
    assert gantry.ask(from_rest, 3)[0] == "clear"


def test_a_first_point_at_the_time_0_stays_a_what_if(gantry):
    gantry.stand(gantry_at(0, 0.5))
    beyond = [(0, [1, 0.5]), (2, [2, 0.5])]
    assert gantry.ask(beyond)[0] == gantry.ask(beyond, 0)[0] == "clear"
    assert gantry.ask(beyond, 3)[0] == "collision"


def test_joints_that_cannot_keep_up_cut_the_corner(gantry):
    gantry.stand(gantry_at(0, 0))
    assert gantry.ask([(0, [0, 0]), (0.05, [1, 0]), (0.1, [1, 1])])[0] == "collision"
    assert gantry.ask([(0.05, [1, 0]), (0.1, [1, 1])])[0] == "collision"
    assert gantry.ask([(0, [0, 0]), (0.95, [1, 0]), (1.9, [1, 1])])[0] == "clear"
    assert gantry.ask([(0, [0, 0]), (0.05, [-1, 0]), (0.1, [-1, -1])])[0] == "clear"
    assert gantry.ask([(0, [0, 0]), (0, [1, 0]), (0, [1, 1])])[0] == "clear"  # a bare path


def test_a_lag_too_large_to_search_is_unknown(gantry):
    state, found = gantry.ask([(0, [-3, 3]), (0.01, [-3, -3]), (0.02, [3, -3]), (9, [3, -3])])
    assert state == "unknown"
    assert "slow the trajectory down" in found["reason"]


def test_a_continuous_joint_may_take_the_long_way(rig):
    robot = urdf(link("hub"), link("arm", (cube(0.1), "1 0 0")), joint("hub", "arm", "continuous"))
    post = {"box": [0.1] * 3, "frame": "hub", "xyz": [1.0, 0.0, 0.0]}
    cell = {"robot_description": robot, "obstacles": {"post": post}}
    turret = Asker(rig, cell, {"arm": ("hub", at(rpy=(0, 0, 3)))}, ["to_arm"])
    assert turret.ask([(9, [-3])])[0] == "collision"
    assert turret.ask([(9, [math.tau - 3])])[0] == "clear"
    assert turret.ask([(9, [2])])[0] == "clear"
