"""What was latched before the recording began. A recorder gets it only once it has subscribed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ..errors import VertexRayError
from ..inputs.messages import Message
from ..wire import markers
from ..wire.cdr import SECOND
from ..wire.transforms import Decoder
from .bag import Record, RecordedTopic
from .routes import OBSTACLES, OWN_SCENE

_DESCRIPTIONS = ("robot_description", "robot_description_semantic")
_CHANGES = (OBSTACLES, *OWN_SCENE)
DISCOVERY = 5 * SECOND  # within which a recorder has found the publishers that were there


class Latched(NamedTuple):
    """What held from the bag's start.

    Attributes:
        messages: To be delivered in the first tick, and again in their own places.
        awaited: The topics whose first message may be older than the bag, with that message's time.
    """

    messages: list[Message]
    awaited: dict[str, int]


def latched_topics(topics: Mapping[str, RecordedTopic]) -> list[str]:
    """Return those of the node's topics whose messages `find` needs."""
    changes = [name for name in _CHANGES if name in topics and topics[name].latched]
    return [name for name in topics if name.endswith(("/tf_static", *_DESCRIPTIONS))] + changes


def find(
    records: Iterable[Record], topics: Mapping[str, RecordedTopic], start: int, node_start: int
) -> Latched:
    """Return each publisher's first description, and the static frames from before the bag.

    Args:
        start: The time of the bag's start, and `node_start` the same by the node's clock.
    """
    found, decoder = Latched([], {}), Decoder()
    counts = Counter[str]()
    frames: set[str] = set()
    for time, name, data in records:
        counts[name] += 1
        with suppress(VertexRayError):  # the monitor reports an unreadable message in its place
            if name.endswith(_DESCRIPTIONS) and counts[name] <= max(topics[name].publishers, 1):
                found.messages.append(Message(name, data))
            elif name == "/tf_static":
                names, stamps, *_ = decoder.decode(data)
                if stamps and max(stamps) <= node_start and frames.isdisjoint(names.children):
                    found.messages.append(Message(name, data))
                frames.update(names.children)
            elif name in _CHANGES and counts[name] == 1:
                is_older = name == OBSTACLES and _is_older(data, node_start)
                if is_older or time - start < DISCOVERY:
                    found.awaited[name] = time
    return found


def _is_older(data: bytes, time: int) -> bool:
    return any(0 < marker.stamp < time for marker in markers.decode(data))
