"""What the middleware tells the monitor. Topics go by the node's own names for them."""

from typing import NamedTuple, TypeAlias


class Message(NamedTuple):
    """One serialised message. `publisher` is empty where the middleware does not identify it."""

    topic: str
    data: bytes
    publisher: str = ""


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
