"""Making a mesh from arrays or as a primitive."""

import pickle

import numpy as np
import pytest
from support import HERE, at, box

from vertex_ray_collision import Mesh, VertexRayError, check_pair

VERTICES, FACES = box(1)


@pytest.mark.parametrize(
    ("mesh", "distance_to_core"),
    [
        (Mesh.sphere(0.3), lambda p: np.linalg.norm(p, axis=1)),
        (Mesh.cylinder(0.3, 1), lambda p: np.linalg.norm(p[:, :2], axis=1)),
        (
            Mesh.capsule(0.3, 1),
            lambda p: np.linalg.norm(p - np.clip(p * [0, 0, 1], -0.5, 0.5), axis=1),
        ),
    ],
)
def test_round_shapes_are_never_smaller_and_at_most_one_percent_larger(mesh, distance_to_core):
    assert mesh.is_solid
    assert distance_to_core(mesh.vertices).max() <= 0.303
    corners = mesh.vertices[mesh.faces]
    walls = corners[np.ptp(corners[..., 2], axis=1) > 0]
    for weights in np.random.default_rng(0).dirichlet([1, 1, 1], 200):
        assert distance_to_core(weights @ walls).min() >= 0.3 - 1e-12
    np.testing.assert_allclose(mesh.size[:2], 0.6)


def test_repeated_vertices_count_once_and_faces_keep_their_order():
    corners = np.vstack([VERTICES[FACES].reshape(-1, 3), [[9, 9, 9]]])
    mesh = Mesh(corners, np.arange(36).reshape(-1, 3))
    assert len(mesh.vertices) == 8
    np.testing.assert_array_equal(mesh.vertices[mesh.faces], VERTICES[FACES])


def test_a_mesh_cannot_be_changed_but_can_be_pickled():
    mesh = Mesh(VERTICES, FACES, solid=False)
    with pytest.raises(ValueError, match="read-only"):
        mesh.vertices[0] = 1
    copy = pickle.loads(pickle.dumps(mesh))
    assert not copy.is_solid
    np.testing.assert_array_equal(copy.faces, mesh.faces)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Mesh(VERTICES[:, :2], FACES), "shape"),
        (lambda: Mesh(VERTICES * np.nan, FACES), "NaN"),
        (lambda: Mesh(VERTICES * 1e200, FACES), "units"),
        (lambda: Mesh(VERTICES * 1e7, FACES), "units"),
        (lambda: Mesh("cube", FACES), "numbers"),
        (lambda: Mesh([[0, 0, 0], [1, 1]], FACES), "numbers"),
        (lambda: Mesh(VERTICES, FACES + 1), "vertex 8"),
        (lambda: Mesh(VERTICES, FACES - 1), "vertex -1"),
        (lambda: Mesh(VERTICES, FACES.astype(np.int64) + 2**32), "vertex 42"),
        (lambda: Mesh(VERTICES, FACES + 0.5), "integers"),
        (lambda: Mesh(VERTICES, []), "at least one"),
        (lambda: Mesh(VERTICES, np.broadcast_to(FACES[0], (10**7 + 1, 3))), "limit"),
        (lambda: Mesh(VERTICES, FACES, solid="no"), "true or false"),
        (lambda: Mesh.box((1, 2)), "shape"),
        (lambda: Mesh.box((1, 0, 1)), "size"),
        (lambda: Mesh.sphere(-1), "radius"),
        (lambda: Mesh.cylinder(1, float("nan")), "length"),
        (lambda: Mesh.box(1).subdivided(1e-6), "raise it"),
    ],
)
def test_bad_geometry_is_refused(make, words):
    with pytest.raises(VertexRayError, match=words):
        make()


@pytest.mark.parametrize("seed", range(4))
def test_tangled_faces_on_a_small_grid_neither_crash_nor_miss_contact(seed):
    random = np.random.default_rng(seed)
    for _ in range(150):
        vertices = random.integers(3, size=(random.integers(3, 14), 3)) * 10.0 ** random.integers(
            -7, 5
        )
        mesh = Mesh(vertices, random.integers(len(vertices), size=(random.integers(1, 60), 3)))
        contact = check_pair(
            mesh, HERE, Mesh.box(0.1), at(*mesh.vertices[mesh.faces[0]].mean(axis=0))
        )
        assert contact.colliding
        assert np.isfinite(contact.hits.points).all()
