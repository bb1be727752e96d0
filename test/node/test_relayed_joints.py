"""A relay such as joint_state_publisher keeps TF fresh, whatever its driver does."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from support import HERE, at
from support.live_cell import stays_true
from support.monitor_cell import ARM, WALL

from tools.rig import stamp

CELL = {"robot_description": ARM, "obstacles": {"wall": WALL | {"frame": "base"}}}


class Relay:
    """Publishes the last position that it has heard, or 0, as joint_states and as TF."""

    def __init__(self, rig, name, sources, **parameters):
        self.position, node = 0.0, rig.other_node(name, spun=True)
        for key, value in parameters.items():
            node.declare_parameter(key, value)
        for topic in sources:
            node.create_subscription(JointState, topic, self.hear, 10)
        self._rig, self._states = rig, node.create_publisher(JointState, "joint_states", 10)
        node.create_timer(0.02, self.publish)

    def hear(self, message):
        self.position = message.position[0]

    def publish(self):
        self._rig.frames = {"tool": ("base", at(self.position))}
        self._states.publish(state(self._rig, self.position))


def state(rig, position, name="to_tool"):
    message = JointState(name=[name], position=[position])
    message.header.stamp = stamp(rig.now())
    return message


def start_driver(rig, position, name="to_tool"):
    publisher = rig.node.create_publisher(JointState, "arm/joint_states", 10)
    return rig.node.create_timer(0.02, lambda: publisher.publish(state(rig, position, name)))


@pytest.mark.parametrize("name", ["joint_state_publisher", "merger"])
def test_never_clear_while_the_relays_own_input_is_silent(rig, name):
    sources = ["arm/joint_states", "gripper/joint_states"]  # the second one is not fitted
    Relay(rig, name, sources, **({"source_list": sources} if name == "merger" else {}))
    node = rig.start(CELL)
    node.reaches("unknown", "repeats old or default values of to_tool")
    assert stays_true(node) and all(flag.data for flag in node.flags)
    driver = start_driver(rig, 0.3)
    node.reaches("clear")
    driver.cancel()
    node.reaches("unknown", "arm/joint_states")
    assert stays_true(node, 30)
    driver.reset()
    node.reaches("clear")


def test_its_start_up_zeros_are_never_commanded(rig):
    Relay(rig, "joint_state_publisher", ["arm/joint_states"])
    node = rig.start(CELL | {"guard": {"joints": ["to_tool"], "max_acceleration": 5.0}})
    sent = rig.watch(Float64MultiArray, f"{node.name}/guard/safe_command")
    commands = rig.publisher(Float64MultiArray, f"{node.name}/guard/command")
    rig.node.create_timer(0.02, lambda: commands.publish(Float64MultiArray(data=[0.3])))
    node.reaches("unknown", "repeats old or default values")
    rig.wait(0.5)
    start_driver(rig, 0.3)
    rig.until(lambda: len(sent) > 20)
    assert all(message.data[0] == pytest.approx(0.3, abs=0.01) for message in sent)


def test_a_driver_that_takes_its_commands_as_joint_states_is_no_relay(rig):
    Relay(rig, "simulator", ["joint_commands"])
    rig.frames = {"tool": ("base", HERE)}
    node = rig.start(CELL)
    node.reaches("clear")
    first = len(node.flags)
    rig.until(lambda: len(node.flags) > first + 45)
    assert not any(flag.data for flag in node.flags[first:])


def test_an_input_that_gives_none_of_the_robots_joints_is_as_good_as_silent(rig):
    Relay(rig, "joint_state_publisher", ["arm/joint_states"])
    start_driver(rig, 0.3, "left/to_tool")
    node = rig.start(CELL)
    node.reaches("unknown", "repeats old or default values of to_tool")
    assert stays_true(node, 90)
