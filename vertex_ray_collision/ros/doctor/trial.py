"""Runs the node's monitor in the doctor's process, to find what would keep it from `clear`."""

import sys
import time

from rclpy.node import Node

from ...answers import status
from ...answers.episodes import Episodes
from ...answers.health import Health
from ...answers.monitor import Monitor
from ...settings.params_file import NODE_NAME
from ...world.cause import Doubt
from .. import clocks, moveit, parameters, topics
from ..subscriptions import Subscriptions
from ..threads import Threads
from .survey import Answers


class Trial:
    """Takes the node's own ROS arguments. It has no guard, and publishes no answer.

    Raises:
        VertexRayError: The node would not start with these parameters.
    """

    def __init__(self) -> None:
        self.node = node = Node(NODE_NAME, start_parameter_services=False)
        self.answers = answers = Answers(node.get_fully_qualified_name(), is_running=False)
        self._threads, self._episodes = Threads(), Episodes()
        parameters.check_files(node, sys.argv)
        settings = parameters.Parameters(node).initial
        for name in ("use_sim_time", "tf_timeout", "obstacle_timeout"):
            answers.parameters[name] = getattr(settings, name)
        answers.parameters |= {f"{sensor.label}.topic": sensor.topic for sensor in settings.sensors}
        self._monitor = Monitor(
            settings,
            clocks.read_clocks,
            self._threads.loader,
            answers.warnings.append,
            more_sources=lambda context: moveit.sources(node, context),
        )
        self._health = Health(self._monitor.context)
        known = topics.inputs(settings) | moveit.inputs(settings)
        self._inputs = Subscriptions(
            node, self._monitor.streams, known, lambda: settings.use_sim_time
        )

    def update(self) -> bool:
        """Check once, and return whether all that has come is loaded."""
        answers, started = self.answers, time.perf_counter()
        self._monitor.receive(self._inputs.take())
        verdict = self._monitor.check()
        self._health.record(verdict, time.perf_counter() - started)
        answers.status = status.entries(verdict, None)
        answers.health = self._health.entry(answers.node, 1.0)
        changed = self._episodes.record(verdict, self._monitor.context.time.now)
        answers.events.append([episode.entry() for episode in changed])
        return not any(cause.kind in (Doubt.STARTING, Doubt.LOADING) for cause in verdict.causes)

    def close(self) -> None:
        """Drop the loads that have not begun."""
        self._threads.stop()
