"""Tells what the node's guard does."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from ..settings.params_file import NODE_NAME
from .narrator import Narrator

GUARD = f"{NODE_NAME}/guard"
_SETTLED = 0.2  # seconds for which a state must last to be told


class GuardListener(Node):
    """The base of the drivers of guarded scenes.

    Attributes:
        nearest: The least true distance between an arm and anything so far, in metres.
    """

    def __init__(self) -> None:
        super().__init__("collision_demo")
        self.nearest, self.waiting_for = math.inf, "the node has not answered"
        self._narrator = Narrator()
        self._start: float | None = None
        self._heard: tuple[tuple[str, list[str]], float] = ("", []), 0.0
        self.create_subscription(DiagnosticArray, f"{GUARD}/status", self._on_status, 10)

    @property
    def elapsed(self) -> float:
        """Seconds since the guard was ready."""
        return 0.0 if self._start is None else time.monotonic() - self._start

    def _on_status(self, message: DiagnosticArray) -> None:
        summary, *entries = message.status
        self.waiting_for = reason = summary.values[0].value
        if self._start is None and summary.message == "free":
            self._start = time.monotonic()
        pairs = sorted({entry.name for entry in entries if entry.message == "limiting"})
        heard = summary.message, pairs or ([reason] if reason else [])
        if not pairs and all(part.endswith(" limit") for part in reason.split("; ")):
            heard = "free", []
        if heard != self._heard[0]:
            self._heard = heard, self.elapsed
        elif self.elapsed - self._heard[1] >= _SETTLED:
            self._narrator.tell(self._heard[1], *heard)
