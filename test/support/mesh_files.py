"""One box, which the tests write in each format and layout, and must get back."""

import numpy as np
import pytest
import trimesh

from vertex_ray_collision import Mesh

from . import CASES, written

FILES = CASES / "files"
MESHES = CASES / "meshes"
SIZE = np.array([0.2, 0.3, 0.4])
CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)]) * SIZE
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
TRIANGLES = [t for a, b, c, d in QUADS for t in ([a, b, c], [a, c, d])]
STRIPS = [[a, b, d, c] for a, b, c, d in QUADS]
HALF = np.array([0.05, 0.1, 0.2])  # of another box, which trimesh exports


def load(name, content):
    return Mesh.load(written(name, content), y_up=False)


def exported(suffix, **options):
    return written(
        f"box.{suffix}", trimesh.creation.box(2 * HALF).export(file_type=suffix, **options)
    )


def area(mesh):
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def assert_is_the_box(mesh):
    np.testing.assert_allclose(mesh.bounds, [[0, 0, 0], SIZE], atol=1e-7)
    assert area(mesh) == pytest.approx(0.52)
    assert (len(mesh.faces), mesh.is_solid) == (12, True)


def spaced(rows):
    return " ".join(map(str, np.ravel(rows)))
