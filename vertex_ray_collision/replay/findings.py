"""What a replay has found."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..answers.episodes import Episode
from ..answers.verdict import COLLISION
from ..wire.cdr import SECOND
from ..world.cause import Cause
from .closest import Approach, Pair


@dataclass(frozen=True)
class Findings:
    """Times are the recorder's, in nanoseconds.

    Attributes:
        episodes: In the order of their starts. Those that outlast the bag have no end.
        unknown: For how long some cause of `unknown` held.
        is_complete: Whether all of the bag could be read.
    """

    start: int
    end: int
    ticks: int
    unknown: int
    is_complete: bool
    had_obstacles: bool
    episodes: list[Episode]
    approaches: dict[Pair, Approach]

    @property
    def collisions(self) -> list[Episode]:
        """The episodes that are collisions."""
        return [episode for episode in self.episodes if episode.state == COLLISION]

    def longest_cause(self) -> str:
        """Return the cause of `unknown` that held for the longest time, if there was any."""
        lengths = Counter[str]()
        for about, start, end in self.episodes:
            if isinstance(about, Cause):
                lengths[str(about)] += (self.end if end is None else end) - start
        return lengths.most_common(1)[0][0] if lengths else ""

    def summary(self) -> dict[str, Any]:
        """Return it all as plain values, in metres and in seconds from the bag's start."""
        nearest = sorted(self.approaches.items(), key=lambda item: (item[1].distance, item[0]))
        return {
            "colliding": bool(self.collisions),
            "start_time": self.start / SECOND,
            "duration": self._seconds(self.end),
            "unknown_duration": self.unknown / SECOND,
            "complete": self.is_complete,
            "had_obstacles": self.had_obstacles,
            "ticks": self.ticks,
            "events": [self._event(episode) for episode in self.episodes],
            "closest": [
                {
                    "names": list(pair),
                    "distance": it.distance,
                    "time": self._seconds(it.time),
                    "is_self": it.is_self,
                }
                for pair, it in nearest
            ],
        }

    def _event(self, episode: Episode) -> dict[str, Any]:
        about, start, end = episode
        return {
            "state": episode.state,
            "start": self._seconds(start),
            "end": self._seconds(self.end if end is None else end),
            "ongoing": end is None,
            **({"reason": str(about)} if isinstance(about, Cause) else {"names": list(about)}),
        }

    def _seconds(self, time: int) -> float:
        return (time - self.start) / SECOND
