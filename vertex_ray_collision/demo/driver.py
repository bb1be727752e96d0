"""Stands in for a robot: publishes a scene's frames, and reads what the node says of them."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from ..answers.verdict import COLLISION, UNKNOWN
from ..geometry.poses import to_quaternion
from ..settings.params_file import NODE_NAME
from ..values import Floats
from .narrator import Narrator

_TF_RATE = 50.0


def tf_message(frames: dict[str, Floats], stamp: Any) -> TFMessage:
    """Returns the transforms from `world` to frames with these poses."""
    message = TFMessage()
    for frame, pose in frames.items():
        item = TransformStamped(child_frame_id=frame)
        item.header.stamp, item.header.frame_id = stamp, "world"
        shift, turn = item.transform.translation, item.transform.rotation
        shift.x, shift.y, shift.z = pose[:3, 3].tolist()
        turn.x, turn.y, turn.z, turn.w = to_quaternion(pose).tolist()
        message.transforms.append(item)
    return message


class Driver(Node):
    """The scene stands still until the node has a first answer."""

    def __init__(self, frames: Callable[[float], dict[str, Floats]]) -> None:
        super().__init__("collision_demo")
        self._frames, self._narrator = frames, Narrator()
        self._start: float | None = None
        self.waiting_for = "the node has not answered"
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self.create_subscription(DiagnosticArray, f"{NODE_NAME}/status", self._on_status, 10)
        self.create_timer(1 / _TF_RATE, self._publish)

    @property
    def elapsed(self) -> float:
        """Seconds since that answer."""
        return 0.0 if self._start is None else time.monotonic() - self._start

    def _publish(self) -> None:
        self._tf.publish(tf_message(self._frames(self.elapsed), self.get_clock().now().to_msg()))

    def _on_status(self, message: DiagnosticArray) -> None:
        summary, *entries = message.status
        if summary.message == UNKNOWN:
            self.waiting_for = entries[-1].message
        elif self._start is None:
            self._start = time.monotonic()
        if self._start is not None:
            pairs = [entry.name for entry in entries if entry.message == COLLISION]
            details = [self.waiting_for] if summary.message == UNKNOWN else pairs
            self._narrator.tell(self.elapsed, summary.message, details)
