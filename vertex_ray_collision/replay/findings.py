"""What a replay has found."""

from typing import Any

from ..answers.episodes import Episode, Episodes
from ..answers.verdict import COLLISION, Verdict
from ..wire.cdr import SECOND
from ..world.cause import Cause
from .bag import Bag
from .closest import Closest


class Findings:
    """Collects the episodes and closest approaches. Times are the recorder's, in nanoseconds."""

    def __init__(self, bag: Bag, closest: Closest) -> None:
        self.had_obstacles = False
        self._bag, self._closest = bag, closest
        self._episodes = Episodes()
        self._ended: list[Episode] = []
        self._ticks = self._unknown = 0
        self._unknown_since: int | None = None

    def record(self, verdict: Verdict, time: int) -> None:
        """Take one tick."""
        self._ticks += 1
        self._ended += (it for it in self._episodes.record(verdict, time) if it.end is not None)
        if self._unknown_since is not None:
            self._unknown += time - self._unknown_since
        self._unknown_since = time if verdict.causes else None
        self._closest.record(verdict, time)
        if (snapshot := verdict.snapshot) and not self.had_obstacles:
            self.had_obstacles = len(snapshot.table) > len(snapshot.robot_bodies)

    @property
    def episodes(self) -> list[Episode]:
        """In the order of their starts. Those that outlast the bag have no end."""
        return sorted(self._ended + self._episodes.open, key=lambda it: (it.start, str(it.about)))

    @property
    def collisions(self) -> list[Episode]:
        """The episodes that are collisions."""
        return [episode for episode in self.episodes if episode.state == COLLISION]

    def summary(self) -> dict[str, Any]:
        """Return it all as plain values, in metres and in seconds from the bag's start."""
        nearest = sorted(self._closest.approaches().items(), key=lambda it: (it[1].distance, it[0]))
        return {
            "colliding": bool(self.collisions),
            "start_time": self._bag.start / SECOND,
            "duration": self._seconds(self._bag.end),
            "unknown_duration": self._unknown / SECOND,
            "complete": not self._bag.damage,
            "had_obstacles": self.had_obstacles,
            "ticks": self._ticks,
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
            "end": self._seconds(self._bag.end if end is None else end),
            "ongoing": end is None,
            **({"reason": str(about)} if isinstance(about, Cause) else {"names": list(about)}),
        }

    def _seconds(self, time: int) -> float:
        return (time - self._bag.start) / SECOND
