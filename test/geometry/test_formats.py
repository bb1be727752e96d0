"""Each format in the layouts that its specification allows. The answer is always the same box."""

import base64
import json
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from support import CASES, link, urdf

from vertex_ray_collision import Mesh, Robot, VertexRayError
from vertex_ray_collision.geometry import formats, poses

FILES = CASES / "files"
SIZE = np.array([0.2, 0.3, 0.4])
CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)]) * SIZE
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
TRIANGLES = [t for a, b, c, d in QUADS for t in ([a, b, c], [a, c, d])]
STRIPS = [[a, b, d, c] for a, b, c, d in QUADS]


def load(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Mesh.load(name, y_up=False)


def area(mesh):
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def assert_is_the_box(mesh):
    np.testing.assert_allclose(mesh.bounds, [[0, 0, 0], SIZE], atol=1e-7)
    assert area(mesh) == pytest.approx(0.52)
    assert (len(mesh.faces), mesh.is_solid) == (12, True)


def words(rows):
    return " ".join(map(str, np.ravel(rows)))


@pytest.mark.parametrize(
    "name",
    [
        "interleaved.dae",
        "decimal_commas.dae",
        "trailing_bytes.dae",
        "quads_and_triangles.ply",
        "end_loop.stl",
    ],
)
def test_exporters_quirks(name):
    assert_is_the_box(Mesh.load(FILES / name))


@pytest.mark.parametrize("name", ["assets.urdf", "bare.urdf", "slash.urdf"])
def test_cad_exports_find_the_mesh_beside_them(name):
    robot = Robot.load(FILES / "no_package" / name)
    folder = "no_package/assets" if name == "assets.urdf" else "no_package"
    assert robot.description.links["a"][0].source.path == FILES / folder / "part.stl"
    assert len(robot.elements["a"][0].mesh.faces) == 12


# STL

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


# OBJ


@pytest.mark.parametrize(
    "vertex",
    [
        lambda v: words(v).replace(".", ","),
        lambda v: words([*2 * v, 2]),
        lambda v: words([*v, 0.5, 0.5, 0.5]),
        lambda v: words(v).replace(" ", " \\ \r\n"),
    ],
    ids=["commas", "weight", "colour", "continued"],
)
def test_obj(vertex):
    lines = [f"v {vertex(v)}" for v in CORNERS] + [f"f {words(np.add(q, 1))}" for q in QUADS]
    assert_is_the_box(load("a.obj", "\r".join([*lines, "l 1 2", "\0\0"])))


def test_a_concave_face_of_many_corners_is_not_filled():
    angles = np.linspace(0, 1.5 * np.pi, 400)
    arc = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    lines = [f"v {words(v)}" for v in [*arc, *0.9 * arc[::-1]]] + [f"f {words(range(1, 801))}"]
    assert area(load("a.obj", "\n".join(lines))) == pytest.approx(0.19 * 0.75 * np.pi, rel=1e-3)


# PLY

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


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_ply_with_uncounted_faces_is_refused(encoding):
    data = ply(encoding, {"vertex": PLY_VERTICES, **PLY_SURFACES["triangles"]})
    with pytest.raises(VertexRayError, match="holds more"):
        load("a.ply", data.replace(b"face 12", b"face 11"))


# COLLADA

VERTEX_INPUT = '<input semantic="VERTEX" source="#v" offset="0"/>'
DAE_TRIANGLES = f'<triangles count="12">{VERTEX_INPUT}<p>{words(TRIANGLES)}</p></triangles>'


def dae(numbers=CORNERS, params="XYZ", accessor='stride="3"', surface=DAE_TRIANGLES, node=""):
    named = "".join(f'<param name="{p.strip()}" type="float"/>' for p in params)
    return f"""<COLLADA><library_geometries><geometry id="g g"><mesh>
      <source id="p"><float_array id="a">{words(numbers)}</float_array><technique_common>
        <accessor source="#a" count="8" {accessor}>{named}</accessor></technique_common></source>
      <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{surface}
      </mesh></geometry></library_geometries>
      <library_visual_scenes><visual_scene id="unused"/><visual_scene id="s">
        <node>{node}<instance_geometry url="#g%20g"/></node>
      </visual_scene></library_visual_scenes>
      <scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def each_in_a_p(tag, rows):
    return f'<{tag} count="6">{VERTEX_INPUT}{"".join(f"<p>{words(r)}</p>" for r in rows)}</{tag}>'


COLLADA = {
    "offset": dae(np.r_[9, 9, CORNERS.ravel()], accessor='stride="3" offset="2"'),
    "unnamed params": dae(np.insert(CORNERS, [0, 2], 9, axis=1), " XY Z", 'stride="5"'),
    "params reordered": dae(CORNERS[:, ::-1], "ZYX"),
    "polygons": dae(surface=each_in_a_p("polygons", QUADS)),
    "fans": dae(surface=each_in_a_p("trifans", QUADS)),
    "strips": dae(surface=each_in_a_p("tristrips", STRIPS)),
    "second input": dae(
        surface='<polylist count="6"><input semantic="NORMAL" source="#absent" offset="0"/>'
        f"{VERTEX_INPUT.replace('0', '2')}<vcount>4 4 4 4 4 4</vcount>"
        f"<p>{words([[-1, 99, i] for i in np.ravel(QUADS)])}</p></polylist><lines count='1'/>"
    ),
    "commas in transforms": dae(
        2 * CORNERS - 1, node="<scale>0,5 0,5 0,5</scale><translate>1,0 1 1</translate>"
    ),
    "matrix": dae(
        CORNERS[:, [1, 2, 0]] - 1, node="<matrix>0 0 1 1 1 0 0 1 0 1 0 1 0 0 0 1</matrix>"
    ),
    "rotate": dae(CORNERS[:, [1, 2, 0]], node="<rotate>.57735 .57735 .57735 120</rotate>"),
    "lookat": dae(CORNERS[:, [1, 2, 0]] - [0, 0, 1], node="<lookat>1 0 0 0 0 0 0 0 1</lookat>"),
    "written twice": dae() + dae()[100:],
}


@pytest.mark.parametrize("name", COLLADA)
def test_collada(name):
    assert_is_the_box(load("a.dae", COLLADA[name]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dae(CORNERS[:7]), "beyond the 7"),
        (dae(params="XY"), "X, Y and Z"),
        (dae(accessor=""), "stride"),
        (dae(node='<instance_controller url="other.dae#skin"/>'), "skinned"),
        (dae(node='<instance_geometry url="other.dae#g"/>'), "other.dae#g is not in the file"),
        (dae(node="<rotate>0 0 2 90</rotate>"), "unit length"),
        (dae(surface=each_in_a_p("polygons", QUADS[:5])), "fewer polygons"),
        (dae().replace("mesh>", "convex_mesh>"), "convex_mesh"),
        (dae().replace("0.4 ", "0,4,0 ", 1), "'0,4,0' is not a number"),
    ],
    ids=lambda value: value[:20],
)
def test_collada_that_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(VertexRayError, match=cause):
        load("a.dae", text)


# glTF


def gltf(faces=TRIANGLES, mode=4, stride=12, index_type="<u2", nodes=({"mesh": 0},), scale=1):
    """The header, which names `a.bin`, and that buffer. Each row of `faces` is a primitive."""
    rows = np.full((8, stride // 4), 9, "<f4")
    rows[:, -3:] = CORNERS * scale
    indices = np.array(faces, index_type)
    kind = {1: 5121, 2: 5123, 4: 5125}[indices.itemsize]
    positions = {"bufferView": 0, "byteOffset": stride - 12, "componentType": 5126, "count": 8}
    each = {"bufferView": 1, "componentType": kind, "type": "SCALAR", "count": indices.shape[1]}
    buffer = bytes(4) + rows.tobytes() + indices.tobytes()
    primitive = {"attributes": {"POSITION": 0}, "mode": mode}
    header = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a.bin", "byteLength": len(buffer)}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": 4, "byteLength": rows.nbytes, "byteStride": stride},
            {"buffer": 0, "byteOffset": 4 + rows.nbytes, "byteLength": indices.nbytes},
        ],
        "accessors": [positions | {"type": "VEC3"}]
        + [each | {"byteOffset": i * indices[0].nbytes} for i in range(len(indices))],
        "meshes": [{"primitives": [primitive | {"indices": i + 1} for i in range(len(indices))]}],
        "nodes": list(nodes),
        "scenes": [{"nodes": [0]}],
    }
    Path("a.bin").write_bytes(buffer)
    return header, buffer


def glb(header, buffer):
    del header["buffers"][0]["uri"]
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(buffer), b"BIN\0") + buffer
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


@pytest.mark.parametrize(
    "layout",
    [{}, {"stride": 24}, {"index_type": "u1"}, {"index_type": "<u4"}, {"faces": STRIPS, "mode": 5}],
    ids=str,
)
def test_gltf(layout):
    header, buffer = gltf(**layout)
    assert_is_the_box(load("a.gltf", json.dumps(header)))
    encoded = base64.b64encode(buffer).decode()
    header["buffers"][0]["uri"] = f"data:application/octet-stream;base64,{encoded}"
    assert_is_the_box(load("a.gltf", json.dumps(header)))
    assert_is_the_box(load("a.glb", glb(header, buffer)))


def test_gltf_nodes_compose_as_the_specification_says():
    random = np.random.default_rng(0)
    for _ in range(20):
        nodes, expected, transform = [], [], np.eye(4)
        for depth in range(3):
            shift, turn, scale = (random.normal(size=n) for n in (3, 4, 3))
            turn /= np.linalg.norm(turn)
            local = poses.from_quaternions(np.r_[shift, turn][None])[0] @ np.diag([*scale, 1])
            parts = {"translation": [*shift], "rotation": [*turn], "scale": [*scale]}
            node = parts if random.random() < 0.5 else {"matrix": [*local.T.ravel()]}
            nodes.append(node | {"mesh": 0, "name": "same", "children": [depth + 1] * (depth < 2)})
            transform = transform @ local
            expected.append(poses.apply(transform, CORNERS))
        mesh = load("a.gltf", json.dumps(gltf(nodes=nodes)[0]))
        np.testing.assert_allclose(
            np.sort(mesh.vertices, axis=0), np.sort(np.vstack(expected), axis=0), atol=1e-6
        )


@pytest.mark.parametrize("name", ["a.gltf", "a.glb"])
def test_a_rewritten_buffer_gives_the_new_geometry(name):
    first = load(name, json.dumps(gltf()[0]))
    key = formats.fingerprint(Path(name))
    assert Mesh.load(name, y_up=False) is first
    gltf(scale=2)
    assert formats.fingerprint(Path(name)) != key
    np.testing.assert_allclose(Mesh.load(name, y_up=False).size, 2 * SIZE, atol=1e-7)
    Path("a.bin").unlink()
    with pytest.raises(VertexRayError, match=r"a\.bin does not exist"):
        Mesh.load(name, y_up=False)


@pytest.mark.parametrize(
    ("distro", "turned"),
    [
        *((name, False) for name in ("", "humble", "jazzy", "kilted", "noetic")),
        *((name, True) for name in ("lyrical", "rolling")),
    ],
)
def test_gltf_in_a_urdf_lies_as_in_rviz(monkeypatch, distro, turned):
    monkeypatch.setenv("ROS_DISTRO", distro)
    Path("a.glb").write_bytes(glb(*gltf()))
    text = urdf(link("a", '<mesh filename="a.glb"/>'))
    for y_up, is_turned in ((None, turned), (True, True), (False, False)):
        size = Robot.load(text, y_up=y_up).elements["a"][0].mesh.size
        np.testing.assert_allclose(size, SIZE[[0, 2, 1]] if is_turned else SIZE, atol=1e-7)
    np.testing.assert_allclose(Mesh.load("a.glb").size, SIZE[[0, 2, 1]], atol=1e-7)


@pytest.mark.parametrize("error", ["ImportError", "TypeError", "AttributeError"])
def test_a_broken_trimesh_is_blamed_and_only_gltf_needs_it(monkeypatch, tmp_path, error):
    Path("trimesh.py").write_text(f"raise {error}('built for another NumPy')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "trimesh", raising=False)
    for action in (lambda: load("a.glb", glb(*gltf())), lambda: Mesh.box(1).subdivided(0.5)):
        with pytest.raises(
            VertexRayError, match=r"needs trimesh.*another NumPy.*install"
        ) as caught:
            action()
        assert "export" not in str(caught.value)
    for name in ("quads_and_triangles.ply", "interleaved.dae"):
        assert_is_the_box(load(name, (FILES / name).read_bytes()))
