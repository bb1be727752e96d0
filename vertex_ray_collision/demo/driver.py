"""Stands in for a robot: publishes a scene's frames, and reads what the node says of them."""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from ..geometry.poses import to_quaternion
from ..monitor.verdict import COLLISION, UNKNOWN
from ..settings.params_file import NODE_NAME
from ..values import Floats
from .narrator import Narrator

_TF_RATE = 50.0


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
        message, stamp = TFMessage(), self.get_clock().now().to_msg()
        for frame, pose in self._frames(self.elapsed).items():
            item = TransformStamped(child_frame_id=frame)
            item.header.stamp, item.header.frame_id = stamp, "world"
            shift, turn = item.transform.translation, item.transform.rotation
            shift.x, shift.y, shift.z = pose[:3, 3].tolist()
            turn.x, turn.y, turn.z, turn.w = to_quaternion(pose).tolist()
            message.transforms.append(item)
        self._tf.publish(message)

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
