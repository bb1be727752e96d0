"""Runs a replay, and gathers its findings."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeAlias

from ..answers.episodes import Episode, Episodes
from ..answers.verdict import Verdict
from ..settings.parameters import Settings
from .audit import Audit
from .bag import Bag
from .closest import Closest
from .findings import Findings
from .player import Player
from .routes import FOLLOWED_SCENE, OWN_SCENE, Router

Observer: TypeAlias = Callable[[Verdict, int], None]  # is told of each tick and its time

_MOST_WARNINGS = 100


class Replay:
    """One run of the monitor over a bag.

    Args:
        node: The full name of the node whose topics are read.
        remaps: The bag's topics for some of the node's.
        finds_planning_scene: Whether the bag, and not `settings`, decides on `planning_scene`.
        what_if: Whether the result is meant to differ from what the recorded node reported.
    """

    def __init__(
        self,
        bag: Bag,
        settings: Settings,
        node: str,
        remaps: Mapping[str, str],
        finds_planning_scene: bool,
        what_if: bool,
    ) -> None:
        self._bag = bag
        self._warnings: dict[str, None] = {}
        router = Router(bag.topics, node, remaps, self._warn)
        if finds_planning_scene and router.has_messages(FOLLOWED_SCENE):
            settings = replace(settings, planning_scene="follow")
        elif finds_planning_scene and any(map(router.has_messages, OWN_SCENE)):
            settings = replace(settings, planning_scene="own")
        self._player = Player(bag, router, settings, self._warn)
        self._clearance_limit = settings.clearance_limit
        self._audit = Audit(self._player, what_if)

    def run(self, observers: Sequence[Observer] = ()) -> Findings:
        """Play the bag, and tell the observers of each tick's verdict and time.

        Raises:
            VertexRayError: No collision was found, and that means nothing.
        """
        with ThreadPoolExecutor(1, "closest") as worker:
            closest = Closest(self._clearance_limit, self._player.monitor.has_stood, worker)
            findings = self._play(closest, observers)
        if closest.limit < math.inf:
            self._warn("the scene is so large that only pairs within clearance_limit are listed")
        self._warnings |= dict.fromkeys(self._audit.warnings(findings))
        if not findings.collisions:
            self._audit.require_meaning(findings)
        return findings

    def _play(self, closest: Closest, observers: Sequence[Observer]) -> Findings:
        bag, tracker = self._bag, Episodes()
        episodes: list[Episode] = []
        ticks = unknown = 0
        unknown_since: int | None = None
        for time, verdict in self._player.verdicts():
            ticks += 1
            episodes += (it for it in tracker.record(verdict, time) if it.end is not None)
            unknown += 0 if unknown_since is None else time - unknown_since
            unknown_since = time if verdict.causes else None
            closest.record(verdict, time)
            self._audit.record(verdict)
            for observe in observers:
                observe(verdict, time)
        episodes = sorted([*episodes, *tracker.open], key=lambda it: (it.start, str(it.about)))
        return Findings(
            start=bag.start,
            end=bag.end,
            ticks=ticks,
            unknown=unknown,
            is_complete=not bag.damage,
            had_obstacles=self._audit.had_obstacles,
            episodes=episodes,
            approaches=closest.approaches(),
        )

    @property
    def warnings(self) -> list[str]:
        """All that the user should know so far."""
        return [*self._bag.warnings, *self._warnings]

    def _warn(self, text: str) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings[text] = None
