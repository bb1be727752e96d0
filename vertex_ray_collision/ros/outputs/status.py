"""~/status and the clearances. Distances may take any time, so they never hold up the boolean."""

from concurrent.futures import Executor, Future, wait

from rclpy.node import Node

from ...answers import status
from ...answers.status import Measured
from ...answers.verdict import CLEAR, Verdict
from ...wire import cdr, diagnostics
from .. import clocks, topics


class StatusTopics:
    """Publishes each verdict, unless a newer one has made it pointless.

    A verdict waits for its distances until its poses go stale. While they are still being measured
    after that, the later ones go out without any.
    """

    def __init__(self, node: Node, measurer: Executor) -> None:
        self._name = node.get_fully_qualified_name()
        self._status = topics.publisher(node, "~/status")
        self._clearance = topics.publisher(node, "~/clearance")
        self._obstacle_clearance = topics.publisher(node, "~/obstacle_clearance")
        self._measurer = measurer
        self._measuring: Future[Measured] | None = None
        self._newest: Verdict | None = None
        self._last: Verdict | None = None  # the last one that was not skipped

    def has_news(self, verdict: Verdict) -> bool:
        """Return whether anyone listens. Tell it of every verdict, ahead of `publish`."""
        self._newest = verdict
        publishers = self._status, self._clearance, self._obstacle_clearance
        return any(publisher.get_subscription_count() for publisher in publishers)

    def publish(self, verdict: Verdict, limit: float) -> None:
        """Measure the distances up to `limit`, and publish on the topics that have subscribers."""
        newest = self._newest or verdict
        no_news = _alike(verdict, newest) or (self._last and _alike(verdict, self._last))
        if newest is not verdict and (verdict.state == CLEAR or no_news):
            return
        self._last = verdict
        wants_status = self._status.get_subscription_count() > 0
        measured = self._measure(verdict, limit, status.NEAR_PAIRS if wants_status else 1)
        newest = self._newest or verdict
        if verdict.state == CLEAR and (newest.state != CLEAR or clocks.steady() > verdict.expires):
            return
        self._clearance.publish(cdr.scalar("d", status.clearance(verdict, measured)))
        self._obstacle_clearance.publish(
            cdr.scalar("d", status.obstacle_clearance(verdict, measured))
        )
        if wants_status:
            entries = status.entries(verdict, measured)
            self._status.publish(
                diagnostics.encode(verdict.stamp, verdict.frame, self._name, entries)
            )

    def _measure(self, verdict: Verdict, limit: float, count: int) -> Measured | None:
        patience = (verdict.expires - clocks.steady()) / cdr.SECOND
        if patience <= 0 or (self._measuring and not self._measuring.done()):
            return None
        self._measuring = self._measurer.submit(status.measure, verdict, limit, count)
        done, _ = wait([self._measuring], patience)
        return self._measuring.result() if done else None


def _alike(a: Verdict, b: Verdict) -> bool:
    reasons = ([cause.reason for cause in verdict.causes] for verdict in (a, b))
    return a.colliding_pairs == b.colliding_pairs and next(reasons) == next(reasons)
