"""What the benchmarks of the real node send and receive, as bytes so as to cost little."""

import struct
import time

from rclpy.serialization import deserialize_message
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from tools.rig import Rig
from vertex_ray_collision.settings.params_file import NODE_NAME
from vertex_ray_collision.wire.cdr import HEADER_SIZE, SECOND

TF_RATE, CHECK_RATE = 500, 100
MARK = 0x12345678 * SECOND + 0x1ABCDEF0  # a stamp that is easy to find and replace in a message


def stamp_bytes(nanoseconds: int) -> bytes:
    return struct.pack("<iI", *divmod(nanoseconds, SECOND))


def restamped(message: bytes, stamp: int) -> bytes:
    """Return the message with `stamp` wherever it had MARK."""
    return message.replace(stamp_bytes(MARK), stamp_bytes(stamp))


def watch_flags(rig: Rig) -> list[tuple[float, int]]:
    """Return a list that grows with the node's booleans, each with its time of arrival."""
    flags: list[tuple[float, int]] = []

    def note(message: bytes) -> None:
        flags.append((time.perf_counter(), message[HEADER_SIZE]))

    rig.node.create_subscription(Bool, f"{NODE_NAME}/in_collision", note, 100, raw=True)
    return flags


def deserialising_share(message: bytes) -> float:
    """The share of a core that rclpy needs just to turn the stream into Python objects."""
    start = time.process_time()
    for _ in range(TF_RATE):
        deserialize_message(message, TFMessage)
    return time.process_time() - start
