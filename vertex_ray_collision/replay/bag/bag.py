"""A bag: a folder of files, or a single one."""

import heapq
import re
import tempfile
from collections.abc import Collection, Iterator
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import yaml

from ...errors import VertexRayError
from . import mcap, sqlite
from .compression import ZSTD_MAGIC, unpack_file, unpack_message
from .records import GAP, Record, Topic
from .storage import Storage

_SUFFIXES = (".mcap", ".db3")
_PACKED = ".zstd"
_NUMBERED = re.compile(r"(?P<stem>.*)_(?P<number>\d+)(?P<suffix>\.\w+)")
_OPENING = "opening"  # stands for a file until its time has come; no topic has such a name


class _Metadata(NamedTuple):
    """What metadata.yaml says that the bag should hold."""

    files: list[str]
    start: int
    end: int


class Bag:
    """The messages of all a bag's files. They are never changed, and need no metadata.yaml.

    Args:
        scratch: A folder for the files that have to be unpacked or repaired first.

    Attributes:
        start: The time of the first message, and likewise `end`. For a damaged bag, they are
            those that metadata.yaml gives.
        topics: By their full names.

    Raises:
        VertexRayError: It is no bag, or has no message.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._metadata = _read_metadata(path / "metadata.yaml") if path.is_dir() else None
        self._lacks_metadata = path.is_dir() and self._metadata is None
        files = self._files_in(path) if path.is_dir() else [path]
        self._parts = {file.name: self._open(file, alone=len(files) == 1) for file in files}
        storages = [storage for storage in self._parts.values() if storage]
        spans = [storage.span for storage in storages if storage.span]
        if not spans:
            state = "is damaged before its first message" if self.damage else "holds no message"
            raise VertexRayError(f"{path} {state}, so there is nothing to check")
        if self.damage and self._metadata:
            spans.append((self._metadata.start, self._metadata.end))
        self.start, self.end = min(span[0] for span in spans), max(span[1] for span in spans)
        self.topics: dict[str, Topic] = {}
        for name, topic in (named for storage in storages for named in storage.topics):
            before = self.topics.get(name, topic._replace(messages=0))
            self.topics[name] = before._replace(messages=before.messages + topic.messages)

    @property
    def damage(self) -> list[str]:
        """A line for each file that could not be read in full. Some show only during `records`."""
        return [
            f"{name} is cut short or damaged; it was read as far as it goes"
            if storage
            else f"{name} is missing or unreadable"
            for name, storage in self._parts.items()
            if storage is None or storage.is_damaged
        ]

    @property
    def warnings(self) -> list[str]:
        """The damage, and any sign that the recorder did not end properly."""
        if self._lacks_metadata:
            lack = "the bag has no readable metadata.yaml; a crash may have cut the recording short"
            return [lack, *self.damage]
        return self.damage

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Yield the messages on these topics in order of time, and a GAP wherever some are lost."""
        streams: list[Iterator[Record]] = []
        reached = self.start
        for storage in self._parts.values():
            if storage and storage.span:
                streams.append(_opened_when_due(storage, storage.span[0], topics))
                reached = storage.span[1]
            elif storage is None or storage.is_damaged:
                streams.append(iter([(reached, GAP, b"")]))
        for record in heapq.merge(*streams, key=itemgetter(0)):
            time, topic, data = record
            if data.startswith(ZSTD_MAGIC):
                yield time, topic, unpack_message(data)
            elif topic != _OPENING and (topic != GAP or time < self.end):
                yield record

    def _files_in(self, folder: Path) -> list[Path]:
        """Return the files that are there or should be. A plain one may have a half-packed twin."""
        found = (file.name.removesuffix(_PACKED) for file in folder.iterdir())
        names = {name for name in found if name.endswith(_SUFFIXES)}
        if not names:
            raise VertexRayError(f"{folder} holds no .mcap or .db3 file; give the bag's own folder")
        if self._metadata:
            listed = {name.removesuffix(_PACKED) for name in self._metadata.files}
            names |= listed if len(listed) > len(names) else set()  # or they have been renamed
        else:
            names |= _skipped(names)
        files = [folder / name for name in sorted(names, key=_in_natural_order)]
        packed = [file.with_name(file.name + _PACKED) for file in files]
        return [
            b if b.exists() and not a.exists() else a for a, b in zip(files, packed, strict=True)
        ]

    def _open(self, file: Path, alone: bool) -> Storage | None:
        try:
            path, head = file, _head(file)
            scratch = Path(tempfile.mkdtemp(dir=self._scratch))
            if head.startswith(ZSTD_MAGIC):
                path = scratch / file.stem
                unpack_file(file, path)
                head = _head(path)
            if head.startswith(mcap.MAGIC):
                return Storage(file.name, path, is_mcap=True)
            if head.startswith(sqlite.MAGIC):
                return Storage(file.name, sqlite.with_journal_applied(path, scratch), is_mcap=False)
        except OSError as error:
            if alone or file.exists():
                raise VertexRayError(f"cannot read {file}: {error.strerror}") from None
            return None
        if not alone:
            return None
        if head.startswith(b"#ROSBAG"):
            raise VertexRayError(f"{file} is a ROS 1 bag; convert it with `rosbags-convert`")
        state = "is neither MCAP nor SQLite" if head else "is empty"
        raise VertexRayError(f"{file} {state}; give a bag's folder, or its .mcap or .db3 file")


def _opened_when_due(storage: Storage, start: int, topics: Collection[str]) -> Iterator[Record]:
    yield start, _OPENING, b""
    yield from storage.records(topics)


def _skipped(names: Collection[str]) -> set[str]:
    """Return a name for each gap among the files of a split bag, which a recorder numbers."""
    parts = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if len({(part["stem"], part["suffix"]) for part in parts}) != 1:
        return set()
    numbers = sorted(int(part["number"]) for part in parts)
    gaps = (number + 1 for number, following in pairwise(numbers) if following > number + 1)
    return {f"{parts[0]['stem']}_{number}{parts[0]['suffix']}" for number in gaps}


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(sqlite.MAGIC))


def _in_natural_order(name: str) -> list[tuple[int, str]]:
    return [
        (int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name)
    ]


def _read_metadata(path: Path) -> _Metadata | None:
    try:
        stated = yaml.safe_load(path.read_bytes())["rosbag2_bagfile_information"]
        start = int(stated["starting_time"]["nanoseconds_since_epoch"])
        files = [Path(name).name for name in stated["relative_file_paths"]]
        return _Metadata(files, start, start + int(stated["duration"]["nanoseconds"]))
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return None
