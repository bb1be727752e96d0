"""/diagnostics and the log's regular lines, once a second."""

from rclpy.node import Node

from ...monitor.health import Health
from ...monitor.news import News
from ...monitor.source import Context
from ...monitor.verdict import Verdict
from ...wire import diagnostics
from ...wire.cdr import SECOND
from .. import topics
from .log import Log


class HealthReports:
    """Is told of every tick, after its boolean has gone out."""

    def __init__(self, node: Node, context: Context, log: Log) -> None:
        self._node, self._context, self._log = node, context, log
        self._publisher = topics.publisher(node, "/diagnostics")
        self._health, self._news = Health(context), News(context)
        self._reported: int | None = None
        self._other_tf = f"{node.get_namespace().rstrip('/')}/tf"

    def record(self, verdict: Verdict, seconds: float) -> None:
        """Take one tick and how long it took, and report if that is due."""
        self._health.record(verdict, seconds)
        self._news.record(verdict)
        time = self._context.time
        if self._reported is None:
            self._reported = time.steady
        if time.steady - self._reported < SECOND:
            return
        name = self._node.get_fully_qualified_name()
        entry = self._health.entry(name, (time.steady - self._reported) / SECOND)
        self._reported = time.steady
        self._publisher.publish(diagnostics.encode(time.now, "", name, [entry]))
        for is_warning, text in self._news.lines():
            self._log.write(is_warning, text)
        self._look_for_other_tf()

    def _look_for_other_tf(self) -> None:
        """Nav2 moves TF into the robot's namespace, and /tf may then be another robot's."""
        listening = self._node.resolve_topic_name("/tf")
        if self._other_tf not in ("", listening) and self._node.count_publishers(self._other_tf):
            self._log.warn(
                f"{self._other_tf} has publishers, but this node listens on {listening}. If that "
                "is this robot's TF, launch with namespaced_tf:=true, or remap /tf and /tf_static"
            )
            self._other_tf = ""
