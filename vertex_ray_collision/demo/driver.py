"""The demo's side of the topics: it publishes a scene's frames, and tells what the node says."""

import math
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

GUARD = f"{NODE_NAME}/guard"
RATE = 50.0  # of the frames and joint states
_SETTLED = 0.2  # seconds for which a guard's state must last to be told


class Driver(Node):
    """The base of each scene's node. The scene stands still until the collision node is ready.

    Attributes:
        waiting_for: Why the collision node is not ready.
    """

    def __init__(self) -> None:
        super().__init__("collision_demo")
        self.waiting_for = "the node has not answered"
        self._narrator = Narrator()
        self._start: float | None = None
        self._tf = self.create_publisher(TFMessage, "/tf", 100)

    @property
    def elapsed(self) -> float:
        """Seconds since the collision node was ready."""
        return 0.0 if self._start is None else time.monotonic() - self._start

    def _publish_frames(self, frames: dict[str, Floats], stamp: Any) -> None:
        """Sends the transforms from `world` to frames with these poses."""
        message = TFMessage()
        for frame, pose in frames.items():
            item = TransformStamped(child_frame_id=frame)
            item.header.stamp, item.header.frame_id = stamp, "world"
            shift, turn = item.transform.translation, item.transform.rotation
            shift.x, shift.y, shift.z = pose[:3, 3].tolist()
            turn.x, turn.y, turn.z, turn.w = to_quaternion(pose).tolist()
            message.transforms.append(item)
        self._tf.publish(message)


class FrameDriver(Driver):
    """Moves the frames of a scene without a guard, and tells the verdicts."""

    def __init__(self, frames: Callable[[float], dict[str, Floats]]) -> None:
        super().__init__()
        self._frames = frames
        self.create_subscription(DiagnosticArray, f"{NODE_NAME}/status", self._on_status, 10)
        self.create_timer(1 / RATE, self._move)

    def _move(self) -> None:
        self._publish_frames(self._frames(self.elapsed), self.get_clock().now().to_msg())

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


class GuardedDriver(Driver):
    """The base of the guarded scenes' nodes. It tells what the guard does.

    Attributes:
        nearest: The least true distance between an arm and anything so far, in metres.
    """

    def __init__(self) -> None:
        super().__init__()
        self.nearest = math.inf
        self._heard: tuple[str, list[str]] = "", []  # the guard's state, and its details
        self._heard_since = 0.0
        self.create_subscription(DiagnosticArray, f"{GUARD}/status", self._on_status, 10)

    def _on_status(self, message: DiagnosticArray) -> None:
        summary, *entries = message.status
        self.waiting_for = reason = summary.values[0].value
        if self._start is None and summary.message == "free":
            self._start = time.monotonic()
        pairs = sorted({entry.name for entry in entries if entry.message == "limiting"})
        heard = summary.message, pairs or ([reason] if reason else [])
        if not pairs and all(part.endswith(" limit") for part in reason.split("; ")):
            heard = "free", []
        if heard != self._heard:
            self._heard, self._heard_since = heard, self.elapsed
        elif self.elapsed - self._heard_since >= _SETTLED:
            self._narrator.tell(self._heard_since, *heard)
