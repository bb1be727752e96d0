"""The collision node: wires the topics and the ticker to the monitor."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ..errors import explain
from ..monitor import status, trajectories
from ..monitor.arrangement import Cause
from ..monitor.health import Health
from ..monitor.inventory import Inventory
from ..monitor.monitor import Monitor
from ..monitor.verdict import CLEAR, Verdict
from ..wire import cdr, diagnostics
from ..wire.diagnostics import Entry
from . import parameters, topics
from .clock import NodeTime
from .params_file import NODE_NAME
from .ticker import Ticker
from .topics import FALSE, TRUE, BodyTopics, Inbox
from .workers import Display, TrajectoryDesk

_FAREWELL_SECONDS = 0.2  # DDS may drop what a reader has not taken once its writer is gone


class CollisionNode(Node):
    """Raises VertexRayError if a parameter, or a file that one names, is bad.

    It checks from the moment it is made until `sign_off`; spin it for its services. `arguments` is
    the command line, whose parameter files are checked for sections that miss this node.
    """

    def __init__(self, arguments: Sequence[str] = (), **options: Any) -> None:
        super().__init__(NODE_NAME, **options)
        parameters.check_files(self, list(arguments))
        declared = parameters.Parameters(self)
        self._loader = ThreadPoolExecutor(2, "loader")
        self._inventory = Inventory(declared.initial, self._loader, self._warn)
        self._monitor, self._time = Monitor(self._inventory), NodeTime(self)
        self._health = Health()

        self._flag = topics.publisher(self, "~/in_collision")
        self._status = topics.publisher(self, "~/status")
        self._clearance = topics.publisher(self, "~/clearance")
        self._diagnostics = topics.publisher(self, "/diagnostics")
        self._body_topics = BodyTopics(self)
        self._display, self._desk = Display(self), TrajectoryDesk(self)

        self._tf, self._tf_static = Inbox(self, "/tf"), Inbox(self, "/tf_static")
        self._obstacles = Inbox(self, "~/obstacles")

        # All state belongs to whoever holds the ticker's lock.
        self._ticker = Ticker(self._tick, self._read_inboxes, lambda: self._inventory.settings.rate)
        self._listen("~/check_trajectory", self._on_trajectory, raw=True)
        if declared.initial.awaits_description:
            self._listen("robot_description", lambda m: self._inventory.receive_description(m.data))
        declared.on_change(lambda settings: self._locked(self._inventory.prepare(settings))())
        self.create_timer(
            1.0, self._locked(self._report), clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._ticker.thread.start()

    def sign_off(self) -> None:
        """Stops checking, with true as the last word on the booleans."""
        self._ticker.stop()
        self._flag.publish(TRUE)
        self._body_topics.raise_all()
        for pool in (self._loader, self._display.thread, self._desk.thread):
            pool.shutdown(wait=False, cancel_futures=True)
        time.sleep(_FAREWELL_SECONDS)

    def _locked(self, callback: Callable[..., None]) -> Callable[..., None]:
        def call(*arguments: Any) -> None:
            with self._ticker.lock:
                callback(*arguments)

        return call

    def _listen(self, topic: str, callback: Callable[[Any], None], raw: bool = False) -> None:
        (kind, qos), locked = topics.INPUTS[topic], self._locked(callback)
        self.create_subscription(kind, topic, lambda message: locked(message), qos, raw=raw)

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text)

    def _on_trajectory(self, message: bytes) -> None:
        def prepare() -> Callable[[], list[Entry]]:
            self._read_inboxes()
            settings, now = self._inventory.settings, self._time.now()
            seen = self._monitor.observe(now, self._time.fault(settings.tf_timeout))
            return partial(trajectories.answer, message, seen, self._monitor.link_poses(seen, now))

        self._desk.request(message, prepare)

    def _read_inboxes(self) -> None:
        self._inventory.obstacles.receive(self._obstacles, self._time.now())
        now = self._time.now()
        for inbox, static in ((self._tf_static, True), (self._tf, False)):
            for message in inbox:
                self._monitor.receive_transforms(message, static, now)

    def _tick(self) -> None:
        started, settings = time.perf_counter(), self._inventory.settings
        wants_status = self._status.get_subscription_count() > 0
        wants_clearance = self._clearance.get_subscription_count() > 0
        try:
            self._read_inboxes()
            near_count = status.NEAR_PAIRS if wants_status else int(wants_clearance)
            fault = self._time.fault(settings.tf_timeout)
            verdict = self._monitor.check(self._time.now(), fault, near_count)
        except Exception as error:  # whatever went wrong, the answer is not "clear"
            reason = f"the check failed ({explain(error)}); please report this"
            verdict = Verdict(self._time.now(), [Cause("check", reason)])

        self._flag.publish(FALSE if verdict.state == CLEAR else TRUE)
        if wants_clearance:
            self._clearance.publish(cdr.scalar("d", verdict.clearance(settings.clearance_limit)))
        if wants_status:
            entries = status.entries(verdict, settings.clearance_limit)
            self._status.publish(self._encode(verdict.stamp, verdict.frame, entries))
        if verdict.seen:
            self._body_topics.update({n: s != CLEAR for n, s in verdict.body_states().items()})
        else:
            self._body_topics.raise_all()
        self._display.offer(verdict, settings)
        self._health.record(verdict, time.perf_counter() - started, 1 / settings.rate)

    def _report(self) -> None:
        if not self._ticker.thread.is_alive():
            raise RuntimeError("the checks have stopped; see the error above")
        settings, buffer, now = self._inventory.settings, self._monitor.buffer, self._time.now()
        entry = self._health.diagnostics(self.get_fully_qualified_name(), settings.rate, buffer)
        self._diagnostics.publish(self._encode(now, "", [entry]))
        for is_warning, text in self._health.news(settings, buffer):
            if is_warning:
                self._warn(text)
            else:
                self.get_logger().info(text)
        self._monitor.tidy(now)

    def _encode(self, stamp: int, frame: str, entries: list[Entry]) -> bytes:
        return diagnostics.encode(stamp, frame, self.get_fully_qualified_name(), entries)
