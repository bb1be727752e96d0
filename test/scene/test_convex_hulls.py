"""Distances and depths that are found by way of convex hulls, against Coal."""

import itertools

import numpy as np
import pytest
from support import at, blob, box, joined, random_pose, ring
from support.cells import two_obstacles

from vertex_ray_collision import Mesh

pytest.importorskip("coal")
pytest.importorskip("scipy")
import coal

from benchmarks import depth_accuracy, pair_accuracy
from benchmarks.peers import coal_pose

SOLIDS = [
    Mesh.box(0.2),
    Mesh.box((0.01, 0.02, 0.03)),
    Mesh.box((1.5, 1, 0.0001)),
    Mesh(*box((0.1, 0.2, 0.3), (0.01, 0.02, 0.03), inside_out=True)),
    Mesh.cylinder(0.1, 0.05),
    Mesh.cylinder(0.001, 1.5),
    Mesh.sphere(0.1),
    Mesh.capsule(0.02, 0.3),
    Mesh(
        [[0, 0, 0], [0.3, 0, 0], [0, 0.1, 0], [0, 0, 0.2]],
        list(itertools.combinations(range(4), 3)),
    ),
]
SHEET = Mesh([[-0.2, -0.2, 0], [0.2, -0.2, 0], [0, 0.2, 0]], [[0, 1, 2]])
TWINS = joined(box(0.1, (-0.2, 0, 0)), box(0.1, (0.2, 0, 0)))


def pair_of_poses(random, spread):
    """In every other pair, the faces and edges are parallel, and the centres often in line."""
    pose_a = random_pose(random)
    if random.random() < 0.5:
        return pose_a, pose_a @ random_pose(random, spread)
    offset = random.normal(size=3) * spread * random.integers(2, size=3)
    return pose_a, pose_a @ at(*offset, rpy=random.integers(4, size=3) * np.pi / 2)


def coal_depth(a, pose_a, b, pose_b):
    request = coal.DistanceRequest()
    request.epa_max_iterations, request.epa_tolerance = 5000, 1e-9
    hull_a, hull_b = depth_accuracy.coal_convex(a), depth_accuracy.coal_convex(b)
    placed = hull_a, coal_pose(pose_a), hull_b, coal_pose(pose_b)
    return -coal.distance(*placed, request, coal.DistanceResult())


def test_distances_down_to_a_touch_are_coals_and_agree_with_the_verdict(instruction_set):
    random, compared = np.random.default_rng(0), 0
    meshes = [*SOLIDS, SHEET, TWINS, ring(0.2, 0.03), blob(random)]
    for a, b in itertools.product(meshes, repeat=2):
        pose_a, pose_b = pair_of_poses(random, 0.6)
        scene = two_obstacles(a, pose_a, b, pose_b)
        near = scene.distances(limit=np.inf)
        distance = near.distances[0]
        if distance < 1e-3:
            continue
        compared += 1
        assert distance == pytest.approx(
            pair_accuracy.coal_distance(a, pose_a, b, pose_b), abs=1e-6
        )
        assert len(scene.distances(limit=distance + 1e-8)) == 1
        assert len(scene.distances(limit=distance - 1e-8)) == 0
        for gap in (1e-4, 3e-6, 1.5e-6, 5e-7, 0):
            scene.set_pose("b", at(*near.normals[0] * (gap - distance)) @ pose_b)
            assert scene.distances().distances[0] == pytest.approx(gap, abs=1e-7)
            assert bool(scene.check()) == (gap < 1e-6)
    assert compared > 100


@pytest.mark.parametrize("spread", [0.003, 0.05], ids=["nested", "crossing"])
def test_convex_depths_are_coals_and_agree_with_allowed_contact(spread, instruction_set):
    random, compared = np.random.default_rng(1), 0
    for a, b in itertools.combinations_with_replacement(SOLIDS, 2):
        pose_a, pose_b = pair_of_poses(random, spread)
        scene = two_obstacles(a, pose_a, b, pose_b)
        near = scene.distances(limit=np.inf)
        depth = -near.distances[0]
        if depth < 1e-5:
            continue
        compared += 1
        assert depth == pytest.approx(coal_depth(a, pose_a, b, pose_b), rel=0.01)
        assert depth_accuracy.Pair(a, pose_a, b, pose_b).is_parted_by(
            near.normals[0] * (depth + 1e-5)
        )
        for allowed in (depth / 2, depth - 3e-6, depth + 3e-6, 2 * depth):
            scene.pad("a", "b", -allowed)
            assert bool(scene.check()) == (allowed < depth)
    assert compared > 20


@pytest.mark.parametrize("solid", [None, True])
@pytest.mark.parametrize("size", [0.2, 0.01], ids=["large", "small"])
def test_what_lies_on_a_hull_but_does_not_fill_it_is_not_taken_for_it(size, solid):
    """Every vertex of a cube with one corner pushed in, but that one, is a corner of its box."""
    vertices, faces = box(size)
    vertices[7] *= 0.2
    speck = Mesh.box(size / 100)
    pose = at(*np.full(3, 0.16 * size))
    dented = Mesh(vertices, faces, solid)
    expected = pair_accuracy.coal_distance(dented, at(), speck, pose)
    assert two_obstacles(dented, at(), speck, pose).distances().distances == pytest.approx(
        [expected]
    )
    room = Mesh(*box(size), solid=False)
    assert two_obstacles(room, at(), speck, at()).distances().distances == pytest.approx(
        [0.495 * size]
    )
