"""It does not matter how a tree's transforms are packed into messages."""

import random

import numpy as np
import pytest
from support.monitor_cell import reasons
from support.tf_tree import ALL, FRAMES, in_world, transform, tree_rig

from tools.monitor_rig import tf_message
from vertex_ray_collision.tf.lookup import Lookup
from vertex_ray_collision.wire.cdr import SECOND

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
    rig = tree_rig()
    rig.send("/tf", tf_message([transform(i, rig.now - jitter) for i in ALL]), "a")
    lookup = Lookup(rig.monitor.context.buffer, "world", FRAMES)
    newest = [rig.now - jitter] * 12
    for step in range(1, 121):
        for publisher, indices in PACKINGS[packing](chance, step):
            stamps = {i: rig.now - chance.randint(0, jitter) for i in indices}
            rig.send("/tf", tf_message([transform(*item) for item in stamps.items()]), publisher)
            newest = [max(stamps.get(i, 0), newest[i]) for i in ALL]
        if step % 3:
            rig.wait(0.004)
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
    rig = tree_rig()
    for step in range(60):
        for _, indices in PACKINGS[packing](chance, step):
            rig.send("/tf", tf_message([transform(i, rig.now) for i in indices]), "a")
        if step >= 40:
            bad = [transform(2, rig.now + 1), change(*transform(7, rig.now + 1))]
            rig.send("/tf", tf_message(bad), publisher)
        verdict = rig.tick(0.001)
        assert verdict.state == "clear" or step != 39
    assert verdict.state == "unknown"
    assert words in reasons(verdict) and f"'{FRAMES[7]}'" in reasons(verdict)


@pytest.mark.parametrize("packing", ["shuffled", "subsets", "one a message"])
def test_a_rival_of_one_frame_is_checked_in_any_packing(packing):
    chance = random.Random(0)
    rig = tree_rig()
    for step in range(60):
        for _, indices in PACKINGS[packing](chance, step):
            rig.send("/tf", tf_message([transform(i, rig.now) for i in indices]))
        if step >= 40 and step % 2:
            parent, child, stamp, values = transform(7, rig.now + 1)
            moved = parent, child, stamp, (values[0] + 0.005, *values[1:])
            rig.send("/tf", tf_message([transform(2, stamp), moved]))
        verdict = rig.tick(0.001)
        assert not verdict.flipped or step >= 40
    flipped = verdict.flipped[-1]
    apart = flipped.pose(FRAMES[7]) - verdict.snapshot.pose(FRAMES[7])
    assert np.linalg.norm(apart[:3, 3]) == pytest.approx(0.005, abs=0.001)
