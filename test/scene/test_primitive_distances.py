"""Primitives have a support function and a distance search of their own."""

import numpy as np
import pytest
from support import at, random_pose

from vertex_ray_collision import Mesh, Scene

pytest.importorskip("coal")

from benchmarks import pair_accuracy

BALL, ROD = Mesh.sphere(0.05), Mesh.cylinder(0.02, 0.3)
PRIMITIVES = [
    Mesh.box((0.1, 0.2, 0.03)),
    Mesh.box(0.001),
    ROD,
    Mesh.cylinder(0.1, 0.01),
    BALL,
    Mesh.capsule(0.03, 0.1),
    Mesh(BALL.vertices * [1, 2, 0.5], BALL.faces),
]


def scene_of(bodies):
    scene = Scene()
    for name, (mesh, pose) in bodies.items():
        scene.add(name, mesh, pose)
    scene.include("*", "*")
    return scene


@pytest.mark.parametrize("aligned", [False, True])
def test_a_crowd_has_coals_distances_in_order(aligned, instruction_set):
    random = np.random.default_rng(0)

    def pose():
        on_grid = at(*random.integers(-3, 4, 3) * 0.15, rpy=random.integers(4, size=3) * np.pi / 2)
        return on_grid if aligned else random_pose(random, 0.3)

    bodies = {str(i): (mesh, pose()) for i, mesh in enumerate(2 * PRIMITIVES)}
    scene = scene_of(bodies)
    every = scene.distances(limit=np.inf)
    assert len(set(every.names)) == len(every) == 14 * 13 // 2
    assert (np.diff(every.distances) >= 0).all()
    assert every.points[:, 1] - every.points[:, 0] == pytest.approx(
        every.normals * every.distances[:, None], abs=1e-9
    )
    for (a, b), distance in zip(every.names, every.distances, strict=True):
        if distance > 0:
            expected = pair_accuracy.coal_distance(*bodies[a], *bodies[b])
            assert distance == pytest.approx(expected, abs=1e-8)
    near = scene.distances(limit=0.31)
    assert near.distances == pytest.approx(every.distances[every.distances <= 0.31], abs=1e-9)


@pytest.mark.parametrize("mesh", [BALL, ROD], ids=["ball", "rod"])
def test_one_vertex_out_of_place_counts(mesh):
    for index in range(0, len(mesh.vertices), len(mesh.vertices) // 8 + 1):
        vertices = mesh.vertices.copy()
        vertices[index] *= 1 + 1e-5
        first = Mesh(vertices, mesh.faces), at()
        second = Mesh.box(1e-4), at(*2 * vertices[index])
        expected = pair_accuracy.coal_distance(*first, *second)
        found = scene_of({"a": first, "b": second}).distances(limit=np.inf)
        assert found.distances == pytest.approx([expected], abs=1e-9)
