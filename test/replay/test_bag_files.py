"""Every kind of bag gives the same answer, and a damaged one is read as far as it goes."""

import shutil
import sqlite3
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")

import lz4.frame
from rosbags.rosbag2 import Reader
from support import mutated
from support.replays import replay, touching

from tools.recording import Recording
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.replay.bag import GAP, Bag, compression, mcap, sqlite, storage
from vertex_ray_collision.replay.bag.records import Channel

HITS = [(0.3, 0.4), (2.7, 2.8)]
KINDS = [
    *(("mcap", packing) for packing in ("none", "storage", "file", "message")),
    *(("sqlite3", packing) for packing in ("none", "file", "message")),
]


def record(path="bag", kind=("mcap", "none"), since=0, until=3, ballast=40_000):
    """Returns the bag's file. The ballast, at 25 Hz, fills several chunks and many pages."""
    random = np.random.default_rng(0)
    with Recording(path, *kind) as bag:
        bag.move(touching(*HITS), until, since, rate=50)
        for seconds in np.arange(since, until, 0.04).tolist():
            bag.write("/image", seconds, b"\0\1\0\0" + random.bytes(ballast), "a/msg/Image")
    return next(file for file in Path(path).iterdir() if file.suffix != ".yaml")


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_a_folder_a_single_file_and_a_folder_without_metadata_give_one_answer(kind):
    name = record(kind=kind, ballast=10).name
    file = Path("bag").rename("odd ?#%20 name") / name
    whole = replay(bag=file.parent)
    assert (whole.status, whole.errors, whole.found["complete"]) == (1, "", True)
    assert (whole.spans("collision"), whole.spans("unknown")) == (HITS, [])
    assert replay(bag=file) == whole
    (file.parent / "metadata.yaml").unlink()
    bare = replay(bag=file.parent)
    assert bare.found["events"] == whole.found["events"]
    assert "no readable metadata.yaml" in bare.errors


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_a_bag_that_is_cut_short_is_read_up_to_the_cut_and_says_so(kind):
    file = record(kind=kind)
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2 + 123])
    cut = replay()
    assert (cut.status, cut.spans("collision"), cut.found["complete"]) == (1, HITS[:1], False)
    assert "is cut short" in cut.errors
    lost = next(event for event in cut.found["events"] if "damaged" in event.get("reason", ""))
    assert 1.3 < lost["start"] < 1.55
    assert (lost["end"], lost["ongoing"]) == (3, True)
    (file.parent / "metadata.yaml").unlink()
    assert 1.3 < replay().found["duration"] < 1.55


@pytest.mark.parametrize(("kind", "scan"), [(KINDS[1], mcap.scan), (KINDS[4], sqlite.scan)])
def test_a_scan_reads_what_rosbags_reads(kind, scan):
    random = np.random.default_rng(1)
    with Recording("bag", *kind) as bag:
        for size in [*range(4030, 4100), *random.integers(0, 30_000, 200).tolist()]:
            bag.write(f"/topic_{size % 3}", random.random(), random.bytes(size), "a/msg/B")
    with Reader("bag") as reader:
        expected = [(time, it.topic, data) for it, time, data in reader.messages()]
    items = list(filter(None, scan(next(Path("bag").glob("bag.*")))))
    names = {item.id: item.topic for item in items if isinstance(item, Channel)}
    assert [(i[0], names[i[1]], i[2]) for i in items if not isinstance(i, Channel)] == expected


def test_a_file_too_large_for_an_index_in_memory_gives_the_same_answer(monkeypatch):
    record()
    indexed = replay()
    monkeypatch.setattr(storage, "_LARGEST_INDEXED", 0)
    assert replay() == indexed


def test_an_lz4_chunk_that_ends_early_gives_its_first_blocks():
    plain = np.random.default_rng(0).bytes(300_000)
    packed = lz4.frame.compress(plain)
    assert compression.unpack_chunk(packed, "lz4", len(plain)) == plain
    part = compression.unpack_chunk(packed[:200_000], "lz4", len(plain))
    assert len(part) > 100_000
    assert plain.startswith(part)


@pytest.mark.parametrize("kind", [KINDS[1], KINDS[4]], ids="-".join)
def test_damage_in_the_middle_is_unknown_and_the_rest_is_read(kind):
    file = record(kind=kind)
    data = bytearray(file.read_bytes())
    if kind[0] == "mcap":
        start = data.index(compression.ZSTD_MAGIC, len(data) // 4)
        data[start : start + 4] = bytes(4)
    else:
        start = len(data) // 2 // 4096 * 4096
        data[start : start + 32 * 4096] = bytes(32 * 4096)
    file.write_bytes(data)
    damaged = replay()
    assert (damaged.spans("collision"), damaged.found["complete"]) == (HITS, False)
    (lost,) = [event for event in damaged.found["events"] if "damaged" in event.get("reason", "")]
    assert 0.9 < lost["start"] < 1.55 < lost["end"] < 2.3


def test_the_messages_in_a_write_ahead_log_count_and_the_bag_stays_as_it_is():
    file, later = (record(n, KINDS[4], *span, 10) for n, span in (("a", (0, 1)), ("b", (1.02, 3))))
    database = sqlite3.connect(file)
    database.executescript(
        f"PRAGMA journal_mode = WAL; ATTACH '{later}' AS b; INSERT INTO messages "
        "SELECT NULL, topic_id, timestamp, data FROM b.messages"
    )
    shutil.copytree("a", "bag")  # as a crash leaves it
    database.close()
    before = {path: path.read_bytes() for path in Path("bag").iterdir()}
    assert replay().spans("collision") == HITS
    assert {path: path.read_bytes() for path in Path("bag").iterdir()} == before


def test_the_files_of_a_split_bag_are_joined_and_a_missing_one_is_unknown():
    Path("bag").mkdir()
    for number, span in ((8, (0, 0.98)), (9, (1, 1.18)), (10, (1.2, 3))):
        record(f"part{number}", KINDS[0], *span, 10).rename(f"bag/bag_{number}.mcap")
    assert (replay().spans("collision"), replay().spans("unknown")) == (HITS, [])
    Path("bag/bag_9.mcap").write_bytes(b"")
    lacking = replay()
    assert (lacking.spans("collision"), lacking.spans("unknown")) == (HITS, [(0.98, 1.2)])
    assert "bag_9.mcap is missing or unreadable" in lacking.errors
    Path("bag/bag_9.mcap").unlink()
    assert replay() == lacking


def test_chunks_without_a_message_index_are_not_passed_over():
    file = record(ballast=10)
    data = file.read_bytes()
    (at,) = struct.unpack("<Q", data[-28:-20])
    while data[at] != 8:  # to the chunk index, whose list of message indexes is then emptied
        at += 9 + struct.unpack_from("<Q", data, at + 1)[0]
    length, listed = struct.unpack_from("<Q32xI", data, at + 1)
    head = struct.pack("<BQ", 8, length - listed) + data[at + 9 : at + 41] + bytes(4)
    file.write_bytes(data[:at] + head + data[at + 45 + listed :])
    assert (replay().spans("collision"), replay().errors) == (HITS, "")


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[1], KINDS[4]], ids="-".join)
def test_any_damage_gives_messages_or_one_of_our_errors(kind, tmp_path):
    file, random = record(kind=kind, until=0.5, ballast=300), np.random.default_rng(2)
    data, read = file.read_bytes(), 0
    for _ in range(40):
        file.write_bytes(mutated(data, random))
        try:
            read += any(topic != GAP for _, topic, _ in Bag(file, tmp_path).records({"/tf"}))
        except VertexRayError as error:
            assert file.name in str(error)
    assert read > 5


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("none", None, "cannot read none: No such file"),
        (".", None, "holds no .mcap or .db3 file"),
        ("a.mcap", b"", "is empty"),
        ("a.mcap", mcap.MAGIC + b"\1", "is damaged before its first message"),
        ("a.db3", b"text", "is neither MCAP nor SQLite"),
        ("a.bag", b"#ROSBAG V2.0\n", "rosbags-convert"),
    ],
)
def test_what_is_no_bag_gets_one_line(name, content, words):
    if content is not None:
        Path(name).write_bytes(content)
    status, found, errors = replay(bag=name)
    assert (status, found, errors.count("\n")) == (2, {}, 1)
    assert words in errors


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
def test_a_bag_without_messages_is_bad_input(kind):
    with Recording("bag", kind) as bag:
        bag.declare("/tf")
    status, _, errors = replay()
    assert (status, "holds no message" in errors) == (2, True)


@pytest.mark.parametrize(("blocked", "status"), [("rclpy", 1), ("tqdm", 1), ("rosbags", 2)])
def test_it_needs_no_ros_or_tqdm_and_says_so_when_it_lacks_rosbags(blocked, status):
    record(ballast=10)
    expected = replay().found
    code = f"import sys; sys.modules['{blocked}'] = None\n"
    code += "from vertex_ray_collision.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "replay", "bag", "--params", "cell.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status
    if blocked == "rosbags":
        assert (done.stderr.count("\n"), "pip install -U rosbags" in done.stderr) == (1, True)
    else:
        assert done.stdout.startswith(f"collision: {len(expected['events'])} in 3.000 s\n")
