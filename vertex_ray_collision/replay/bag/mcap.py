"""Reads an MCAP file as a stream, so that it needs no index, which a crash leaves unwritten."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader

from ... import limits
from ...errors import VertexRayError
from .compression import unpack
from .records import Content, Damage, MessageBlock, Record, RecordedTopic, check_one_run

MAGIC = b"\x89MCAP0\r\n"
_SECTION_BYTES = 1 << 20
_CUT = "it is cut short or damaged, and was read as far as it goes"


@dataclass
class _Section:
    """The records from some place in a file, up to the end of a chunk or for about a megabyte.

    Attributes:
        following: Where the next section starts, if there is one.
    """

    records: list[McapRecord] = field(default_factory=list)
    following: int | None = None
    damage: str = ""


def contents(path: Path) -> Iterator[Content]:
    """Yield what the file holds, in its order."""
    types: dict[int, str] = {}
    topics: dict[int, str] = {}  # by channel
    clock_times: list[int] = []
    start: int | None = len(MAGIC)
    while start is not None:
        section = _read_section(path, start)
        messages = []
        for record in section.records:
            if isinstance(record, Message):
                messages.append(record)
            elif isinstance(record, Schema):
                types[record.id] = record.name
            elif isinstance(record, Channel):
                qos = record.metadata.get("offered_qos_profiles", "")
                topic = RecordedTopic.of(record.topic, types.get(record.schema_id, ""), qos)
                topics[record.id] = topic.name
                yield topic
        clock_times = clock_times[-1:]
        clock_times += (it.log_time for it in messages if topics.get(it.channel_id) == "/clock")
        check_one_run(clock_times)
        if named := [message for message in messages if message.channel_id in topics]:
            times = [message.log_time for message in named]
            counts = Counter(topics[message.channel_id] for message in named)
            read = partial(_messages, path, start, topics)
            yield MessageBlock(min(times), max(times), counts, read)
        if section.damage or len(named) < len(messages):
            yield Damage(section.damage or "the names of some of its topics are lost")
        start = section.following


def _messages(
    path: Path, start: int, topics: dict[int, str], wanted: Collection[str]
) -> list[Record]:
    found = (
        (record.log_time, topics[record.channel_id], record.data)
        for record in _read_section(path, start).records
        if isinstance(record, Message) and topics.get(record.channel_id) in wanted
    )
    return sorted(found, key=itemgetter(0))


def _read_section(path: Path, start: int) -> _Section:
    section = _Section()
    with path.open("rb") as file:
        reached = file.seek(start)
        for record in _records(file):
            reached = file.tell()
            if isinstance(record, DataEnd):
                return section
            if isinstance(record, Chunk):
                section.damage = _add_chunk(record, section.records, is_cut=False)
            else:
                section.records.append(record)
            if isinstance(record, Chunk) or reached - start > _SECTION_BYTES:
                section.following = reached
                return section
        section.damage = _CUT
        file.seek(reached)
        with suppress(Exception):  # the stream reader drops a chunk that ends early
            stream = ReadDataStream(file)
            if stream.read1() == Opcode.CHUNK and stream.read8():
                chunk = Chunk.read(stream)
                section.damage = _add_chunk(chunk, section.records, is_cut=True) or _CUT
    return section


def _add_chunk(chunk: Chunk, records: list[McapRecord], is_cut: bool) -> str:
    """Add what can be trusted of a chunk's records, and return what is wrong with it."""
    try:
        limits.check_unpacked(chunk.uncompressed_size)
        data = unpack(chunk.data, chunk.compression) if chunk.compression else chunk.data
    except VertexRayError as error:
        return str(error)
    checksum = chunk.uncompressed_crc
    is_whole = len(data) == chunk.uncompressed_size and checksum in (0, zlib.crc32(data))
    if not (is_whole or is_cut):
        return _CUT
    stream, reached = BytesIO(data), 0
    for record in _records(stream):
        records.append(record)
        reached = stream.tell()
    return "" if reached == chunk.uncompressed_size else _CUT


def _records(stream: BinaryIO) -> Iterator[McapRecord]:
    """Yield records up to the first that is damaged, at which the library may raise anything."""
    most = limits.UNPACKED_BYTES
    with suppress(Exception):
        yield from _StrictReader(stream, True, emit_chunks=True, record_size_limit=most).records


class _StrictReader(StreamReader):
    """Stops at a record of an unknown kind, as in a run of zeros, and does not pass over it."""

    def _read_record(self, opcode: int, length: int) -> McapRecord | None:
        return super()._read_record(Opcode(opcode), length)
