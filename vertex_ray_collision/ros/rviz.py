"""Starts RViz in the collision node's fixed frame. It is the launch file's prefix for `rviz2`.

That frame is the URDF's root by default, so only the node knows it, once it has its robot.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

from ..errors import VertexRayError
from ..settings.params_file import NODE_NAME
from .main import give_up, ros_session

_QUIET_SECONDS = 5.0  # after which the user is told why there is no window yet
_UNSETTLED = ("robot_description", "discovery")  # causes under which the frame may still change


def main() -> int:
    """Become the command that the arguments give, with the frame added. Its ROS arguments apply."""
    program, *arguments = sys.argv[1:]
    try:
        with ros_session() as running:
            frame = _wait_for_frame(running)
    except (VertexRayError, ImportError) as error:
        return give_up("rviz2", error)
    if frame:
        os.execvp(program, [program, "-f", frame, *arguments])
    return 0


def _wait_for_frame(running: Callable[[], bool]) -> str:
    """Return the frame of the node's status, or nothing after Ctrl-C."""
    import rclpy
    from diagnostic_msgs.msg import DiagnosticArray

    from .topics import queue

    frame, waiting_for = "", "it has not answered"

    def on_status(message: Any) -> None:
        nonlocal frame, waiting_for
        if causes := [entry.message for entry in message.status if entry.name.endswith(_UNSETTLED)]:
            waiting_for = causes[0]
        else:
            frame = message.header.frame_id

    node = rclpy.create_node("rviz_frame")
    topic = f"{NODE_NAME}/status"
    node.create_subscription(DiagnosticArray, topic, on_status, queue(1, reliable=False))
    tell_at: float | None = time.monotonic() + _QUIET_SECONDS
    while running() and not frame:
        rclpy.spin_once(node, timeout_sec=0.2)
        if tell_at and time.monotonic() > tell_at and not frame:
            tell_at = None
            node.get_logger().warning(
                f"RViz opens once the collision node has its robot ({waiting_for}); "
                "launch with rviz_frame:=<frame> to open it at once"
            )
    node.destroy_node()
    return frame if running() else ""


if __name__ == "__main__":
    sys.exit(main())
