"""The messages of joint values: JointState and Float64MultiArray, and JointTrajectory to write."""

from collections.abc import Sequence

from ..robot.joint_states import JointState
from ..values import Floats
from .cdr import Reader, Writer


def decode_state(data: bytes) -> JointState:
    """Return a JointState, or raise VertexRayError if it is damaged."""
    reader = Reader(data)
    stamp, _ = reader.header()
    names = reader.strings()
    positions, velocities = reader.sequence("d"), reader.sequence("d")
    return JointState(stamp, names, positions.tolist(), velocities.tolist())


def decode_positions(data: bytes) -> tuple[list[str], Floats]:
    """Return names and positions from a JointState, or a JointTrajectoryControllerState.

    The two begin alike on every distribution. The positions of the second are its `reference`.
    """
    reader = Reader(data)
    reader.header()
    return reader.strings(), reader.sequence("d")


def decode_array(data: bytes) -> Floats:
    """Return a Float64MultiArray's numbers. Its layout is ignored, as by forward controllers."""
    reader = Reader(data)
    for _ in range(reader.length()):
        reader.string()  # label
        reader.skip("I", 2)  # size, stride
    reader.skip("I", 1)  # data_offset
    return reader.sequence("d")


def encode_array(numbers: Floats) -> bytes:
    """Return a Float64MultiArray with an empty layout."""
    writer = Writer()
    writer.numbers("I", 0, 0)
    writer.sequence("d", numbers)
    return writer.finish()


def encode_state(names: Sequence[str], stamp: int, positions: Floats, velocities: Floats) -> bytes:
    """Return a JointState without efforts."""
    writer = _with_names(stamp, names)
    for numbers in (positions, velocities, positions[:0]):
        writer.sequence("d", numbers)
    return writer.finish()


def encode_trajectory(names: Sequence[str], points: Sequence[tuple[int, Floats, Floats]]) -> bytes:
    """Return a JointTrajectory of times, positions and velocities, stamped with the first time."""
    stamp = max(points[0][0], 1)  # 0 would mean now
    writer = _with_names(stamp, names)
    writer.numbers("I", len(points))
    for time, positions, velocities in points:
        writer.sequence("d", positions)
        writer.sequence("d", velocities)
        writer.numbers("I", 0, 0)  # no accelerations or efforts
        writer.time(max(time - stamp, 0))
    return writer.finish()


def _with_names(stamp: int, names: Sequence[str]) -> Writer:
    writer = Writer()
    writer.time(stamp)
    writer.strings("")
    writer.numbers("I", len(names))
    writer.strings(*names)
    return writer
