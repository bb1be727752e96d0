"""The collisions that the live node reported, if the bag has its topics."""

from collections.abc import Mapping
from contextlib import suppress

from ..errors import VertexRayError
from ..wire import diagnostics
from ..wire.cdr import Reader
from ..wire.diagnostics import Level
from .bag import Topic

_TYPE = "diagnostic_msgs/msg/DiagnosticArray"


class RecordedNode:
    """Shows when a replay lacks something that the node had, such as an obstacle.

    Args:
        start: The node's time when the bag starts. ~/events is latched, and so has earlier ones.

    Attributes:
        topic: The bag's topic to read, if it has one.
        pairs: Those that collided during the recording.
    """

    def __init__(self, topics: Mapping[str, Topic], node: str, start: int) -> None:
        recorded = [name for name, it in topics.items() if it.type == _TYPE and it.messages]
        choices = (f"{node}/events", f"{node}/status")
        self.topic = next((name for name in choices if name in recorded), None)
        self.pairs: dict[tuple[str, str], None] = {}
        self._start = start

    def hear(self, data: bytes) -> None:
        """Take a message on `topic`."""
        with suppress(VertexRayError):
            is_old = Reader(data).time() < self._start
            for level, _, message, values in diagnostics.decode(data):
                if message in ("clear", "unknown"):  # the summary of a status without collisions
                    return
                if "body_b" not in values:
                    continue
                pair = str(values.get("body_a")), str(values["body_b"])
                if level == Level.ERROR:
                    self.pairs[pair] = None
                elif level == Level.OK and is_old:
                    self.pairs.pop(pair, None)
