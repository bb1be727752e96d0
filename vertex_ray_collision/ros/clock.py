"""The node's time, and whether it can be trusted."""

import time

from rclpy.node import Node

from .topics import Inbox


class NodeTime:
    """A paused simulation keeps sending the same time and its poses stay fresh. A /clock that
    falls silent would freeze every age just the same, so that is a fault."""

    def __init__(self, node: Node) -> None:
        self._node, self._clock = node, node.get_clock()
        self._inbox: Inbox | None = None
        self._heard = 0.0

    def now(self) -> int:
        """Nanoseconds."""
        return int(self._clock.now().nanoseconds)

    def fault(self, timeout: float) -> str:
        """Why the time cannot be trusted, or nothing."""
        if not self._clock.ros_time_is_active:
            return ""
        self._inbox = self._inbox or Inbox(self._node, "/clock")
        if list(self._inbox):
            self._heard = time.monotonic()
        if time.monotonic() - self._heard <= timeout:
            return ""
        return "use_sim_time is set and /clock is silent; start the simulator or bag, or unset it"
