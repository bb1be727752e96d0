"""The node's log, written so that a reader who has stopped reading cannot stop the node."""

import os
import select
from collections import deque
from collections.abc import Iterable

from rclpy.node import Node

from ...errors import printable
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
        self._waiting: deque[tuple[bool, str]] = deque()
        self._dropped = 0

    @property
    def is_behind(self) -> bool:
        """Whether many lines are waiting. What must not be dropped should then be held back."""
        return len(self._waiting) >= _MOST_WAITING // 2

    def warn(self, text: str) -> None:
        """Log a warning."""
        self.write(True, text)

    def write(self, is_warning: bool, text: str) -> None:
        """Log a warning or a piece of information."""
        if len(self._waiting) >= _MOST_WAITING:
            self._dropped += 1
            return
        if dropped := self._dropped:
            self._dropped = 0
            self.warn(f"{dropped} lines were dropped, because nothing read the log")
        self._waiting.append((is_warning, text))
        if not self._threads.stopping.is_set():  # else `close` writes it
            self._threads.log.submit(self._write_next)

    def close(self, last_warnings: Iterable[str]) -> None:
        """Once the threads have stopped, write what is left, unless nothing reads it."""
        self._waiting.extend((True, text) for text in last_warnings)
        while self._waiting and self._write_next():
            pass

    def _write_next(self) -> bool:
        """Wait for room and write a line. Return false if the node stops before there is room."""
        while not self._has_room():
            if self._threads.stopping.is_set():
                return False
        try:
            is_warning, text = self._waiting.popleft()
        except IndexError:  # `close` has written it
            return True
        line = printable(text[:_LONGEST_LINE]).encode()[:_LONGEST_LINE].decode(errors="ignore")
        if is_warning:
            self._logger.warning(line)
        else:
            self._logger.info(line)
        return True

    def _has_room(self) -> bool:
        try:
            return bool(select.select([], [self._console], [], 0.2)[1])
        except OSError:  # it is closed, so a write fails at once
            return True
