"""What the middleware tells the monitor. Topics go by the node's own names for them."""

from typing import NamedTuple, TypeAlias


class Message(NamedTuple):
    """One serialised message. What the middleware does not tell about it is empty or 0.

    Attributes:
        publisher: The same for all of one publisher's messages. It need not be the graph's id.
        sent: The publisher's wall time, in nanoseconds.
        number: Counts the publisher's messages from 1.
        fetched: Whether it came from a second subscription, which fetches what was latched.
    """

    topic: str
    data: bytes
    publisher: str = ""
    sent: int = 0
    number: int = 0
    fetched: bool = False


class Publisher(NamedTuple):
    """A publisher as the graph lists it. `mismatch` says why its messages cannot reach us."""

    id: str
    node: str
    mismatch: str = ""
    latched: bool = False


class Publishers(NamedTuple):
    """All publishers of a topic. It comes whenever they change, ahead of their messages."""

    topic: str
    publishers: tuple[Publisher, ...]


class Loss(NamedTuple):
    """Messages on a topic have been lost, or may have been, at this place in its stream.

    Attributes:
        publisher: Whose they were, as in Message, or None if they may have been anyone's.
    """

    topic: str
    reason: str
    publisher: str | None = None


class RollCall(NamedTuple):
    """The node has subscribed to a latched topic again, so each living publisher repeats itself."""

    topic: str


class LateStart(NamedTuple):
    """The next message is the first that was heard of its publisher, but not the first it sent.

    Attributes:
        silence: Where messages have no numbers, that is only a suspicion. This then gives the
            nanoseconds for which the publisher was silent after the node had started.
    """

    topic: str
    reason: str
    publisher: str = ""
    silence: int | None = None


Input: TypeAlias = Message | Publishers | Loss | RollCall | LateStart
