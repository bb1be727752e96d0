"""The node's log, written so that a reader who has stopped reading cannot stop the node."""

import os
import select

from rclpy.node import Node

from ..threads import Threads

_MOST_WAITING = 1000  # lines
_LONGEST_LINE = 3000  # bytes, so that a pipe with any room takes it whole


class Log:
    """Queues lines for the log thread. Its methods return at once.

    rclpy holds the interpreter lock while it writes, so a write to a full pipe would freeze every
    thread. The log thread therefore waits for room first.
    """

    def __init__(self, node: Node, threads: Threads) -> None:
        self._logger, self._threads = node.get_logger(), threads
        self._console = 1 if os.environ.get("RCUTILS_LOGGING_USE_STDOUT") == "1" else 2
        self._queued = self._written = self._dropped = 0

    def warn(self, text: str) -> None:
        """Log a warning."""
        self.write(True, text)

    def write(self, is_warning: bool, text: str) -> None:
        """Log a warning or a piece of information."""
        if self._queued - self._written >= _MOST_WAITING:
            self._dropped += 1
        elif not self._threads.stopping.is_set():
            if dropped := self._dropped:
                self._dropped = 0
                self.warn(f"{dropped} lines were dropped, because nothing read the log")
            self._queued += 1
            self._threads.log.submit(self._write, is_warning, text)

    def _write(self, is_warning: bool, text: str) -> None:
        while not self._has_room():
            if self._threads.stopping.is_set():
                return
        self._written += 1
        encoded = text.replace("\0", " ").encode(errors="backslashreplace")
        line = encoded[:_LONGEST_LINE].decode(errors="ignore")
        if is_warning:
            self._logger.warning(line)
        else:
            self._logger.info(line)

    def _has_room(self) -> bool:
        try:
            return bool(select.select([], [self._console], [], 0.2)[1])
        except OSError:  # it is closed, so a write fails at once
            return True
