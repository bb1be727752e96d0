"""The collision node: wires the topics and timers to the monitor."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ..errors import explain
from . import parameters, status, topics, trajectories
from .arrangement import Cause, link_frames
from .clock import NodeTime
from .health import Health
from .inventory import Inventory
from .monitor import Monitor
from .params_file import NODE_NAME
from .settings import Settings
from .topics import FALSE, TRUE, BodyTopics, Inbox
from .verdict import CLEAR, Verdict
from .wire import cdr, diagnostics
from .wire.diagnostics import Entry
from .workers import Display, TrajectoryDesk

_TF_READ_SECONDS = 0.1  # between ticks that are further apart, so that TF's queue cannot fill


class CollisionNode(Node):
    """Raises VertexRayError if a parameter, or a file that one names, is bad.

    Spin it with a single-threaded executor. `arguments` is the command line, whose parameter files
    are checked for sections that miss this node.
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
        self._listen("~/obstacles", self._on_obstacles)
        self._listen("~/check_trajectory", self._on_trajectory)
        if declared.initial.awaits_description:
            kind, qos = topics.INPUTS["robot_description"]
            receive = self._inventory.receive_description
            self.create_subscription(kind, "robot_description", lambda m: receive(m.data), qos)

        # Steady time, so that the node still answers while a simulated clock stands.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._ticker = self.create_timer(1 / declared.initial.rate, self._tick, clock=steady)
        self._reader = self.create_timer(_TF_READ_SECONDS, self._read_transforms, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)
        self._pace(declared.initial.rate)
        declared.on_change(self._configure)

    def sign_off(self) -> None:
        """Makes true the last word on the booleans, and drops the work that has not begun."""
        self._flag.publish(TRUE)
        self._body_topics.raise_all()
        for pool in (self._loader, self._display.thread, self._desk.thread):
            pool.shutdown(wait=False, cancel_futures=True)

    def _listen(self, topic: str, callback: Callable[[bytes], None]) -> None:
        kind, qos = topics.INPUTS[topic]
        self.create_subscription(kind, topic, callback, qos, raw=True)

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text)

    def _configure(self, settings: Settings) -> None:
        old_rate = self._inventory.settings.rate
        self._inventory.configure(settings)
        if settings.rate != old_rate:
            self._pace(settings.rate)

    def _pace(self, rate: float) -> None:
        self._ticker.timer_period_ns = int(cdr.SECOND / rate)
        self._ticker.reset()
        if 1 / rate > _TF_READ_SECONDS:
            self._reader.reset()
        else:
            self._reader.cancel()

    def _on_obstacles(self, message: bytes) -> None:
        self._inventory.obstacles.receive(message, self._time.now())

    def _on_trajectory(self, message: bytes) -> None:
        def prepare() -> Callable[[], list[Entry]]:
            self._read_transforms()
            settings, now = self._inventory.settings, self._time.now()
            seen = self._monitor.observe(now, self._time.fault(settings.tf_timeout))
            frames = link_frames(settings, seen.snapshot.layout.robot)
            found = self._monitor.locate(seen.arrangement.fixed_frame, now, [*frames.values()], ())
            poses = {link: found.poses[i] for i, link in enumerate(frames) if i not in found.gaps}
            return partial(trajectories.answer, message, seen, poses)

        self._desk.request(message, prepare)

    def _read_transforms(self) -> None:
        now = self._time.now()
        for inbox, static in ((self._tf_static, True), (self._tf, False)):
            for message in inbox:
                self._monitor.receive_transforms(message, static, now)

    def _tick(self) -> None:
        started, settings = time.perf_counter(), self._inventory.settings
        wants_status = self._status.get_subscription_count() > 0
        wants_clearance = self._clearance.get_subscription_count() > 0
        try:
            self._read_transforms()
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
        settings, buffer, now = self._inventory.settings, self._monitor.buffer, self._time.now()
        entry = self._health.diagnostics(self.get_fully_qualified_name(), settings.rate, buffer)
        self._diagnostics.publish(self._encode(now, "", [entry]))
        for is_warning, text in self._health.news(settings, buffer):
            if is_warning:
                self._warn(text)
            else:
                self.get_logger().info(text)
        self._monitor.prune(now)

    def _encode(self, stamp: int, frame: str, entries: list[Entry]) -> bytes:
        return diagnostics.encode(stamp, frame, self.get_fully_qualified_name(), entries)
