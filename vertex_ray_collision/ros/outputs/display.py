"""~/markers, ~/hit_points and ~/sensors/<name>/points.

Nothing is built for a topic without subscribers.
"""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future

from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from ...display import drawing
from ...display.clouds import checked_points
from ...display.stream import MarkerStream
from ...errors import explain
from ...monitor.verdict import Verdict
from ...settings.parameters import Settings
from ...settings.sensors import SensorSettings
from ...wire import markers
from .. import topics
from .clouds import float_cloud

_WELCOME_SECONDS = 0.5  # a new subscriber may miss what is sent while it is still connecting


class Display:
    """Draws some of the verdicts. A failure here is logged, and leaves the booleans alone."""

    def __init__(
        self,
        node: Node,
        worker: Executor,
        warn: Callable[[str], None],
        sensors: Iterable[SensorSettings],
    ) -> None:
        self._worker, self._warn = worker, warn
        self._markers = topics.publisher(node, "~/markers")
        self._cloud = topics.publisher(node, "~/hit_points")
        self._sensors = {
            sensor.name: topics.publisher(node, "~/sensors/<name>/points", sensor.name)
            for sensor in sensors
        }
        self._drawing, self._stream = drawing.Drawing(), MarkerStream()
        self._job: Future[None] | None = None
        self._due = self._welcome_until = 0.0
        self._viewers = 0
        self._last_error = ""

    def offer(self, verdict: Verdict, settings: Settings) -> None:
        """Show this verdict if one is due and the last is done."""
        now = time.monotonic()
        if now < self._due or (self._job and not self._job.done()):
            return
        period = 1 / min(settings.marker_rate, settings.rate)
        self._due = max(self._due + period, now + period / 2)
        viewers, readers = (p.get_subscription_count() for p in (self._markers, self._cloud))
        if viewers > self._viewers:
            self._welcome_until = now + _WELCOME_SECONDS
        self._viewers = viewers
        sensors = [name for name, p in self._sensors.items() if p.get_subscription_count()]
        if viewers or readers or sensors:
            self._job = self._worker.submit(
                self._show, verdict, settings, period, bool(readers), sensors
            )

    def _show(
        self, verdict: Verdict, settings: Settings, period: float, hits: bool, sensors: list[str]
    ) -> None:
        try:
            stamp = Time(nanoseconds=max(verdict.stamp, 0)).to_msg()
            header = Header(stamp=stamp, frame_id=verdict.frame)
            if hits and verdict.snapshot:
                self._cloud.publish(float_cloud(header, drawing.hit_points(verdict)))
            for name in sensors:
                if (points := checked_points(verdict, name)) is not None:
                    self._sensors[name].publish(float_cloud(header, points))
            if self._viewers:
                now, drawn = time.monotonic(), self._drawing.markers(verdict, settings)
                if changes := self._stream.changes(drawn, now, period, now < self._welcome_until):
                    self._markers.publish(markers.encode(changes))
        except Exception as error:
            if explain(error) != self._last_error:
                self._warn(f"could not draw: {explain(error)}")
            self._last_error = explain(error)
