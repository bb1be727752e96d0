"""STL, binary and ASCII, as exporters write it."""

import struct

import pytest
from support import written
from support.mesh_files import (
    FILES,
    MESHES,
    assert_is_the_box,
    load,
)

from vertex_ray_collision import Mesh, VertexRayError

BINARY_STL = (FILES / "count_too_low.stl").read_bytes()[84:684]
ASCII_STL = (FILES / "end_loop.stl").read_text()


def binary_stl(count, tail):
    return b"solid".ljust(80) + struct.pack("<I", count) + BINARY_STL + tail


@pytest.mark.parametrize(
    "tail", [b"", b"\n", bytes(77), b"endsolid " + b"name" * 30, b"\xff" * 100]
)
def test_binary_stl_may_have_a_tail_but_no_uncounted_triangles(tail):
    assert_is_the_box(load("a.stl", binary_stl(12, tail)))
    for count in (0, 5, 11):
        with pytest.raises(VertexRayError, match="holds more"):
            load("a.stl", binary_stl(count, tail))


def test_a_count_that_is_too_low_never_gives_part_of_the_mesh():
    with pytest.raises(VertexRayError, match="promises 5 triangles and the file holds more"):
        Mesh.load(FILES / "count_too_low.stl")


@pytest.mark.parametrize(
    "text",
    [
        ASCII_STL.upper(),
        ASCII_STL.replace(".", ","),
        ASCII_STL.replace("\n", " "),
        ASCII_STL.replace("\n", "\r").replace(" ", "\t"),
        ASCII_STL.replace("endfacet", "end facet").replace("endsolid", "end solid"),
        ASCII_STL.replace("outer loop\n", "").replace("end loop\n", ""),
        ASCII_STL.replace("normal 0 0 0", "normal -1.#IND00 nan nan"),
        ASCII_STL.replace("solid s", "solid normal vertex 1"),
        ASCII_STL.replace("solid s", "solid s".ljust(90, "\0"), 1),
    ],
    ids=range(9),
)
def test_ascii_stl(text):
    assert_is_the_box(load("a.stl", text))


def test_an_exporters_quirk():
    assert_is_the_box(Mesh.load(FILES / "end_loop.stl"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("end loop", "vertex 1 1 1\nend loop"),
        ("vertex 0 0 0\n", ""),
        ("vertex 0 0 0\nvertex 0 0 0.4\nvertex 0 0.3 0.4\n", ""),
        ("0.4", "0.4.1"),
    ],
)
def test_an_ascii_facet_needs_exactly_three_vertices(old, new):
    with pytest.raises(VertexRayError, match="damaged"):
        load("a.stl", ASCII_STL.replace(old, new, 1))


def test_an_ascii_stl_that_is_cut_short_or_damaged_is_refused():
    text = (MESHES / "ascii_two_solids.stl").read_text()
    for broken in (
        text[:-200],
        text[: text.rindex("endsolid")],
        text.replace("vertex", "vortex", 1),
    ):
        with pytest.raises(VertexRayError, match="damaged or ends early"):
            Mesh.load(written("a.stl", broken))
