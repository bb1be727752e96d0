"""What the guard tells of itself: its status, its markers and the log."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from rclpy.node import Node

from ..control.cycle import Cycle, Observation
from ..control.options import GuardOptions
from ..control.safety_filter import FREE, LIMITED, STOPPED
from ..display.guard import guard_markers
from ..errors import explain
from ..inputs.source import Context
from ..values import Floats
from ..wire import diagnostics
from ..wire.diagnostics import Entry, Level
from . import topics
from .outputs.markers import MarkerTopic
from .threads import Threads

_STATUS_PERIOD = 0.05  # seconds; a change of state or a fault goes out at once
_LOG_PERIOD = 1.0

LagAndSag = Callable[[], Mapping[str, Floats]]


class Overview:
    """~/guard/status for several controllers: the worst state, then each one's own entries."""

    def __init__(self, node: Node, context: Context) -> None:
        self._name, self._context = node.get_fully_qualified_name(), context
        self._status = topics.publisher(node, "~/guard/status")
        self._entries: dict[str, list[Entry]] = {it.name: [] for it in context.settings.guards}
        self._due = -math.inf

    def report(self, name: str, entries: list[Entry], is_news: bool) -> None:
        """Take one controller's status, and tell of all if it is time to or there is news."""
        summary, *pairs = entries
        pairs = [pair._replace(values={**pair.values, "controller": name}) for pair in pairs]
        self._entries[name] = [summary._replace(name=name), *pairs]
        now = time.monotonic()
        if all(self._entries.values()) and (is_news or now >= self._due):
            self._due = now + _STATUS_PERIOD
            message = diagnostics.encode(self._context.time.now, "", self._name, self._all())
            self._status.publish(message)

    def _all(self) -> list[Entry]:
        summaries = [entries[0] for entries in self._entries.values()]
        pairs = [pair for entries in self._entries.values() for pair in entries[1:]]
        level = max(it.level for it in summaries)
        state = max((it.message for it in summaries), key=(FREE, LIMITED, STOPPED).index)
        reasons = [f"{it.name}: {it.values['reason']}" for it in summaries if it.values["reason"]]
        values = {"reason": "; ".join(reasons), "limiting_pairs": len(pairs)}
        return [Entry(level, "guard", state, values), *summaries, *pairs]


class GuardStatus:
    """One controller's, for the guard's thread."""

    def __init__(
        self,
        node: Node,
        threads: Threads,
        context: Context,
        warn: Callable[[str], None],
        options: GuardOptions,
        overview: Overview | None,
    ) -> None:
        self._name, self._threads = node.get_fully_qualified_name(), threads
        self._context, self._warn, self._overview = context, warn, overview
        self._controller, self._row = options.name, context.settings.guards.index(options)
        under = "~/guard/<name>" if options.name else "~/guard"
        self._status = topics.publisher(node, f"{under}/status", options.name)
        self._markers = MarkerTopic(node, f"{under}/markers", options.name)
        self._last: tuple[Cycle, Observation, LagAndSag, str] | None = None
        self._logged, self._advised = "", ""
        self._status_due = self._markers_due = -math.inf
        self._log_due = time.monotonic() + _LOG_PERIOD  # it takes a moment to find the controller
        self._drawing: Future[None] | None = None

    def report(
        self, cycle: Cycle, observation: Observation, lag_and_sag: LagAndSag, advice: str
    ) -> None:
        """Tell of a cycle, if it is time to or there is news."""
        now, last = time.monotonic(), self._last and self._last[0]
        self._last = cycle, observation, lag_and_sag, advice
        is_news = not last or (last.summary, _fault(last)) != (cycle.summary, _fault(cycle))
        if now >= self._status_due or is_news:
            self._status_due = now + _STATUS_PERIOD
            entries = _entries(cycle, lag_and_sag(), advice)
            self._status.publish(
                diagnostics.encode(self._context.time.now, "", self._name, entries)
            )
            if self._overview:
                self._overview.report(self._controller, entries, is_news)
            self._log(_fault(cycle), advice, now)
        if now >= self._markers_due and not self._threads.stopping.is_set():
            self._markers_due = now + 1 / self._context.settings.marker_rate
            is_idle = self._drawing is None or self._drawing.done()
            if is_idle and self._markers.has_viewers():
                self._drawing = self._threads.display.submit(self._draw, cycle, observation)

    def repeat(self) -> None:
        """Tell of the last cycle again if it is time to, as while a simulation stands."""
        if self._last:
            self.report(*self._last)

    def close(self) -> None:
        """Take the guard's last state off the screen."""
        self._markers.close()

    def _log(self, fault: str, advice: str, now: float) -> None:
        if advice and advice != self._advised:
            self._advised = advice
            self._warn(f"{self._controller}: {advice}" if self._controller else advice)
        if not fault:
            if self._logged:
                self._warn(f"the guard no longer holds {self._controller or 'the robot'}")
            self._logged = ""
        elif fault != self._logged and now >= self._log_due:
            self._logged, self._log_due = fault, now + _LOG_PERIOD
            self._warn(f"the guard holds {self._controller or 'the robot'}: {fault}")

    def _draw(self, cycle: Cycle, observation: Observation) -> None:
        try:
            frame = self._context.scene.fixed_frame
            drawn = guard_markers(cycle, observation, frame, self._controller, self._row)
            self._markers.show(drawn, 1 / self._context.settings.marker_rate)
        except Exception as error:
            self._warn(f"could not draw the guard: {explain(error)}")


def _fault(cycle: Cycle) -> str:
    return cycle.reason if cycle.is_fault else ""


def _entries(cycle: Cycle, lag_and_sag: Mapping[str, Floats], advice: str) -> list[Entry]:
    level = Level.ERROR if cycle.is_fault else Level.OK if cycle.summary == FREE else Level.WARN
    names = cycle.step.names if cycle.step else []
    summary = {"reason": cycle.reason, "limiting_pairs": len(names)}
    summary |= {key: _row(row) for key, row in lag_and_sag.items()}
    if advice:
        summary["advice"] = advice
    pairs = [
        Entry(Level.WARN, f"{a} {b}", "limiting", {"body_a": a, "body_b": b, "blocked": _row(way)})
        for (a, b), way in zip(names, cycle.step.directions if cycle.step else [], strict=True)
    ]
    return [Entry(level, "guard", cycle.summary, summary), *pairs]


def _row(numbers: Floats) -> str:
    return " ".join(f"{it:.4f}" for it in numbers.tolist())
