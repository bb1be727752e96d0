"""Keeps a fault that shows only now and then in force between its signs."""

from ..wire.cdr import SECOND
from ..world.time import Time

_LONGEST_INTERVAL = 5 * SECOND  # signs that are further apart are of separate faults


class Holds:
    """Remembers, by name, when a fault last showed. Times are steady, in nanoseconds.

    A second publisher may be slow. So a fault is held for twice the time between its last two
    signs, if that is longer than the least hold.
    """

    def __init__(self) -> None:
        self._signs: dict[str, tuple[int, int]] = {}  # the last sign, and the end of the hold

    def note(self, name: str, time: Time, least: int) -> None:
        """Note a sign of the fault, which is then held for `least` or longer."""
        now = time.steady
        last, until = self._signs.get(name, (now, now))
        interval = now - last if now - last <= _LONGEST_INTERVAL else 0
        if time.pause > least:  # the node itself stood still, which says nothing of the publisher
            interval = max(interval - time.pause, 0)
        self._signs[name] = now, max(until, now + max(least, 2 * interval))

    def is_held(self, name: str, now: int) -> bool:
        """Return whether the fault is still in force."""
        return name in self._signs and now <= self._signs[name][1]

    def tidy(self, now: int) -> None:
        """Forget the faults that are over and too old to bear on a new one."""
        self._signs = {
            name: (last, until)
            for name, (last, until) in self._signs.items()
            if now <= max(until, last + _LONGEST_INTERVAL)
        }
