"""Sends a verdict to all the topics that tell of it."""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace

from rclpy.node import Node

from ...answers.monitor import failure
from ...answers.verdict import CLEAR, Verdict
from ...settings.parameters import Settings
from ...world.cause import Cause
from .. import topics
from ..threads import Threads
from .bodies import BodyTopics
from .display import Display
from .log import Log
from .status import StatusTopics

_FAILURE_SECONDS = 1.0  # for which a failure to publish keeps the answer unknown


class VerdictTopics:
    """Publishes the main boolean at once, and hands all else to the workers.

    If anything but the drawing fails, every boolean goes true, and the failure is a cause.
    """

    def __init__(self, node: Node, threads: Threads, log: Log, settings: Settings) -> None:
        self._threads = threads
        self._flag = topics.publisher(node, "~/in_collision")
        self._bodies = BodyTopics(node, log.warn)
        self._status = StatusTopics(node)
        self._display = Display(
            node, threads.display, log.warn, settings.sensors, self._status.recent_distances
        )
        self._failure: tuple[float, Cause] | None = None
        self._for_bodies: Verdict | None = None

    def publish(self, verdict: Verdict, settings: Settings) -> Verdict:
        """Return the verdict as it was published. This never raises."""
        failed = self._failure
        if failed and time.monotonic() - failed[0] < _FAILURE_SECONDS:
            verdict = replace(verdict, causes=[failed[1], *verdict.causes])
        self.guarded(self._publish, verdict, settings)
        return verdict

    def fail(self, error: Exception) -> None:
        """Turn every boolean true, from any thread."""
        already = self._failure and time.monotonic() - self._failure[0] < _FAILURE_SECONDS
        self._failure = time.monotonic(), failure(error)
        with contextlib.suppress(Exception):  # then silence has to tell
            self._flag.publish(topics.TRUE)
        if not already:
            with contextlib.suppress(Exception):
                self._offer_to_bodies(Verdict(0, [self._failure[1]]))

    def guarded(self, job: Callable[..., None], *arguments: object) -> None:
        """Run a job in any thread, and `fail` if it raises."""
        try:
            job(*arguments)
        except Exception as error:
            if not self._threads.stopping.is_set():
                self.fail(error)

    def close(self) -> None:
        """Leave true as the last word on every boolean, and no colours in RViz."""
        self._flag.publish(topics.TRUE)
        self._bodies.close()
        self._display.close()

    def _publish(self, verdict: Verdict, settings: Settings) -> None:
        self._flag.publish(topics.FALSE if verdict.state == CLEAR else topics.TRUE)
        self._offer_to_bodies(verdict)
        self._display.offer(verdict, settings)
        if self._status.offer(verdict):
            self._submit(self._threads.status, self._status.publish, settings.clearance_limit)

    def _offer_to_bodies(self, verdict: Verdict) -> None:
        if self._bodies.is_due(verdict):
            self._for_bodies = verdict
            self._submit(self._threads.bodies, self._publish_bodies, verdict)

    def _publish_bodies(self, verdict: Verdict) -> None:
        """A worker that has fallen behind skips to the newest verdict, but drops no brief touch."""
        if verdict is self._for_bodies or verdict.swept:
            self._bodies.publish(verdict)

    def _submit(self, worker: Executor, job: Callable[..., None], *arguments: object) -> None:
        worker.submit(self.guarded, job, *arguments)
