"""Scans an MCAP file from its start, without the index that a crash leaves unwritten.

The format is specified at https://mcap.dev/spec.
"""

import struct
import zlib
from collections.abc import Generator, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from .compression import unpack_chunk
from .records import Channel, Scanned

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 3, 4, 5, 6, 15
_RECORD_HEAD = struct.Struct("<BQ")  # opcode and length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel and the time when it was received
_CHUNK_HEAD = struct.Struct("<16xQI")  # the size and checksum of its records, unpacked


def scan(path: Path) -> Iterator[Scanned]:
    """Yield what the file holds, in its order."""
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        if not (yield from _records(file, path.stat().st_size, {}, in_chunk=False)):
            yield None


def _records(
    file: BinaryIO, end: int, types: dict[int, str], in_chunk: bool
) -> Generator[Scanned, None, bool]:
    """Yield the content of a run of records, and return whether it ends as it should."""
    while end - file.tell() >= _RECORD_HEAD.size:
        opcode, length = _RECORD_HEAD.unpack(file.read(_RECORD_HEAD.size))
        is_whole = length <= end - file.tell()
        if opcode == _DATA_END and length == 4 and not in_chunk:
            return True
        try:
            if opcode == _CHUNK and not in_chunk:
                yield from _chunk(BytesIO(file.read(min(length, end - file.tell()))), types)
            elif not (opcode and is_whole):
                return False
            elif opcode == _MESSAGE:
                body = file.read(length)
                channel, time = _MESSAGE_HEAD.unpack_from(body)
                yield time, channel, body[_MESSAGE_HEAD.size :]
            elif opcode == _CHANNEL:
                yield _channel(BytesIO(file.read(length)), types)
            elif opcode == _SCHEMA:
                schema = BytesIO(file.read(length))
                number = _number(schema, "H")
                types[number] = _string(schema)
            else:
                file.seek(length, 1)
        except struct.error:
            return False
    return in_chunk and file.tell() == end


def _chunk(body: BinaryIO, types: dict[int, str]) -> Iterator[Scanned]:
    """A chunk that ends early gives its first records. One with a wrong checksum gives none."""
    size, checksum = _CHUNK_HEAD.unpack(body.read(_CHUNK_HEAD.size))
    compression, packed_size = _string(body), _number(body, "Q")
    packed = body.read(min(packed_size, 1 << 62))
    records = unpack_chunk(packed, compression, size)
    is_cut = len(packed) < packed_size
    is_sound = len(records) == size and checksum in (0, zlib.crc32(records))
    is_read = False
    if is_cut or is_sound:
        is_read = yield from _records(BytesIO(records), len(records), types, in_chunk=True)
    if not is_read:
        yield None


def _channel(body: BinaryIO, types: dict[int, str]) -> Channel:
    number, schema, topic = _number(body, "H"), _number(body, "H"), _string(body)
    _string(body)  # the encoding, which each message's own header gives too
    end, qos = _number(body, "I") + body.tell(), ""
    while body.tell() < end:
        key, value = _string(body), _string(body)
        qos = value if key == "offered_qos_profiles" else qos
    return Channel(number, topic, types.get(schema, ""), qos)


def _number(body: BinaryIO, code: str) -> int:
    return int(struct.unpack("<" + code, body.read(struct.calcsize(code)))[0])


def _string(body: BinaryIO) -> str:
    return body.read(_number(body, "I")).decode(errors="replace")
