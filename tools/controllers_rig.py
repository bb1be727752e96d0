"""Simulated controllers, each a node of its own, around the real node and on simulated time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from vertex_ray_collision.ros.guard_setpoint import controller_state_type
from vertex_ray_collision.wire.joints import encode_state

from .guard_ends import Commander, ControllerInput, simulated_controller
from .monitor_rig import Frames, frames_message
from .rig import NODE, Rig

_PERIOD, _STEP = 0.01, 0.005  # seconds of the wall's clock, and of the simulated one


class Controller(Commander):
    """Takes positions or trajectories, and gives joint_states in its own namespace.

    Args:
        name: The node's, after any namespace.
        guard: Its name under `guard.controllers`, if it has one.

    Attributes:
        servos: Their `q` is the setpoint.
        outputs: What it has received.
    """

    def __init__(
        self, rig: Rig, name: str, joints: Sequence[str], start: Any, kind: str, guard: str = ""
    ) -> None:
        super().__init__(rig, guard)
        self.joints = list(joints)
        self.node = node = rig.other_node(name, spun=True)
        node.declare_parameter("joints", self.joints)
        self.servos = simulated_controller(start, kind)
        self._input = ControllerInput(node, kind, self.joints)
        self._states = node.create_publisher(JointState, "joint_states", 10)
        self._reports = None
        if kind == "trajectory" and (state_type := controller_state_type()):
            self._reports = node.create_publisher(state_type, "~/controller_state", 1)
        self.outputs: list[Any] = []

    def advance(self, now: float) -> np.ndarray:
        """Returns the setpoint."""
        for _, output in self._input.take():
            self.outputs.append(output)
            self.servos.command(output, now)
        return self.servos.advance(now)

    def send(self, measured: np.ndarray, now: int) -> None:
        self._states.publish(encode_state(self.joints, now, measured, measured[:0]))
        if self._reports:
            report = self._reports.msg_type(joint_names=self.joints)
            report.reference.positions = self.servos.q.tolist()
            self._reports.publish(report)
        self.send_command(now)


class ControllersRig:
    """Starts the node. Joint values are those of all `controllers`, one after another.

    Args:
        physics: Takes the setpoints and the seconds that pass, and gives the readings.
        remaps: The node's arguments for those.

    Attributes:
        setpoints: Those of each step.
    """

    def __init__(
        self,
        rig: Rig,
        parameters: Mapping[str, Any],
        controllers: Sequence[Controller],
        frames: Callable[[np.ndarray], Frames],
        physics: Callable[[np.ndarray, float], np.ndarray] = lambda q, _: q,
        remaps: Sequence[str] = (),
    ) -> None:
        self._rig, self._controllers = rig, controllers
        self._frames, self._physics = frames, physics
        self.setpoints: list[np.ndarray] = []
        rig.sim_time, rig.sim_step = 10**10, 0
        rig.node.create_timer(_PERIOD, self._step)
        program = [*NODE, "--ros-args", *remaps, "--"]
        self.process = rig.launch({**parameters, "use_sim_time": True}, program=program)

    def ready(self) -> "ControllersRig":
        """Waits until the guard lacks nothing but commands."""
        for controller in self._controllers:
            controller.wait_for_guard()
        return self

    def run(self, seconds: float) -> None:
        """Lets this much simulated time pass."""
        count = len(self.setpoints) + seconds / _STEP
        self._rig.until(lambda: len(self.setpoints) >= count, timeout=60 + 20 * seconds)

    def _step(self) -> None:
        rig = self._rig
        rig.sim_time = now = rig.now() + round(_STEP * 1e9)
        rig.broadcast()
        self.setpoints.append(np.concatenate([it.advance(now / 1e9) for it in self._controllers]))
        measured = self._physics(self.setpoints[-1], _STEP)
        if len(self.setpoints) % 3 == 0:
            rig.tf.publish(frames_message(self._frames(measured), now))
        if len(self.setpoints) % 2 == 0:
            for controller in self._controllers:
                own, measured = np.split(measured, [len(controller.joints)])
                controller.send(own, now)
