"""How the node itself is doing: the figures for /diagnostics and the lines for the log."""

import time
from collections.abc import Iterator

from ..errors import listed
from ..robot.robot import Robot
from ..scene.pair_rules import matches
from ..settings.parameters import Settings
from ..tf.buffer import Buffer
from ..wire.diagnostics import Entry, Level
from .verdict import UNKNOWN, Verdict

_REPEAT_SECONDS = 10.0  # between log lines about the same thing
_MOST_CAUSES_LOGGED = 3


class Health:
    """Told of every tick, and asked about once a second."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._durations: list[float] = []
        self._overruns = 0
        self._latest: Verdict | None = None
        self._first_complete: Verdict | None = None  # of this robot, with no body missing
        self._introduced: Robot | bool | None = False
        self._collided: dict[tuple[str, str], None] = {}
        self._logged: dict[str, float] = {}
        self._drops_logged = 0

    def record(self, verdict: Verdict, seconds: float, period: float) -> None:
        """One tick and how long it took."""
        self._durations.append(seconds)
        self._overruns += seconds > period
        self._latest = verdict
        self._collided.update(dict.fromkeys(verdict.colliding_pairs))
        seen = verdict.seen
        if seen and not seen.causes and seen.snapshot.layout.robot is not self._introduced:
            self._introduced, self._first_complete = seen.snapshot.layout.robot, verdict

    def diagnostics(self, name: str, rate: float, buffer: Buffer) -> Entry:
        """The figures since the last call."""
        now = time.monotonic()
        durations, elapsed = self._durations or [0.0], now - self._since
        achieved = len(self._durations) / elapsed
        self._durations, self._since = [], now
        causes = self._latest.causes if self._latest else []
        values = {
            "achieved_rate": f"{achieved:.1f}",
            "rate": f"{rate:g}",
            "check_time_mean_ms": f"{1e3 * sum(durations) / len(durations):.3f}",
            "check_time_max_ms": f"{1e3 * max(durations):.3f}",
            "overruns": self._overruns,
            "stale_frames": " ".join(cause.frame for cause in causes if cause.frame),
            "dropped_transforms": buffer.dropped,
            "last_dropped": buffer.last_drop,
        }
        if causes:
            return Entry(Level.ERROR, name, f"{causes[0].subject}: {causes[0].reason}", values)
        if achieved < 0.9 * rate - 1 / elapsed:
            return Entry(Level.WARN, name, "running slowly; lower rate or simplify meshes", values)
        return Entry(Level.OK, name, "checking", values)

    def news(self, settings: Settings, buffer: Buffer) -> Iterator[tuple[bool, str]]:
        """What is worth logging now, each with whether it is a warning."""
        now = time.monotonic()
        self._logged = {k: t for k, t in self._logged.items() if now - t < _REPEAT_SECONDS}
        if first := self._first_complete:
            self._first_complete = None
            yield from _introduction(first, settings)
        lines = []
        if self._latest and (causes := self._latest.causes):
            lines = [(f"{UNKNOWN}: {c.subject}: {c.reason}", c.reason) for c in causes]
        lines = lines[:_MOST_CAUSES_LOGGED]
        if buffer.dropped > self._drops_logged:
            lines.append((f"dropped from TF: {buffer.last_drop}", "dropped"))
            self._drops_logged = buffer.dropped
        if self._collided:
            lines.append(
                (f"collision: {listed(map(' with '.join, self._collided), 5)}", "collision")
            )
            self._collided = {}
        for line, topic in lines:
            if self._logged.setdefault(topic, now) == now:
                yield True, line


def _introduction(verdict: Verdict, settings: Settings) -> Iterator[tuple[bool, str]]:
    assert verdict.seen
    layout = verdict.seen.snapshot.layout
    count = int(layout.checked.sum())
    text = f"checking {count} pairs of {len(layout.names)} bodies in frame '{verdict.frame}'"
    yield count == 0, text if count else f"{text}; add obstacles, or look at ignore_pairs"
    if pairs := ", ".join(f'"{a} {b}"' for a, b in verdict.colliding_pairs):
        yield (
            True,
            f"these pairs collide at start-up. If they always touch, set ignore_pairs: [{pairs}] "
            "or write an SRDF with `vertex-ray-collision srdf`",
        )
    named = {name for rule in settings.rules for name in rule[:2]}
    if unmatched := sorted(name for name in named if not matches(name, layout.index)):
        yield True, f"ignore_pairs: no body matches {listed(unmatched)} so far; check the spelling"
