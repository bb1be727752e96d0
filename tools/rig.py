"""Runs the real node as a process and talks to it over DDS. Tests and benchmarks share it.

The rig is harmless on a robot's own computer: its traffic stays on loopback, and every topic, TF
and the clock included, is under a namespace that nothing else uses.
"""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
import yaml
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from vertex_ray_collision.geometry.poses import to_quaternion
from vertex_ray_collision.wire.cdr import SECOND

from .monitor_rig import Frames

NODE = [sys.executable, "-m", "vertex_ray_collision.ros.main"]
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

PATIENCE = float(os.environ.get("VERTEX_RAY_TEST_PATIENCE", "60"))  # seconds for one condition
GLOBAL_TOPICS = ("tf", "tf_static", "clock", "diagnostics", "rosout", "parameter_events")
_domains = itertools.count(os.getpid())
_REPEAT = 5.0  # seconds without a service's answer, after which it is asked again


class _WithoutAliases(yaml.SafeDumper):
    """Repeats a value that occurs twice, since rcl reads no aliases."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _claim_domain(claim: socket.socket) -> int:
    """A domain that no other rig on this machine has; it is ours while `claim` is open."""
    for number in itertools.islice(_domains, 100):
        with contextlib.suppress(OSError):
            claim.bind(f"\0vertex_ray_collision/{1 + number % 100}")
            return 1 + number % 100
    raise RuntimeError("all DDS domains are in use")


def stamp(nanoseconds: int) -> Time:
    return Time(sec=nanoseconds // SECOND, nanosec=nanoseconds % SECOND)


def nanoseconds_of(given: Any) -> int:
    """A Time or a Duration."""
    return given.sec * SECOND + given.nanosec


def transforms(frames: Frames, nanoseconds: int) -> TFMessage:
    message = TFMessage()
    for child, (parent, pose) in frames.items():
        item = TransformStamped(child_frame_id=child)
        item.header.stamp, item.header.frame_id = stamp(nanoseconds), parent
        for part, keys, values in (
            (item.transform.translation, "xyz", pose[:3, 3]),
            (item.transform.rotation, "xyzw", to_quaternion(pose)),
        ):
            for key, value in zip(keys, values.tolist(), strict=True):
                setattr(part, key, value)
        message.transforms.append(item)
    return message


def values_of(entry: Any) -> dict[str, str]:
    """A DiagnosticStatus's key-value pairs."""
    return {item.key: item.value for item in entry.values}


class Rig:
    """A namespace and a DDS domain of its own. Relative topic names are inside the namespace.

    While it waits it sends `frames` on TF, and the clock if `sim_time` is set.

    Args:
        defaults: The parameters of every node that is launched, unless it is given others.
    """

    def __init__(self, **defaults: Any) -> None:
        self._defaults = {"rate": 30, **defaults}
        self.namespace = f"/vertex_ray_test_{uuid.uuid4().hex[:12]}"
        self._claim = socket.socket(socket.AF_UNIX)
        self.environment = {"ROS_DOMAIN_ID": str(_claim_domain(self._claim))}
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
        # A shell's background job ignores Ctrl-C, and so would the processes that it starts.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_: None)
        self.frames: dict[str, tuple[str, np.ndarray]] = {}
        self.sim_time: int | None = None
        self.sim_step = 20_000_000
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self._processes: list[Process] = []
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=int(self.environment["ROS_DOMAIN_ID"]))
        self.node = rclpy.create_node("rig", context=self._context, cli_args=self.ros_arguments())
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.tf = self.node.create_publisher(TFMessage, "tf", 100)
        self.tf_static = self.node.create_publisher(TFMessage, "tf_static", LATCHED)
        self._clock = self.node.create_publisher(Clock, "clock", 10)
        self.node.create_timer(0.02, self.broadcast)

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.stop(timeout=10)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()
        self._folder.cleanup()
        self._claim.close()

    def ros_arguments(self, namespace: str = "") -> list[str]:
        """Return the arguments that put a node, and its global topics, into the rig's namespace."""
        rules = [f"__ns:={self.namespace}/{namespace}".rstrip("/")]
        rules += [f"/{topic}:={self.namespace}/{topic}" for topic in GLOBAL_TOPICS]
        return ["--ros-args", *(word for rule in rules for word in ("-r", rule))]

    def other_node(self, name: str, spun: bool = False) -> Any:
        """Return another node in the rig's namespace, or in one below that `name` begins with."""
        namespace, _, name = name.rpartition("/")
        node = rclpy.create_node(
            name, context=self._context, cli_args=self.ros_arguments(namespace)
        )
        if spun:
            self._executor.add_node(node)
        return node

    def now(self) -> int:
        return time.time_ns() if self.sim_time is None else self.sim_time

    def broadcast(self) -> None:
        if self.sim_time is not None:
            self.sim_time += self.sim_step
            self._clock.publish(Clock(clock=stamp(self.sim_time)))
        if self.frames:
            self.tf.publish(transforms(self.frames, self.now()))

    def run(self, command: Sequence[str]) -> "Process":
        log = self.folder / f"{len(self._processes)}.log"
        self._processes.append(Process(command, {**os.environ, **self.environment}, log))
        return self._processes[-1]

    def launch(
        self,
        parameters: Mapping[str, Any] | str,
        namespace: str = "",
        program: Sequence[str] = NODE,
    ) -> "Process":
        """Starts the node with these parameters, or this text as its parameter file."""
        file = self.folder / f"{len(self._processes)}.yaml"
        if not isinstance(parameters, str):
            section = {"ros__parameters": {**self._defaults, **parameters}}
            parameters = yaml.dump({"/**": section}, Dumper=_WithoutAliases)
        file.write_text(parameters)
        return self.run([*program, *self.ros_arguments(namespace), "--params-file", str(file)])

    def start(self, parameters: Mapping[str, Any] | str, **options: Any) -> "Checker":
        """Starts the node and waits for its first answers."""
        checker = Checker(self, self.launch(parameters, **options), options.get("namespace", ""))
        self.until(lambda: checker.flags and checker.statuses)
        return checker

    def watch(self, kind: Any, topic: str, qos: Any = 100, raw: bool = False) -> list[Any]:
        """A list that grows with the topic's messages."""
        received: list[Any] = []
        self.node.create_subscription(kind, topic, lambda m: received.append(m), qos, raw=raw)
        return received

    def publisher(self, kind: Any, topic: str, qos: Any = 100) -> Any:
        """Returns a publisher, once someone listens to it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        self.wait(0.2)
        return publisher

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        """Returns the answer. DDS drops one that is sent before the server has found the client."""
        client, request = self.node.create_client(kind, service), kind.Request(**fields)
        self.until(client.service_is_ready)
        self.wait(0.1)
        asked = [client.call_async(request)]
        timer = self.node.create_timer(_REPEAT, lambda: asked.append(client.call_async(request)))
        answered = self.until(lambda: [future for future in asked if future.done()])
        self.node.destroy_timer(timer)
        self.node.destroy_client(client)
        return answered[0].result()

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def until(self, condition: Callable[[], Any], timeout: float = PATIENCE) -> Any:
        end = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > end:
                raise TimeoutError("\n".join(process.log for process in self._processes))
            self._executor.spin_once(timeout_sec=0.01)
        return result


class Process:
    """A child process whose output goes to a file."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(command, env=environment, stdout=file, stderr=file)

    @property
    def log(self) -> str:
        return self._log.read_text()

    def wait(self) -> int:
        """Returns the exit status, once the process has ended by itself."""
        return self.popen.wait(PATIENCE)

    def stop(self, timeout: float = PATIENCE) -> int:
        """Ends the process as Ctrl-C does, and returns its exit status."""
        self.popen.send_signal(signal.SIGINT)
        try:
            return self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            return self.popen.wait()

    def usage(self) -> tuple[float, float]:
        """Processor seconds so far, and resident megabytes."""
        fields = Path(f"/proc/{self.popen.pid}/stat").read_text().rpartition(")")[2].split()
        ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
        return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20


class Checker:
    """One collision node, with all its booleans and statuses so far."""

    def __init__(self, rig: Rig, process: Process | None, namespace: str = "") -> None:
        self.rig, self.process = rig, process
        self.name = f"{rig.namespace}/{namespace}/vertex_ray_collision".replace("//", "/")
        self.flags = rig.watch(Bool, f"{self.name}/in_collision")
        self.statuses = rig.watch(DiagnosticArray, f"{self.name}/status")

    def reaches(self, state: str, words: str = "") -> DiagnosticArray:
        """Waits for a new status in this state that mentions `words`, and the boolean to match."""
        seen = len(self.statuses)

        def arrived() -> Any:
            if len(self.statuses) == seen or not self.flags:
                return None
            if self.flags[-1].data == (state == "clear"):
                return None
            entries = self.statuses[-1].status
            text = " ".join(f"{entry.name}: {entry.message}" for entry in entries)
            return entries[0].message == state and words in text and self.statuses[-1]

        try:
            return self.rig.until(arrived)
        except TimeoutError as error:
            raise TimeoutError(f"never {state} '{words}': {self.statuses[-1:]}\n{error}") from None

    def catches_up(self) -> None:
        """Waits for a status of transforms that are yet to be sent, past all older ones."""
        now, statuses = self.rig.now(), self.statuses
        self.rig.until(lambda: statuses and nanoseconds_of(statuses[-1].header.stamp) > now)

    def set(self, name: str, value: Any) -> Any:
        """Sets a parameter, and returns the SetParametersResult."""
        message = Parameter(name, value=value).to_parameter_msg()
        return self.rig.call(
            SetParameters, f"{self.name}/set_parameters", parameters=[message]
        ).results[0]
