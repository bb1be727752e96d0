"""What follows a tick's boolean: its events, and once a second /diagnostics and the log's lines."""

from rclpy.node import Node

from ...answers.health import Health
from ...answers.logbook import Logbook
from ...answers.monitor import Monitor
from ...answers.verdict import Verdict
from ...wire import diagnostics
from ...wire.cdr import SECOND
from .. import topics
from .events import EventTopic
from .log import Log


class HealthReports:
    """Is told of every tick, after its boolean has gone out."""

    def __init__(self, node: Node, monitor: Monitor, log: Log, events: EventTopic) -> None:
        context = monitor.context
        self._node, self._context, self._log, self._events = node, context, log, events
        self._publisher = topics.publisher(node, "/diagnostics")
        self._health, self._logbook = Health(context), Logbook(context, monitor.streams.values())
        self._reported: int | None = None
        self._other_tf = f"{node.get_namespace().rstrip('/')}/tf"

    def record(self, verdict: Verdict, seconds: float) -> None:
        """Take one tick and how long it took, and report if that is due."""
        self._health.record(verdict, seconds)
        time = self._context.time
        if changed := self._logbook.record(verdict):
            self._events.offer(time.now, changed)
        if self._reported is None:
            self._reported = time.steady
        if time.steady - self._reported < SECOND:
            return
        name = self._node.get_fully_qualified_name()
        entry = self._health.entry(name, (time.steady - self._reported) / SECOND)
        self._reported = time.steady
        self._publisher.publish(diagnostics.encode(time.now, "", name, [entry]))
        lines = self._logbook.lines()
        while not self._log.is_behind and (line := next(lines, None)):
            self._log.write(*line)
        self._look_for_other_tf()

    def close(self) -> None:
        """Once the threads have stopped, tell of what has happened since the last report."""
        self._events.flush()
        self._log.close(self._logbook.collision_lines())

    def _look_for_other_tf(self) -> None:
        """Nav2 moves TF into the robot's namespace, and /tf may then be another robot's."""
        listening = self._node.resolve_topic_name("/tf")
        if self._other_tf not in ("", listening) and self._node.count_publishers(self._other_tf):
            self._log.warn(
                f"{self._other_tf} has publishers, but this node listens on {listening}. If that "
                "is this robot's TF, launch with namespaced_tf:=true, or remap /tf and /tf_static"
            )
            self._other_tf = ""
