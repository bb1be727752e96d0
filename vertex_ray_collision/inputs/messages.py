"""What the middleware tells the monitor. Topics go by the node's own names for them."""

from typing import NamedTuple, TypeAlias

# The reason of a Loss just ahead of a latched publisher's oldest message, if that is not its first.
HISTORY_CUT_SHORT = "a latched publisher no longer holds all that it sent before the node started"
HEARD_LATE = "a publisher sent messages before it had found the node"
# The reason of a Loss on /tf, where the node has dropped messages in order to keep answering.
TF_OVERLOAD = "transforms come faster than the node can take them, and some were dropped"


class Message(NamedTuple):
    """One serialised message.

    Attributes:
        publisher: Empty where the middleware does not identify it.
        sent: The publisher's wall time in nanoseconds, on topics whose order matters; or else 0.
    """

    topic: str
    data: bytes
    publisher: str = ""
    sent: int = 0


class Publisher(NamedTuple):
    """A publisher's identity, its node's name and, if its messages cannot reach us, the reason."""

    id: str
    node: str
    mismatch: str = ""


class Publishers(NamedTuple):
    """All publishers of a topic. It comes whenever they change, ahead of their messages."""

    topic: str
    publishers: tuple[Publisher, ...]


class Loss(NamedTuple):
    """Messages on a topic have been lost, or may have been, at this place in its stream."""

    topic: str
    reason: str


Input: TypeAlias = Message | Publishers | Loss
