"""The TF buffer by itself; it needs no ROS."""

import json

import numpy as np
import pytest
from support import CASES, at, mutated

from tools.monitor_rig import tf_message
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.geometry.poses import from_quaternions
from vertex_ray_collision.tf.buffer import Buffer
from vertex_ray_collision.tf.lookup import Lookup
from vertex_ray_collision.wire.cdr import SECOND


def send(buffer, parent, child, seconds, x=0.0, static=False, now=None, turn=(0, 0, 0, 1)):
    stamp = int(seconds * SECOND)
    now = stamp if now is None else int(now * SECOND)
    buffer.add(tf_message([(parent, child, stamp, (x, 0, 0, *turn))]), static, now, now + SECOND)


def look(buffer, seconds, together, apart=(), fixed="world"):
    return Lookup(buffer, fixed, together, apart).locate(int(seconds * SECOND), SECOND // 2)


@pytest.mark.parametrize("order", "<>")
def test_poses_agree_with_real_tf2(order):
    found = refused = 0
    for case in json.loads((CASES / "tf2_answers.json").read_text()):
        buffer = Buffer()
        for item in case["sent"]:
            message = tf_message([(*item["frames"], item["stamp"], item["values"])], order)
            buffer.add(message, item["static"], 101 * SECOND, 102 * SECOND)
        for answer in case["answers"]:
            ours = Lookup(buffer, answer["fixed"], [answer["frame"]]).locate(
                101 * SECOND, 100 * SECOND
            )
            assert bool(ours.failures) == (answer["values"] is None), answer
            refused += bool(ours.failures)
            if not ours.failures:
                np.testing.assert_allclose(
                    ours.poses, from_quaternions(np.array([answer["values"]])), atol=1e-7
                )
                assert (ours.stamp or 0) == answer["stamp"]
                found += 1
    assert found > 300 and refused > 50


def test_links_share_one_time_and_a_slow_obstacle_does_not_hold_them_back():
    buffer = Buffer()
    for seconds in (10.0, 10.4):
        send(buffer, "world", "base", seconds, x=seconds)
    send(buffer, "base", "arm", 10.3, x=1)
    send(buffer, "base", "seen", 10.1, x=5)
    poses, failures, stamp = look(buffer, 10.4, ["base", "arm"], ["seen"])
    assert (failures, stamp) == ({}, int(10.3 * SECOND))
    np.testing.assert_allclose(poses[:, 0, 3], [10.3, 11.3, 15.1])


def test_a_stale_frame_does_not_freeze_the_others_and_static_ones_never_age():
    buffer = Buffer()
    send(buffer, "world", "post", 0, x=1, static=True)
    send(buffer, "world", "post", 0, x=2, static=True)
    send(buffer, "world", "dead", 10)
    send(buffer, "world", "alive", 500, x=3)
    poses, failures, stamp = look(buffer, 500, ["post", "dead", "alive"])
    assert (list(failures), failures[1].frame, failures[1].age, stamp) == (
        [1],
        "dead",
        490,
        500 * SECOND,
    )
    np.testing.assert_allclose(poses[[0, 2], 0, 3], [2, 3])


def test_a_repeated_stamp_is_replaced_and_going_static_drops_the_history():
    buffer = Buffer()
    buffer.add(
        tf_message([("world", "a", SECOND, (x, 0, 0, 0, 0, 0, 1)) for x in (1, 2)]),
        False,
        SECOND,
        SECOND,
    )
    assert look(buffer, 1, ["a"]).poses[0, 0, 3] == 2
    send(buffer, "world", "a", 0, x=3, static=True)
    assert look(buffer, 99, ["a"]).poses[0, 0, 3] == 3
    send(buffer, "world", "a", 100, x=4)
    assert "stale" in look(buffer, 101, ["a"]).failures[0].reason


def test_a_rounded_quaternion_is_a_rotation():
    buffer = Buffer()
    send(buffer, "world", "a", 1, turn=(0, 0, 0.71, 0.71))
    np.testing.assert_allclose(
        look(buffer, 1, ["a"]).poses[0], at(rpy=(0, 0, np.pi / 2)), atol=1e-12
    )


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"x": np.nan}, "NaN"),
        ({"x": np.inf}, "infinite"),
        ({"turn": (0, 0, 0, 0)}, "zero quaternion"),
        ({"turn": (0, 0, 1.57, 1)}, "normalise"),
        ({"parent": "a"}, "own parent"),
        ({"parent": ""}, "empty"),
    ],
)
def test_a_bad_transform_is_dropped_reported_and_not_papered_over(bad, words, static):
    buffer, good = Buffer(), {"parent": "world", "child": "a", "static": static}
    send(buffer, **good, seconds=1)
    send(buffer, **good | bad, seconds=1.1)
    assert words in look(buffer, 1.1, ["a"]).failures[0].reason
    assert (buffer.dropped, words in buffer.last_drop) == (1, True)
    send(buffer, **good, seconds=1.2)
    assert not look(buffer, 1.2, ["a"]).failures


def test_stamps_from_the_future_neither_stay_fresh_nor_hide_what_follows():
    buffer = Buffer()
    send(buffer, "world", "a", 1000, x=9, now=1)
    assert "future" in look(buffer, 1, ["a"]).failures[0].reason
    send(buffer, "world", "a", 1.1, x=1)
    assert look(buffer, 1.1, ["a"]).poses[0, 0, 3] == 1
    send(buffer, "world", "a", 2.1, now=1.2)  # as localisers do
    assert not look(buffer, 1.3, ["a"]).failures
    assert "stale" in look(buffer, 1.8, ["a"]).failures[0].reason


def test_a_loop_is_named():
    buffer = Buffer()
    send(buffer, "b", "a", 1)
    send(buffer, "a", "b", 1)
    assert "loop" in look(buffer, 1, ["a"]).failures[0].reason
    assert list(look(buffer, 1, ["world"], fixed="a").failures) == [0]


def test_pruning_bounds_memory_and_keeps_what_bodies_hang_from():
    buffer = Buffer()
    send(buffer, "world", "mount", 0)
    send(buffer, "mount", "body", 0, static=True)
    for step in range(1000):
        send(buffer, "world", "steady", step)
        send(buffer, "world", f"new{step}", step)
        buffer.tidy((step - 10) * SECOND, ["body"])
    assert len(buffer.frames) == 14
    assert len(buffer.frames["steady"].stamps) == 11
    assert look(buffer, 999, ["body"]).failures[0].age == 999


@pytest.mark.parametrize("order", "<>")
def test_damaged_messages_are_refused_or_give_finite_poses(order):
    random, buffer, refused = np.random.default_rng(0), Buffer(), 0
    message = tf_message(
        [(p, c, SECOND, (1, 2, 3, 0, 0, 0, 1)) for p, c in ("wa", "ab", "bc")], order
    )
    for data in [message[:end] for end in range(len(message))] + [
        mutated(message, random) for _ in range(2000)
    ]:
        try:
            buffer.add(data, False, SECOND, 2 * SECOND)
        except VertexRayError:
            refused += 1
        assert np.isfinite(look(buffer, 1, ["a", "b"], ["c"], "w").poses).all()
    assert len(message) < refused < len(message) + 2000


def random_transform(random):
    quaternion = random.normal(size=4)
    return np.r_[random.normal(size=3), quaternion / np.linalg.norm(quaternion)]


@pytest.mark.parametrize("seed", range(8))
def test_shared_histories_and_kept_plans_change_no_answer(seed):
    """Against a buffer that is sent one frame at a time and looked up afresh."""
    random, fast, plain = np.random.default_rng(seed), Buffer(), Buffer()
    request = ["a", "b", "c", "d"], ["e", "world"]
    fixed = ["world", "b"][seed % 2]
    kept, shared, known = Lookup(fast, fixed, *request), 0, 0
    streams = [{"a": "world", "b": "a", "c": "a"}, {"d": "c", "e": "world"}]
    for step in range(1500):
        now = step * SECOND // 10
        for stream in streams:
            if step // 20 % 11 == 10 - streams.index(stream) * 3:
                continue  # falls silent for a while
            stamp, odd = now - int(random.integers(SECOND // 8)), random.random() * 2000
            sent = [
                [parent, child, stamp, random_transform(random)] for child, parent in stream.items()
            ]
            if odd < 2:
                sent[-1][3][0] = np.nan
            elif odd < 4:
                sent.pop()
            elif odd < 6:
                sent[-1][0] = "b"
            elif odd < 8:
                sent[0][2] -= 1
            fast.add(tf_message(sent), 8 < odd < 10, now, now)
            for item in sent:
                plain.add(tf_message([item]), 8 < odd < 10, now, now)
        if step % 10 == 0:
            fast.tidy(0, [])
        ours, theirs = kept.locate(now, SECOND), Lookup(plain, fixed, *request).locate(now, SECOND)
        assert (ours.failures.keys(), ours.stamp) == (theirs.failures.keys(), theirs.stamp)
        np.testing.assert_allclose(ours.poses, theirs.poses, atol=1e-9)
        shared += fast.frames["a"] is fast.frames["b"]
        known += not ours.failures
    assert 300 < shared < 1500 and known > 700
