"""Too many transforms or frames cost bounded time and memory, and hide no collision."""

import random

import numpy as np
import pytest
from support import HERE
from support.monitor_cell import IN_WALL, clear_cell, reasons
from support.tf_tree import ALL, FRAMES, STILL, edge, in_world, transform, tree_rig

from tools.monitor_rig import frames_message, tf_message
from vertex_ray_collision.inputs.messages import Message
from vertex_ray_collision.inputs.overload import TF_BUDGET, within_budget
from vertex_ray_collision.tf import history
from vertex_ray_collision.tf.buffer import Buffer
from vertex_ray_collision.tf.lookup import Lookup
from vertex_ray_collision.wire.cdr import SECOND


def flooded_tick(rig, messages, cost):
    """Tick with processor time that passes by `cost` for each message delivered."""
    delivered = []

    def counted(inputs):
        for item in inputs:
            delivered.append(item)
            yield item

    rig.wait(0.02)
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
    rig = tree_rig()
    buffer, known = rig.monitor.context.buffer, []
    for step in range(200):
        tags = [("world", f"tag{step}_{i}", rig.now, STILL) for i in range(30)]
        rig.send("/tf", tf_message([transform(i, rig.now) for i in chance.sample(ALL, 12)]), "a")
        rig.send("/tf", tf_message(tags), "b")
        expected = in_world([rig.now] * 12)
        verdict = rig.tick(0.2)
        assert verdict.state == "clear"
        np.testing.assert_allclose([verdict.snapshot.pose(f) for f in FRAMES], expected, atol=1e-6)
        assert buffer.frames[FRAMES[0]].shared
        known.append(len(buffer._decoder._names))
    assert max(known) < 5000 and min(known[100:]) < 200

    rig.send("/tf", tf_message([("world", *transform(i, rig.now)[1:]) for i in ALL]), "a")
    expected = [edge(i, rig.now) for i in ALL]
    snapshot = rig.tick().snapshot
    np.testing.assert_allclose([snapshot.pose(f) for f in FRAMES], expected, atol=1e-6)


def test_static_frames_survive_12_000_new_moving_ones():
    rig = clear_cell()
    rig.send_tf({"spare": ("world", IN_WALL)}, topic="/tf_static")
    for first in range(0, 12_000, 500):
        rig.send(
            "/tf", tf_message([("world", f"f{first + i}", rig.now, STILL) for i in range(500)])
        )
    rig.states(1.1)
    assert len(rig.monitor.context.buffer.frames) <= 10_001
    rig.frames = {"tool": ("spare", HERE)}
    assert rig.tick().state == "collision"
