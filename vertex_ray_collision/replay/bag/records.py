"""What a bag holds. Times are the recorder's, in nanoseconds."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import yaml

from ...errors import VertexRayError
from ...wire.cdr import SECOND

# When a message was received, its topic and its bytes.
Record: TypeAlias = tuple[int, str, bytes]
GAP = ""  # the topic of a record that stands for messages that could not be read
_LONGEST_DISORDER = SECOND // 10


class RecordedTopic(NamedTuple):
    """One topic of a bag.

    Attributes:
        publishers: How many it had when the recorder subscribed, or 0 if the bag does not say.
        latched: Whether any of them was transient-local.
    """

    name: str
    type: str
    publishers: int
    latched: bool
    messages: int = 0

    @staticmethod
    def of(name: str, kind: str, offered_qos: str) -> "RecordedTopic":
        """Return a topic, given its publishers' QoS as the YAML that a recorder writes."""
        try:
            durabilities = [qos["durability"] for qos in yaml.safe_load(offered_qos)]
        except (yaml.YAMLError, LookupError, TypeError):  # a topic can be read without it
            durabilities = []
        latched = 1 in durabilities or "transient_local" in durabilities  # a number up to Iron
        return RecordedTopic("/" + name.lstrip("/"), kind, len(durabilities), latched)


class MessageBlock(NamedTuple):
    """Messages that are read at one go.

    Attributes:
        counts: How many there are, by topic.
        read: Gives those on some topics, in order of time.
    """

    start: int
    end: int
    counts: Mapping[str, int]
    read: Callable[[Collection[str]], Iterable[Record]]


class Damage(NamedTuple):
    """Stands among a file's blocks where some are lost."""

    reason: str


def check_one_run(clock_times: Iterable[int]) -> None:
    """Raise if the times of the messages on /clock go back, in the order of their file."""
    if any(later < earlier - _LONGEST_DISORDER for earlier, later in pairwise(clock_times)):
        raise VertexRayError(
            "its times start again, as when a simulation is reset, and two runs would be mixed; "
            "record /clock, but without --use-sim-time"
        )


Content: TypeAlias = RecordedTopic | MessageBlock | Damage
