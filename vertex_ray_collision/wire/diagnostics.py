"""Reads and writes diagnostic_msgs/DiagnosticArray."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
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


class Encoder:
    """Writes one message after another. An Entry that was in the last one is not written anew."""

    def __init__(self, hardware_id: str) -> None:
        self._hardware_id = hardware_id
        self._written: dict[int, tuple[Entry, bytes]] = {}  # by id, which holding it keeps unique

    def encode(self, stamp: int, frame: str, entries: Sequence[Entry]) -> bytes:
        """Return the message. Values are written with `str`."""
        writer = Writer()
        writer.time(stamp)
        writer.strings(frame)
        writer.run("I", len(entries))
        last, self._written = self._written, {}
        for entry in entries:
            written = last.get(id(entry)) or (entry, self._after_level(entry))
            self._written[id(entry)] = written
            writer.run("B", entry.level)
            writer.embed(written[1])
        return writer.finish()

    def _after_level(self, entry: Entry) -> bytes:
        writer = Writer()
        writer.strings(entry.name, entry.message, self._hardware_id)
        writer.run("I", len(entry.values))
        writer.strings(*map(str, chain.from_iterable(entry.values.items())))
        return writer.finish()


def encode(stamp: int, frame: str, hardware_id: str, entries: Sequence[Entry]) -> bytes:
    """Return a single message."""
    return Encoder(hardware_id).encode(stamp, frame, entries)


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
