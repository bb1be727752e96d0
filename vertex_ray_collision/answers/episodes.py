"""Each collision and each cause of `unknown` as an episode, with a start and an end."""

from collections.abc import Sequence
from typing import NamedTuple

from ..wire.cdr import SECOND
from ..wire.diagnostics import Entry, Level
from ..world.cause import Cause
from .status import LEVELS, cause_values
from .verdict import COLLISION, UNKNOWN, Verdict


class Episode(NamedTuple):
    """An unbroken run of ticks in which one pair collided, or one cause held.

    Attributes:
        about: The pair's names, or the cause as it was at the start.
        start: The time of the first of those ticks, in nanoseconds.
        end: The time of the first tick after them, or None while it lasts.
    """

    about: tuple[str, str] | Cause
    start: int
    end: int | None = None

    @property
    def state(self) -> str:
        """Collision or unknown."""
        return UNKNOWN if isinstance(self.about, Cause) else COLLISION

    def entry(self) -> Entry:
        """Return the entry of ~/events for the episode's start or, if it has one, its end."""
        event = "started" if self.end is None else "ended"
        values = {"state": self.state, "start": f"{self.start / SECOND:.6f}"}
        if self.end is not None:
            values["end"] = f"{self.end / SECOND:.6f}"
        if isinstance(self.about, Cause):
            name = self.about.subject
            values |= {"reason": self.about.reason, **cause_values(self.about)}
        else:
            name = " ".join(self.about)
            values |= {"body_a": self.about[0], "body_b": self.about[1]}
        level = LEVELS[self.state] if self.end is None else Level.OK
        return Entry(level, name, f"{self.state} {event}", values)


class Episodes:
    """Is told of every tick. The topic, the log and a replay all get their episodes from this."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, ...], Episode] = {}

    @property
    def open(self) -> list[Episode]:
        """The episodes that have not ended, oldest first."""
        return list(self._open.values())

    def record(self, verdict: Verdict, time: int) -> Sequence[Episode]:
        """Return the episodes that end with the tick at this time, and then those that start."""
        if not (self._open or verdict.causes or verdict.contacts or verdict.swept):
            return ()
        present: dict[tuple[str, ...], tuple[str, str] | Cause] = {
            (COLLISION, *pair): pair for pair in verdict.colliding_pairs
        }
        present |= {(UNKNOWN, cause.subject, cause.reason): cause for cause in verdict.causes}
        if present.keys() == self._open.keys():
            return ()
        over = [key for key in self._open if key not in present]
        ended = [self._open.pop(key)._replace(end=time) for key in over]
        started = {
            key: Episode(about, time) for key, about in present.items() if key not in self._open
        }
        self._open |= started
        return [*ended, *started.values()]
