"""Meshes and rays are drawn within a budget."""

import numpy as np
import pytest
from support import HERE, ring

from vertex_ray_collision import Mesh, distance
from vertex_ray_collision.display import budget, thinning
from vertex_ray_collision.scene.options import Options


def test_a_400_000_triangle_mesh_is_thinned_but_keeps_its_shape():
    fine = ring(1, 0.2, 1000, 200)
    corners = thinning.triangles(fine, 3000)
    assert 1000 < len(corners) / 3 <= 3000
    assert np.abs(np.hypot(np.hypot(*corners[:, :2].T) - 1, corners[:, 2]) - 0.2).max() < 0.01
    thinned = Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    assert distance(thinned, HERE, Mesh.box(0.01), HERE).distance == pytest.approx(0.79, abs=0.02)
    assert 0 < len(thinning.rays(fine, Options(), 500)) / 2 <= 500


def test_what_a_small_body_leaves_of_the_budget_goes_to_the_others():
    assert budget.shares([10, 1000, 5000], 310) == [10, 150, 150]
