"""Each kind of commander in front of the real node's guard, over DDS."""

import re
import shlex
import signal
from functools import partial

import numpy as np
import pytest
import yaml
from support import ROOT, at
from support.guarded import JOINTS, START, start

from tools.monitor_rig import root_frames
from vertex_ray_collision import Robot
from vertex_ray_collision.demo.scenes import DATA
from vertex_ray_collision.geometry.poses import from_rpy

GUARD = "vertex_ray_collision/guard"


def filled(message, fields):
    """As `ros2 topic pub` reads its YAML."""
    from trajectory_msgs.msg import JointTrajectoryPoint

    for key, value in fields.items():
        if isinstance(value, dict):
            filled(getattr(message, key), value)
        elif key == "points":
            message.points = [filled(JointTrajectoryPoint(), point) for point in value]
        else:
            setattr(message, key, value)
    return message


def trajectory(*points, joints=JOINTS):
    """Each point is a time and positions, at rest."""
    return {
        "joint_names": list(joints),
        "points": [
            {
                "time_from_start": {"sec": int(time), "nanosec": round(time % 1 * 1e9)},
                "positions": [float(it) for it in positions],
                "velocities": [0.0] * len(positions),
            }
            for time, positions in points
        ],
    }


def stream(rig, topic, message, rate=50, node=None):
    """Returns a function that ends it."""
    publisher = (node or rig.node).create_publisher(type(message), f"{GUARD}/{topic}", 10)
    timer = rig.node.create_timer(1 / rate, lambda: publisher.publish(message))

    def end():
        timer.cancel()
        (node or rig.node).destroy_publisher(publisher)

    return end


class Client:
    """Of the guard's action."""

    def __init__(self, rig):
        from rclpy.action import ActionClient

        self.kind = pytest.importorskip("control_msgs.action").FollowJointTrajectory
        self.rig, self.feedback = rig, []
        self._client = ActionClient(rig.node, self.kind, f"{GUARD}/follow_joint_trajectory")
        rig.until(self._client.server_is_ready)
        rig.wait(0.3)

    def send(self, path, **more):
        goal = filled(self.kind.Goal(), {"trajectory": path, **more})
        answer = self._client.send_goal_async(goal, lambda it: self.feedback.append(it.feedback))
        self.rig.until(answer.done)
        self.handle = answer.result()
        return self.handle.get_result_async()

    def outcome(self, future):
        """The goal's status, the error code and the text."""
        self.rig.until(future.done)
        result = future.result().result
        status = {4: "succeeded", 5: "cancelled", 6: "aborted"}[future.result().status]
        return status, result.error_code, result.error_string


def put_up_plate(rig, is_there):
    """Across to_x = 0.3."""
    from visualization_msgs.msg import Marker, MarkerArray

    if not hasattr(rig, "obstacles"):
        rig.obstacles = rig.publisher(MarkerArray, "vertex_ray_collision/obstacles")
    fields = {"header": {"frame_id": "base"}, "ns": "plate", "type": Marker.CUBE}
    fields |= {"scale": {"x": 0.001, "y": 2.0, "z": 2.0}, "pose": {"position": {"x": 0.3}}}
    markers = [Marker(action=Marker.DELETEALL), *[filled(Marker(), fields)] * is_there]
    rig.obstacles.publish(MarkerArray(markers=markers))


def on_line(cell, end):
    ways = np.array(cell.qs) - START
    return np.linalg.norm(np.cross(ways, end - START), axis=1).max() / np.linalg.norm(end - START)


@pytest.mark.parametrize("output", ["trajectory", "position"])
def test_a_goal_waits_for_an_obstacle_and_succeeds_when_that_has_gone(rig, output):
    from tools.rig import values_of

    rig.sim_time = 10**10
    cell, end = start(rig, output=output).ready(), np.array([0.4, 0.6, 0.2])
    cell.speed, client = 0.5, Client(rig)
    put_up_plate(rig, True)
    result = client.send(trajectory((0, START), (1.2, end)))
    rig.until(lambda: cell.robot.q[1] > 0.25)
    pair = rig.until(lambda: cell.statuses[-1].status[1:])[0]
    assert pair.name == "tool plate/0"
    assert [float(it) for it in values_of(pair)["blocked"].split()] == [1, 0, 0]
    rig.wait(1)
    assert cell.robot.q[1] < 0.275
    assert not result.done()
    assert list(client.feedback[-1].actual.positions) == pytest.approx(cell.robot.q, abs=0.01)

    put_up_plate(rig, False)
    assert client.outcome(result) == ("succeeded", 0, "")
    rig.until(lambda: cell.robot.q == pytest.approx(end, abs=0.002))
    assert on_line(cell, end) < 1e-3


def test_the_action_refuses_aborts_cancels_and_replaces_with_the_reason(rig):
    from geometry_msgs.msg import TwistStamped

    rig.sim_time = 10**10
    cell, far = start(rig, output="trajectory").ready(), np.array([0.3, 0.0, 2.0])
    client = Client(rig)
    running = client.send(trajectory((60, far)))
    bad = [
        ({"joint_names": JOINTS}, -1, "must have points"),
        (trajectory((1, [0]), joints=["to_zz"]), -2, "to_zz: the guard has only"),
        (trajectory((1, START), (1, START)), -1, "times must rise"),
        (trajectory((1, [np.nan] * 3)), -1, "NaN"),
        (trajectory((1, [0.3, 0])), -1, "2 positions for 3 joint names"),
        (trajectory((1, [0.3, 99, 0])), -1, "outside its limits"),
        (trajectory((0, [0.3, 0.2, 0]), (1, START)), -1, "starts elsewhere: to_x is at"),
        (trajectory((1, START)) | {"header": {"stamp": {"sec": 1}}}, -3, "in the past"),
    ]
    for path, code, words in bad:
        status, found, text = client.outcome(client.send(path))
        assert (status, found) == ("aborted", code)
        assert words in text
    assert not running.done()

    replacing = client.send(trajectory((3, far)))
    assert client.outcome(running) == ("aborted", -1, "a new goal has replaced it")
    rig.until(lambda: cell.robot.q[2] > 0.5)
    client.handle.cancel_goal_async()
    assert client.outcome(replacing)[0] == "cancelled"
    cell.comes_to_rest()
    assert cell.robot.q[2] < 1.5

    put_up_plate(rig, True)
    late = client.send(trajectory((1, [0.3, 0.6, 0.5])), goal_time_tolerance={"sec": 1})
    assert client.outcome(late) == ("aborted", -5, "it is over 1 s late: tool is near plate/0")

    running, teleop = client.send(trajectory((60, START))), rig.other_node("teleop")
    end = stream(rig, "twist", TwistStamped(), node=teleop)
    assert "several nodes publish commands" in client.outcome(running)[2]
    cell.reaches("free")
    assert "/teleop commands the guard" in client.outcome(client.send(trajectory((1, START))))[2]
    end()
    cell.reaches("stopped", "no command")

    running = client.send(trajectory((60, START)))
    cell.reaches("free")
    cell.process.popen.send_signal(signal.SIGINT)
    assert client.outcome(running) == ("aborted", -1, "the node is shutting down")
    rig.until(lambda: cell.process.popen.poll() is not None)
    assert cell.process.popen.returncode == 0


def test_a_twist_in_any_frame_and_a_second_commander_on_another_topic(rig):
    from geometry_msgs.msg import TwistStamped
    from sensor_msgs.msg import JointState

    cell = start(rig).ready()
    twist = filled(TwistStamped(), {"header": {"frame_id": "eye"}, "twist": {"linear": {"x": 0.2}}})
    end = stream(rig, "twist", twist)
    assert cell.reaches("stopped", "TF has no fresh pose of 'eye'").status[0].level == b"\2"
    assert not cell.outputs
    rig.frames = {"eye": ("base", at(1, 2, 3) @ from_rpy((0, 0, 0), (0, 0, np.pi / 2)))}
    rig.until(lambda: cell.robot.q[2] > 0.1)
    assert cell.robot.q[:2] == pytest.approx(START[:2], abs=1e-6)

    leader = JointState(name=["to_x"], position=[0.1])
    stream(rig, "joint_command", leader, node=rig.other_node("leader"))
    cell.reaches("stopped", f"publish commands: {rig.namespace}/leader, {rig.namespace}/rig")
    end()
    rig.until(lambda: abs(cell.robot.q[1] - 0.1) < 1e-6)
    assert cell.robot.q[0] == pytest.approx(START[0])
    leader.name = ["to_xx"]
    cell.reaches("stopped", "it has to_xx, and lacks to_z, to_x, to_y")


def test_the_manuals_recipes_move_the_arm_and_its_button_stops_it(rig):
    from std_srvs.srv import SetBool

    from tools.guard_rig import GuardRig
    from vertex_ray_collision.ros.topics import COMMANDS

    page = (ROOT / "docs" / "commanders.md").read_text()
    blocks = "".join(re.findall(r"```bash\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    recipes = {}
    for line in blocks.split("ros2 ")[1:]:
        *_, name, kind, fields = shlex.split(line)
        recipes[name.removeprefix(f"/{GUARD}/")] = kind, yaml.safe_load(fields)
    moveit = yaml.safe_load(re.search(r"```yml\n(.*?)```", page, re.DOTALL)[1])
    (controller,) = (manager := moveit["moveit_simple_controller_manager"])["controller_names"]
    assert f"{controller}/{manager[controller]['action_ns']}" == f"{GUARD}/follow_joint_trajectory"

    robot, home = Robot.load(DATA / "arm.urdf"), np.array([0, 0.9, 1.0, 0.5])
    parameters = {
        "robot_description": str(DATA / "arm.urdf"),
        "obstacles": {"ball": {"sphere": 0.1, "frame": "base", "xyz": [-2.0, 0.0, 0.0]}},
        "guard": {"controller": "rig", "max_acceleration": 5.0},
    }

    def follow(topic, has_arrived):
        kind, fields = recipes.pop(topic)
        message = COMMANDS[f"~/guard/{topic}"]()
        assert kind.endswith(f"/msg/{type(message).__name__}")
        end = stream(rig, topic, filled(message, fields), 10 if "trajectory" in topic else 50)
        rig.until(lambda: has_arrived(cell.robot.q, robot.link_poses(cell.robot.q)["hand"][:3, 3]))
        end()
        cell.reaches("stopped", "no command")
        rig.wait(0.5)

    told = {"joints": robot.joint_names}
    cell = GuardRig(
        rig, parameters, home, partial(root_frames, robot), told=told, kind="trajectory"
    ).ready()
    follow("twist", lambda _, hand: hand[1] > 0.05)
    follow("pose", lambda _, hand: np.abs(hand - [0.5, 0.2, 0.3]).max() < 0.003)
    follow("joint_trajectory", lambda q, _: np.abs(q[:2] - [0.2, 0.8]).max() < 0.02)
    follow("joint_command", lambda q, _: np.abs(q - [0.3, 0.7, 1.0, 0.5]).max() < 1e-6)

    client = Client(rig)
    assert client.outcome(client.send(trajectory((0.5, [0]), joints=["turn"])))[0] == "succeeded"
    assert rig.call(SetBool, f"{GUARD}/hold", **recipes.pop("hold")[1]).success
    result = client.send(recipes.pop("follow_joint_trajectory")[1]["trajectory"])
    assert cell.reaches("stopped", "it is held").status[0].level == b"\1"
    cell.comes_to_rest()
    assert cell.robot.q[0] == pytest.approx(0, abs=1e-6)
    rig.call(SetBool, f"{GUARD}/hold", data=False)
    assert client.outcome(result)[0] == "succeeded"
    rig.until(lambda: cell.robot.q == pytest.approx([0.3, 0.7, 1.0, 0.5], abs=0.005))
    assert not recipes
