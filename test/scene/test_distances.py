"""The distances of near pairs, and their gradients."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import at
from support.cells import gantry, over_table, random_scene, thin_bin

from vertex_ray_collision import Cloud, Mesh, VertexRayError


def by_name(near):
    return dict(zip(near.names, near.distances, strict=True))


def test_a_row_holds_all_about_one_pair():
    scene = over_table(padding=0.01)
    scene.add("far", Mesh.box(0.1), at(z=0.4))
    near = scene.distances([0, 0, 0.004, 0])
    assert (len(near), near.names) == (1, [("part", "obstacle")])
    np.testing.assert_allclose(near.distances, [0.004])
    np.testing.assert_allclose(near.points[0, :, 2], [-0.016, -0.02])
    np.testing.assert_allclose(near.normals, [[0, 0, -1]], atol=1e-9)
    np.testing.assert_allclose(near.gradients[:, :3], [[0, 0, 1]], atol=1e-9)
    assert (near.paddings[0], near.is_self[0], near.has_own_padding[0]) == (0.01, False, False)
    assert by_name(pickle.loads(pickle.dumps(near))) == by_name(near)

    scene.set_joints([0, 0, 0.3, 0])
    scene.pad("part", "far", -0.002)
    near = scene.distances(limit=np.inf)
    assert near.names == [("part", "far"), ("part", "obstacle")]
    assert (list(near.paddings), list(near.has_own_padding)) == ([-0.002, 0.01], [True, False])


def test_no_near_pair_gives_empty_arrays():
    near = over_table().distances([0, 0, 1, 0])
    assert (len(near), near.points.shape, near.gradients.shape) == (0, (0, 2, 3), (0, 4))


@pytest.mark.parametrize("name", ["Panda", "UR5", "xArm7", "Talos"])
def test_every_near_pair_is_at_coals_distance(name, robots):
    pytest.importorskip("pinocchio")
    from benchmarks import distances as bench

    work = bench.workload.make(name, 4 if name == "Talos" else 20)
    work = replace(work, obstacles=[replace(o, primitive=None) for o in work.obstacles])
    scene, coal, compared = work.scene(), bench.Pinocchio(work), 0
    # Round primitives are exact in Coal, and meshes around them here.
    kinds = [type(shape).__name__ for shape in coal.shapes]
    rounded = {body for body, kind in zip(coal.bodies, kinds, strict=True) if kind == "Cylinder"}
    for row, q in enumerate(work.qs):
        ours = {frozenset(names): d for names, d in by_name(scene.distances(q)).items()}
        theirs = bench.coal_distances(coal, row)
        assert theirs.keys() <= ours.keys()
        for names, distance in ours.items():
            if distance > 0 and not names & rounded:
                assert distance == pytest.approx(theirs[names], abs=1e-5)
                compared += 1
    assert compared > 100


def check_gradients(scene, qs):
    """Returns how many were compared, of pairs apart and of pairs that overlap."""
    step, counts = 1e-6, [0, 0]
    for q in qs:
        near, steps = scene.distances(q, 0.2), np.eye(len(q)) * step
        ahead, behind = (
            [by_name(scene.distances(q + s, 0.3)) for s in sign * steps] for sign in (1, -1)
        )
        for names, distance, gradient in zip(
            near.names, near.distances, near.gradients, strict=True
        ):
            forward = np.array([found[names] - distance for found in ahead]) / step
            backward = np.array([distance - found[names] for found in behind]) / step
            if np.allclose(forward, backward, atol=1e-3):  # not so where two features tie
                np.testing.assert_allclose(gradient, (forward + backward) / 2, atol=2e-3)
                counts[int(distance < 0)] += 1
    return counts


def test_gradients_of_mimic_joints_carried_objects_clouds_and_self_pairs(instruction_set):
    random, counts = np.random.default_rng(0), np.zeros(2)
    for _ in range(16):
        scene = random_scene(random)
        scene.add("cloud", Cloud(random.normal(size=(20, 3)) * 0.3, 0.03))
        counts += check_gradients(scene, random.uniform(-1, 1, (5, len(scene.robot.joint_names))))
    assert counts[0] > 300
    assert counts[1] > 30


def test_gradients_on_a_real_arm(robots):
    pytest.importorskip("pinocchio")
    from benchmarks import workload

    work = workload.make("Panda", 8)
    apart, overlapping = check_gradients(work.scene(), work.qs)
    assert apart > 100
    assert overlapping > 3


def test_the_gradient_of_a_part_wedged_in_a_corner():
    scene = gantry(thin_bin(), at(rpy=(0.1, 0, 0.05)))
    assert check_gradients(scene, np.array([[0.078, 0.01, 0.002, 0.2]])) == [0, 1]


@pytest.mark.parametrize("threads", [1, 2])
def test_clearances_are_the_least_signed_distances(threads):
    random = np.random.default_rng(1)
    scene = random_scene(random)
    qs = random.uniform(-1, 1, (60, len(scene.robot.joint_names)))
    least = np.array([scene.distances(q, np.inf).distances[0] for q in qs])
    assert least.min() < 0 < 0.01 < least.max()
    np.testing.assert_allclose(scene.clearances(qs, threads=threads), least, atol=1e-12)
    np.testing.assert_allclose(
        scene.clearances(qs, 0.01, threads), least.clip(None, 0.01), atol=1e-12
    )
    assert scene.clearances([]).shape == (0,)
    assert over_table().clearances([0, 0, 70, 0]) == pytest.approx([70])


def test_a_snapshot_selects_among_the_pairs():
    random = np.random.default_rng(2)
    scene = random_scene(random)
    scene.configure(padding=0.02)
    snapshot = scene.snapshot()
    for q in random.uniform(-1, 1, (20, len(scene.robot.joint_names))):
        full = snapshot.distances(q, np.inf)
        assert len(full) == len(scene.pairs)
        assert list(full.is_self) == [not b.startswith("plate") for _, b in full.names]
        for options, expected in (
            ({"count": 3}, full.distances[:3]),
            ({"count": 2, "self_pairs": False}, full.distances[~full.is_self][:2]),
            ({"obstacle_pairs": False}, full.distances[full.is_self]),
            ({"depths": False}, full.distances.clip(0)),
        ):
            np.testing.assert_allclose(snapshot.distances(q, np.inf, **options).distances, expected)
        padded = snapshot.distances(q, 0.05, beyond_padding=True)
        assert len(padded) == np.sum(full.distances <= 0.07)


def test_poses_as_placed_have_no_gradients():
    scene = gantry(Mesh.box(0.1), at(1))
    scene.add("other", Mesh.box(0.1), at(1.09))
    scene.include("obstacle", "other")
    near = scene.snapshot().distances(None, 0.1)
    assert by_name(near) == {("obstacle", "other"): pytest.approx(-0.01)}
    assert near.gradients.shape == (1, 0)


def test_bad_input_and_a_deadline_are_errors():
    scene = over_table()
    for call in (
        lambda: scene.distances(limit=-1),
        lambda: scene.distances([0, np.nan, 0, 0]),
        lambda: scene.clearances([[0, 0]]),
        lambda: scene.clearances([[0] * 4], limit=np.nan),
        lambda: scene.clearances([[0] * 4], threads=0),
    ):
        with pytest.raises(VertexRayError):
            call()
    with pytest.raises(VertexRayError, match="ran out of time"):
        scene.distances(timeout=0)


def test_the_example_refines_a_path_until_it_keeps_5_cm_off(robots):
    pytest.importorskip("scipy")
    from examples import refine_path as example

    subprocess.run([sys.executable, example.__file__], check=True)
    path, scene = np.loadtxt("path.csv", delimiter=","), example.make_scene()
    np.testing.assert_allclose(path[[0, -1]], [example.START, example.GOAL])
    scene.configure(self_collision=False)
    assert scene.clearances(np.linspace(example.START, example.GOAL, 30)).min() < -0.01
    assert scene.clearances(np.linspace(path[:-1], path[1:], 30).reshape(-1, 8)).min() >= 0.05
