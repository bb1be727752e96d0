"""What the guard tells of itself: its status, its markers and the log."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from rclpy.node import Node

from ..control.safety_filter import FREE
from ..control.supervisor import Cycle, Sight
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


class GuardStatus:
    """For the guard's thread."""

    def __init__(
        self, node: Node, threads: Threads, context: Context, warn: Callable[[str], None]
    ) -> None:
        self._name, self._threads = node.get_fully_qualified_name(), threads
        self._context, self._warn = context, warn
        self._status = topics.publisher(node, "~/guard/status")
        self._markers = MarkerTopic(node, "~/guard/markers")
        self._last: tuple[Cycle, Sight, Mapping[str, Floats], str] | None = None
        self._logged, self._advised = "", ""
        self._status_due = self._markers_due = -math.inf
        self._log_due = time.monotonic() + _LOG_PERIOD  # it takes a moment to find the controller
        self._drawing: Future[None] | None = None

    def report(
        self, cycle: Cycle, sight: Sight, measured: Mapping[str, Floats], advice: str
    ) -> None:
        """Tell of a cycle, if it is time to or there is news."""
        now, last = time.monotonic(), self._last and self._last[0]
        self._last = cycle, sight, measured, advice
        is_same = last and last.summary == cycle.summary
        if now >= self._status_due or not is_same or (last and _fault(last) != _fault(cycle)):
            self._status_due = now + _STATUS_PERIOD
            entries = _entries(cycle, measured, advice)
            self._status.publish(
                diagnostics.encode(self._context.time.now, "", self._name, entries)
            )
            self._log(_fault(cycle), advice, now)
        if now >= self._markers_due and not self._threads.stopping.is_set():
            self._markers_due = now + 1 / self._context.settings.marker_rate
            is_idle = self._drawing is None or self._drawing.done()
            if is_idle and self._markers.has_viewers():
                self._drawing = self._threads.display.submit(self._draw, cycle, sight)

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
            self._warn(advice)
        if not fault:
            self._logged = ""
        elif fault != self._logged and now >= self._log_due:
            self._logged, self._log_due = fault, now + _LOG_PERIOD
            self._warn(f"the guard holds the robot: {fault}")

    def _draw(self, cycle: Cycle, sight: Sight) -> None:
        try:
            drawn = guard_markers(cycle, sight, self._context.scene.fixed_frame)
            self._markers.show(drawn, 1 / self._context.settings.marker_rate)
        except Exception as error:
            self._warn(f"could not draw the guard: {explain(error)}")


def _fault(cycle: Cycle) -> str:
    return cycle.reason if cycle.is_fault else ""


def _entries(cycle: Cycle, measured: Mapping[str, Floats], advice: str) -> list[Entry]:
    level = Level.ERROR if cycle.is_fault else Level.OK if cycle.summary == FREE else Level.WARN
    names = cycle.step.names if cycle.step else []
    summary = {"reason": cycle.reason, "limiting_pairs": len(names)}
    summary |= {key: _row(row) for key, row in measured.items()}
    if advice:
        summary["advice"] = advice
    pairs = [
        Entry(Level.WARN, f"{a} {b}", "limiting", {"body_a": a, "body_b": b, "blocked": _row(way)})
        for (a, b), way in zip(names, cycle.step.directions if cycle.step else [], strict=True)
    ]
    return [Entry(level, "guard", cycle.summary, summary), *pairs]


def _row(numbers: Floats) -> str:
    return " ".join(f"{it:.4f}" for it in numbers)
