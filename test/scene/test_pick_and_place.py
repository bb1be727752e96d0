"""Padding by pair, attaching, replacing, copying and pickling."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support import at, cube, joint, link, names, random_pose, urdf

from vertex_ray_collision import Cloud, Mesh, Robot, Scene, VertexRayError, check_pair

# Cubes of side 0.1: a hand that slides along x, and a finger two joints below it.
SLIDING_HAND = urdf(
    *(link(name, cube(0.1)) for name in ("base", "hand", "knuckle", "finger")),
    joint("base", "hand", "prismatic", "0 0 1", "1 0 0"),
    joint("hand", "knuckle", xyz="0 0.2 0"),
    joint("knuckle", "finger", xyz="0.2 0 0"),
)
BOX = Mesh.box(0.1)


@pytest.fixture
def scene():
    return Scene(Robot.load(SLIDING_HAND))


def test_self_padding_follows_padding_until_it_is_given(scene):
    scene.add("wall", BOX, at(0.25))
    scene.configure(padding=0.16)
    assert names(scene.check()) == [("base", "wall"), ("hand", "finger")]
    scene.configure(self_padding=0)
    assert names(scene.check()) == [("base", "wall")]
    scene.configure(padding=0, self_padding=0.16)
    assert names(scene.check()) == [("hand", "finger")]
    scene.configure(self_padding=None)
    assert not scene.check()
    with pytest.raises(VertexRayError, match="self_padding"):
        Scene(self_padding=-1)


def test_a_pad_rule_replaces_all_other_padding(scene):
    scene.configure(padding=0.1, self_padding=0)
    scene.pad("ba*", "wall*", 0.01)
    scene.add("wall1", BOX, at(0.15), padding=0.1)
    scene.add("wall2", BOX, at(-0.4))
    assert not scene.check()
    scene.pad("wall2", "base", 0.31)
    assert names(scene.check()) == [("base", "wall2")]
    assert scene.check_configurations([[0, 0, 0]]).all()
    scene.pad("ba*", "wall*", 0.06)
    assert names(scene.check()) == [("base", "wall1")]
    scene.ignore("ba*", "wall*")
    assert not scene.check()
    scene.include("ba*", "wall*")
    assert names(scene.check()) == [("base", "wall1")]


def test_attaching_and_detaching_leave_an_object_where_it_is(scene):
    random = np.random.default_rng(0)
    scene.set_base_pose(random_pose(random))
    scene.add("part", BOX, random_pose(random), padding=0.01)
    for holder in ("finger", "hand", None, "base", None):
        scene.set_joints(random.uniform(-1, 1, 3))
        before = scene.snapshot().pose("part")
        if holder:
            scene.attach("part", holder)
        else:
            scene.detach("part")
        attached = scene.snapshot()
        np.testing.assert_allclose(attached.pose("part"), before, atol=1e-12)
        assert attached.body("part").padding == 0.01
        scene.set_joints(random.uniform(-1, 1, 3))
        moved = scene.snapshot()
        motion = moved.pose(holder) @ np.linalg.inv(attached.pose(holder)) if holder else np.eye(4)
        np.testing.assert_allclose(moved.pose("part"), motion @ before, atol=1e-12)


def test_touch_links_hold_while_the_object_is_attached(scene):
    scene.add("part", BOX, at(0.2, 0.11, 1))
    scene.attach("part", "hand")
    assert names(scene.check()) == [("finger", "part")]
    scene.attach("part", "hand", ["finger"])
    scene.replace("part", Mesh.box(0.11))
    scene.set_pose("part", at(0.2, 0.12))
    assert not scene.check()
    scene.add("shelf", BOX, at(1.2, 0.03, 1))
    assert names(scene.check({"to_hand": 1})) == [("part", "shelf")]
    assert not scene.joints.any()
    scene.detach("part")
    assert names(scene.check()) == [("finger", "part")]


def test_replacing_keeps_pose_padding_rules_and_order(scene):
    scene.add("wall", BOX, at(1), padding=0.1)
    scene.add("other", BOX, at(5))
    scene.ignore("wall", "hand")
    scene.replace("wall", Cloud([[-0.86, 0, 0], [-1, 0, 1]]))
    assert names(scene.check()) == [("base", "wall")]
    assert scene.names[-2:] == ["wall", "other"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda s: s.attach("prat", "hand"), "did you mean 'part'"),
        (lambda s: s.attach("part", "hnad"), "did you mean 'hand'"),
        (lambda s: s.attach("part", "hand", ["figner"]), "did you mean 'finger'"),
        (lambda s: s.attach("part", "hand", 3), "list of link names"),
        (lambda s: s.attach("finger", "hand"), "is a link"),
        (lambda s: s.detach("part"), "no link carries"),
        (lambda s: s.replace("part", "box.stl"), "Mesh"),
        (lambda s: s.replace("hand", BOX), "is a link"),
        (lambda s: s.pad("part", "hnad", 0), "did you mean 'hand'"),
        (lambda s: s.pad("part", "hand", np.nan), "padding must be a number"),
        (lambda s: s.check([0]), "shape"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(scene, change, words):
    scene.add("part", BOX)
    before = scene.snapshot()
    with pytest.raises(VertexRayError, match=words):
        change(scene)
    assert scene.snapshot() is before


def furnished(scene):
    scene.configure(padding=0.02, self_padding=0.01)
    scene.set_base_pose(at(0.1, rpy=(0, 0, 0.1)))
    scene.add("part", BOX, at(0.3, 0.1, 1))
    scene.add("wall", Mesh.box((0.1, 1, 3)), at(1))
    scene.add("points", Cloud([[-0.5, 0, 1]], 0.1))
    scene.attach("part", "hand", ["finger"])
    scene.set_padding("finger", 0.05)
    scene.pad("hand", "wall", 0.3)
    scene.ignore("knuckle", "p*")
    scene.set_joints([0.8, 0.1, 0])
    return scene


def behaviour(scene):
    qs = np.random.default_rng(0).uniform(-1.5, 1.5, (500, 3))
    return scene.names, scene.pairs, names(scene.check()), scene.check_configurations(qs).tolist()


@pytest.mark.parametrize(
    "clone", [Scene.copy, copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_behaves_alike_and_is_independent(scene, clone):
    expected = behaviour(furnished(scene))
    twin = clone(scene)
    assert behaviour(twin) == expected
    twin.remove("wall")
    twin.pad("*", "*", 1)
    twin.set_joints([0, 0, 0])
    assert behaviour(scene) == expected
    changed = behaviour(twin)
    scene.detach("part")
    assert behaviour(twin) == changed != expected


def test_a_worker_process_takes_a_scene_and_returns_results(scene):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        report = pool.submit(furnished(scene).check).result()
    own = scene.check()
    assert names(report) == names(own) != []
    np.testing.assert_allclose(report.contacts[0].hits.points, own.contacts[0].hits.points)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_results_pickle(scene, protocol):
    def again(result):
        return pickle.loads(pickle.dumps(result, protocol))

    furnished(scene)
    assert names(again(scene.check())) == names(again(scene).check())
    assert again(scene.clearance()).names == scene.clearance().names
    motion = scene.check_motion([0, 0, 0], [1, 0, 0])
    assert again(motion) == motion
    assert len(again(check_pair(BOX, at(), BOX, at(0.05)).hits)) > 0
    assert not again(check_pair(BOX, at(), BOX, at(1)))
