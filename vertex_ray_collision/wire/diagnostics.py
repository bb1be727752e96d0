"""Reads and writes diagnostic_msgs/DiagnosticArray."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .cdr import Reader, Writer


class Level(enum.IntEnum):
    """DiagnosticStatus.level"""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


class Entry(NamedTuple):
    """One DiagnosticStatus."""

    level: Level
    name: str
    message: str
    values: Mapping[str, object]


def encode(stamp: int, frame: str, hardware_id: str, entries: Sequence[Entry]) -> bytes:
    """The message; values are written with `str`."""
    writer = Writer()
    writer.time(stamp)
    writer.strings(frame)
    writer.numbers("I", len(entries))
    for level, name, message, values in entries:
        writer.numbers("B", level)
        writer.strings(name, message, hardware_id)
        writer.numbers("I", len(values))
        writer.strings(*(str(text) for item in values.items() for text in item))
    return writer.finish()


def decode(data: bytes) -> Iterator[Entry]:
    """Yield the message's entries, reading each when it is asked for."""
    reader = Reader(data)
    reader.header()
    for _ in range(reader.length()):
        level = Level(min(reader.numbers("B", 1)[0], Level.STALE))
        name, message = reader.string(), reader.string()
        reader.skip_bytes()  # hardware_id
        values = {reader.string(): reader.string() for _ in range(reader.length())}
        yield Entry(level, name, message, values)
