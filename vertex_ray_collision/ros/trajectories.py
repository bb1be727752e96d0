"""~/check_trajectory and ~/trajectory_status."""

from collections.abc import Callable
from concurrent.futures import Executor, Future

from rclpy.node import Node

from ..errors import explain
from ..monitor import trajectories
from ..monitor.present import Present
from ..wire import diagnostics, trajectory
from ..wire.diagnostics import Entry
from . import topics

_TOPIC = "~/check_trajectory"
MOST_WAITING = 200  # requests, with the one being answered


class TrajectoryServer:
    """Answers every request, with the request's stamp, against the scene as it stood on arrival."""

    def __init__(self, node: Node, worker: Executor, present: Callable[[], Present]) -> None:
        self._worker, self._present = worker, present
        self._name = node.get_fully_qualified_name()
        self._answers = topics.publisher(node, "~/trajectory_status")
        self._jobs: list[Future[None]] = []
        kind, qos = topics.INPUTS[_TOPIC][:2]
        qos = topics.overridden(node, _TOPIC, "subscription", qos)
        topics.raw_subscription(node, kind, _TOPIC, self._request, qos)

    def _request(self, message: bytes) -> None:
        self._jobs = [job for job in self._jobs if not job.done()]
        if len(self._jobs) >= MOST_WAITING:
            reason = "too many requests are waiting; send one after each answer"
            self._publish(message, trajectories.unknown(message, reason))
            return
        try:
            self._jobs.append(self._worker.submit(self._answer, message, self._present()))
        except Exception as error:
            self._publish(message, trajectories.unknown(message, explain(error)))

    def _answer(self, message: bytes, present: Present) -> None:
        try:
            entries = trajectories.answer(message, present)
        except Exception as error:
            entries = trajectories.unknown(message, explain(error))
        self._publish(message, entries)

    def _publish(self, request: bytes, entries: list[Entry]) -> None:
        stamp, _ = trajectory.header_of(request)
        self._answers.publish(diagnostics.encode(stamp, "", self._name, entries))
