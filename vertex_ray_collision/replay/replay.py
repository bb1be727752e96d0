"""Runs a replay, and refuses a result that would look like "no collision" without being one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..errors import VertexRayError, listed
from ..monitor.episodes import Episode, Episodes
from ..monitor.verdict import UNKNOWN, Verdict
from ..settings.parameters import Settings
from .bag import Bag
from .closest import Closest
from .player import Player
from .report import Report
from .routes import FOLLOWED_SCENE, OWN_SCENE, Router

_MOST_WARNINGS = 100


class Replay:
    """One run of the monitor over a bag.

    Args:
        node: The full name of the node whose topics are read.
        remaps: The bag's topics for some of the node's.
        finds_planning_scene: Whether the bag, and not `settings`, decides on `planning_scene`.
    """

    def __init__(
        self,
        bag: Bag,
        settings: Settings,
        node: str,
        remaps: Mapping[str, str],
        finds_planning_scene: bool,
    ) -> None:
        self._bag = bag
        self._warnings: dict[str, None] = {}
        router = Router(bag.topics, node, remaps, self._warn)
        if finds_planning_scene and router.has_messages(FOLLOWED_SCENE):
            settings = replace(settings, planning_scene="follow")
        elif finds_planning_scene and any(map(router.has_messages, OWN_SCENE)):
            settings = replace(settings, planning_scene="own")
        self._follows = settings.planning_scene == "follow"
        self._player = Player(bag, router, settings, self._warn)
        self._closest = Closest(settings.clearance_limit, self._player.monitor.has_stood)
        self._was_checked = self._had_obstacles = False

    def run(self, observers: Sequence[Callable[[Verdict, int], None]] = ()) -> Report:
        """Play the bag, and tell the observers of each tick's verdict and time.

        Raises:
            VertexRayError: No collision was found, and that means nothing.
        """
        bag, tracker = self._bag, Episodes()
        episodes: list[Episode] = []
        ticks = unknown = 0
        unknown_since: int | None = None
        for time, verdict in self._player.verdicts():
            ticks += 1
            episodes += (it for it in tracker.record(verdict, time) if it.end is not None)
            unknown += 0 if unknown_since is None else time - unknown_since
            unknown_since = time if verdict.causes else None
            self._closest.record(verdict, time)
            self._note_scene(verdict)
            for observe in observers:
                observe(verdict, time)
        episodes = sorted([*episodes, *tracker.open], key=lambda it: (it.start, str(it.about)))
        self._warn_of_result(episodes)

        approaches = self._closest.approaches
        report = Report(
            bag.start, bag.end, ticks, unknown, not bag.damage, episodes, approaches, self.warnings
        )
        if not report.collisions:
            self._require_meaning(report)
        return report

    @property
    def warnings(self) -> list[str]:
        """All that the user should know so far."""
        return [*self._bag.warnings, *self._warnings]

    def _warn(self, text: str) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings[text] = None

    def _note_scene(self, verdict: Verdict) -> None:
        if (snapshot := verdict.snapshot) is None:
            return
        if not self._was_checked and verdict.state != UNKNOWN:
            self._was_checked = snapshot.pair_count > 0
        if not self._had_obstacles:
            self._had_obstacles = len(snapshot.table) > len(snapshot.robot_bodies)

    def _warn_of_result(self, episodes: list[Episode]) -> None:
        buffer, found = self._player.monitor.context.buffer, {it.about for it in episodes}
        if self._was_checked and not self._had_obstacles:
            self._warnings[
                "there was no obstacle, so the robot was only checked against itself; obstacles "
                "that the node had from its parameters need --params"
            ] = None
        if self._follows and any("full scene" in str(it.about) for it in episodes if not it.end):
            self._warn("the bag lacks a full planning scene; start recording before move_group")
        if buffer.dropped:
            self._warn(f"{buffer.dropped} transforms were dropped; the last: {buffer.last_drop}")
        if self._closest.limit < math.inf:
            self._warn("the scene is so large that only pairs within clearance_limit are listed")
        reported = self._player.witness.pairs
        if missed := [" with ".join(p) for p in reported if found.isdisjoint([p, p[::-1]])]:
            text = f"the recorded node reported collisions that the replay lacks: {listed(missed)}"
            self._warnings[text] = None

    def _require_meaning(self, report: Report) -> None:
        if not self._was_checked:
            if report.unknown < (report.end - report.start) / 2 or not report.episodes:
                reason = "no pair was in the scene; give the node's obstacles with --params"
            else:
                reason = report.longest_cause()
            raise VertexRayError(f"nothing in the bag could be checked: {reason}")
        bodies = self._player.monitor.context.scene.builder.bodies
        measured = {name for pair in report.approaches for name in pair}
        reported = {name for pair in self._player.witness.pairs for name in pair}
        if lacking := sorted(name for name in reported - measured if name not in bodies):
            raise VertexRayError(
                f"the recorded node reported a collision with {listed(lacking)}, which the replay "
                "never had; give the node's --params, and record its obstacles from the first"
            )
