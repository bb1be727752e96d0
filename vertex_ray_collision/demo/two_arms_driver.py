"""Stands in for two robots, each with a controller and a commander, and for a ball's tracker."""

import time
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header

from .driver import GUARD, RATE, GuardedDriver
from .guarded_cell import servos
from .two_arms import BASES, TwoArmCell, careless_target

_COMMAND_RATES = {"left": 50.0, "right": 20.0}


class TwoArmsDriver(GuardedDriver):
    """The node of the scene `two_arms`. The commanders and the ball wait for the guard."""

    def __init__(self) -> None:
        super().__init__()
        self._cell, self._servos = TwoArmCell(), {name: servos() for name in BASES}
        self._states = {
            it: self.create_publisher(JointState, f"{it}/joint_states", 10) for it in BASES
        }
        for name, rate in _COMMAND_RATES.items():
            output = f"{GUARD}/{name}/safe_command"
            self.create_subscription(Float64MultiArray, output, partial(self._on_output, name), 1)
            commands = self.create_publisher(Float64MultiArray, f"{GUARD}/{name}/command", 10)
            self.create_timer(1 / rate, partial(self._command, name, commands))
        self.create_timer(1 / RATE, self._move)

    def _on_output(self, name: str, message: Float64MultiArray) -> None:
        self._servos[name].command(np.array(message.data), time.monotonic())

    def _command(self, name: str, publisher: Any) -> None:
        publisher.publish(Float64MultiArray(data=careless_target(name, self.elapsed).tolist()))

    def _move(self) -> None:
        header, joints = Header(stamp=self.get_clock().now().to_msg()), self._cell.arm.joint_names
        each = {name: arm.advance(time.monotonic()) for name, arm in self._servos.items()}
        for name, own in each.items():
            self._states[name].publish(
                JointState(header=header, name=joints, position=own.tolist())
            )
        q, elapsed = np.concatenate(list(each.values())), self.elapsed
        self._publish_frames(self._cell.frames(q, elapsed), header.stamp)
        self.nearest = min(self.nearest, self._cell.clearance(q, elapsed))
