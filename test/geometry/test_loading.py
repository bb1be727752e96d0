"""Loading a mesh of any format: addresses, scale, the cache, limits and damage."""

import json
import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import trimesh
from support import BOX_STL, HERE, at, mutated, written
from support.mesh_files import (
    MESHES,
    exported,
)

from vertex_ray_collision import Mesh, VertexRayError, VertexRayWarning, check_pair, limits
from vertex_ray_collision.geometry import formats
from vertex_ray_collision.geometry.formats import isolated

EXPECTED = json.loads((MESHES / "expected.json").read_text())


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


def test_a_mirrored_mesh_has_mirrored_bounds_and_is_still_solid():
    mesh = Mesh.load(MESHES / "instanced.dae", scale=(1, -1, 1))
    np.testing.assert_allclose(mesh.bounds, [[-0.05, -1.1, -0.2], [1.05, 0.1, 0.2]], atol=1e-7)
    assert check_pair(mesh, HERE, Mesh.box(0.02), at(0, -1))
    assert not check_pair(mesh, HERE, Mesh.box(0.02), at(0, 1))


def test_millimetres_get_a_warning():
    with pytest.warns(VertexRayWarning, match="millimetres"):
        Mesh.load(BOX_STL, scale=1000)


def test_a_file_is_read_once_while_in_use_and_again_when_changed():
    path = written("a.stl", BOX_STL.read_bytes())
    first = Mesh.load(path)
    assert Mesh.load(f"file://{path.absolute()}") is first
    np.testing.assert_allclose(Mesh.load(path, 2).bounds, 2 * first.bounds)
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
        written("a.sldprt", "x"): "unknown mesh format",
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
