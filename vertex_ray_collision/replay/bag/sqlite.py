"""Reads a bag's SQLite file."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from shlex import quote

from ...errors import VertexRayError
from .records import Content, MessageBlock, Record, RecordedTopic, check_one_run

MAGIC = b"SQLite format 3\0"


def contents(path: Path, scratch: Path) -> Iterator[Content]:
    """Yield the file's topics, and all its messages as one block."""
    path = _with_journal_applied(path, scratch)
    names: dict[int, str] = {}
    with _opened(path) as database:
        for number, name, kind, qos in database.execute(
            "SELECT id, name, type, offered_qos_profiles FROM topics"
        ):
            topic = RecordedTopic.of(str(name), str(kind), str(qos))
            names[number] = topic.name
            yield topic
        for number in (number for number, name in names.items() if name == "/clock"):
            query = "SELECT timestamp FROM messages WHERE topic_id = ? ORDER BY id"
            check_one_run(time for (time,) in database.execute(query, [number]))
        rows = database.execute(
            "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY 1"
        ).fetchall()
        counts = dict.fromkeys(names.values(), 0)
        for number, count, _, _ in rows:
            counts[names[number]] += count
        if times := [int(time) for row in rows for time in row[2:]]:
            read = partial(_messages, path, names, counts)
            yield MessageBlock(min(times), max(times), counts, read)


def _messages(
    path: Path, names: dict[int, str], counts: dict[str, int], wanted: Collection[str]
) -> Iterator[Record]:
    numbers = ", ".join(str(number) for number, name in names.items() if name in wanted)
    missing = sum(counts.get(name, 0) for name in wanted)
    with _opened(path) as database:
        for time, number, data in database.execute(
            f"SELECT timestamp, topic_id, data FROM messages WHERE topic_id IN ({numbers}) "
            "AND typeof(timestamp) = 'integer' AND typeof(data) = 'blob' ORDER BY timestamp"
        ):
            missing -= 1
            yield time, names[number], data
        if missing:
            raise sqlite3.DatabaseError("some messages cannot be reached")


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as it:
            yield it
    except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
        raise VertexRayError(
            f"the database is cut short or damaged ({error}); rescue its messages with "
            f"`sqlite3 {quote(path.name)} .recover | sqlite3 rescued.db3`"
        ) from None


def _with_journal_applied(path: Path, scratch: Path) -> Path:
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
