"""A MarkerArray topic that keeps RViz up to date with a drawing."""

import threading
import time

from rclpy.node import Node

from ...display.stream import MarkerStream
from ...wire import markers
from ...wire.cdr import SECOND
from .. import topics

_WELCOME_SECONDS = 0.5  # a new subscriber may miss what is sent while it is still connecting


class MarkerTopic:
    """One thread asks `has_viewers`, one calls `show`, and any may call `close`."""

    def __init__(self, node: Node, topic: str, name: str = "") -> None:
        self._publisher, self._clock = topics.publisher(node, topic, name), node.get_clock()
        self._stream, self._lock = MarkerStream(), threading.Lock()
        self._encoder = markers.MarkerEncoder()
        self._viewers, self._welcome_until = 0, 0.0
        self._is_closed = False

    def has_viewers(self) -> bool:
        """Return whether anyone subscribes. A new subscriber will get everything."""
        viewers = self._publisher.get_subscription_count()
        if viewers > self._viewers:
            self._welcome_until = time.monotonic() + _WELCOME_SECONDS
        self._viewers = viewers
        return bool(viewers)

    def show(self, drawing: list[markers.Marker], period: float) -> None:
        """Send what RViz lacks of this drawing. `period` is the seconds between calls."""
        now, ros_time = time.monotonic(), self._clock.now().nanoseconds / SECOND
        everything = now < self._welcome_until
        if changes := self._stream.changes(drawing, now, period, everything, ros_time):
            message = self._encoder.encode(changes)
            with self._lock:
                if not self._is_closed:
                    self._publisher.publish(message)

    def close(self) -> None:
        """Delete all markers for good. They would never expire while a simulation is paused."""
        with self._lock:
            self._is_closed = True
            everything = markers.Marker("", 0, "", action=markers.Action.DELETEALL)
            self._publisher.publish(markers.encode([everything]))
