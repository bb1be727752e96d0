"""PLY meshes in the layouts that the specification allows."""

import struct

import numpy as np
import pytest
from support import written
from support.mesh_files import (
    CORNERS,
    FILES,
    HALF,
    QUADS,
    STRIPS,
    TRIANGLES,
    assert_is_the_box,
    exported,
    load,
)

from vertex_ray_collision import Mesh, VertexRayError

PLY_TYPES = {"uchar": "B", "short": "h", "int32": "i", "float": "f", "double": "d"}


def ply(encoding, elements, newline="\n"):
    """`elements` maps a name to its rows; a row maps "type name" to a number or a list."""
    header = ["ply", f"format {encoding} 1.0", "comment element end_header 1"]
    body = b""
    for name, rows in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {key}" for key in rows[0])]
        for row in rows:
            fields = []
            for key, value in row.items():
                *types, _ = key.split()
                if types[0] == "list":
                    fields += [(types[1], len(value)), *((types[2], item) for item in value)]
                else:
                    fields.append((types[0], value))
            if encoding == "ascii":
                body += (" ".join(str(value) for _, value in fields) + newline).encode()
            else:
                codes = "".join(PLY_TYPES[kind] for kind, _ in fields)
                order = "<" if "little" in encoding else ">"
                body += struct.pack(order + codes, *(value for _, value in fields))
    return (newline.join([*header, "end_header", ""])).encode() + body


PLY_VERTICES = [
    {"uchar red": 10, "double z": z, "float x": x, "double y": y} for x, y, z in CORNERS.tolist()
]
PLY_SURFACES = {
    "triangles": {"face": [{"list uchar int32 vertex_indices": t} for t in TRIANGLES]},
    "mixed": {
        "face": [
            {"short flags": 1, "list int32 short vertex_index": f, "list uchar float uv": f[3:]}
            for f in TRIANGLES[:4] + QUADS[2:]
        ]
    },
    "strips": {
        "face": [{"list uchar int32 vertex_indices": QUADS[0]}],
        "tristrips": [
            {"list int32 int32 vertex_indices": [i for s in STRIPS[1:] for i in [-1, *s]][1:]}
        ],
    },
}


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("surface", PLY_SURFACES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ply(encoding, surface, newline):
    other = {"camera": [{"list uchar float view": [1.5] * n} for n in (2, 0, 1)]}
    faces = PLY_SURFACES[surface]
    for elements in ({"vertex": PLY_VERTICES, **other, **faces}, {**faces, "vertex": PLY_VERTICES}):
        data = ply(encoding, elements, newline)
        assert_is_the_box(load("a.ply", data))
        with pytest.raises(VertexRayError, match="holds less"):
            load("a.ply", data[:-8])


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_ply_as_trimesh_writes_it(encoding):
    path = exported("ply", encoding=encoding)
    np.testing.assert_allclose(Mesh.load(path).bounds, [-HALF, HALF], atol=1e-7)
    with pytest.raises(VertexRayError):
        Mesh.load(written("short.ply", path.read_bytes()[:-30]))


def test_an_exporters_quirk():
    assert_is_the_box(Mesh.load(FILES / "quads_and_triangles.ply"))


def test_ply_with_faces_of_mixed_sizes():
    header = "ply\nformat ascii 1.0\nelement vertex 5\n" + "".join(
        f"property float {a}\n" for a in "xyz"
    )
    header += "element face 5\nproperty list uchar int vertex_indices\nend_header\n"
    body = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n0.5 0.5 1\n4 3 2 1 0\n3 0 1 4\n3 1 2 4\n3 2 3 4\n3 3 0 4\n"
    pyramid = Mesh.load(written("pyramid.ply", header + body))
    assert (len(pyramid.faces), pyramid.is_solid) == (6, True)


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_ply_with_uncounted_faces_is_refused(encoding):
    data = ply(encoding, {"vertex": PLY_VERTICES, **PLY_SURFACES["triangles"]})
    with pytest.raises(VertexRayError, match="holds more"):
        load("a.ply", data.replace(b"face 12", b"face 11"))
