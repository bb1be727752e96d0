"""Writes bags for the tests and the benchmark, with the writer of `rosbags`."""

from collections.abc import Callable
from pathlib import Path

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from vertex_ray_collision.demo import scenes
from vertex_ray_collision.wire.cdr import SECOND

from .monitor_rig import Frames, frames_message

START = 1_700_000_000 * SECOND
TYPES = {
    "tf": "tf2_msgs/msg/TFMessage",
    "tf_static": "tf2_msgs/msg/TFMessage",
    "clock": "rosgraph_msgs/msg/Clock",
    "robot_description": "std_msgs/msg/String",
    "obstacles": "visualization_msgs/msg/MarkerArray",
    "in_collision": "std_msgs/msg/Bool",
    "events": "diagnostic_msgs/msg/DiagnosticArray",
    "status": "diagnostic_msgs/msg/DiagnosticArray",
}


class Recording:
    """A bag that is being written. It takes its messages in any order of time.

    Args:
        storage: mcap or sqlite3.
        compression: none, file, message or, for MCAP's own chunks, storage.
        is_sorted: False writes the messages in the order in which they were given.
    """

    def __init__(
        self,
        path: Path | str,
        storage: str = "mcap",
        compression: str = "none",
        is_sorted: bool = True,
    ) -> None:
        self._is_sorted = is_sorted
        self._writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
        self._writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
        self._connections: dict[str, Connection] = {}
        self._messages: list[tuple[int, str, bytes]] = []

    def __enter__(self) -> "Recording":
        self._writer.open()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_sorted:
            self._messages.sort(key=lambda message: message[0])
        for time, topic, data in self._messages:
            self._writer.write(self._connections[topic], time, data)
        self._writer.close()

    def declare(
        self, topic: str, kind: str = "", latched: bool = False, publishers: int = 1
    ) -> None:
        """Add a topic. Its type is by default that of its last name in TYPES."""
        durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
        never = QosTime(0, 0)
        policies = QosHistory.KEEP_LAST, 10, QosReliability.RELIABLE, durability
        qos = Qos(*policies, never, never, QosLiveliness.AUTOMATIC, never, False)
        self._connections[topic] = self._writer.add_connection(
            topic,
            kind or TYPES[topic.rpartition("/")[2]],
            msgdef="",
            rihs01="RIHS01_" + "0" * 64,
            offered_qos_profiles=[qos] * publishers,
        )

    def write(self, topic: str, seconds: float, data: bytes, kind: str = "") -> None:
        """Add a message that was received this long after START."""
        if topic not in self._connections:
            self.declare(topic, kind)
        self._messages.append((stamp_at(seconds), topic, data))

    def move(
        self,
        frames: Callable[[float], Frames],
        until: float,
        since: float = 0,
        rate: float = 100,
        topic: str = "/tf",
        stamp: Callable[[float], int] | None = None,
    ) -> None:
        """Add transforms at a steady rate. By default they are stamped as they are received."""
        for number in range(round(since * rate), round(until * rate) + 1):
            seconds = number / rate
            self.write(
                topic, seconds, frames_message(frames(seconds), (stamp or stamp_at)(seconds))
            )


def stamp_at(seconds: float) -> int:
    """Return the time this long after START, in nanoseconds."""
    return START + round(seconds * SECOND)


def record_demo(path: Path | str) -> None:
    """Write the transforms of one round of the demo."""
    frames = scenes.make("arm").frames
    with Recording(path) as bag:
        bag.move(lambda t: {f: ("world", pose) for f, pose in frames(t).items()}, 10, rate=50)
