"""What each middleware tells the node about a message, for tests and simulations without DDS."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vertex_ray_collision.inputs.latched_stream import LatchedStream
from vertex_ray_collision.inputs.messages import Input, Message, Publishers, RollCall
from vertex_ray_collision.inputs.stream import Stream


class Middleware(NamedTuple):
    """`ids` is "graph" if a message has its publisher's id, "handle" if another one, or empty."""

    name: str
    ids: str
    numbers: bool

    def __str__(self) -> str:
        return self.name


FAST_DDS = Middleware("fast_dds", "graph", True)  # from Kilted on; Zenoh gives the same
CYCLONE = Middleware("cyclone", "handle", False)  # from Kilted on
JAZZY = Middleware("fast_dds_on_jazzy", "", True)
HUMBLE = Middleware("humble", "", False)  # also Cyclone on Jazzy
MIDDLEWARES = FAST_DDS, CYCLONE, JAZZY, HUMBLE


class Network:
    """Carries messages whose `publisher` is the graph's id, and keeps what was latched."""

    def __init__(self, middleware: Middleware) -> None:
        self._middleware = middleware
        self._counts = Counter[tuple[str, str]]()
        self._last: dict[str, dict[str, Message]] = {}  # by topic and publisher

    def skip(self, topic: str, publisher: str) -> None:
        """Lose a publisher's next message."""
        self._counts[topic, publisher] += 1

    def carry(self, inputs: Iterable[Input], streams: Mapping[str, Stream]) -> list[Input]:
        """Return the inputs as the node gets them, and the answers to its roll calls."""
        carried = [self._carry(item) for item in inputs]
        for topic, stream in streams.items():
            if isinstance(stream, LatchedStream) and stream.needs_roll_call:
                carried += [RollCall(topic), *self._last.get(topic, {}).values()]
        return carried

    def _carry(self, item: Input) -> Input:
        last = self._last.setdefault(item.topic, {})
        if isinstance(item, Publishers):
            living = {publisher.id for publisher in item.publishers}
            self._last[item.topic] = {id: it for id, it in last.items() if id in living}
        if not isinstance(item, Message) or not item.publisher:
            return item
        _, ids, numbers = self._middleware
        self._counts[item.topic, item.publisher] += 1
        last[item.publisher] = item._replace(
            publisher={"graph": item.publisher, "handle": f"#{item.publisher}", "": ""}[ids],
            number=self._counts[item.topic, item.publisher] * numbers,
        )
        return last[item.publisher]
