"""What every history is told in: its faults, its outcome, and its unit of time."""

from typing import NamedTuple

MILLISECOND = 10**6
RECOVERY = 4000  # milliseconds after the last fault, by when the answer must be clear again


class ViolationError(Exception):
    """A verdict broke an invariant."""


class Outcome(NamedTuple):
    """How many ticks a history had, and the milliseconds from its last fault to a lasting clear."""

    ticks: int
    recovery: int


class Fault(NamedTuple):
    """`size` is from 0 to 1, and each kind scales it as it needs."""

    target: str
    kind: str
    start: int
    end: int
    size: float
