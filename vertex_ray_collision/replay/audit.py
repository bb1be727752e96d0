"""Says what a replay lacked, and refuses a "no collision" that does not cover the whole bag."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from ..answers.near_pairs import Pair
from ..answers.verdict import Verdict
from ..errors import VertexRayError, listed
from ..wire import diagnostics
from ..wire.cdr import SECOND, Reader
from ..wire.diagnostics import Level
from .bag import Bag
from .findings import Findings
from .latched import DISCOVERY
from .player import Player


class Audit:
    """Counts the time that could not be checked, but for the start-up before the first check.

    Args:
        what_if: Whether the result is meant to differ from what the recorded node reported.

    Attributes:
        has_checked: Whether any tick was a complete check.
    """

    def __init__(self, bag: Bag, player: Player, node: str, what_if: bool) -> None:
        self.has_checked = False
        self._bag, self._context, self._what_if = bag, player.monitor.context, what_if
        self._reported = _reported_collisions(bag, node, player.clock.start)
        first_pose = player.clock.first_pose
        self._latest_start = first_pose + min(DISCOVERY, (bag.end - first_pose) // 2)
        self._unchecked = Counter[str]()  # nanoseconds, by the first cause of each tick
        self._last_tick = bag.start, ""
        self._names: set[str] = set()
        self._names_version: int | None = None

    def record(self, verdict: Verdict, time: int) -> None:
        """Take one tick."""
        since, cause = self._last_tick
        if cause:
            self._unchecked[cause] += time - since
        cause = str(verdict.causes[0]) if verdict.causes else ""
        self._last_tick = time, cause
        if cause:
            self._unchecked.setdefault(cause, 0)
        elif not self.has_checked:
            self.has_checked = True
            if time <= self._latest_start:
                self._unchecked.clear()
        if verdict.snapshot and verdict.names_version != self._names_version:
            self._names_version = verdict.names_version
            self._names.update(verdict.snapshot.table)

    def warnings(self, findings: Findings) -> Iterator[str]:
        """Yield a line for each sign that the node checked more than the replay did."""
        settings = self._context.settings
        if not findings.had_obstacles:
            yield "there was no obstacle; those that the node had as parameters need --params"
        if not self.has_checked:
            if settings.planning_scene == "follow":
                yield "a bag has the full planning scene only if it starts before move_group does"
            return
        if frames := self._frames_of_a_missing_robot():
            yield (
                f"the bag has no robot_description, so only links.* were checked, and nothing on "
                f"{listed(frames, 4)}; give --urdf, or set use_robot_description to false"
            )
        for parameter, names in settings.unmatched_names(self._names).items():
            if names:
                yield f"{parameter}: no body matched {listed(sorted(names))}; check the spelling"
        if (findings.collisions or self._what_if) and (missed := self._missed(findings)):
            yield missed

    def require_complete(self, findings: Findings) -> None:
        """Raise VertexRayError unless all of the bag was checked, as the recorded node did."""
        if self._unchecked:
            ((cause, _),) = self._unchecked.most_common(1)
            if not self.has_checked:
                raise VertexRayError(f"nothing in the bag could be checked: {cause}")
            seconds = self._unchecked.total() / SECOND
            raise VertexRayError(f"{seconds:.3f} s of the bag could not be checked: {cause}")
        if self._bag.damage:
            raise VertexRayError(f"not all of the bag could be checked: {self._bag.damage[0]}")
        if not self._what_if and (missed := self._missed(findings)):
            raise VertexRayError(
                f"{missed}; give the node's --params with the values that it had then, and record "
                "its obstacles from the first. If the difference is meant, pass --what-if"
            )

    def _missed(self, findings: Findings) -> str:
        found = {episode.about for episode in findings.collisions}
        missed = sorted(pair for pair in self._reported if found.isdisjoint([pair, pair[::-1]]))
        pairs = listed(map(" with ".join, missed))
        return pairs and f"the recorded node reported collisions that the replay lacks: {pairs}"

    def _frames_of_a_missing_robot(self) -> list[str]:
        """Return the moving frames without a body, if `links.*` may have added to a robot."""
        context = self._context
        if context.scene.robot or not context.settings.reads_description_topic:
            return []
        moving = {name for name, history in context.buffer.frames.items() if not history.static}
        return sorted(moving - {frame.name for frame in context.scene.frames})


def _reported_collisions(bag: Bag, node: str, since: int) -> set[Pair]:
    """Return the pairs that the recorded node reported, except those that ended before `since`."""
    pairs = set()
    recorded = [name for name, topic in bag.topics.items() if topic.messages]
    topics = [name for name in (f"{node}/events", f"{node}/status") if name in recorded]
    for _, _, data in bag.records(topics[:1]):
        with suppress(VertexRayError):
            for level, _, _, values in diagnostics.decode(data):
                pair = str(values.get("body_a")), str(values.get("body_b"))
                if level == Level.ERROR and "body_b" in values:
                    pairs.add(pair)
                elif level == Level.OK and Reader(data).time() < since:
                    pairs.discard(pair)
    return pairs
