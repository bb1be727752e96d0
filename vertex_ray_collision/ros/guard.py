"""The guard's topics. All decisions are made in control/loop.py."""

import contextlib
import math
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
from rclpy.node import Node

from ..answers.verdict import Verdict
from ..control.guard import FREE, STOPPED
from ..control.loop import Cycle, GuardLoop
from ..control.options import POSITION, LoopOptions
from ..control.projection import Projector
from ..control.session import guard_for
from ..display.guard import guard_markers
from ..errors import VertexRayError, explain
from ..inputs.source import Context
from ..monitor.sight import sight_of
from ..wire import diagnostics, joints
from ..wire.cdr import SECOND
from ..wire.diagnostics import Entry, Level
from . import clocks, topics
from .inbox import guard_inbox
from .outputs.markers import MarkerTopic
from .threads import Threads

_STATUS_PERIOD = 0.05  # seconds; a change of state or a fault goes out at once


class GuardTopics:
    """Runs the guard in its own thread, which takes no lock that the ticker holds.

    Raises:
        VertexRayError: The options do not fit a robot that the parameters give.
    """

    def __init__(
        self,
        node: Node,
        threads: Threads,
        context: Context,
        options: LoopOptions,
        warn: Callable[[str], None],
    ) -> None:
        Projector()  # imports SciPy, which would hold up the first cycle
        if context.scene.robot or not context.settings.reads_description_topic:
            guard_for(context.scene.builder.snapshot(), options)
        self._threads, self._context, self._options, self._warn = threads, context, options, warn
        self._name, self._loop = node.get_fully_qualified_name(), GuardLoop(options)
        self._commands = guard_inbox(node, "~/guard/command")
        self._states = guard_inbox(node, "joint_states")
        self._output = topics.publisher(node, "~/guard/safe_command")
        self._status = topics.publisher(node, "~/guard/status")
        self._markers = MarkerTopic(node, "~/guard/markers")
        if node.resolve_topic_name("~/guard/command") == self._output.topic_name:
            raise VertexRayError(
                "the guard's output is remapped to its own input; check the remaps"
            )
        self._last: Cycle | None = None
        self._warned = "", -math.inf
        self._status_due = self._markers_due = 0.0
        self._drawing: Future[None] | None = None

    def see(self, verdict: Verdict) -> None:
        """Take a tick's verdict, in the ticker's thread."""
        self._loop.sight = sight_of(verdict, self._context, self._options)

    def cycle(self, is_closing: bool) -> bool:
        """Run one cycle, and return whether the robot is commanded to rest. This never raises."""
        loop, now = self._loop, clocks.steady() / SECOND
        if is_closing:
            loop.close()
        try:
            self._receive(now)
        except Exception as error:
            loop.fail(error, now)
        try:
            cycle = loop.cycle(now)
        except Exception as error:  # not even braking works
            loop.fail(error, now)
            self._halt()
            return True
        try:
            if cycle.output is not None:
                self._output.publish(joints.encode_array(cycle.output))
            self._report(cycle, now)
        except Exception as error:
            loop.fail(error, now)
        return loop.is_at_rest

    def close(self) -> None:
        """Take the guard's last state off the screen."""
        self._markers.close()

    def _receive(self, now: float) -> None:
        for message in self._states.take():
            with contextlib.suppress(VertexRayError):  # the joints then go stale
                self._loop.feedback.receive(*joints.decode_state(message.data), now)
        for message in self._commands.take():
            try:
                self._loop.commands.receive(joints.decode_array(message.data), now)
            except VertexRayError as error:
                self._loop.commands.reject(str(error), now)

    def _halt(self) -> None:
        if self._options.output != POSITION:
            with contextlib.suppress(Exception):
                self._output.publish(joints.encode_array(np.zeros(len(self._options.joints))))

    def _report(self, cycle: Cycle, now: float) -> None:
        last, self._last = self._last, cycle
        is_new_fault = cycle.is_fault and (last is None or last.reason != cycle.reason)
        if last is None or last.state != cycle.state or is_new_fault or now >= self._status_due:
            self._status_due = now + _STATUS_PERIOD
            stamp = self._context.time.now
            self._status.publish(diagnostics.encode(stamp, "", self._name, _entries(cycle)))
            if cycle.is_fault and cycle.reason != self._warned[0] and now > self._warned[1] + 1:
                self._warned = cycle.reason, now
                self._warn(f"the guard holds the robot: {cycle.reason}")
            elif not cycle.is_fault:
                self._warned = "", self._warned[1]
        if now >= self._markers_due and not self._threads.stopping.is_set():
            self._markers_due = now + 1 / self._context.settings.marker_rate
            is_idle = self._drawing is None or self._drawing.done()
            if is_idle and self._markers.has_viewers():
                self._drawing = self._threads.display.submit(self._draw, cycle)

    def _draw(self, cycle: Cycle) -> None:
        try:
            drawn = guard_markers(cycle, self._loop.sight, self._context.scene.fixed_frame)
            self._markers.show(drawn, 1 / self._context.settings.marker_rate)
        except Exception as error:
            self._warn(f"could not draw the guard: {explain(error)}")


def _entries(cycle: Cycle) -> list[Entry]:
    level = Level.OK if cycle.state == FREE else Level.WARN
    if cycle.state == STOPPED and cycle.is_fault:
        level = Level.ERROR
    summary = {"reason": cycle.reason, "limiting_pairs": len(cycle.names)}
    pairs = [
        Entry(Level.WARN, f"{a} {b}", "limiting", {"body_a": a, "body_b": b})
        for a, b in cycle.names
    ]
    return [Entry(level, "guard", cycle.state, summary), *pairs]
