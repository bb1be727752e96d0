"""~/check_trajectory and ~/trajectory_status."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import replace

from rclpy.node import Node

from ..errors import VertexRayError, explain
from ..monitor import trajectories
from ..monitor.present import Present
from ..monitor.start_state import JointReading
from ..wire import diagnostics, joints, trajectory
from ..wire.diagnostics import Entry
from . import topics
from .inbox import guard_inbox

_TOPIC, _STATES = "~/check_trajectory", "joint_states"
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
        self._states = guard_inbox(node, _STATES)  # read only when a request comes
        self._measured: dict[str, JointReading] = {}

    def _request(self, message: bytes) -> None:
        self._jobs = [job for job in self._jobs if not job.done()]
        if len(self._jobs) >= MOST_WAITING:
            reason = "too many requests are waiting; send one after each answer"
            self._publish(message, trajectories.unknown(message, reason))
            return
        try:
            self._jobs.append(self._worker.submit(self._answer, message, self._start()))
        except Exception as error:
            self._publish(message, trajectories.unknown(message, explain(error)))

    def _start(self) -> Present:
        """Return the scene, with the newest joint states."""
        present = self._present()
        assert present.motion is not None
        for taken in self._states.take():
            with suppress(VertexRayError):  # the joints of a damaged one are left to TF
                state, velocities = joints.decode_state_and_velocities(taken.data)
                stamp, names, positions = state
                speeds = velocities if len(velocities) == len(names) else [math.nan] * len(names)
                for name, *numbers in zip(names, positions, speeds, strict=False):
                    self._measured[name] = JointReading(stamp, *numbers)
        oldest = present.motion.fresh_after
        self._measured = {name: m for name, m in self._measured.items() if m.stamp >= oldest}
        return replace(present, motion=replace(present.motion, measured=dict(self._measured)))

    def _answer(self, message: bytes, present: Present) -> None:
        try:
            entries = trajectories.answer(message, present)
        except Exception as error:
            entries = trajectories.unknown(message, explain(error))
        self._publish(message, entries)

    def _publish(self, request: bytes, entries: list[Entry]) -> None:
        stamp, _ = trajectory.header_of(request)
        self._answers.publish(diagnostics.encode(stamp, "", self._name, entries))
