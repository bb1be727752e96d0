"""The methods `inward` and `outward`, against three.js and the reference in NumPy."""

import json

import numpy as np
import pytest
from support import CASES, HERE, UTM, at, blob, random_pose, ring

from vertex_ray_collision import Mesh, VertexRayError, check_pair
from vertex_ray_collision.geometry import reference
from vertex_ray_collision.geometry.poses import apply

THREEJS = json.loads((CASES / "threejs_rays.json").read_text())
MESHES = {name: Mesh(m["vertices"], m["faces"]) for name, m in THREEJS["meshes"].items()}


def by_kernel(a, pose_a, b, pose_b, **options):
    contact = check_pair(a, pose_a, b, pose_b, **options)
    assert contact.colliding == (len(contact.hits) > 0)
    return [contact.hits.distances[contact.hits.from_a == side] for side in (True, False)]


def by_reference(a, pose_a, b, pose_b, **options):
    return [
        reference.hit_distances(a, pose_a, b, pose_b, **options),
        reference.hit_distances(b, pose_b, a, pose_a, **options),
    ]


def assert_matches_threejs(cast, method):
    assert len(THREEJS["cases"]) == 120
    for number, case in enumerate(THREEJS["cases"]):
        placed = (
            MESHES[case["a"]],
            np.array(case["pose_a"]),
            MESHES[case["b"]],
            np.array(case["pose_b"]),
        )
        tolerance = case["inward_tolerance"] if method == "inward" else 0
        from_a, from_b = cast(*placed, method=method, center=case["center"], tolerance=tolerance)
        expected = case[method]
        assert (len(from_a), len(from_b)) == (expected["hits_from_a"], expected["hits_from_b"]), (
            number
        )
        assert from_a.sum() + from_b.sum() == pytest.approx(expected["distance_sum"], abs=1e-6)


@pytest.mark.parametrize("method", ["inward", "outward"])
def test_kernel_matches_threejs(method, instruction_set):
    assert_matches_threejs(by_kernel, method)


@pytest.mark.parametrize("method", ["inward", "outward"])
def test_reference_matches_threejs(method):
    assert_matches_threejs(by_reference, method)


@pytest.mark.parametrize("seed", range(16))
def test_kernel_matches_reference_with_any_options(seed, instruction_set):
    random = np.random.default_rng(seed)
    lumpy = blob(random)
    off_center = Mesh(lumpy.vertices + random.normal(size=3) * 0.2, lumpy.faces)
    placed = off_center, random_pose(random, 0.15), ring(0.4, 0.1, 12, 6), random_pose(random, 0.15)
    options = {
        "method": str(random.choice(["inward", "outward"])),
        "center": str(random.choice(["mean", "origin"])),
        "sample_rate": random.choice([1, 0.3, 0.1]),
        "tolerance": random.choice([0, 0.05, 0.6]),
    }
    for ours, expected in zip(
        by_kernel(*placed, **options), by_reference(*placed, **options), strict=True
    ):
        np.testing.assert_allclose(np.sort(ours), np.sort(expected), atol=1e-9)


@pytest.mark.parametrize("method", ["inward", "outward", "complete"])
@pytest.mark.parametrize("origin", [(0, 0, 0), UTM])
def test_sliding_cubes_collide_exactly_while_at_most_one_apart(method, origin, instruction_set):
    cube = Mesh.box(1)
    for x in [*np.arange(-40, 41) / 20, 1.0001, -1.0001]:
        moved = at(*origin) @ at(x)
        assert check_pair(cube, at(*origin), cube, moved, method).colliding == (abs(x) <= 1), x
        if method != "complete":
            assert any(map(len, by_reference(cube, HERE, cube, at(x), method=method))) == (
                abs(x) <= 1
            )


@pytest.mark.parametrize("seed", range(5))
def test_no_ray_slips_through_a_vertex_or_an_edge(seed, instruction_set):
    random = np.random.default_rng(seed)
    sphere, pose = Mesh.sphere(1), random_pose(random, 100)
    targets = np.vstack([sphere.vertices, sphere.vertices[sphere.faces[:, :2]].mean(axis=1)])
    targets = np.unique(targets, axis=0)
    around = Mesh(2 * targets, np.resize(np.arange(len(targets)), (len(targets), 3)))
    hits = check_pair(around, pose, sphere, pose, "inward", "origin", both_ways=False).hits
    assert len(hits) == len(targets)
    np.testing.assert_allclose(
        hits.distances, np.linalg.norm(hits.origins - pose[:3, 3], axis=1) / 2
    )


def test_one_way_casts_from_the_first_body_only():
    big, small, beside = Mesh.box(1), Mesh.box(0.1), at(0.53, 0.2, 0)
    assert check_pair(small, beside, big, HERE, "inward", both_ways=False)
    assert not check_pair(big, HERE, small, beside, "inward", both_ways=False)


def test_subdividing_lets_the_rays_find_crossing_bars():
    a, b, pose = Mesh.box((2, 0.1, 0.1)), Mesh.box((0.1, 2, 0.1)), at(0.3, 0.3, 0.09)
    fine = a.subdivided(0.05)
    corners = fine.vertices[fine.faces]
    assert np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max() <= 0.05
    assert fine.is_solid
    assert not check_pair(a, HERE, b, pose, "inward")
    assert check_pair(fine, HERE, b, pose, "inward")


@pytest.mark.parametrize("method", ["inward", "outward", "complete"])
def test_each_hit_lies_on_the_face_that_it_names(method):
    random = np.random.default_rng(3)
    meshes, poses = [blob(random), blob(random)], [random_pose(random, 0.1) for _ in range(2)]
    hits = check_pair(meshes[0], poses[0], meshes[1], poses[1], method).hits
    assert len(hits) > 50
    np.testing.assert_allclose(
        np.linalg.norm(hits.points - hits.origins, axis=1), hits.distances, atol=1e-12
    )
    for point, face, from_a in zip(hits.points, hits.faces, hits.from_a.astype(int), strict=True):
        corners = apply(poses[from_a], meshes[from_a].vertices[meshes[from_a].faces[face]])
        weights = np.linalg.lstsq(np.vstack([corners.T, np.ones(3)]), np.r_[point, 1], rcond=None)[
            0
        ]
        assert weights.min() > -1e-6
        np.testing.assert_allclose(weights @ corners, point, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "inwards"},
        {"center": 0},
        {"sample_rate": 0},
        {"sample_rate": 2},
        {"tolerance": -1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(VertexRayError, match=next(iter(options))):
        check_pair(Mesh.box(1), HERE, Mesh.box(1), HERE, **options)
