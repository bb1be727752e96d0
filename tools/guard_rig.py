"""A simulated forward controller and a commander, around the real node over DDS."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from vertex_ray_collision.demo.controller import SimulatedController
from vertex_ray_collision.ros.inbox import Inbox
from vertex_ray_collision.ros.topics import queue
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.joints import decode_array, encode_array

from .monitor_rig import Frames, frames_message
from .rig import NODE, Rig, stamp, values_of

CONTROLLER = "forward_controller/commands"


class GuardRig:
    """Starts the node with its output remapped to the controller, and waits until it is ready.

    Attributes:
        command: Sent at 100 Hz, unless it is None.
        sends_states, sends_tf: Either can be switched off.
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
    ) -> None:
        self.rig, self._frames, self._joints = rig, frames, parameters["guard"]["joints"]
        self.robot = SimulatedController(start, parameters["guard"].get("output", "position"))
        self.command: Sequence[float] | np.ndarray | None = None
        self.sends_states = self.sends_tf = True
        self.outputs: list[tuple[float, np.ndarray]] = []
        self.qs = [self.robot.q]
        node = rig.node
        self._commander = node.create_publisher(Float64MultiArray, f"{NODE_NAME}/guard/command", 10)
        self._states = node.create_publisher(JointState, "joint_states", 10)
        self._inbox = Inbox(node, Float64MultiArray, CONTROLLER, queue(1000))
        self.statuses = rig.watch(DiagnosticArray, f"{NODE_NAME}/guard/status")
        node.create_timer(0.01, self._send)
        remap = ["--ros-args", "-r", f"~/guard/safe_command:={CONTROLLER}", "--"]
        self.process = rig.launch(parameters, program=[*program, *remap])
        self.reaches("stopped", "no command")
        rig.until(lambda: self.outputs and self._commander.get_subscription_count())

    def reaches(self, state: str, words: str = "") -> DiagnosticArray:
        """Waits for a new status in this state whose reason has these words."""
        seen = len(self.statuses)

        def arrived() -> Any:
            for status in self.statuses[seen:]:
                summary = status.status[0]
                if summary.message == state and words in values_of(summary)["reason"]:
                    return status
            return None

        try:
            return self.rig.until(arrived)
        except TimeoutError as error:
            raise TimeoutError(f"never {state} '{words}': {self.statuses[-1:]}\n{error}") from None

    def comes_to_rest(self) -> None:
        """Waits until the robot has not moved in a fifth of a second."""
        count = len(self.qs) + 20
        self.rig.until(lambda: len(self.qs) > count and not np.ptp(self.qs[-20:], axis=0).any())

    def _send(self) -> None:
        for message in self._inbox.take():  # they count from when they were sent
            self.outputs.append((message.sent / 1e9, decode_array(message.data)))
            self.robot.command(self.outputs[-1][1], message.sent / 1e9)
        self.qs.append(q := self.robot.advance(time.time()))
        if self.sends_tf and len(self.qs) % 3 == 0:
            self.rig.tf.publish(frames_message(self._frames(q), self.rig.now()))
        if self.sends_states:
            message = JointState(name=self._joints, position=q.tolist())
            message.header.stamp = stamp(self.rig.now())
            self._states.publish(message)
        if self.command is not None:
            self._commander.publish(encode_array(np.array(self.command, float)))
