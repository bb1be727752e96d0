"""trimesh's objects go wherever a Mesh goes, and its formats load."""

import numpy as np
import pytest
import trimesh
from support import HERE, SLIDER, at, names, written
from support.mesh_files import CORNERS, QUADS, SIZE, assert_is_the_box, spaced

from vertex_ray_collision import (
    Mesh,
    Robot,
    Scene,
    VertexRayError,
    VertexRayWarning,
    check_pair,
    distance,
)

OFF = "\n".join(["OFF", "8 6 0", *map(spaced, CORNERS), *(f"4 {spaced(q)}" for q in QUADS)])


def two_cubes(side=1.0):
    """One mesh twice: at the origin, and on a node that is 3 and then 2 sides along x."""
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box([side] * 3), geom_name="cube")
    scene.graph.update("cart", matrix=at(3 * side))
    scene.graph.update("far", "cart", matrix=at(2 * side), geometry="cube")
    return scene


def test_pairs():
    cube = trimesh.primitives.Box([1, 1, 1])
    assert check_pair(cube, HERE, Mesh.box(0.1), HERE)
    assert distance(Mesh.box(1), at(7), two_cubes(), HERE).distance == pytest.approx(1)


def test_a_scene_keeps_a_copy():
    scene, cube = Scene(Robot.load(SLIDER)), trimesh.creation.box([1, 1, 1])
    scene.add("it", cube)
    cube.apply_translation([9, 0, 0])
    assert names(scene.check()) == [("cube", "it")]
    scene.replace("it", cube)
    assert not scene.check()


def test_there_and_back():
    mesh = Mesh.cylinder(0.1, 0.3)
    theirs = mesh.to_trimesh()
    assert theirs.is_volume
    assert theirs.volume == pytest.approx(np.pi * 0.003, rel=0.01)
    np.testing.assert_array_equal(Mesh.from_trimesh(theirs).faces, mesh.faces)
    assert not Mesh.from_trimesh(theirs, solid=False).is_solid
    theirs.apply_scale(1000)
    assert mesh.size[2] == pytest.approx(0.3)
    with pytest.warns(VertexRayWarning, match="millimetres"):
        Mesh.from_trimesh(theirs)


def test_what_would_lose_geometry_is_refused():
    points = trimesh.PointCloud(CORNERS)
    for given, words in (
        (trimesh.Scene([trimesh.creation.box(), points]), "as a Cloud"),
        (points, "got PointCloud"),
        (trimesh.Scene(), "at least one triangle"),
        (trimesh.Trimesh(), "at least one triangle"),
    ):
        with pytest.raises(VertexRayError, match=words):
            Scene().add("it", given)


def test_3mf_is_in_millimetres_and_has_instances():
    mesh = Mesh.load(written("cubes.3mf", two_cubes(100).export(file_type="3mf")))
    np.testing.assert_allclose(mesh.size, [0.6, 0.1, 0.1])
    assert (len(mesh.faces), mesh.is_solid) == (24, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_off(encoding):
    text = OFF.replace("\n", " # OFF by one\r\n\r\n")
    assert_is_the_box(Mesh.load(written("box.off", text.encode(encoding))))
    np.testing.assert_allclose(Mesh.load("box.off", 2).size, 2 * SIZE)


@pytest.mark.parametrize("text", [OFF[:-2], OFF[:-10], OFF + "\n3 0 1 2"])
def test_an_off_file_is_never_loaded_in_part(text):
    with pytest.raises(VertexRayError, match="what its header promises"):
        Mesh.load(written("box.off", text))
