"""Ends the ticker's pause as soon as a sensor's frame has come, or has been taken in."""

import time
from collections.abc import Iterable
from contextlib import ExitStack

from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from ..wire.cdr import SECOND
from .inbox import Inbox


class Doorbell:
    """A wait set over some inboxes and a guard condition. One thread waits, and any may ring.

    Args:
        most_inboxes: How many are waited for at once.

    Attributes:
        was_rung: Whether `ring` ended the last wait.
    """

    def __init__(self, node: Node, most_inboxes: int) -> None:
        self._bell = GuardCondition(None, None, node.context)
        self._waits = rclpy_implementation.WaitSet(most_inboxes, 1, 0, 0, 0, 0, node.context.handle)
        self.was_rung = False

    def ring(self) -> None:
        """End the wait, or else the next one."""
        self._bell.trigger()

    def wait(self, inboxes: Iterable[Inbox], seconds: float) -> bool:
        """Return whether it was rung, or an inbox had a message, in time. This never raises."""
        waits, self.was_rung = self._waits, False
        try:
            with ExitStack() as in_use:
                waits.clear_entities()
                waits.add_guard_condition(self._bell.handle)
                for handle in (inbox.handle for inbox in inboxes):
                    in_use.enter_context(handle)
                    waits.add_subscription(handle)
                waits.wait(round(seconds * SECOND))
                self.was_rung = bool(waits.get_ready_entities("guard_condition"))
                return self.was_rung or bool(waits.get_ready_entities("subscription"))
        except Exception:  # another thread has closed an inbox, or ROS; the next tick takes all
            time.sleep(seconds)
            return False
