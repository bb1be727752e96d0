"""The node's outputs that are made on the side, so that they never delay a tick."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from ..display import drawing
from ..display.stream import MarkerStream
from ..errors import explain
from ..monitor import trajectories
from ..monitor.verdict import Verdict
from ..settings.parameters import Settings
from ..wire import diagnostics, markers, trajectory
from ..wire.diagnostics import Entry
from . import topics
from .clouds import hit_cloud

_WELCOME_SECONDS = 0.5  # a new subscriber may miss what is sent while it is still connecting


class Display:
    """~/markers and ~/hit_points. Nothing is built for a topic without subscribers."""

    def __init__(self, node: Node) -> None:
        self.thread = ThreadPoolExecutor(1, "display")
        self._log = node.get_logger()
        self._markers = topics.publisher(node, "~/markers")
        self._cloud = topics.publisher(node, "~/hit_points")
        self._drawing, self._stream = drawing.Drawing(), MarkerStream()
        self._job: Future[None] | None = None
        self._due = self._welcome_until = 0.0
        self._viewers = 0

    def offer(self, verdict: Verdict, settings: Settings) -> None:
        """Shows this verdict if one is due and the last is done."""
        now = time.monotonic()
        if now < self._due or (self._job and not self._job.done()):
            return
        period = 1 / min(settings.marker_rate, settings.rate)
        self._due = max(self._due + period, now + period / 2)
        viewers, readers = (p.get_subscription_count() for p in (self._markers, self._cloud))
        if viewers > self._viewers:
            self._welcome_until = now + _WELCOME_SECONDS
        self._viewers = viewers
        if viewers or readers:
            self._job = self.thread.submit(self._show, verdict, settings, period, bool(readers))

    def _show(self, verdict: Verdict, settings: Settings, period: float, cloud: bool) -> None:
        try:
            if cloud and verdict.seen:
                stamp = Time(nanoseconds=max(verdict.stamp, 0)).to_msg()
                header = Header(stamp=stamp, frame_id=verdict.frame)
                self._cloud.publish(hit_cloud(header, drawing.hit_points(verdict)))
            if self._viewers:
                now, drawn = time.monotonic(), self._drawing.markers(verdict, settings)
                if changes := self._stream.changes(drawn, now, period, now < self._welcome_until):
                    self._markers.publish(markers.encode(changes))
        except Exception as error:
            self._log.error(f"could not draw: {explain(error)}", throttle_duration_sec=10)


class TrajectoryDesk:
    """Answers every request on ~/trajectory_status, with the request's stamp."""

    def __init__(self, node: Node) -> None:
        self.thread = ThreadPoolExecutor(1, "trajectories")
        self._name = node.get_fully_qualified_name()
        self._answers = topics.publisher(node, "~/trajectory_status")
        self._jobs: list[Future[None]] = []

    def request(self, message: bytes, prepare: Callable[[], Callable[[], list[Entry]]]) -> None:
        """`prepare` looks at the scene, here and now, and returns the work to do on the side."""
        stamp = trajectory.stamp_of(message)
        self._jobs = [job for job in self._jobs if not job.done()]
        if len(self._jobs) >= trajectories.MOST_WAITING:
            self._refuse(stamp, "too many requests are waiting; send one after each answer")
            return
        try:
            self._jobs.append(self.thread.submit(self._answer, stamp, prepare()))
        except Exception as error:
            self._refuse(stamp, explain(error))

    def _answer(self, stamp: int, work: Callable[[], list[Entry]]) -> None:
        try:
            self._publish(stamp, work())
        except Exception as error:
            self._refuse(stamp, explain(error))

    def _refuse(self, stamp: int, reason: str) -> None:
        self._publish(stamp, trajectories.refusal(reason))

    def _publish(self, stamp: int, entries: list[Entry]) -> None:
        self._answers.publish(diagnostics.encode(stamp, "", self._name, entries))
