"""The least that could stand in the guard's place: it relays commands, and hears joint states."""

import contextlib

import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("vertex_ray_collision")
    output = node.create_publisher(Float64MultiArray, "~/guard/safe_command", 10)
    node.create_subscription(
        Float64MultiArray, "~/guard/command", lambda it: output.publish(it), 10
    )
    node.create_subscription(JointState, "joint_states", lambda _: None, 10)
    with contextlib.suppress(KeyboardInterrupt):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
