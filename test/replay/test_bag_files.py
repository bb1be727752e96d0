"""Every kind of bag gives the same answer, and a damaged one is read as far as it goes."""

import gc
import re
import shutil
import sqlite3
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")

pytest.importorskip("mcap", reason="mcap is not installed")

import zstandard
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2 import Reader
from support import mutated
from support.programs import program_without
from support.replays import probe_at, replay, touching

from tools.monitor_rig import clock_message
from tools.recording import Recording, stamp_at

MCAP_MAGIC = b"\x89MCAP0\r\n"
HITS = [(0.3, 0.4), (2.7, 2.8)]
MCAP, ZSTD_CHUNKS, SQLITE = ("mcap", "none"), ("mcap", "storage"), ("sqlite3", "none")
MCAP_KINDS = [MCAP, ZSTD_CHUNKS, ("mcap", "file"), ("mcap", "message")]
KINDS = [*MCAP_KINDS, SQLITE, ("sqlite3", "file"), ("sqlite3", "message")]


def record(path="bag", kind=MCAP, since=0, until=3, ballast=40_000):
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


@pytest.mark.parametrize("kind", MCAP_KINDS, ids="-".join)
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


def rewritten(order=lambda messages: messages, **options):
    """Returns the bag as the `mcap` library writes it, with its messages in this order."""
    with Reader("bag") as reader, open("other.mcap", "wb") as file:
        writer = Writer(file, **options)
        writer.start()
        channels = {
            it.topic: writer.register_channel(
                it.topic, "cdr", writer.register_schema(it.msgtype, "ros2msg", b"")
            )
            for it in reader.connections
        }
        for connection, time, data in order(list(reader.messages())):
            writer.add_message(channels[connection.topic], time, data, time)
        writer.finish()
    return Path("other.mcap")


@pytest.mark.parametrize(
    "layout",
    [{"use_chunking": False}, {"compression": CompressionType.LZ4}, {"use_statistics": False}],
    ids=["fastwrite", "lz4", "zstd"],
)
def test_other_layouts_give_the_same_answer_in_any_order_and_up_to_a_cut(layout):
    record()
    assert replay(bag=rewritten(reversed, **layout)) == replay()
    file = rewritten(**layout)
    file.write_bytes(file.read_bytes()[:800_000] + bytes(100))
    assert replay(bag=file).spans("collision") == HITS[:1]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_two_runs_on_the_simulations_own_time_are_not_mixed(storage):
    with Recording("bag", storage, is_sorted=False) as bag:
        for _run in range(2):
            for tenth in range(10):
                bag.write("/clock", tenth / 10, clock_message(stamp_at(tenth / 10)))
                bag.move(touching(), tenth / 10, since=tenth / 10)
    status, _, errors = replay()
    assert (status, "without --use-sim-time" in errors) == (2, True)


def test_a_cut_bag_without_a_collision_is_not_all_checked():
    file = record(since=0.5, until=2.5)
    assert replay().status == 0
    file.write_bytes(file.read_bytes()[:1_500_000])
    status, found, errors = replay(bag=file)
    assert (status, found["colliding"], "is cut short" in errors) == (2, False, True)


def test_a_cut_database_is_refused_with_a_command_that_rescues_it():
    file = record(kind=SQLITE, ballast=10)
    file.write_bytes(file.read_bytes()[:-4096])
    status, _, errors = replay()
    assert status == 2
    assert "`sqlite3 bag.db3 .recover | sqlite3 rescued.db3`" in errors


def test_a_damaged_chunk_is_unknown_and_the_rest_is_read():
    file = record(kind=ZSTD_CHUNKS)
    data = bytearray(file.read_bytes())
    start = data.index(zstandard.FRAME_HEADER, len(data) // 4)
    data[start : start + 4] = bytes(4)
    file.write_bytes(data)
    damaged = replay()
    assert (damaged.spans("collision"), damaged.found["complete"]) == (HITS, False)
    (lost,) = [event for event in damaged.found["events"] if "damaged" in event.get("reason", "")]
    assert 0.9 < lost["start"] < 1.55 < lost["end"] < 2.3


def test_the_messages_in_a_write_ahead_log_count_and_the_bag_stays_as_it_is():
    file, later = (record(n, SQLITE, *span, 10) for n, span in (("a", (0, 1)), ("b", (1.02, 3))))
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
        record(f"part{number}", MCAP, *span, 10).rename(f"bag/bag_{number}.mcap")
    assert (replay().spans("collision"), replay().spans("unknown")) == (HITS, [])
    Path("bag/bag_9.mcap").write_bytes(b"")
    lacking = replay()
    assert (lacking.spans("collision"), lacking.spans("unknown")) == (HITS, [(0.98, 1.2)])
    assert "bag_9.mcap: it is empty" in lacking.errors
    Path("bag/bag_9.mcap").unlink()
    assert replay().found["events"] == lacking.found["events"]
    for number in (8, 10):  # as Lyrical names them
        Path(f"bag/bag_{number}.mcap").rename(f"bag/{number}_bag_10_00_{20 - number}.mcap")
    assert replay().found["events"] == lacking.found["events"]


@pytest.mark.parametrize("kind", [MCAP, ZSTD_CHUNKS, SQLITE], ids="-".join)
def test_any_damage_gives_a_result_or_a_plain_error(kind):
    file, random = record(kind=kind, until=0.4, ballast=10), np.random.default_rng(2)
    data, statuses = file.read_bytes(), []
    for number in range(40):
        flipped = bytearray(data)
        flipped[random.integers(len(data))] ^= 1 << random.integers(8)
        file.write_bytes(flipped if number % 2 else mutated(data, random))
        status, _, errors = replay(bag=file)
        assert not re.search(r"vertex-ray-collision: \w+(Error|Exception)", errors), errors
        statuses.append(status)
    assert statuses.count(1) > 5


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("none", None, "none: it cannot be read: No such file"),
        (".", None, "holds no .mcap or .db3 file"),
        ("a.mcap", b"", "is empty"),
        ("a.mcap", MCAP_MAGIC + b"\1", "is cut short or damaged"),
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


@pytest.mark.parametrize(("blocked", "status"), [("rclpy", 1), ("mcap", 2)])
def test_replay_needs_no_ros_and_says_so_when_it_lacks_a_reader(blocked, status):
    record(ballast=10)
    expected = replay().found
    command = [*program_without(blocked, "cli"), "replay", "bag", "--params", "cell.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status
    if blocked == "mcap":
        assert (done.stderr.count("\n"), "replay needs mcap" in done.stderr) == (1, True)
    else:
        assert done.stdout.startswith(f"collision: {len(expected['events'])} in 3.000 s\n")


def test_memory_does_not_grow_with_the_bag():
    peaks = []
    for seconds in (12, 12, 36):  # the first run fills the caches
        with Recording(f"bag{len(peaks)}", "sqlite3") as bag:
            bag.move(lambda t: probe_at(0.3 * np.sin(t))(t), seconds, rate=25)
        gc.collect()  # it empties Python's free lists, so that each run starts alike
        tracemalloc.start()
        assert replay(bag=Path(f"bag{len(peaks)}")).status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 60_000
