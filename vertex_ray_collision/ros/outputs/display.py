"""~/markers, ~/hit_points and ~/sensors/<name>/points.

Nothing is built for a topic without subscribers.
"""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from typing import Any

from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from ...answers.status import Measured
from ...answers.verdict import Verdict
from ...display.clouds import hit_points, sensor_points
from ...display.drawing import Drawing
from ...errors import explain
from ...settings.parameters import Settings
from ...settings.sensors import SensorSettings
from ...wire.markers import Marker
from .. import topics
from .clouds import float_cloud
from .markers import MarkerTopic


class Display:
    """Draws some of the verdicts. A failure here is logged, and leaves the booleans alone.

    Args:
        distances: Gives those of the last status, if they are recent.
    """

    def __init__(
        self,
        node: Node,
        worker: Executor,
        warn: Callable[[str], None],
        sensors: Iterable[SensorSettings],
        distances: Callable[[], Measured | None],
    ) -> None:
        self._worker, self._warn, self._distances = worker, warn, distances
        self._markers = MarkerTopic(node, "~/markers")
        self._cloud = topics.publisher(node, "~/hit_points")
        self._sensors = {
            sensor.name: topics.publisher(node, "~/sensors/<name>/points", sensor.name)
            for sensor in sensors
        }
        self._drawing = Drawing()
        self._shown: object = None  # all that the next two depend on
        self._hits: NDArray[Any] | None = None
        self._drawn: list[Marker] | None = None
        self._job: Future[None] | None = None
        self._due = 0.0
        self._last_error = ""

    def offer(self, verdict: Verdict, settings: Settings) -> None:
        """Show this verdict if one is due and the last is done."""
        now = time.monotonic()
        if now < self._due or (self._job and not self._job.done()):
            return
        period = 1 / min(settings.marker_rate, settings.rate)
        self._due = max(self._due + period, now + period / 2)
        viewed, hits = self._markers.has_viewers(), bool(self._cloud.get_subscription_count())
        sensors = [name for name, p in self._sensors.items() if p.get_subscription_count()]
        if viewed or hits or sensors:
            self._job = self._worker.submit(
                self._show, verdict, settings, period, viewed, hits, sensors
            )

    def close(self) -> None:
        """Take the last verdict off the screen."""
        self._markers.close()

    def _show(
        self,
        verdict: Verdict,
        settings: Settings,
        period: float,
        viewed: bool,
        hits: bool,
        sensors: list[str],
    ) -> None:
        try:
            stamp = Time(nanoseconds=max(verdict.stamp, 0)).to_msg()
            header = Header(stamp=stamp, frame_id=verdict.frame)
            is_still = self._is_as_before(verdict, settings)
            if hits and verdict.snapshot:
                if self._hits is None:
                    self._hits = hit_points(verdict)
                self._cloud.publish(float_cloud(header, self._hits))
            for name in sensors:
                if (points := sensor_points(verdict, name)) is not None:
                    self._sensors[name].publish(float_cloud(header, points))
            if viewed:
                self._markers.show(self._draw(verdict, settings, is_still), period)
        except Exception as error:
            if explain(error) != self._last_error:
                self._warn(f"could not draw: {explain(error)}")
            self._last_error = explain(error)

    def _is_as_before(self, verdict: Verdict, settings: Settings) -> bool:
        """If it is not, forget what was made of the last verdict."""
        views = verdict.snapshot, verdict.common, verdict.flipped
        before, self._shown = (
            self._shown,
            (views, verdict.colliding_pairs, verdict.causes, settings),
        )
        if before != self._shown:
            self._hits = self._drawn = None
        return before == self._shown

    def _draw(self, verdict: Verdict, settings: Settings, is_still: bool) -> list[Marker]:
        """A moving scene may borrow older depths. One that stands gets its own, once."""
        if not is_still:
            return self._drawing.markers(verdict, settings, self._distances())
        if self._drawn is None:
            self._drawn = self._drawing.markers(verdict, settings)
        return self._drawn
