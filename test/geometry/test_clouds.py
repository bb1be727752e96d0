"""Clouds against brute force."""

import pickle

import numpy as np
import pytest
from support import HERE, SLIDER, UTM, at, blob, box, joined, random_pose, ring
from support.points import signed_distances

from vertex_ray_collision import (
    Cloud,
    Mesh,
    RayKind,
    Robot,
    Scene,
    VertexRayError,
    check_pair,
    distance,
    limits,
)
from vertex_ray_collision.geometry.poses import apply


def random_points(random):
    """Scattered, on a plane, on a line, or in tight clumps with repeats."""
    points = random.normal(size=(random.choice([1, 7, 9, 70, 300]), 3)) * random.uniform(0.02, 0.5)
    kind = random.integers(4)
    if kind == 3:
        return points[random.integers(min(len(points), 4), size=len(points))]
    points[:, :kind] = 0
    return points


@pytest.mark.parametrize("offset", [(0, 0, 0), UTM])
def test_a_cloud_against_a_mesh(instruction_set, offset):
    random = np.random.default_rng(1)
    sheet = Mesh(random.normal(size=(30, 3)) * 0.3, np.arange(30).reshape(10, 3), solid=False)
    meshes = [blob(random), ring(0.4, 0.15, 12, 8), Mesh.box([0.9, 0.5, 0.7]), sheet]
    verdicts = []
    for trial in range(80):
        mesh, radius = meshes[trial % 4], random.choice([0, 0.01, 0.1])
        pose, cloud_pose = random_pose(random, 0.2), random_pose(random, 0.5)
        points = random_points(random)
        gaps = signed_distances(mesh, pose, apply(cloud_pose, points)) - radius
        pair = [(mesh, at(*offset) @ pose), (Cloud(points, radius), at(*offset) @ cloud_pose)]
        mesh_first = trial % 3 > 0
        first, second = pair if mesh_first else pair[::-1]

        near = distance(*first, *second)
        assert near.distance == pytest.approx(max(gaps.min(), 0), abs=1e-7), trial
        assert np.linalg.norm(near.points[0] - near.points[1]) == pytest.approx(
            near.distance, abs=1e-7
        )
        method = ["complete", "inward", "outward"][trial // 4 % 3]
        contact = check_pair(*first, *second, method)
        assert contact.colliding == (gaps.min() <= 0), trial
        hits = contact.hits
        assert sorted(hits.faces) == np.flatnonzero(gaps <= 0).tolist()
        assert np.allclose(hits.points - offset, apply(cloud_pose, points[hits.faces]), atol=1e-7)
        assert np.allclose(hits.distances, np.abs(gaps + radius)[hits.faces], atol=1e-7)
        assert (hits.kinds == RayKind.POINT).all()
        assert (hits.from_a == mesh_first).all()
        verdicts.append(contact.colliding)
    assert 15 < sum(verdicts) < 65


def test_a_cloud_against_a_cloud(instruction_set):
    random = np.random.default_rng(2)
    for _ in range(150):
        a, b = (Cloud(random_points(random), random.choice([0, 0.05])) for _ in range(2))
        pose_a, pose_b = random_pose(random, 0.2), random_pose(random, 0.2)
        offsets = apply(pose_a, a.points)[:, None] - apply(pose_b, b.points)
        gaps = np.linalg.norm(offsets, axis=2).min(axis=0) - a.radius - b.radius
        assert distance(a, pose_a, b, pose_b).distance == pytest.approx(max(gaps.min(), 0))
        hits = check_pair(a, pose_a, b, pose_b).hits
        assert sorted(hits.faces) == np.flatnonzero(gaps <= 0).tolist()


def test_every_point_of_a_large_cloud_is_in_its_tree(instruction_set):
    random = np.random.default_rng(3)
    points = np.vstack([random.normal(size=(20_000, 3)), np.ones((100, 3)), [[9e4, 0, 0]]])
    cloud, probe = Cloud(points), Cloud([[0, 0, 0]])
    assert len(check_pair(Cloud([[0, 0, 0]], 1e5), HERE, cloud, HERE).hits) == len(points)
    for place in random.normal(size=(50, 3)):
        nearest = np.linalg.norm(points - place, axis=1).min()
        assert distance(probe, at(*place), cloud, HERE).distance == pytest.approx(nearest)


def test_points_in_material_collide_and_those_in_a_cavity_do_not():
    hollow = joined(box(1.0), box(0.6, inside_out=True))
    inner = np.random.default_rng(4).uniform(-0.25, 0.25, (5000, 3))
    assert not check_pair(hollow, HERE, Cloud(inner), HERE)
    assert check_pair(hollow, HERE, Cloud([*inner, [0.4, 0, 0]]), HERE).hits.faces.tolist() == [
        5000
    ]
    assert check_pair(Mesh.box(0.01), HERE, Cloud([[0.1, 0, 0]], 1.0), HERE)


def test_points_in_map_coordinates_keep_their_precision():
    cloud = Cloud(np.array([[0.5001, 0, 0], [30, 30, 0]]) + UTM)
    assert distance(Mesh.box(1), at(*UTM), cloud, HERE).distance == pytest.approx(1e-4, abs=1e-8)


@pytest.mark.parametrize("radius", [0, 0.03])
def test_batches_and_motions(instruction_set, radius):
    scene = Scene(Robot.load(SLIDER))
    scene.add("speck", Cloud([[1, 0, 0], [0.5, 0.2, 0]], radius), padding=0.01)
    reach = 0.02 + radius
    qs = np.linspace(0.9, 1.1, 200)[:, None]
    assert (scene.check_configurations(qs) == (np.abs(qs[:, 0] - 1) <= reach)).all()
    assert scene.check_motion([0], [2]).fraction == pytest.approx((1 - reach) / 2, abs=1e-4)
    assert not scene.check_motion([0], [0.999 - reach])


def test_a_carried_cloud_moves_with_its_link():
    scene = Scene(Robot.load(SLIDER))
    scene.add("load", Cloud([[0, 0.5, 0]], 0.05), parent="cube")
    scene.add("post", Cloud([[1, 0.5, 0]]))
    motion = scene.check_motion([0], [2])
    assert motion.names == ("load", "post")
    assert motion.fraction == pytest.approx(0.475, abs=1e-4)


@pytest.mark.parametrize("points", [[], np.empty((0, 3)), [[np.nan, 0, 0], [0, np.inf, 0]]])
@pytest.mark.parametrize("method", ["complete", "inward"])
def test_an_empty_cloud_touches_nothing(points, method):
    cloud = Cloud(points, 0.5)
    assert len(cloud) == 0
    scene = Scene(Robot.load(SLIDER), method)
    scene.add("nothing", cloud)
    assert not scene.check()
    assert not scene.check_motion([-1], [1])
    assert scene.clearance().names is None
    assert not check_pair(cloud, HERE, cloud, HERE)


def test_a_cloud_is_an_immutable_copy_and_pickles():
    points = np.array([[1, 2, 3], [np.nan, 0, 0], [4, 5, 6]])
    cloud = Cloud(points, 0.5)
    points[:] = 0
    for each in (cloud, pickle.loads(pickle.dumps(cloud))):
        assert each.points.tolist() == [[1, 2, 3], [4, 5, 6]]
        assert each.bounds.tolist() == [[0.5, 1.5, 2.5], [4.5, 5.5, 6.5]]
        assert not each.points.flags.writeable


@pytest.mark.parametrize(
    ("points", "radius", "message"),
    [
        ([[0, 0]], 0, "shape"),
        ("points", 0, "only numbers"),
        ([[0, 0, 0]], -1, "radius"),
        ([[0, 0, 0]], np.nan, "radius"),
        ([[1e300, 0, 0]], 0, "check the units"),
        ([[0, 0, 0], [2e6, 0, 0]], 0, "across"),
        (np.broadcast_to(0.0, (limits.POINTS + 1, 3)), 0, "over the limit of 5,000,000"),
    ],
)
def test_bad_input_is_named(points, radius, message):
    with pytest.raises(VertexRayError, match=message):
        Cloud(points, radius)
