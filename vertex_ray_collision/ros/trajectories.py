"""~/check_trajectory and ~/trajectory_status."""

from collections.abc import Callable
from concurrent.futures import Executor, Future

from rclpy.node import Node

from ..answers import trajectories
from ..errors import explain
from ..inputs.source import Context
from ..wire import diagnostics, trajectory
from ..wire.diagnostics import Entry
from ..world.state import WorldState
from . import topics

_TOPIC = "~/check_trajectory"
MOST_WAITING = 200  # requests, with the one being answered


class TrajectoryServer:
    """Answers every request, with the request's stamp, against the scene as it stood on arrival."""

    def __init__(
        self, node: Node, worker: Executor, world: Callable[[], WorldState], context: Context
    ) -> None:
        self._worker, self._world, self._context = worker, world, context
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
            self._jobs.append(self._worker.submit(self._answer, message, self._world()))
        except Exception as error:
            self._publish(message, trajectories.unknown(message, explain(error)))

    def _answer(self, message: bytes, world: WorldState) -> None:
        try:
            entries = trajectories.answer(message, world, self._context.settings.clearance_limit)
        except Exception as error:
            entries = trajectories.unknown(message, explain(error))
        self._publish(message, entries)

    def _publish(self, request: bytes, entries: list[Entry]) -> None:
        stamp, _ = trajectory.header_of(request)
        self._answers.publish(diagnostics.encode(stamp, "", self._name, entries))
