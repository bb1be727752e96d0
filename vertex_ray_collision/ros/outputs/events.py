"""~/events: each start and end of a collision, or of a cause of `unknown`."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

from rclpy.node import Node

from ...answers.episodes import Episode
from ...wire import diagnostics
from .. import topics

_MOST_WAITING = 10_000  # messages, for a publisher whose QoS lets a subscriber hold it up


class EventTopic:
    """Publishes in a worker, one message for each tick that changes anything, and skips none.

    Args:
        fail: Is told of an error in publishing.
    """

    def __init__(self, node: Node, worker: Executor, fail: Callable[[Exception], None]) -> None:
        self._name, self._worker, self._fail = node.get_fully_qualified_name(), worker, fail
        self._publisher = topics.publisher(node, "~/events")
        self._waiting: deque[tuple[int, Sequence[Episode]]] = deque(maxlen=_MOST_WAITING)

    def offer(self, time: int, changed: Sequence[Episode]) -> None:
        """Queue the episodes that started or ended at this time. This returns at once."""
        is_full = len(self._waiting) == _MOST_WAITING
        self._waiting.append((time, changed))
        if not is_full:
            self._worker.submit(self.flush)

    def flush(self) -> None:
        """Publish all that is waiting."""
        while self._waiting:
            try:
                time, changed = self._waiting.popleft()
                entries = [episode.entry() for episode in changed]
                self._publisher.publish(diagnostics.encode(time, "", self._name, entries))
            except Exception as error:
                self._fail(error)
