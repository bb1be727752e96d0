"""Finds the node, or else starts a trial of it, and watches for a while."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from ... import values
from ...errors import VertexRayError, about, listed
from .listener import Listener, running_nodes
from .survey import Answers, Surroundings
from .surveyor import Surveyor
from .trial import Trial

_NAME = "vertex_ray_doctor"
_PERIOD = 0.02  # seconds
_SHORTEST_SEARCH, _LONGEST_SEARCH = 1.0, 3.0
_LOOKS = 3  # discovery may show a node some seconds before all of its topics
_PATIENCE = 20.0  # beyond the duration, for a robot that loads or a topic that has not spoken


class Examination:
    """Its methods raise KeyboardInterrupt once `running` is false."""

    def __init__(self, running: Callable[[], bool]) -> None:
        own_name = ["--ros-args", "-r", f"__node:={_NAME}"]  # whatever the trial's is
        self._node = Node(_NAME, cli_args=own_name, start_parameter_services=False)
        self._running, self._executor = running, SingleThreadedExecutor()
        self._executor.add_node(self._node)

    def run(self, wanted: str | None, seconds: float) -> tuple[Answers, Surroundings]:
        """Return what was seen of the node with this name, or of the only one."""
        self._spin_until(lambda: running_nodes(self._node), _SHORTEST_SEARCH, _LONGEST_SEARCH)
        if not running_nodes(self._node):
            with about("the node is not running, and would not start"), ExitStack() as stack:
                trial = Trial()
                stack.callback(trial.close)
                self._executor.add_node(trial.node)
                stack.callback(self._executor.remove_node, trial.node)
                seen = self._watch(trial, seconds)
            if not running_nodes(self._node):
                return trial.answers, seen
        name = self._choose(wanted)
        for _ in range(_LOOKS):
            listener = Listener(self._node, name, self._spin)
            seen = self._watch(listener, seconds)
            if not listener.is_outdated():
                break
        return listener.answers, seen

    def close(self) -> None:
        """Call this before ROS shuts down."""
        self._executor.shutdown()
        self._node.destroy_node()

    def _choose(self, wanted: str | None) -> str:
        names = running_nodes(self._node)
        if wanted:
            return values.choice("/" + wanted.lstrip("/"), "running node", names)
        if len(names) > 1:
            raise VertexRayError(f"several nodes are running ({listed(names)}); choose with --node")
        return names[0]

    def _watch(self, source: Listener | Trial, seconds: float) -> Surroundings:
        surveyor = Surveyor(self._node, source.answers)

        def update() -> bool:
            surveyor.update()
            is_dead = not source.answers.parameters
            return (source.update() or is_dead) and not surveyor.is_waiting()

        self._spin_until(update, seconds, seconds + _PATIENCE)
        return surveyor.finish()

    def _spin_until(self, is_done: Callable[[], object], shortest: float, longest: float) -> None:
        started = time.monotonic()
        while time.monotonic() - started < (shortest if is_done() else longest):
            self._spin()

    def _spin(self) -> None:
        if not self._running():
            raise KeyboardInterrupt
        self._executor.spin_once(timeout_sec=_PERIOD)
