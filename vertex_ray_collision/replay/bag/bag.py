"""A bag: a folder of files, or a single one."""

import heapq
import re
from collections.abc import Collection, Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import yaml

from ... import limits
from ...errors import VertexRayError, about
from . import compression, mcap, sqlite
from .records import GAP, Content, Damage, MessageBlock, Record, RecordedTopic

_SUFFIXES = (".mcap", ".db3")
_PACKED = ".zstd"
_OPENING = "opening"  # stands for a block until its time has come; no topic has such a name


class _Metadata(NamedTuple):
    """What metadata.yaml says that the bag should hold."""

    files: set[str]
    start: int
    end: int


class Bag:
    """The messages of all a bag's files. They are never changed, and need no metadata.yaml.

    Args:
        scratch: A folder for the files that have to be unpacked first.

    Attributes:
        start: The time of the first message, and likewise `end`. For a damaged bag, they are
            those that metadata.yaml gives.
        topics: By their full names.
        damage: A line for each file that could not be read in full.
        warnings: The damage, and any sign that the recorder did not end properly.

    Raises:
        VertexRayError: It is no bag, or has no message.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self._path = path
        self._blocks: list[MessageBlock] = []
        self.topics: dict[str, RecordedTopic] = {}
        metadata = _read_metadata(path / "metadata.yaml")
        losses: dict[str, None] = {}
        gaps: list[int] = []  # the number of blocks before each
        for name, content in _bag_contents(path, metadata, scratch):
            if isinstance(content, MessageBlock):
                self._add(content)
            elif isinstance(content, RecordedTopic):
                self.topics.setdefault(content.name, content)
            else:
                losses[f"{name}: {content.reason}"] = None
                gaps.append(len(self._blocks))
        self.damage, self.warnings = list(losses), list(losses)
        if not self._blocks:
            raise VertexRayError(self.damage[0] if self.damage else f"{path} holds no message")
        if path.is_dir() and not metadata:
            lack = "the bag has no readable metadata.yaml; a crash may have cut the recording short"
            self.warnings.insert(0, lack)
        times = [time for block in self._blocks for time in (block.start, block.end)]
        if metadata and self.damage:
            times += metadata.start, metadata.end
        self.start, self.end = min(times), max(times)
        for place in reversed(gaps):
            self._blocks.insert(place, _gap(self._blocks[place - 1].end if place else self.start))

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Yield the messages on these topics in order of time. GAP counts as a topic."""
        blocks = (block for block in self._blocks if not block.counts.keys().isdisjoint(topics))
        streams = (_read_when_due(block, topics) for block in blocks)
        with about(str(self._path)):
            for time, topic, data in heapq.merge(*streams, key=itemgetter(0)):
                if data.startswith(compression.ZSTD_MAGIC):
                    data = compression.unpack(data)
                if topic != _OPENING:
                    yield time, topic, data

    def _add(self, block: MessageBlock) -> None:
        self._blocks.append(block)
        for name, count in block.counts.items():
            topic = self.topics[name]
            self.topics[name] = topic._replace(messages=topic.messages + count)


def _gap(time: int) -> MessageBlock:
    return MessageBlock(time, time, {GAP: 1}, lambda _: [(time, GAP, b"")])


def _read_when_due(block: MessageBlock, topics: Collection[str]) -> Iterator[Record]:
    yield block.start, _OPENING, b""
    yield from block.read(topics)


def _bag_contents(
    path: Path, metadata: _Metadata | None, scratch: Path
) -> Iterator[tuple[str, Content]]:
    """Yield the contents of each file in turn, with its name."""
    files = _files_in(path, metadata) if path.is_dir() else [path]
    for previous, file in zip([files[0], *files], files, strict=False):
        if not metadata and _skips_a_number(previous.name, file.name):
            yield file.name, Damage("the file before it is missing")
        try:
            yield from ((file.name, content) for content in _contents(file, scratch))
        except OSError as error:
            yield file.name, Damage(f"it cannot be read: {error.strerror}")
        except VertexRayError as error:
            yield file.name, Damage(str(error))


def _contents(file: Path, scratch: Path) -> Iterator[Content]:
    if _head(file).startswith(compression.ZSTD_MAGIC):
        file = _unpacked(file, scratch)
    head = _head(file)
    if head.startswith(mcap.MAGIC):
        return mcap.contents(file)
    if head.startswith(sqlite.MAGIC):
        return sqlite.contents(file, scratch)
    if head.startswith(b"#ROSBAG"):
        raise VertexRayError("it is a ROS 1 bag; convert it with `rosbags-convert`")
    if not head:
        raise VertexRayError(
            "it is empty; a recorder that may be killed needs --storage-preset-profile fastwrite"
        )
    raise VertexRayError("it is neither MCAP nor SQLite; give a bag's folder, or a file of it")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(sqlite.MAGIC))


def _unpacked(file: Path, scratch: Path) -> Path:
    target = scratch / file.stem
    most = limits.UNPACKED_BYTES + limits.BAG_COMPRESSION * file.stat().st_size
    try:
        with file.open("rb") as packed, target.open("wb") as plain:
            plain.writelines(compression.pieces(packed, most))
    except OSError as error:
        raise VertexRayError(
            f"cannot unpack it into {scratch}: {error.strerror}; set TMPDIR to a folder with room"
        ) from None
    return target


def _files_in(folder: Path, metadata: _Metadata | None) -> list[Path]:
    """Return the files that are there or should be. A plain one may have a half-packed twin."""
    found = {file.name.removesuffix(_PACKED): file for file in sorted(folder.iterdir())[::-1]}
    names = {name for name in found if name.endswith(_SUFFIXES)}
    if not names:
        raise VertexRayError(f"{folder} holds no .mcap or .db3 file; give the bag's own folder")
    if metadata and len(metadata.files) > len(names):  # with as many, they have been renamed
        names |= metadata.files
    return [found.get(name, folder / name) for name in sorted(names, key=_numbers)]


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def _skips_a_number(previous: str, name: str) -> bool:
    """Return whether a file of a split bag is missing between two, by the numbers in the names."""
    steps = (b - a for a, b in zip(_numbers(previous), _numbers(name), strict=False) if a != b)
    return next(steps, 0) > 1


def _read_metadata(path: Path) -> _Metadata | None:
    try:
        stated = yaml.safe_load(path.read_bytes())["rosbag2_bagfile_information"]
        start = int(stated["starting_time"]["nanoseconds_since_epoch"])
        files = {Path(name).name.removesuffix(_PACKED) for name in stated["relative_file_paths"]}
        return _Metadata(files, start, start + int(stated["duration"]["nanoseconds"]))
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return None
