"""Refuses a result that would look like "no collision" without being one."""

from collections.abc import Iterator

from ..answers.verdict import UNKNOWN, Verdict
from ..errors import VertexRayError, listed
from .findings import Findings
from .player import Player

_OBSTACLE_SUBJECTS = "obstacle '", "object '", "sensor '"  # how causes name one


class Audit:
    """Is told of every tick, and afterwards says what the replay may have lacked.

    Args:
        what_if: Whether the result is meant to differ from what the recorded node reported.
    """

    def __init__(self, player: Player, what_if: bool) -> None:
        self._held_obstacles = False
        self._lacked: set[str] = set()  # the subjects of causes that have not become a body
        self._player, self._what_if = player, what_if
        self._context = player.monitor.context
        self._was_checked = self._checked_obstacles = False
        self._names_version: int | None = None
        self._unmatched = self._context.settings.unmatched_names(())

    @property
    def had_obstacles(self) -> bool:
        """Whether the scene ever held one, or lacked one that it was given."""
        return self._held_obstacles or bool(self._lacked)

    def record(self, verdict: Verdict) -> None:
        """Take one tick."""
        if (snapshot := verdict.snapshot) is None:
            return
        if verdict.names_version != self._names_version and any(self._unmatched.values()):
            self._names_version = verdict.names_version
            unmatched = self._context.settings.unmatched_names(snapshot.table)
            self._unmatched = {
                key: names & unmatched[key] for key, names in self._unmatched.items()
            }
        if not self._checked_obstacles:
            has_obstacles = len(snapshot.table) > len(snapshot.robot_bodies)
            self._held_obstacles |= has_obstacles
            named = (c.subject for c in verdict.causes if c.subject.startswith(_OBSTACLE_SUBJECTS))
            self._lacked = {
                s for s in (*self._lacked, *named) if not self._context.scene.body_of(s)
            }
            if verdict.state != UNKNOWN and snapshot.pair_count:
                self._was_checked, self._checked_obstacles = True, has_obstacles

    def warnings(self, findings: Findings) -> Iterator[str]:
        """Yield a line for each sign that the node checked more than the replay did."""
        context, buffer = self._context, self._context.buffer
        if self._was_checked and not self.had_obstacles:
            yield (
                "there was no obstacle, so the robot was only checked against itself; obstacles "
                "that the node had from its parameters need --params"
            )
        if frames := self._frames_of_a_missing_robot():
            yield (
                f"the bag has no robot_description, so only links.* were checked, and nothing on "
                f"{listed(frames, 4)}; give --urdf, or set use_robot_description to false"
            )
        for parameter, names in self._unmatched.items():
            if names:
                yield f"{parameter}: no body matched {listed(sorted(names))}; check the spelling"
        lasting = (str(episode.about) for episode in findings.episodes if episode.end is None)
        if context.settings.planning_scene == "follow" and "full scene" in " ".join(lasting):
            yield "the bag lacks a full planning scene; start recording before move_group"
        if buffer.dropped:
            yield f"{buffer.dropped} transforms were dropped; the last: {buffer.last_drop}"
        if (findings.collisions or self._what_if) and (missed := self._missed(findings)):
            yield missed

    def require_meaning(self, findings: Findings) -> None:
        """Raise VertexRayError if the lack of a collision in these findings shows nothing."""
        if not self._was_checked:
            if findings.unknown < (findings.end - findings.start) / 2 or not findings.episodes:
                reason = "no pair was in the scene; give the node's obstacles with --params"
            else:
                reason = findings.longest_cause()
            raise VertexRayError(f"nothing in the bag could be checked: {reason}")
        if missing := self._player.missing_file:
            raise VertexRayError(f"the bag names a mesh that is not on this computer: {missing}")
        if self.had_obstacles and not self._checked_obstacles:
            raise VertexRayError(f"no obstacle could be checked: {findings.longest_cause()}")
        if not self._what_if and (missed := self._missed(findings)):
            raise VertexRayError(
                f"{missed}; give the node's --params with the values that it had then, and record "
                "its obstacles from the first. If the difference is meant, pass --what-if"
            )

    def _missed(self, findings: Findings) -> str:
        found = {episode.about for episode in findings.collisions}
        missed = [p for p in self._player.recorded_node.pairs if found.isdisjoint([p, p[::-1]])]
        pairs = listed(map(" with ".join, missed))
        return pairs and f"the recorded node reported collisions that the replay lacks: {pairs}"

    def _frames_of_a_missing_robot(self) -> list[str]:
        """Return the moving frames without a body, if `links.*` may have added to a robot."""
        context = self._context
        if context.scene.robot or not context.settings.reads_description_topic:
            return []
        followed = {frame.name for frame in context.scene.frames}
        moving = (name for name, history in context.buffer.frames.items() if not history.static)
        return sorted(name for name in moving if name not in followed and self._was_checked)
