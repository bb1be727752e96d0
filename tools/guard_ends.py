"""The two ends of a guard in the real node: its commander, and its controller's input."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.ros.guard_wiring import TYPES
from vertex_ray_collision.ros.inbox import Inbox
from vertex_ray_collision.ros.topics import queue
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.joints import encode_array

from .rig import Rig, nanoseconds_of, values_of
from .trajectory_controller import TrajectoryController


class Commander:
    """Commands a guard from the rig's node, and watches its status.

    Args:
        guard: Its name under `guard.controllers`, if it has one.

    Attributes:
        guard: The common start of its topics.
        command: Sent in each step, unless it is None. It may be a function of the time.
    """

    def __init__(self, rig: Rig, guard: str = "") -> None:
        self.rig, self.guard = rig, f"{NODE_NAME}/guard/{guard}".rstrip("/")
        self.command: Any = None
        self._commands = rig.node.create_publisher(Float64MultiArray, f"{self.guard}/command", 10)
        self.statuses = rig.watch(DiagnosticArray, f"{self.guard}/status")

    def reaches(self, state: str, words: str = "") -> DiagnosticArray:
        """Waits for a new status in this state whose reason has these words."""
        return awaited(self.rig, self.statuses, state, words)

    def wait_for_guard(self) -> None:
        """Waits until the guard lacks nothing but a command."""
        self.reaches("stopped", "no command")
        self.rig.until(self._commands.get_subscription_count)

    def send_command(self, now: int) -> None:
        if self.command is not None:
            command = self.command(now / 1e9) if callable(self.command) else self.command
            self._commands.publish(encode_array(np.array(command, float)))


class ControllerInput:
    """The topic on which the controller `node` takes the guard's output of one `kind`."""

    def __init__(self, node: Node, kind: str, joints: Sequence[str]) -> None:
        self._kind, self._joints = kind, joints
        name = "joint_trajectory" if kind == "trajectory" else "commands"
        self.topic = f"{node.get_name()}/{name}"
        self._inbox = Inbox(node, TYPES[kind], self.topic, queue(1000))

    def take(self) -> Iterator[tuple[int, Any]]:
        """Yields each output that has come, after the wall clock's nanoseconds when it was sent."""
        for message in self._inbox.take():
            output = deserialize_message(message.data, TYPES[self._kind])
            yield message.sent, _read_output(output, self._joints)


def simulated_controller(start: Any, kind: str) -> Any:
    """Returns one that takes this kind of output, with its joints at `start`."""
    return TrajectoryController(start) if kind == "trajectory" else SimulatedController(start, kind)


def awaited(rig: Rig, statuses: list[Any], state: str, words: str) -> DiagnosticArray:
    """Waits for a new one among a guard's statuses in this state whose reason has these words."""
    seen = len(statuses)

    def arrived() -> Any:
        for status in statuses[seen:]:
            summary = status.status[0]
            if summary.message == state and words in values_of(summary)["reason"]:
                return status
        return None

    try:
        return rig.until(arrived)
    except TimeoutError as error:
        raise TimeoutError(f"never {state} '{words}': {statuses[-1:]}\n{error}") from None


def _read_output(message: Any, joints: Sequence[str]) -> Any:
    """Returns the numbers, or a trajectory's times, positions and velocities."""
    if isinstance(message, Float64MultiArray):
        return np.array(message.data)
    if isinstance(message, JointState):
        assert message.name == joints
        return np.array(message.position)
    assert message.joint_names == joints
    start = nanoseconds_of(message.header.stamp)
    return [
        ((start + nanoseconds_of(point.time_from_start)) / 1e9, point.positions, point.velocities)
        for point in message.points
    ]
