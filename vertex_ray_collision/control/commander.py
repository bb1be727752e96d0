"""The commander's last word, and whether it may be followed."""

import math

from .cadence import Cadence
from .commands import Command, Trajectory


class Commander:
    """Keeps the newest command. A bad one stops the robot for as long as silence would take to.

    Args:
        timeout: The seconds after which a command is stale, if the user says so.

    Attributes:
        lasts: Whether the newest is a trajectory that has not been run to its end.
    """

    def __init__(self, timeout: float | None) -> None:
        self.newest: Command | None = None
        self.lasts = False
        self._cadence = Cadence(timeout)
        self._fault, self._rejected = "", -math.inf
        self._deaf_until = -math.inf

    def receive(self, command: Command, now: float) -> None:
        """Takes one command."""
        if now >= self._deaf_until or isinstance(command, Trajectory):
            self.newest, self.lasts = command, isinstance(command, Trajectory)
            self._cadence.note(now)

    def reject(self, fault: str, now: float) -> None:
        """Takes note of a bad command. It ends a trajectory, as a good one would."""
        self._fault, self._rejected, self.lasts = f"bad command: {fault}", now, False

    def drop(self) -> None:
        """Forgets the newest command."""
        self.newest, self.lasts = None, False

    def end_trajectory(self) -> None:
        """Forgets the newest command if it would last."""
        if self.lasts:
            self.drop()

    def expire(self, until: float) -> None:
        """Drops the commands up to that time, since they may be old. A trajectory does not age."""
        self._deaf_until = until
        self._cadence.last = self._rejected = -math.inf

    def fault(self, now: float) -> str:
        """Returns what was wrong with a recent command, or with the last one, if anything."""
        is_recent = now - self._rejected <= self._cadence.timeout
        return self._fault if is_recent or self._rejected > self._cadence.last else ""

    def is_silent(self, now: float) -> bool:
        """Returns whether there is nothing to follow."""
        is_stale = now - self._cadence.last > self._cadence.timeout
        return self.newest is None or (is_stale and not self.lasts)
