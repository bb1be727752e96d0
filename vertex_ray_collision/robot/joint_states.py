"""The measured joints, as joint_states gives them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_LARGEST = 1e6  # radians or metres


class JointState(NamedTuple):
    """One message. The stamp is in nanoseconds, and the velocities may be left out."""

    stamp: int
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float] = ()


class Reading(NamedTuple):
    """One joint's part of a message, and when that came. Its velocity is NaN if it has none."""

    position: float
    velocity: float
    stamp: int
    arrival: float

    @property
    def is_valid(self) -> bool:
        """Whether the position is a number that a joint can have."""
        return abs(self.position) < _LARGEST


class JointStates:
    """The newest reading of each joint. Several publishers may each give some of the joints."""

    def __init__(self) -> None:
        self.readings: dict[str, Reading] = {}

    def receive(self, state: JointState, now: float) -> list[str]:
        """Takes one message, and returns the joints for which it has a valid, new position.

        A repeated stamp other than 0 is passed over, as is a message without all its positions.
        """
        stamp, names, positions, velocities = state
        if len(positions) != len(names):
            return []
        if len(velocities) != len(names):
            velocities = [math.nan] * len(names)
        updated = []
        for name, position, velocity in zip(names, positions, velocities, strict=True):
            old, new = self.readings.get(name), Reading(position, velocity, stamp, now)
            if not new.is_valid:
                self.readings[name] = new
            elif not (old and stamp and old.stamp == stamp):
                self.readings[name] = new
                updated.append(name)
        return updated

    def position(self, joint: str, since: float = -math.inf) -> float | None:
        """Returns a joint's position, unless that is invalid or came before the time `since`."""
        reading = self.readings.get(joint)
        if reading is None or not reading.is_valid or reading.arrival < since:
            return None
        return reading.position
