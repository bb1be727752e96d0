"""A simulated controller and a commander, around the real node over DDS."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.joints import encode_state

from .guard_ends import Commander, ControllerInput, simulated_controller
from .monitor_rig import Frames, frames_message
from .rig import NODE, Rig

COMMAND = f"{NODE_NAME}/guard/command"
_TF_PERIOD = 0.03  # seconds


class GuardRig(Commander):
    """Starts the node in front of the controller `rig`, which is the rig's own node.

    Without `guard.controller`, the node's output is remapped to it.

    Args:
        told: The controller's parameters. Without them, it has none.
        kind: What it takes. The default is the guard's output.
        period: The seconds between commands, and between joint states.

    Attributes:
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
        super().__init__(rig)
        guard, node, told = parameters["guard"], rig.node, told or {}
        self._frames, self._joints = frames, told.get("joints") or guard["joints"]
        kind = kind or guard.get("output", "position")
        self.robot = simulated_controller(start, kind)
        self.sends_states = self.sends_tf = True
        self.speed, self._period, rig.sim_step = 1.0, period, 0
        self.outputs: list[tuple[float, Any]] = []
        self.qs = [self.robot.q]
        for name, value in told.items():
            node.declare_parameter(name, value)
        self._states = node.create_publisher(JointState, "joint_states", 10)
        self._input = ControllerInput(node, kind, self._joints)
        self.topic = self._input.topic
        node.create_timer(period, self._send)
        remap = ["--ros-args", "-r", f"~/guard/safe_command:={self.topic}", "--"]
        self.process = rig.launch(
            parameters, program=[*program, *remap * ("controller" not in guard)]
        )

    def ready(self) -> "GuardRig":
        """Waits until the guard lacks nothing but a command."""
        self.wait_for_guard()
        return self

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
        for wall_time, output in self._input.take():
            sent = (rig.now() if is_simulated else wall_time) / 1e9
            self.outputs.append((sent, output))
            self.robot.command(output, sent)
        if rig.sim_time is not None:
            rig.sim_time += round(self._period * self.speed * 1e9)
            rig.broadcast()
        now = rig.now()
        self.qs.append(q := self.robot.advance(now / 1e9))
        if self.sends_tf and len(self.qs) % round(_TF_PERIOD / self._period) == 0:
            rig.tf.publish(frames_message(self._frames(q), now))
        if self.sends_states:
            self._states.publish(encode_state(self._joints, now, q, q[:0]))
        self.send_command(now)
