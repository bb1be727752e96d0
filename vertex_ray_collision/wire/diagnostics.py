"""Reads and writes diagnostic_msgs/DiagnosticArray."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from .cdr import Reader, SequenceWriter, Writer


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


class EntryEncoder:
    """Writes one message after another, and is quicker with an Entry that was in the last."""

    def __init__(self, hardware_id: str) -> None:
        self._entries = SequenceWriter(partial(_write, hardware_id), alignment=4)

    def encode(self, stamp: int, frame: str, entries: Sequence[Entry]) -> bytes:
        """Return the message. Values are written with `str`."""
        writer = Writer()
        writer.time(stamp)
        writer.strings(frame)
        return self._entries.finish(writer, entries)


def _write(hardware_id: str, writer: Writer, entry: Entry) -> None:
    writer.run("B", entry.level)
    writer.strings(entry.name, entry.message, hardware_id)
    writer.run("I", len(entry.values))
    writer.strings(*map(str, chain.from_iterable(entry.values.items())))


def encode(stamp: int, frame: str, hardware_id: str, entries: Sequence[Entry]) -> bytes:
    """Return a single message."""
    return EntryEncoder(hardware_id).encode(stamp, frame, entries)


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
