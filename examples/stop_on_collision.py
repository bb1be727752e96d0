"""Drives forward only while the collision node keeps saying "clear".

True means a collision or unknown, and silence means that the node or the network is gone. Both stop
the motion. Run it beside the node: python3 stop_on_collision.py
"""

import contextlib
import math
import time

import rclpy
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import Bool

SPEED = 0.1  # m/s
PATIENCE = 0.25  # seconds without a "clear"; a few of the node's ticks


class GuardedDrive(Node):
    def __init__(self) -> None:
        super().__init__("guarded_drive")
        self._clear_until = -math.inf
        self._command = self.create_publisher(Twist, "cmd_vel", 1)
        self.create_subscription(Bool, "vertex_ray_collision/in_collision", self._on_verdict, 1)
        self.create_timer(0.02, self._drive, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_verdict(self, in_collision: Bool) -> None:
        self._clear_until = -math.inf if in_collision.data else time.monotonic() + PATIENCE

    def _drive(self) -> None:
        command = Twist()
        command.linear.x = SPEED if time.monotonic() < self._clear_until else 0.0
        self._command.publish(command)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GuardedDrive())
    rclpy.try_shutdown()
