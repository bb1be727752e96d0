import json
import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import trimesh
from support import BOX_STL, CASES, HERE, at, mutated

from vertex_ray_collision import Mesh, VertexRayError, VertexRayWarning, check_pair, limits
from vertex_ray_collision.geometry import formats
from vertex_ray_collision.geometry.formats import isolated

MESHES = CASES / "meshes"
EXPECTED = json.loads((MESHES / "expected.json").read_text())
DAE = (MESHES / "instanced.dae").read_text()
HALF = np.array([0.05, 0.1, 0.2])


def written(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name).absolute()


def exported(suffix, **options):
    return written(
        f"box.{suffix}", trimesh.creation.box(2 * HALF).export(file_type=suffix, **options)
    )


def gltf_with(change):
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(trimesh.creation.box(2 * HALF)))
    header = json.loads(files.pop("model.gltf"))
    for name, content in files.items():
        written(name, content)
    header["nodes"], header["scenes"] = [{"mesh": 0}], [{"nodes": [0]}]
    change(header)
    return written("box.gltf", json.dumps(header))


@pytest.mark.parametrize("name", EXPECTED)
def test_files_as_tools_save_them(name):
    if "error" in EXPECTED[name]:
        with pytest.raises(VertexRayError, match=f"{name}.*{EXPECTED[name]['error']}"):
            Mesh.load(MESHES / name)
        return
    mesh = Mesh.load(MESHES / name)
    assert len(mesh.faces) == EXPECTED[name]["triangles"]
    assert mesh.is_solid
    np.testing.assert_allclose(mesh.bounds, EXPECTED[name]["bounds"], atol=1e-7)


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_ply(encoding):
    path = exported("ply", encoding=encoding)
    np.testing.assert_allclose(Mesh.load(path).bounds, [-HALF, HALF], atol=1e-7)
    with pytest.raises(VertexRayError):
        Mesh.load(written("short.ply", path.read_bytes()[:-30]))


def test_ply_with_faces_of_mixed_sizes():
    header = "ply\nformat ascii 1.0\nelement vertex 5\n" + "".join(
        f"property float {a}\n" for a in "xyz"
    )
    header += "element face 5\nproperty list uchar int vertex_indices\nend_header\n"
    body = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n0.5 0.5 1\n4 3 2 1 0\n3 0 1 4\n3 1 2 4\n3 2 3 4\n3 3 0 4\n"
    pyramid = Mesh.load(written("pyramid.ply", header + body))
    assert (len(pyramid.faces), pyramid.is_solid) == (6, True)


def test_gltf_is_turned_to_z_up_unless_told_not_to():
    path = exported("glb")
    np.testing.assert_allclose(Mesh.load(path).size, [0.1, 0.4, 0.2], atol=1e-7)
    np.testing.assert_allclose(Mesh.load(path, y_up=False).size, [0.1, 0.2, 0.4], atol=1e-7)


def test_gltf_instances_and_node_transforms_apply_and_textures_do_not_matter():
    def change(header):
        header["nodes"] = [
            {"name": "world", "translation": [0, 1, 0], "children": [1, 2]},
            {"mesh": 0},
            {"mesh": 0, "translation": [0, 0, 2], "scale": [-2, 1, 1]},
            {"mesh": 0, "translation": [9, 9, 9]},  # in no scene
        ]
        header["images"] = [{"uri": "absent.png"}]

    mesh = Mesh.load(gltf_with(change))
    assert len(mesh.faces) == 24
    np.testing.assert_allclose(mesh.bounds, [[-0.1, -2.2, 0.9], [0.1, 0.2, 1.1]], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda h: h.update(extensionsRequired=["KHR_draco_mesh_compression"]), "draco"),
        (lambda h: h["nodes"][0].update(children=[0]), "tree"),
        (lambda h: h["buffers"][0].update(uri="absent.bin"), "absent.bin"),
        (lambda h: h["buffers"][0].update(uri="http://localhost/a.bin"), "use a path"),
        (lambda h: h["meshes"][0]["primitives"][0].update(mode=6), "fans"),
    ],
)
def test_gltf_that_would_lose_geometry_is_refused(change, words):
    with pytest.raises(VertexRayError, match=words):
        Mesh.load(gltf_with(change))


def test_collada_needs_no_materials_and_applies_nested_transforms():
    material = '<instance_material symbol="m" target="#absent"/>'
    bound = f"<bind_material><technique_common>{material}</technique_common></bind_material>"
    text = DAE.replace(
        '<instance_geometry url="#g"/>', f'<instance_geometry url="#g">{bound}</instance_geometry>'
    )
    text = text.replace(
        '<node id="n0">',
        '<node id="top"><rotate>0 0 1 90</rotate><scale>2 1 1</scale><node id="n0">',
    )
    mesh = Mesh.load(written("a.dae", text.replace("</visual_scene>", "</node></visual_scene>")))
    np.testing.assert_allclose(mesh.bounds, [[-1.1, -0.1, -0.2], [0.1, 2.1, 0.2]], atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<translate>1 0 0</translate>", '<instance_node url="#n1"/>', "contain themselves"),
        ('url="#g"', 'url="#absent"', "absent"),
        (">-0.05 ", ">nan ", "finite"),
        (" 1 7 3</p>", "</p>", "fewer triangles"),
        ("<COLLADA", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA', "entities"),
    ],
)
def test_collada_that_would_lose_geometry_is_refused(old, new, words):
    with pytest.raises(VertexRayError, match=words):
        Mesh.load(written("a.dae", DAE.replace(old, new)))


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


def test_an_ascii_stl_that_is_cut_short_or_damaged_is_refused():
    text = (MESHES / "ascii_two_solids.stl").read_text()
    for broken in (
        text[:-200],
        text[: text.rindex("endsolid")],
        text.replace("vertex", "vortex", 1),
    ):
        with pytest.raises(VertexRayError, match="damaged or ends early"):
            Mesh.load(written("a.stl", broken))


def test_a_mirrored_mesh_has_mirrored_bounds_and_is_still_solid():
    mesh = Mesh.load(MESHES / "instanced.dae", scale=(1, -1, 1))
    np.testing.assert_allclose(mesh.bounds, [[-0.05, -1.1, -0.2], [1.05, 0.1, 0.2]], atol=1e-7)
    assert check_pair(mesh, HERE, Mesh.box(0.02), at(0, -1))
    assert not check_pair(mesh, HERE, Mesh.box(0.02), at(0, 1))


def test_millimetres_get_a_warning():
    with pytest.warns(VertexRayWarning, match="millimetres"):
        Mesh.load(BOX_STL, scale=1000)


def test_a_file_is_read_once_while_in_use_and_again_when_changed(monkeypatch):
    reads, read_bytes = [], formats.read_bytes
    monkeypatch.setattr(formats, "read_bytes", lambda *a: reads.append(a) or read_bytes(*a))
    path = written("a.stl", BOX_STL.read_bytes())
    first = Mesh.load(path)
    assert Mesh.load(f"file://{path}") is first
    np.testing.assert_allclose(Mesh.load(path, 2).bounds, 2 * first.bounds)
    assert len(reads) == 1
    shutil.copy(MESHES / "ascii_two_solids.stl", path)
    assert len(Mesh.load(path).faces) == 24


def test_packages_resolve_by_the_ament_index_and_then_by_package_paths(monkeypatch, tmp_path):
    address = "package://cell/my%20box.stl"
    written("ws/src/repo/folder/my box.stl", (MESHES / "ascii_two_solids.stl").read_bytes())
    written("ws/src/repo/folder/package.xml", "<package><name>cell</name></package>")
    with pytest.raises(VertexRayError, match=r"package 'cell' was not found.*package_paths"):
        Mesh.load(address)
    for folder in ("ws", "ws/src/repo/folder"):
        assert len(Mesh.load(address, package_paths=[folder]).faces) == 24
    written("install/share/cell/my box.stl", BOX_STL.read_bytes())
    written("install/share/ament_index/resource_index/packages/cell", "")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert len(Mesh.load(address, package_paths="ws").faces) == 12


def test_only_regular_local_files_within_the_limits_are_opened():
    os.mkfifo("pipe.stl")
    os.mkdir("folder.stl")
    os.truncate(written("huge.stl", b""), limits.MESH_FILE_BYTES + 1)
    for resource, words in {
        "pipe.stl": "not a regular file",
        "folder.stl": "not a regular file",
        "huge.stl": "limit",
        "absent.stl": "does not exist",
        "http://localhost/a.stl": "use a path",
        written("a.step", "x"): "unknown mesh format",
        None: "expected a path",
    }.items():
        with pytest.raises(VertexRayError, match=words):
            Mesh.load(resource)


def test_a_child_process_reads_the_same():
    trimesh.creation.icosphere(5).export("ball.obj")
    for ours, theirs in zip(
        *(read(Path("ball.obj"), True) for read in (formats.read, isolated.read)), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(VertexRayError, match="line 1: cannot read"):
        isolated.read(written("bad.obj", "v 1 x\n" * 100_000), True)


@pytest.mark.parametrize(
    "name", ["binary.stl", "ascii_crlf.stl", "relative_indices.obj", "instanced.dae", "ply", "glb"]
)
def test_a_mutated_file_loads_or_is_refused(name):
    source, random = MESHES / name if "." in name else exported(name), np.random.default_rng(0)
    refused = 0
    for number in range(200):
        path = written(f"{number}{source.suffix}", mutated(source.read_bytes(), random))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                mesh = Mesh.load(path)
        except VertexRayError:
            refused += 1
        else:
            assert check_pair(mesh, HERE, Mesh.box(1), at(*mesh.vertices[0]))
    assert 0 < refused < 200
