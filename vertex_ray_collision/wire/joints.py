"""Reads sensor_msgs/JointState, and reads and writes std_msgs/Float64MultiArray."""

from typing import NamedTuple

from ..values import Floats
from .cdr import Reader, Writer


class JointState(NamedTuple):
    """The fields that matter here. The stamp is in nanoseconds."""

    stamp: int
    names: list[str]
    positions: list[float]


def decode_state(data: bytes) -> JointState:
    """Raises VertexRayError if the message is damaged."""
    return _state(Reader(data))


def decode_state_and_velocities(data: bytes) -> tuple[JointState, list[float]]:
    """Return what `decode_state` does, and the velocities, which may be left out."""
    reader = Reader(data)
    return _state(reader), reader.sequence("d").tolist()


def _state(reader: Reader) -> JointState:
    stamp = reader.time()
    reader.string()  # frame_id
    names = [reader.string() for _ in range(reader.length())]
    return JointState(stamp, names, reader.sequence("d").tolist())


def decode_array(data: bytes) -> Floats:
    """Return the numbers. The layout is ignored, as forward controllers ignore it."""
    reader = Reader(data)
    for _ in range(reader.length()):
        reader.string()  # label
        reader.skip("I", 2)  # size, stride
    reader.skip("I", 1)  # data_offset
    return reader.sequence("d")


def encode_array(numbers: Floats) -> bytes:
    """Return the message, with an empty layout."""
    writer = Writer()
    writer.numbers("I", 0, 0)
    writer.sequence("d", numbers)
    return writer.finish()
