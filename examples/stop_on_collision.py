"""Drives forward only while the collision node keeps saying "clear".

True means a collision or unknown, and silence means that the node or the network is gone. Both stop
the motion. Run it beside the node: python3 stop_on_collision.py

Some bases take Twist and others TwistStamped, so it waits for a subscriber to cmd_vel and sends the
type of that. For ros2_control, add --ros-args -r cmd_vel:=diff_drive_controller/cmd_vel.
"""

import contextlib
import math
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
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
        self._command = None
        self.create_subscription(Bool, "vertex_ray_collision/in_collision", self._on_verdict, 1)
        self.create_timer(0.02, self._drive, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_verdict(self, in_collision: Bool) -> None:
        self._clear_until = -math.inf if in_collision.data else time.monotonic() + PATIENCE

    def _drive(self) -> None:
        if self._command is None:
            if bases := self.get_subscriptions_info_by_topic(self.resolve_topic_name("cmd_vel")):
                kind = TwistStamped if bases[0].topic_type.endswith("Stamped") else Twist
                self._command = self.create_publisher(kind, "cmd_vel", 1)
            return
        command = TwistStamped()
        command.header.stamp = self.get_clock().now().to_msg()
        command.twist.linear.x = SPEED if time.monotonic() < self._clear_until else 0.0
        self._command.publish(command if self._command.msg_type is TwistStamped else command.twist)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GuardedDrive())
    rclpy.try_shutdown()
