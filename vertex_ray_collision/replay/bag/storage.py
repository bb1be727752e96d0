"""One MCAP or SQLite file of a bag."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

from rosbags.interfaces import ConnectionExtRosbag2, Qos, QosDurability
from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from ...errors import VertexRayError
from ...wire.cdr import SECOND
from . import mcap, sqlite
from .records import GAP, Channel, Record, Topic

_LARGEST_INDEXED = 4 << 30  # bytes of MCAP; rosbags holds the index in memory, and a scan does not
_MOST_DISORDER = SECOND  # among the messages of a scan, which cannot sort them


class Storage:
    """A file's topics and messages. It is open only while they are being read.

    Attributes:
        span: The times of its first and last messages, if it has any.
        is_damaged: Whether some of it could not be read. This may show only during `records`.
    """

    def __init__(self, name: str, path: Path, is_mcap: bool) -> None:
        self.name = name
        self.topics: list[tuple[str, Topic]] = []
        self.span: tuple[int, int] | None = None
        self.is_damaged = False
        self._path, self._is_mcap = path, is_mcap
        self._scan = mcap.scan if is_mcap else sqlite.scan
        self._channels: dict[int, Channel] | None = None  # once it has to be scanned
        try:
            has_index = self._read_index()
        except Exception:  # rosbags passes on whatever a damaged file makes it raise
            has_index = False
        if not has_index:
            self._survey()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Yield the messages on these topics in order of time, and a GAP wherever some are lost."""
        if self.span is None:
            return
        last = self.span[0] - 1
        if self._channels is None:
            with suppress(Exception):  # a scan finds what is wrong, and what comes after it
                for record in self._indexed(topics):
                    last = record[0]
                    yield record
                return
            span = self.span
            self._survey()
            self.span, self.is_damaged = span, True
            if last >= span[0]:
                yield last, GAP, b""
        yield from self._scanned(topics, after=last)

    def _open(self) -> McapReader | Sqlite3Reader:
        in_uri = Path(quote(str(self._path)))
        reader = McapReader(self._path) if self._is_mcap else Sqlite3Reader(in_uri)
        reader.open()
        return reader

    def _read_index(self) -> bool:
        """Take the topics and the span from rosbags, and return whether it can read the rest."""
        if self._is_mcap and self._path.stat().st_size > _LARGEST_INDEXED:
            return False
        with closing(self._open()) as reader:
            if isinstance(reader, McapReader) and not all(c.channel_count for c in reader.chunks):
                return False  # it would pass over the chunks that have no message index
            for it in reader.connections:
                qos = (
                    it.ext.offered_qos_profiles if isinstance(it.ext, ConnectionExtRosbag2) else []
                )
                self.topics.append((_absolute(it.topic), _topic(it.msgtype, it.msgcount, qos)))
            if reader.metadata.message_count:
                self.span = reader.metadata.start_time, reader.metadata.end_time - 1
        return True

    def _indexed(self, topics: Collection[str]) -> Iterator[Record]:
        with closing(self._open()) as reader:
            wanted = [it for it in reader.connections if _absolute(it.topic) in topics]
            names = {it.id: _absolute(it.topic) for it in wanted}
            missing = sum(it.msgcount for it in wanted)
            for connection, time, data in reader.messages(wanted) if wanted else ():
                missing -= 1
                yield time, names[connection.id], data
            if missing > 0:
                raise VertexRayError("the file has fewer messages than its index says")

    def _survey(self) -> None:
        """Scan the file once for its topics and its span."""
        channels: dict[int, Channel] = {}
        counts = Counter[int]()
        self.span = None
        for item in self._scan(self._path):
            if item is None:
                self.is_damaged = True
            elif isinstance(item, Channel):
                channels[item.id] = item._replace(topic=_absolute(item.topic))
            else:
                time, channel, _ = item
                first, last = self.span or (time, time)
                if time < last - _MOST_DISORDER:
                    raise VertexRayError(
                        f"{self.name} has no usable index, and its messages are not in order of "
                        "time; repair it, as with `mcap recover`, or split it"
                    )
                self.span = min(first, time), max(last, time)
                counts[channel] += 1
        if counts.keys() - channels.keys():
            raise VertexRayError(f"{self.name} is so damaged that the names of its topics are lost")
        self._channels = channels
        self.topics = [
            (it.topic, _topic(it.type, counts[it.id], _offered(it.qos))) for it in channels.values()
        ]

    def _scanned(self, topics: Collection[str], after: int) -> Iterator[Record]:
        names = {it.id: it.topic for it in (self._channels or {}).values() if it.topic in topics}
        last = after + 1
        for item in self._scan(self._path):
            if item is None:
                yield last, GAP, b""
            elif not isinstance(item, Channel) and item[0] > after:
                time, channel, data = item
                last = max(last, time)
                if channel in names:
                    yield last, names[channel], data


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _offered(text: str) -> Sequence[Qos]:
    try:
        return parse_qos(text)
    except Exception:  # a topic can be read without it
        return []


def _topic(kind: str, count: int, offered: Sequence[Qos]) -> Topic:
    latched = any(qos.durability == QosDurability.TRANSIENT_LOCAL for qos in offered)
    return Topic(kind, count, len(offered), latched)
