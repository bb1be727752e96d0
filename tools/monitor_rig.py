"""Runs the monitor without ROS, on clocks and a loader that the caller controls."""

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any
from unittest.mock import patch

import numpy as np

from vertex_ray_collision import Robot
from vertex_ray_collision.answers.monitor import Monitor
from vertex_ray_collision.answers.verdict import Verdict
from vertex_ray_collision.control.situation import Situation
from vertex_ray_collision.geometry.poses import inverse, to_quaternion
from vertex_ray_collision.inputs.messages import Input, Message, Publisher, Publishers
from vertex_ray_collision.robot.kinematics import JointValues
from vertex_ray_collision.settings import parameters
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.cdr import SECOND, Writer

from .middleware import Middleware, Network

# A transform as it is sent: the parent, the child, the stamp, and x y z with a quaternion.
Transform = tuple[str, str, int, Sequence[float]]
Frames = Mapping[str, tuple[str, np.ndarray]]  # by child: the parent, and parent from child

# Decorates what runs a Supervisor, whose steps are then in time however busy the machine is.
unhurried = patch.object(Situation, "time_left", lambda _: 60.0)


def tf_message(sent: Sequence[Transform], order: str = "<") -> bytes:
    """Return a serialised TFMessage, in either byte order."""
    body = struct.pack(order + "I", len(sent))
    for parent, child, stamp, values in sent:
        body += struct.pack(order + "iI", *divmod(stamp, SECOND))
        for name in (parent.encode() + b"\0", child.encode() + b"\0"):
            body += bytes(-len(body) % 4) + struct.pack(order + "I", len(name)) + name
        body += bytes(-len(body) % 8) + struct.pack(order + "7d", *values)
    return bytes([0, order == "<", 0, 0]) + body


def joint_frames(robot: Robot, q: JointValues) -> dict[str, tuple[str, np.ndarray]]:
    """Return the frames that robot_state_publisher sends for these joint values, fixed ones too."""
    links = robot.link_poses(q)
    return {
        joint.child: (joint.parent, inverse(links[joint.parent]) @ links[joint.child])
        for joint in robot.description.joints
    }


def root_frames(robot: Robot, q: JointValues) -> dict[str, tuple[str, np.ndarray]]:
    """Return every other link's frame as a child of the root, for these joint values."""
    links = robot.link_poses(q)
    return {link: (robot.root, pose) for link, pose in links.items() if link != robot.root}


def stamped(frames: Frames, stamp: int) -> list[Transform]:
    """Return the transforms of poses that share a stamp."""
    return [
        (parent, child, stamp, (*pose[:3, 3], *to_quaternion(pose)))
        for child, (parent, pose) in frames.items()
    ]


def frames_message(frames: Frames, stamp: int) -> bytes:
    """Return a serialised TFMessage of poses that share a stamp."""
    return tf_message(stamped(frames, stamp))


def string_message(text: str) -> bytes:
    writer = Writer()
    writer.strings(text)
    return writer.finish()


def clock_message(nanoseconds: int) -> bytes:
    writer = Writer()
    writer.time(nanoseconds)
    return writer.finish()


def dotted(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested parameters by their dotted names."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        is_group = isinstance(value, Mapping)
        flat |= dotted(value, f"{prefix}{key}.") if is_group else {prefix + key: value}
    return flat


class ManualLoader(Executor):
    """Runs its jobs only when told to, in the caller's thread."""

    def __init__(self) -> None:
        self.jobs: list[tuple[Future[Any], Callable[[], Any]]] = []

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        self.jobs.append((Future(), lambda: job(*arguments, **options)))
        return self.jobs[-1][0]

    def finish(self, count: int | None = None, error: Exception | None = None) -> None:
        """Run the oldest `count` jobs, or all. With `error`, they fail with that."""
        due = self.jobs[:count]
        del self.jobs[:count]
        for future, job in due:
            if future.set_running_or_notify_cancel():
                try:
                    if error:
                        raise error
                    future.set_result(job())
                except Exception as raised:
                    future.set_exception(raised)


class MonitorRig:
    """A monitor and the messages on their way to it.

    Args:
        middleware: If given, the monitor learns of each message only what that one tells.

    Attributes:
        frames: Sent on /tf before each tick, with the time as their stamp.
        loads: Whether the loader finishes its jobs between ticks.
        sim_time: If not None, it is sent on /clock before each tick and runs on if not `paused`.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        live: bool = False,
        middleware: Middleware | None = None,
        **more: Any,
    ) -> None:
        self.network = Network(middleware) if middleware else None
        self.wall, self.steady = 1_700_000_000 * SECOND, 1000 * SECOND
        self.frames: dict[str, tuple[str, np.ndarray]] = {}
        self.loader, self.loads = ManualLoader(), True
        self.sim_time: int | None = None
        self.paused = False
        self.warnings: list[str] = []
        self.given = dotted(given)
        self.inputs: list[Input] = []
        self.monitor = Monitor(
            parameters.parse(self.given),
            lambda: (self.wall, self.steady),
            self.loader,
            self.warnings.append,
            live,
            **more,
        )

    @property
    def now(self) -> int:
        return self.wall if self.sim_time is None else self.sim_time

    def send(self, topic: str, data: bytes, publisher: str = "") -> None:
        self.inputs.append(Message(topic, data, publisher))

    def send_tf(
        self, frames: Frames, ahead: float = 0, publisher: str = "", topic: str = "/tf"
    ) -> None:
        """Send transforms whose stamp is `ahead` seconds from now."""
        self.send(topic, frames_message(frames, self.now + int(ahead * SECOND)), publisher)

    def send_markers(self, *sent: markers.Marker, publisher: str = "") -> None:
        self.send("~/obstacles", markers.encode(sent), publisher)

    def set_publishers(self, topic: str, ids: Iterable[str], mismatch: str = "") -> None:
        """Say who publishes a topic. The node of the publishers `a` and `a#2` is `/a`."""
        listed = (Publisher(id, f"/{id.partition('#')[0]}", mismatch) for id in ids)
        self.inputs.append(Publishers(topic, tuple(listed)))

    def set(self, **changed: Any) -> None:
        """Change parameters."""
        self.monitor.prepare(parameters.parse(self.given | changed), changed)()
        self.given |= changed

    def wait(self, seconds: float) -> None:
        """Let time pass on all clocks, without a tick."""
        step = round(seconds * SECOND)
        self.wall += step
        self.steady += step
        if self.sim_time is not None and not self.paused:
            self.sim_time += step

    def tick(self, seconds: float = 0.02) -> Verdict:
        """Let time pass, deliver all that was sent, and check."""
        self.wait(seconds)
        if self.sim_time is not None:
            self.inputs.insert(0, Message("/clock", clock_message(self.sim_time)))
        if self.frames:
            self.send_tf(self.frames)
        if self.loads:
            self.loader.finish()
        inputs, self.inputs = self.inputs, []
        if self.network:
            inputs = self.network.carry(inputs, self.monitor.streams)
        self.monitor.receive(inputs)
        return self.monitor.check()

    def states(self, seconds: float, before_each: Callable[[], Any] = lambda: None) -> list[str]:
        """Tick at 50 Hz for that long, and return the state of every tick."""
        states = []
        for _ in range(round(seconds * 50)):
            before_each()
            states.append(self.tick().state)
        return states
