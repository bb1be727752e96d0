"""However a tree's transforms are packed into messages, and however many come."""

import itertools
import random

import numpy as np
import pytest
from support import HERE, mutated
from support.monitor_cell import IN_WALL, clear_cell, reasons

from tools.monitor_rig import MonitorRig, frames_message, tf_message
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.geometry.poses import from_rpy, to_quaternion
from vertex_ray_collision.inputs.messages import Message
from vertex_ray_collision.inputs.overload import TF_BUDGET, within_budget
from vertex_ray_collision.tf import history
from vertex_ray_collision.tf.buffer import Buffer
from vertex_ray_collision.tf.lookup import Lookup
from vertex_ray_collision.wire import transforms
from vertex_ray_collision.wire.cdr import SECOND, Reader

STILL = 0, 0, 0, 0, 0, 0, 1
FRAMES = [f"f{'_' * (i % 9)}{i}" for i in range(12)]  # every alignment
PARENTS = ["world", *(FRAMES[(i - 1) // 2] for i in range(1, 12))]


def edge(index, stamp):
    """It slides and turns at steady speeds, so that interpolation is exact."""
    seconds = (stamp + 50 * SECOND) % (100 * SECOND) / SECOND - 50
    return from_rpy((1 + index, 0.2 * seconds, 0), (0.1 * index, 0, 0.3 * seconds))


def sent(index, stamp):
    pose = edge(index, stamp)
    return PARENTS[index], FRAMES[index], stamp, (*pose[:3, 3], *to_quaternion(pose))


def in_world(stamps):
    poses = {"world": np.eye(4)}
    for index, stamp in enumerate(stamps):
        poses[FRAMES[index]] = poses[PARENTS[index]] @ edge(index, stamp)
    return [poses[frame] for frame in FRAMES]


ALL = range(12)
PACKINGS = {  # each gives the messages of one step, as publishers and frames
    "ordered": lambda chance, step: [("a", ALL)],
    "shuffled": lambda chance, step: [("a", chance.sample(ALL, 12))],
    "subsets": lambda chance, step: [("a", chance.sample(ALL, chance.randint(1, 12)))],
    "now and then a subset": lambda chance, step: [("a", ALL[: 12 if step % 70 else 5])],
    "one a message": lambda chance, step: [("a", [i]) for i in chance.sample(ALL, 6)],
    "three publishers": lambda chance, step: [("abc"[step % 3], ALL[step % 3 :: 3])],
    "two that overlap": lambda chance, step: [("ab"[step % 2], chance.sample(ALL, 9))],
}


@pytest.mark.parametrize("jitter", [0, SECOND // 100], ids=["one stamp", "own stamps"])
@pytest.mark.parametrize("packing", PACKINGS)
def test_poses_do_not_depend_on_the_packing(packing, jitter):
    chance = random.Random(0)
    rig = MonitorRig({"links": {frame: {"sphere": 0.001} for frame in FRAMES}})
    rig.send("/tf", tf_message([sent(i, rig.now - jitter) for i in ALL]), "a")
    lookup = Lookup(rig.monitor.context.buffer, "world", FRAMES)
    newest = [rig.now - jitter] * 12
    for step in range(1, 121):
        for publisher, indices in PACKINGS[packing](chance, step):
            stamps = {i: rig.now - chance.randint(0, jitter) for i in indices}
            rig.send("/tf", tf_message([sent(*item) for item in stamps.items()]), publisher)
            newest = [max(stamps.get(i, 0), newest[i]) for i in ALL]
        if step % 3:
            rig.wall += SECOND // 250
            rig.steady += SECOND // 250
            continue
        verdict = rig.tick(0.004)
        assert (verdict.state, verdict.stamp) == ("clear", min(newest))
        shown = [verdict.snapshot.pose(frame) for frame in FRAMES]
        np.testing.assert_allclose(shown, in_world(newest), atol=1e-6)
        at_one_time = lookup.locate(rig.now, SECOND).poses
        np.testing.assert_allclose(at_one_time, in_world([min(newest)] * 12), atol=1e-6)


@pytest.mark.parametrize("packing", ["shuffled", "subsets", "one a message"])
@pytest.mark.parametrize(
    ("words", "publisher", "change"),
    [
        ("two publishers", "b", lambda p, c, stamp, v: ("world", c, stamp, v)),
        ("NaN", "a", lambda p, c, stamp, v: (p, c, stamp, (np.nan, *v[1:]))),
        ("future", "a", lambda p, c, stamp, v: (p, c, stamp + 5 * SECOND, v)),
    ],
    ids=["other parent", "NaN", "future"],
)
def test_one_bad_frame_is_noticed_in_any_packing(packing, words, publisher, change):
    chance = random.Random(0)
    rig = MonitorRig({"links": {frame: {"sphere": 0.001} for frame in FRAMES}})
    for step in range(60):
        for _, indices in PACKINGS[packing](chance, step):
            rig.send("/tf", tf_message([sent(i, rig.now) for i in indices]), "a")
        if step >= 40:
            bad = [sent(2, rig.now + 1), change(*sent(7, rig.now + 1))]
            rig.send("/tf", tf_message(bad), publisher)
        verdict = rig.tick(0.001)
        assert verdict.state == "clear" or step != 39
    assert verdict.state == "unknown"
    assert words in reasons(verdict) and f"'{FRAMES[7]}'" in reasons(verdict)


@pytest.mark.parametrize("packing", ["shuffled", "subsets", "one a message"])
def test_a_rival_of_one_frame_is_checked_in_any_packing(packing):
    chance = random.Random(0)
    rig = MonitorRig({"links": {frame: {"sphere": 0.001} for frame in FRAMES}})
    for step in range(60):
        for _, indices in PACKINGS[packing](chance, step):
            rig.send("/tf", tf_message([sent(i, rig.now) for i in indices]))
        if step >= 40 and step % 2:
            parent, child, stamp, values = sent(7, rig.now + 1)
            moved = parent, child, stamp, (values[0] + 0.005, *values[1:])
            rig.send("/tf", tf_message([sent(2, stamp), moved]))
        verdict = rig.tick(0.001)
        assert not verdict.flipped or step >= 40
    flipped = verdict.flipped[-1]
    apart = flipped.pose(FRAMES[7]) - verdict.snapshot.pose(FRAMES[7])
    assert np.linalg.norm(apart[:3, 3]) == pytest.approx(0.005, abs=0.001)


def test_a_small_step_under_another_parent_is_followed():
    rig = clear_cell({"tool": ("world", HERE), "dock": ("world", IN_WALL)})
    rig.frames = {"tool": ("dock", HERE)}
    assert rig.tick().state == "collision"
    rig.frames = {"tool": ("world", HERE)}
    assert rig.tick().state != "collision"


def flooded_tick(rig, messages, cost):
    """Tick with processor time that passes by `cost` for each message delivered."""
    delivered = []

    def counted(inputs):
        for item in inputs:
            delivered.append(item)
            yield item

    rig.wall += SECOND // 50
    rig.steady += SECOND // 50
    rig.monitor.receive(counted(within_budget(messages, lambda: len(delivered) * cost)))
    return rig.monitor.check(), delivered


@pytest.mark.parametrize("publisher", ["a", ""])
def test_a_flood_is_cut_short_and_unknown_until_what_it_hid_would_be_stale(publisher):
    rig = clear_cell()
    crowd = {f"tag{i}": ("world", HERE) for i in range(600)} | rig.frames
    flood = [Message("/tf", frames_message(crowd, rig.now), publisher)] * 30
    hit = Message("/tf", frames_message({"tool": ("world", IN_WALL)}, rig.now + 1), publisher)
    latched = Message("/tf_static", frames_message({"post": ("world", HERE)}, 0))

    verdict, delivered = flooded_tick(rig, [*flood, hit, latched], TF_BUDGET // 10)
    assert len(delivered) == 14 and hit not in delivered and delivered[-1] is latched
    assert verdict.state == "unknown" and verdict.all_in_doubt
    assert "faster than the node can take them" in reasons(verdict)
    assert rig.states(1) == ["unknown"] * 25 + ["clear"] * 25


def test_a_backlog_within_the_budget_is_taken_whole():
    rig = clear_cell()
    crowd = {f"tag{i}": ("world", HERE) for i in range(600)}
    backlog = [Message("/tf", frames_message(crowd, rig.now))] * 30
    backlog.append(Message("/tf", frames_message({"tool": ("world", IN_WALL)}, rig.now + 1)))
    verdict, delivered = flooded_tick(rig, backlog, TF_BUDGET // 31)
    assert (verdict.state, verdict.causes, delivered) == ("collision", [], backlog)


def test_fast_frames_give_up_history_and_slow_ones_keep_theirs(monkeypatch):
    monkeypatch.setattr(history, "_MOST_TRANSFORMS", 1010)
    buffer = Buffer()
    for step in range(1000):
        stamp, frames = step * SECOND // 100, FRAMES[:10] + ["slow"] * (step % 100 == 0)
        buffer.add(tf_message([("world", f, stamp, STILL) for f in frames]), False, stamp, stamp)
    buffer.tidy(0, [])
    assert [len(buffer.frames[f].samples) for f in ("slow", *FRAMES[:10])] == [10] + [100] * 10
    assert list(Lookup(buffer, "world", ["slow", FRAMES[0]]).at(5 * SECOND).failures) == [1]


def test_the_names_of_frames_that_have_gone_are_forgotten_without_a_trace():
    chance = random.Random(0)
    rig = MonitorRig({"links": {frame: {"sphere": 0.001} for frame in FRAMES}})
    buffer, known = rig.monitor.context.buffer, []
    for step in range(200):
        tags = [("world", f"tag{step}_{i}", rig.now, STILL) for i in range(30)]
        rig.send("/tf", tf_message([sent(i, rig.now) for i in chance.sample(ALL, 12)]), "a")
        rig.send("/tf", tf_message(tags), "b")
        expected = in_world([rig.now] * 12)
        verdict = rig.tick(0.2)
        assert verdict.state == "clear"
        np.testing.assert_allclose([verdict.snapshot.pose(f) for f in FRAMES], expected, atol=1e-6)
        assert buffer.frames[FRAMES[0]].shared
        known.append(len(buffer._decoder._names))
    assert max(known) < 5000 and min(known[100:]) < 200

    rig.send("/tf", tf_message([("world", *sent(i, rig.now)[1:]) for i in ALL]), "a")
    expected = [edge(i, rig.now) for i in ALL]
    snapshot = rig.tick().snapshot
    np.testing.assert_allclose([snapshot.pose(f) for f in FRAMES], expected, atol=1e-6)


def read_in_python(data):
    reader, rows = Reader(data), []
    for _ in range(reader.length()):
        stamp = reader.time()
        parent, child = (reader.string().removeprefix("/") for _ in range(2))
        rows.append((parent, child, stamp, np.array(reader.numbers("d", 7)).tobytes()))
    return rows


@pytest.mark.parametrize("order", "<>")
def test_the_kernel_reads_damaged_messages_as_python_does(order, monkeypatch):
    monkeypatch.setattr(transforms, "_MOST_NAME_BYTES", 20_000)
    chance, decoder, read = np.random.default_rng(0), transforms.Decoder(), 0
    message = tf_message(
        [*(sent(i, -i * SECOND // 3) for i in range(4)), ("/a", "é", 1, STILL)], order
    )
    cut = (message[:end] for end in range(len(message)))
    for data in itertools.chain(cut, (mutated(message, chance) for _ in range(3000))):
        try:
            expected = read_in_python(data)
        except VertexRayError as error:
            with pytest.raises(VertexRayError, match=str(error)):
                decoder.decode(data)
            continue
        names, stamps, values, *_ = decoder.decode(data)
        rows = zip(
            names.parents, names.children, stamps, map(np.ndarray.tobytes, values), strict=True
        )
        assert list(rows) == expected
        read += 1
    assert read > 300
