"""Bodies that move by themselves, and when they can meet the robot."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from ..values import Floats

Piece: TypeAlias = tuple[str, int]  # a body's name, and the index of one of its elements

BASE = ""  # stands for the robot's base among the names of bodies
_ZERO = np.zeros(3)


class Drift(NamedTuple):
    """The predicted motion of a rigid thing, in the world's axes and per second.

    Attributes:
        spin: Its angular velocity about `center`.
        spread: How fast it may stray from that, in any direction.
        age: The seconds for which it has done so already.
    """

    center: Floats = _ZERO
    velocity: Floats = _ZERO
    spin: Floats = _ZERO
    spread: float = 0.0
    age: float = 0.0

    def row(self) -> list[float]:
        """Returns it as the kernel takes it."""
        return [*self.center, *self.velocity, *self.spin, self.spread, self.age]


class Drifts(NamedTuple):
    """The drifts of some obstacles' elements, and that of the robot's base."""

    pieces: Mapping[Piece, Drift]
    base: Drift | None = None


class Encounter(NamedTuple):
    """Two bodies that can come within their padding.

    Attributes:
        time: The seconds until they first can.
        rest: The seconds until the guarded joints have stopped moving them.
        away: The cosine between the way that the commands then move them, and straight apart.
        normal: From the first to the second, or zero if they touch.
    """

    names: tuple[str, str]
    time: float
    rest: float
    away: float
    normal: Floats
