"""Scans a damaged SQLite file page by page.

SQLite itself reaches a row only through the pages above it, and those are often written last. The
format is specified at https://sqlite.org/fileformat.html.
"""

import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .records import Channel, Scanned

MAGIC = b"SQLite format 3\0"
_TABLE_LEAF = 13
_INTEGER_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)  # by serial type; from 12 on, blobs and text

_Row: TypeAlias = list[int | str | bytes | None]


def with_journal_applied(path: Path, scratch: Path) -> Path:
    """Return the file or, if a crash has left a journal beside it, a copy that includes that."""
    beside = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
    journals = [journal for journal in beside if journal.is_file() and journal.stat().st_size]
    if not journals:
        return path
    for file in (path, *journals):
        shutil.copyfile(file, scratch / file.name)
    with suppress(sqlite3.Error), closing(sqlite3.connect(scratch / path.name)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return scratch / path.name


def scan(path: Path) -> Iterator[Scanned]:
    """Yield the rows of the tables `topics` and `messages`, recognised by their columns."""
    last = 0  # messages are numbered from 1, so a number that is skipped shows a loss
    for number, row in _rows(path):
        match row:
            case [None, int(channel), int(time), bytes(data)]:
                if number != last + 1:
                    yield None
                last = number
                yield time, channel, data
            case [None, str(topic), str(kind), str(), *rest] if "/" in kind:
                yield Channel(number, topic, kind, str(rest[0]) if rest else "")
    yield None  # only a damaged file is scanned, and nothing shows that this was its last row


def _rows(path: Path) -> Iterator[tuple[int, _Row]]:
    with path.open("rb") as file:
        size = int.from_bytes(file.read(18)[16:], "big")
        size = 1 << 16 if size == 1 else max(size, 512)
        for index in range(1, path.stat().st_size // size):
            file.seek(index * size)
            page = file.read(size)
            if page[0] != _TABLE_LEAF:
                continue
            with suppress(struct.error, IndexError, ValueError):
                count = int.from_bytes(page[3:5], "big")
                for start in struct.unpack_from(f">{count}H", page, 8):
                    number, payload = _cell(file, page, start)
                    yield number, _columns(payload)


def _cell(file: BinaryIO, page: bytes, at: int) -> tuple[int, bytes]:
    """Return a row's number and its bytes, of which some may be on a chain of further pages."""
    length, at = _varint(page, at)
    number, at = _varint(page, at)
    size = len(page)
    most, least = size - 35, (size - 12) * 32 // 255 - 23
    local = length if length <= most else least + (length - least) % (size - 4)
    local = local if local <= most else least
    payload, link = bytearray(page[at : at + local]), page[at + local : at + local + 4]
    seen = {bytes(4)}
    while len(payload) < length:
        if link in seen:
            raise ValueError("the chain of pages is broken")
        seen.add(link)
        file.seek((struct.unpack(">I", link)[0] - 1) * size)
        link = file.read(4)
        payload += file.read(size - 4)
    return number, bytes(payload[:length])


def _columns(payload: bytes) -> _Row:
    start, at = _varint(payload, 0)
    header_end = start
    row: _Row = []
    while at < header_end:
        kind, at = _varint(payload, at)
        end = start + (_INTEGER_SIZES[kind] if kind < 12 else (kind - 12) // 2)
        value, start = payload[start:end], end
        if kind >= 12:
            row.append(value.decode(errors="replace") if kind % 2 else value)
        elif kind in (8, 9):
            row.append(kind - 8)
        else:
            row.append(int.from_bytes(value, "big", signed=True) if kind else None)
    return row


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    while data[at] & 0x80:
        value, at = value << 7 | data[at] & 0x7F, at + 1
    return value << 7 | data[at], at + 1
