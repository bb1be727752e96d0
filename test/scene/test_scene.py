"""A scene's verdicts, clearances and batches, against checking pair by pair."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import HERE, SLIDER, UTM, at, random_pose

from vertex_ray_collision import Mesh, RayKind, Robot, Scene, VertexRayError, check_pair, distance
from vertex_ray_collision.demo.scenes import DATA

SLAB, PROBE = Mesh.box((2, 0.6, 0.05)), Mesh.box(0.02)


def cluttered(method="complete", count=80, seed=0):
    random, scene = np.random.default_rng(seed), Scene(Robot.load(DATA / "arm.urdf"), method)
    placed = {
        f"o{i}": (Mesh.box(random.uniform(0.02, 0.2, 3)), at(z=-0.5) @ random_pose(random, 0.6))
        for i in range(count)
    }
    for name, (mesh, pose) in placed.items():
        scene.add(name, mesh, pose)
    return scene, placed


@pytest.mark.parametrize("method", ["complete", "inward", "outward"])
@pytest.mark.parametrize("paddings", [(0.1, 0, 0), (0, 0.1, 0), (0.03, 0.03, 0.04)])
def test_padding_is_a_true_distance(method, paddings):
    scene = Scene(method=method, padding=paddings[0])
    scene.add("slab", SLAB, padding=paddings[1])
    scene.add("probe", PROBE)
    scene.set_padding("probe", paddings[2])
    scene.include("slab", "probe")
    corner = np.array([1.01, 0.31, 0.035])
    for start, way in (([0.5, 0, 0.035], [0, 0, 1]), (corner, np.ones(3) / 3**0.5)):
        scene.set_pose("probe", at(*(start + 0.08 * np.array(way))))
        hits = scene.check().contacts[0].hits
        assert (list(hits.kinds), list(hits.distances)) == (
            [RayKind.NEAREST],
            [pytest.approx(0.08)],
        )
        assert scene.clearance().distance == 0
        scene.set_pose("probe", at(*(start + 0.12 * np.array(way))))
        assert not scene.check().colliding
        assert scene.clearance().distance == pytest.approx(0.12)


@pytest.mark.parametrize("method", ["complete", "inward"])
def test_a_scene_agrees_with_checking_every_pair_by_itself(method, instruction_set):
    scene, placed = cluttered(method, count=70)
    scene.configure(self_collision=False)
    verdicts = set()
    for q in scene.robot.random_configurations(4, seed=2):
        scene.set_joints(q)
        links = scene.robot.link_poses(q)
        pairs = [
            ((link, name), (element.mesh, links[link] @ element.body_from_mesh, *placed[name]))
            for link, name in scene.pairs
            for element in scene.robot.elements[link]
        ]
        expected = {names for names, pair in pairs if check_pair(*pair, method)}
        assert {contact.names for contact in scene.check().contacts} == expected
        assert scene.clearance().distance == pytest.approx(
            min(distance(*p).distance for _, p in pairs)
        )
        verdicts.add(bool(expected))
    assert verdicts == {True, False}


def test_clearance_names_the_pair_and_its_points():
    scene = Scene(Robot.load(SLIDER))
    scene.add("near", Mesh.sphere(0.1), at(0.5))
    scene.add("far", Mesh.box(0.1), at(-0.7))
    nearest = scene.clearance()
    assert (nearest.names, nearest.distance) == (("cube", "near"), pytest.approx(0.39))
    np.testing.assert_allclose(nearest.points[:, 0], [0.01, 0.4])
    assert (scene.clearance(0.2).distance, scene.clearance(0.2).names) == (0.2, None)
    scene.remove("near")
    assert scene.clearance().names == ("cube", "far")


def test_batches_equal_single_checks_for_any_thread_count_and_change_nothing():
    scene, _ = cluttered()
    qs = scene.robot.random_configurations(700, seed=0)
    singly = [scene.set_joints(q) or scene.check().colliding for q in qs]
    assert 0.1 < np.mean(singly) < 0.9
    before = scene.clearance().distance
    for threads in (None, 1, 2, 7):
        assert scene.check_configurations(qs, threads).tolist() == singly
    assert scene.check_configurations(np.asfortranarray(qs)).tolist() == singly
    assert [scene.is_colliding(q) for q in qs] == singly
    assert [bool(scene.check_configurations(q)) for q in qs[:50].tolist()] == singly[:50]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scene.is_colliding, qs)) == singly
    assert scene.check_configurations(qs[:0]).shape == (0,)
    assert scene.clearance().distance == before


def test_the_base_and_carried_objects_move_with_the_robot():
    scene = Scene(Robot.load(SLIDER))
    scene.set_base_pose(at(*UTM, rpy=(0, 0, np.pi / 2)))
    scene.add("wall", PROBE, at(*UTM) @ at(0, 1, 0.5))
    scene.add("flag", PROBE, at(0, 0, 0.5), parent="cube")
    assert scene.check_configurations([[0.97], [1.0]]).tolist() == [False, True]
    scene.set_pose("flag", at(0.2, 0, 0.5))
    assert scene.check_configurations([[0.8], [1.0]]).tolist() == [True, False]


def test_hits_are_those_of_the_moment_of_the_check():
    scene = Scene(Robot.load(SLIDER))
    scene.add("wall", Mesh.box((0.005, 1, 1)), at(1))
    q = np.array([1.0])
    scene.set_joints(q)
    report = scene.check()
    q[0] = 0
    scene.set_joints(q)
    scene.remove("wall")
    assert len(report.contacts[0].hits) > 0
    np.testing.assert_allclose(report.contacts[0].hits.points[:, 0], 1, atol=0.011)


def test_many_obstacles_can_be_checked_against_each_other():
    random, scene = np.random.default_rng(0), Scene()
    places = random.uniform(0, 0.15, (60, 3))
    for i, place in enumerate(places):
        scene.add(str(i), PROBE, at(*place))
    assert not scene.check().contacts
    scene.include("*", "*")
    near = [
        (i, j)
        for i, j in itertools.combinations(range(60), 2)
        if np.abs(places[i] - places[j]).max() <= 0.02
    ]
    assert [tuple(map(int, contact.names)) for contact in scene.check().contacts] == near != []


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda s: s.add("wall", PROBE), "already has"),
        (lambda s: s.add("rail", PROBE), "already has"),
        (lambda s: s.add("new", "cup.stl"), "Mesh.load"),
        (lambda s: s.add("new", PROBE, 2 * HERE), "pose"),
        (lambda s: s.add("new", PROBE, parent="cub"), "did you mean 'cube'"),
        (lambda s: s.remove("cube"), "is a link"),
        (lambda s: s.set_pose("wal", HERE), "did you mean 'wall'"),
        (lambda s: s.set_pose("wall", HERE * np.nan), "NaN"),
        (lambda s: s.set_joints([np.inf]), "finite"),
        (lambda s: s.set_joints(np.array([np.nan])), "NaN"),
        (lambda s: s.set_joints(np.array([1e300])), "radians"),
        (lambda s: s.is_colliding(np.array([np.nan])), "NaN"),
        (lambda s: s.check_configurations([[0, 0]]), "shape"),
        (lambda s: s.check_configurations(np.array([[0.0], [np.nan]])), "NaN"),
        (lambda s: s.check_configurations([[0]], threads=0), "threads"),
        (lambda s: s.clearance(np.nan), "limit"),
        (lambda s: s.configure(padding=-1), "padding"),
        (lambda s: s.configure(paddin=1), "did you mean 'padding'"),
    ],
)
def test_misuse_is_refused_and_loses_nothing(misuse, words):
    scene = Scene(Robot.load(SLIDER))
    scene.add("wall", PROBE)
    with pytest.raises(VertexRayError, match=words):
        misuse(scene)
    assert scene.names == ["cube", "wall"]
    assert scene.check().colliding
