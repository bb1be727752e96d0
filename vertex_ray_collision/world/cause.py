"""Why an answer is unknown."""

import enum
from typing import NamedTuple


class Doubt(enum.Enum):
    """The kinds of cause. Logic reads these, and never a cause's text."""

    STARTING = enum.auto()  # the publishers are still being found
    MISSING = enum.auto()  # something that is needed has not come
    LOADING = enum.auto()  # it has come, and is not in the scene yet
    REFUSED = enum.auto()  # it has come, and cannot be used
    STALE = enum.auto()  # it is too old
    LOST = enum.auto()  # messages were dropped, missed or unreadable
    AMBIGUOUS = enum.auto()  # inputs contradict each other
    FAILED = enum.auto()  # the node itself has failed


class Cause(NamedTuple):
    """One reason for `unknown`.

    Attributes:
        subject: What it concerns, such as a topic or an obstacle.
        reason: What is wrong, and the fix.
        frame: The TF frame at fault, if there is one.
        age: The seconds since that frame was last heard of, if it is stale.
        bodies: The bodies that have no pose because of it. Without any, all bodies are in doubt.
    """

    kind: Doubt
    subject: str
    reason: str
    frame: str = ""
    age: float | None = None
    bodies: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}"
