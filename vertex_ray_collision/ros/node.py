"""The collision node: it wires the topics and the threads to the monitor."""

import contextlib
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from ..answers.monitor import Monitor
from ..inputs.messages import Input
from ..inputs.overload import within_budget
from ..moveit import validity
from ..scene.scene import Scene
from ..settings.parameters import Settings
from ..settings.params_file import NODE_NAME
from ..world.state import WorldState
from . import clocks, moveit, parameters, topics
from .doorbell import Doorbell
from .guard import GuardTopics
from .outputs.events import EventTopic
from .outputs.health import HealthReports
from .outputs.log import Log
from .outputs.verdicts import VerdictTopics
from .subscriptions import Subscriptions
from .threads import Threads
from .trajectories import TrajectoryServer

_FAREWELL_SECONDS = 0.2  # DDS may drop what a reader has not taken once its writer is gone


class CollisionNode(Node):
    """Checks from the moment it is made until `sign_off`. Spin it for its services and requests.

    Args:
        arguments: The command line. Its parameter files are checked for sections that miss this
            node, which rcl would pass over in silence.
        **options: Passed on to rclpy's Node.

    Raises:
        VertexRayError: A parameter, or a file that one names, is bad.
    """

    def __init__(self, arguments: Sequence[str] = (), **options: Any) -> None:
        super().__init__(NODE_NAME, **options)
        parameters.check_files(self, list(arguments))
        declared = parameters.Parameters(self)
        self._threads = threads = Threads()
        log = Log(self, threads)
        of_moveit = partial(moveit.sources, self)
        self._monitor = Monitor(
            declared.initial, clocks.read_clocks, threads.loader, log.warn, more_sources=of_moveit
        )
        context = self._monitor.context
        self._verdict_topics = VerdictTopics(self, threads, log, context.settings)
        events = EventTopic(self, threads.events, self._verdict_topics.fail)
        self._health = HealthReports(self, self._monitor, log, events)
        known = topics.inputs(context.settings) | moveit.inputs(context.settings)
        self._inputs = Subscriptions(
            self, self._monitor.streams, known, lambda: context.settings.use_sim_time
        )
        if moveit.is_installed():
            moveit.ValidityServer(self, self._current_scene, log.warn)
        TrajectoryServer(self, threads.requests, self._world, context)
        self._guard = None
        if context.settings.guards:
            self._guard = GuardTopics(self, threads, context, log.warn)
        declared.warn_of_unused_overrides(log.warn)
        declared.on_change(self._configure)
        self._frame_topics = {sensor.topic for sensor in context.settings.sensors}
        self._doorbell, self._is_known = Doorbell(self, len(self._frame_topics)), False
        threads.loader.on_done = self._doorbell.ring
        pause = self._await_frames if self._frame_topics else time.sleep
        catch_up = partial(self._verdict_topics.guarded, self._catch_up)
        threads.start_ticker(self._tick, catch_up, lambda: context.settings.rate, pause)
        if self._guard:
            threads.start_guard(self._guard.run)

    @property
    def has_sensors(self) -> bool:
        """Whether any camera or scanner gives obstacles."""
        return bool(self._frame_topics)

    def scene(self) -> Scene:
        """Return a Scene of the caller's own, with the robot and the obstacles as they stand.

        Any thread may call this. Later changes on either side do not reach the other.

        Raises:
            VertexRayError: The answer is unknown, or the robot has no URDF.
        """
        return self._world().scene()

    def abort_goals(self) -> bool:
        """Return whether the guard had goals. Spin a moment more, for their results to go out."""
        actions = self._guard.actions if self._guard else []
        return sum(action.abort_all("the node is shutting down") for action in actions) > 0

    def sign_off(self) -> None:
        """Brake a guarded robot and stop checking, with true as the last word on the booleans."""
        self._threads.stop()
        self._verdict_topics.close()
        if self._guard:
            self._guard.close()
        self._health.close()
        time.sleep(_FAREWELL_SECONDS)

    def destroy_node(self) -> Any:
        """Stop the threads, if `sign_off` has not, and free the node."""
        if hasattr(self, "_threads"):
            self._threads.stop()
        if guard := getattr(self, "_guard", None):
            for action in guard.actions:
                action.close()
        return super().destroy_node()

    def create_subscription(
        self, msg_type: Any, topic: str, callback: Any, *rest: Any, **options: Any
    ) -> Any:
        """Subscribe as rclpy does, but keep a negative /clock from it, which would end its spin."""
        if msg_type is not Clock or options.get("raw"):
            return super().create_subscription(msg_type, topic, callback, *rest, **options)

        def if_valid(message: Clock) -> None:
            with contextlib.suppress(ValueError, OverflowError):
                callback(message)

        return super().create_subscription(msg_type, topic, if_valid, *rest, **options)

    def _configure(self, settings: Settings, given: Collection[str]) -> None:
        change = self._monitor.prepare(settings, given)
        with self._threads.lock:
            change()

    def _world(self) -> WorldState:
        with self._threads.lock:
            self._receive(self._inputs.take_for_request())
            return self._monitor.state()

    def _current_scene(self) -> validity.CurrentScene:
        with self._threads.lock:
            self._receive(self._inputs.take_for_request())
            return validity.current_scene(self._monitor)

    def _receive(self, inputs: list[Input]) -> None:
        self._monitor.receive(within_budget(inputs, time.thread_time_ns))

    def _poll(self) -> None:
        self._receive(self._inputs.take())

    def _await_frames(self, seconds: float) -> bool:
        return self._doorbell.wait(self._inputs.inboxes(self._frame_topics), seconds)

    def _catch_up(self) -> None:
        """Between ticks, begin a frame that has come, and hand the guard one that is ready."""
        self._poll()
        if self._guard and self._doorbell.was_rung and self._is_known:
            self._guard.see(self._monitor.state())

    def _tick(self) -> None:
        started, outputs = time.perf_counter(), self._verdict_topics
        outputs.guarded(self._poll)
        verdict = outputs.publish(self._monitor.check(), self._monitor.context.settings)
        self._is_known = not verdict.causes
        if self._guard:
            self._guard.see(verdict)
        outputs.guarded(self._health.record, verdict, time.perf_counter() - started)
