"""What a bag holds. Times are the recorder's, in nanoseconds."""

from typing import NamedTuple, TypeAlias

# When a message was received, its topic and its bytes.
Record: TypeAlias = tuple[int, str, bytes]
GAP = ""  # the topic of a record that stands for messages that could not be read


class Topic(NamedTuple):
    """One topic of a bag.

    Attributes:
        publishers: How many it had when the recorder subscribed, or 0 if the bag does not say.
        latched: Whether any of them was transient-local.
    """

    type: str
    messages: int
    publishers: int
    latched: bool


class Channel(NamedTuple):
    """A topic as a scan finds it, with its publishers' QoS as YAML."""

    id: int
    topic: str
    type: str
    qos: str


# A scan yields channels, messages as their time, channel id and bytes, and None for lost ones.
Scanned: TypeAlias = Channel | tuple[int, int, bytes] | None
