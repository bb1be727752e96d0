"""OBJ in the layouts that its specification allows."""

import numpy as np
import pytest
import trimesh
from support import written
from support.mesh_files import (
    CORNERS,
    QUADS,
    area,
    assert_is_the_box,
    load,
    spaced,
)

from vertex_ray_collision import Mesh


@pytest.mark.parametrize(
    "vertex",
    [
        lambda v: spaced(v).replace(".", ","),
        lambda v: spaced([*2 * v, 2]),
        lambda v: spaced([*v, 0.5, 0.5, 0.5]),
        lambda v: spaced(v).replace(" ", " \\ \r\n"),
    ],
    ids=["commas", "weight", "colour", "continued"],
)
def test_obj(vertex):
    lines = [f"v {vertex(v)}" for v in CORNERS] + [f"f {spaced(np.add(q, 1))}" for q in QUADS]
    assert_is_the_box(load("a.obj", "\r".join([*lines, "l 1 2", "\0\0"])))


def test_obj_relative_indices_count_from_their_own_line():
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\n"
    text += "v 0 0 5\nv 1 0 5\nv 0 1 5\nf -3/1 \\\n -2/1/1 -1//1\n"
    mesh = Mesh.load(written("two.obj", text))
    assert mesh.vertices[mesh.faces, 2].tolist() == [[0, 0, 0], [5, 5, 5]]


@pytest.mark.parametrize("start", range(6))
def test_a_concave_face_is_not_filled(start):
    corners = np.roll([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]], start, axis=0)
    mesh = Mesh.load(
        written("l.obj", "".join(f"v {x} {y} 0\n" for x, y in corners) + "f 1 2 3 4 5 6")
    )
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).area == pytest.approx(3)


def test_a_concave_face_of_many_corners_is_not_filled():
    angles = np.linspace(0, 1.5 * np.pi, 400)
    arc = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    lines = [f"v {spaced(v)}" for v in [*arc, *0.9 * arc[::-1]]] + [f"f {spaced(range(1, 801))}"]
    assert area(load("a.obj", "\n".join(lines))) == pytest.approx(0.19 * 0.75 * np.pi, rel=1e-3)
