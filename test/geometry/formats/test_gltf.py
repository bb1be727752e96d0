"""glTF and GLB in the layouts that the specification allows."""

import base64
import json
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from support import link, urdf, written
from support.mesh_files import (
    CORNERS,
    FILES,
    HALF,
    SIZE,
    STRIPS,
    TRIANGLES,
    assert_is_the_box,
    exported,
    load,
)

from vertex_ray_collision import Mesh, Robot, VertexRayError
from vertex_ray_collision.geometry import poses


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


def gltf_with(change):
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(trimesh.creation.box(2 * HALF)))
    header = json.loads(files.pop("model.gltf"))
    for name, content in files.items():
        written(name, content)
    header["nodes"], header["scenes"] = [{"mesh": 0}], [{"nodes": [0]}]
    change(header)
    return written("box.gltf", json.dumps(header))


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


def test_gltf_is_turned_to_z_up_unless_told_not_to():
    path = exported("glb")
    np.testing.assert_allclose(Mesh.load(path).size, [0.1, 0.4, 0.2], atol=1e-7)
    np.testing.assert_allclose(Mesh.load(path, y_up=False).size, [0.1, 0.2, 0.4], atol=1e-7)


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


@pytest.mark.parametrize("name", ["a.gltf", "a.glb"])
def test_a_rewritten_buffer_gives_the_new_geometry(name):
    first = load(name, json.dumps(gltf()[0]))
    assert Mesh.load(name, y_up=False) is first
    gltf(scale=2)
    np.testing.assert_allclose(Mesh.load(name, y_up=False).size, 2 * SIZE, atol=1e-7)
    Path("a.bin").unlink()
    with pytest.raises(VertexRayError, match=r"a\.bin does not exist"):
        Mesh.load(name, y_up=False)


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
