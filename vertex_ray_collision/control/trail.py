"""The path that was commanded lately. A robot that lags is somewhere on it."""

import numpy as np

from ..values import Bools, Floats


class Trail:
    """Straight legs in joint space, oldest first, that end at `head`."""

    def __init__(self, q: Floats, velocity: Floats) -> None:
        self.head = q
        self.velocity = velocity  # of the last leg
        self._legs: list[tuple[Floats, float]] = [(velocity, 0.0)]  # velocity and duration
        self._duration = 0.0

    @property
    def is_at_rest(self) -> bool:
        """Whether no leg that is remembered has a length."""
        return not any(velocity.any() for velocity, _ in self._legs)

    def extend(self, velocity: Floats, dt: float, keep: float) -> None:
        """Adds a leg, and forgets those that ended over `keep` seconds before its start."""
        while self._duration - self._legs[0][1] > keep + 1e-9:
            self._duration -= self._legs.pop(0)[1]
        self.head = self.head + velocity * dt
        self.velocity = velocity
        self._legs.append((velocity, dt))
        self._duration += dt

    def retime(self, dt: float) -> None:
        """Changes the duration of the last leg."""
        velocity, planned = self._legs[-1]
        self.head = self.head + velocity * (dt - planned)
        self._legs[-1] = velocity, dt
        self._duration += dt - planned

    def offset(self, q: Floats, joints: Bools) -> Floats:
        """Returns `q` less the point of the trail that is nearest to it in these joints."""
        from_head = q - self.head
        if not from_head.any():
            return from_head
        moves = np.array([velocity * duration for velocity, duration in reversed(self._legs)])
        from_starts = from_head + np.cumsum(moves, axis=0)
        lengths = np.maximum((moves * moves) @ joints, 1e-300)
        shares = np.minimum(np.maximum((from_starts * moves) @ joints, 0), lengths) / lengths
        offsets = from_starts - moves * shares[:, None]
        nearest: Floats = offsets[((offsets * offsets) @ joints).argmin()]
        return nearest

    def explains(self, velocity: Floats, tolerance: Floats) -> bool:
        """Returns whether a robot on the trail can have this velocity, (joints,)."""
        if velocity.tobytes() == self.velocity.tobytes():
            return True
        recent = np.array([leg for leg, _ in self._legs])
        outside = np.maximum(velocity - recent.max(axis=0), recent.min(axis=0) - velocity)
        return bool((outside <= tolerance).all())
