"""~/status and the clearances. Distances may take any time, so they never hold up the boolean."""

import threading
from collections import deque

from rclpy.node import Node

from ...answers import status
from ...answers.near_pairs import DEPTH_PERIOD
from ...answers.status import Measured
from ...answers.verdict import CLEAR, Verdict
from ...wire import cdr, diagnostics
from .. import clocks, topics

_MOST_WAITING = 1000  # verdicts, for a publisher whose QoS lets a subscriber hold it up


class StatusTopics:
    """Publishes each verdict in turn, unless a newer one has made it pointless.

    A verdict waits for its distances until its poses go stale. While they are still being measured
    after that, it and the later ones go out without any. So `publish` needs two threads, of which
    the second is seldom woken.
    """

    def __init__(self, node: Node) -> None:
        self._encoder = diagnostics.EntryEncoder(node.get_fully_qualified_name())
        self._status = topics.publisher(node, "~/status")
        self._clearance = topics.publisher(node, "~/clearance")
        self._obstacle_clearance = topics.publisher(node, "~/obstacle_clearance")
        self._waiting: deque[Verdict] = deque(maxlen=_MOST_WAITING)
        self._lock = threading.Lock()  # for taking from `_waiting`, so that the order is kept
        self._measuring: Verdict | None = None  # it stays in `_waiting` meanwhile
        self._measured: Measured | None = None
        self._last: Verdict | None = None  # the last one that was published
        self._has_readers = False  # of ~/status

    def offer(self, verdict: Verdict) -> bool:
        """Queue a verdict if anyone listens, and return whether `publish` has to run for it."""
        self._has_readers = self._status.get_subscription_count() > 0
        clearances = self._clearance, self._obstacle_clearance
        if not (self._has_readers or any(it.get_subscription_count() for it in clearances)):
            return False
        self._waiting.append(verdict)
        return not self._is_measuring_in_time()

    def publish(self, limit: float) -> None:
        """Publish all that is waiting, with the distances up to `limit`."""
        while verdict := self._next_to_measure():
            count = status.NEAR_PAIRS if self._has_readers else 1
            try:
                measured = status.measure(verdict, limit, count, self._measured, clocks.steady())
                with self._lock:
                    self._measured = measured
                    if self._waiting and self._waiting[0] is verdict:
                        self._send(self._waiting.popleft(), measured)
            finally:
                self._measuring = None

    def recent_distances(self) -> Measured | None:
        """Return the last distances, unless they are old by now. Any thread may call this."""
        measured, since = self._measured, clocks.steady() - 2 * DEPTH_PERIOD
        return measured if measured and all(kind.time > since for kind in measured) else None

    def _is_measuring_in_time(self) -> bool:
        measuring = self._measuring
        return measuring is not None and clocks.steady() < measuring.expires

    def _next_to_measure(self) -> Verdict | None:
        """Pass over the pointless verdicts, and send those that cannot be measured in time."""
        with self._lock:
            while self._waiting and not self._is_measuring_in_time():
                verdict = self._waiting[0]
                if self._is_pointless(verdict):
                    self._waiting.popleft()
                elif self._measuring or not verdict.snapshot or clocks.steady() >= verdict.expires:
                    self._send(self._waiting.popleft(), None)
                else:
                    self._measuring = verdict
                    return verdict
        return None

    def _is_pointless(self, verdict: Verdict) -> bool:
        newest = self._waiting[-1]
        if newest is verdict:
            return False
        is_known = self._last is not None and _alike(verdict, self._last)
        return verdict.state == CLEAR or is_known or _alike(verdict, newest)

    def _send(self, verdict: Verdict, measured: Measured | None) -> None:
        """A clear verdict that is no longer true stays unsaid."""
        newest = self._waiting[-1] if self._waiting else verdict
        if verdict.state == CLEAR and (newest.state != CLEAR or clocks.steady() > verdict.expires):
            return
        self._last = verdict
        self._clearance.publish(cdr.scalar("d", status.clearance(verdict, measured)))
        if not status.earlier_depth(verdict, measured):  # this topic could not tell its age
            distance = status.obstacle_clearance(verdict, measured)
            self._obstacle_clearance.publish(cdr.scalar("d", distance))
        if self._has_readers and (measured is None or measured.fills_a_status):
            entries = status.entries(verdict, measured)
            self._status.publish(self._encoder.encode(verdict.stamp, verdict.frame, entries))


def _alike(a: Verdict, b: Verdict) -> bool:
    reasons = ([cause.reason for cause in verdict.causes] for verdict in (a, b))
    return a.colliding_pairs == b.colliding_pairs and next(reasons) == next(reasons)
