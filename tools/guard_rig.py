"""A simulated controller and a commander, around the real node over DDS."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.ros.guard_wiring import TYPES
from vertex_ray_collision.ros.inbox import Inbox
from vertex_ray_collision.ros.topics import queue
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.joints import encode_array

from .monitor_rig import Frames, frames_message
from .rig import NODE, Rig, stamp, values_of
from .trajectory_controller import TrajectoryController

COMMAND = f"{NODE_NAME}/guard/command"
_TF_PERIOD = 0.03  # seconds


class GuardRig:
    """Starts the node in front of the controller `rig`, which is the rig's own node.

    Without `guard.controller`, the node's output is remapped to it.

    Args:
        told: The controller's parameters. Without them, it has none.
        kind: What it takes. The default is the guard's output.
        period: The seconds between commands, and between joint states.

    Attributes:
        command: Sent unless it is None. It may be a function of the time.
        sends_states, sends_tf: Either can be switched off.
        speed: How fast the rig's `sim_time` runs, if it has one.
        outputs: What the controller has received, each with the time when it was sent.
        qs: Where the robot has been.
    """

    def __init__(
        self,
        rig: Rig,
        parameters: Mapping[str, Any],
        start: np.ndarray,
        frames: Callable[[np.ndarray], Frames],
        program: Sequence[str] = NODE,
        told: Mapping[str, Any] | None = None,
        kind: str = "",
        period: float = 0.01,
    ) -> None:
        guard, node, told = parameters["guard"], rig.node, told or {}
        self.rig, self._frames, self._joints = rig, frames, told.get("joints") or guard["joints"]
        self._kind = kind = kind or guard.get("output", "position")
        self.robot: Any = SimulatedController(start, kind)
        self.topic = "rig/commands"
        if kind == "trajectory":
            self.robot, self.topic = TrajectoryController(start), "rig/joint_trajectory"
        self.command: Any = None
        self.sends_states = self.sends_tf = True
        self.speed, self._period, rig.sim_step = 1.0, period, 0
        self.outputs: list[tuple[float, Any]] = []
        self.qs = [self.robot.q]
        for name, value in told.items():
            node.declare_parameter(name, value)
        self._commander = node.create_publisher(Float64MultiArray, COMMAND, 10)
        self._states = node.create_publisher(JointState, "joint_states", 10)
        self._inbox = Inbox(node, TYPES[kind], self.topic, queue(1000))
        self.statuses = rig.watch(DiagnosticArray, f"{NODE_NAME}/guard/status")
        node.create_timer(period, self._send)
        remap = ["--ros-args", "-r", f"~/guard/safe_command:={self.topic}", "--"]
        self.process = rig.launch(
            parameters, program=[*program, *remap * ("controller" not in guard)]
        )

    def ready(self) -> "GuardRig":
        """Waits until the guard lacks nothing but a command."""
        self.reaches("stopped", "no command")
        self.rig.until(self._commander.get_subscription_count)
        return self

    def reaches(self, state: str, words: str = "") -> DiagnosticArray:
        """Waits for a new status in this state whose reason has these words."""
        return awaited(self.rig, self.statuses, state, words)

    def comes_to_rest(self) -> None:
        """Waits until the robot has not moved in a fifth of a second."""
        count = len(self.qs) + 20
        self.rig.until(lambda: len(self.qs) > count and not np.ptp(self.qs[-20:], axis=0).any())

    def run_bare(self, seconds: float) -> None:
        """Goes on without rclpy's executor, which at high rates would take a core from the node."""
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < seconds:
            time.sleep(self._period - elapsed % self._period)
            self._send()

    def _send(self) -> None:
        rig, is_simulated = self.rig, self.rig.sim_time is not None
        for message in self._inbox.take():
            sent = (rig.now() if is_simulated else message.sent) / 1e9
            output = deserialize_message(message.data, TYPES[self._kind])
            self.outputs.append((sent, read_output(output, self._joints)))
            self.robot.command(self.outputs[-1][1], sent)
        if rig.sim_time is not None:
            rig.sim_time += round(self._period * self.speed * 1e9)
            rig.broadcast()
        now = rig.now()
        self.qs.append(q := self.robot.advance(now / 1e9))
        if self.sends_tf and len(self.qs) % round(_TF_PERIOD / self._period) == 0:
            rig.tf.publish(frames_message(self._frames(q), now))
        if self.sends_states:
            message = JointState(name=self._joints, position=q.tolist())
            message.header.stamp = stamp(now)
            self._states.publish(message)
        if self.command is not None:
            command = self.command(now / 1e9) if callable(self.command) else self.command
            self._commander.publish(encode_array(np.array(command, float)))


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


def read_output(message: Any, joints: Sequence[str]) -> Any:
    """Returns the numbers, or a trajectory's times, positions and velocities."""
    if isinstance(message, Float64MultiArray):
        return np.array(message.data)
    if isinstance(message, JointState):
        assert message.name == joints
        return np.array(message.position)
    assert message.joint_names == joints
    start = _seconds(message.header.stamp)
    return [
        (start + _seconds(point.time_from_start), point.positions, point.velocities)
        for point in message.points
    ]


def _seconds(given: Any) -> float:
    return given.sec + given.nanosec / 1e9
