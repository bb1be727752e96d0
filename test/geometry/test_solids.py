"""Which meshes are solid, and what is inside them."""

import itertools

import numpy as np
import pytest
from support import HERE, at, blob, box, joined, split

from vertex_ray_collision import Mesh, check_pair, distance

PROBE = Mesh.box(0.02)
VERTICES, FACES = box(1)


def holds(mesh, *point):
    return check_pair(mesh, HERE, PROBE, at(*point)).colliding


def soup(jitter):
    corners = VERTICES[FACES].reshape(-1, 3)
    noise = np.random.default_rng(0).normal(size=corners.shape) * jitter
    return corners + noise, np.arange(36).reshape(-1, 3)


def scrambled(vertices, faces, seed=0):
    keep = np.random.default_rng(seed).random((len(faces), 1)) < 0.5
    return vertices, np.where(keep, faces, faces[:, ::-1])


def turned(vertices, faces):
    """The same cube with other diagonals."""
    return vertices[:, [0, 2, 1]] * [1, -1, 1], faces


SOLIDS = {
    "inside out": [box(1, inside_out=True)],
    "wound at random": [scrambled(VERTICES, FACES)],
    "double-sided": [box(1), box(1, inside_out=True)],
    "every face twice": [box(1), box(1)],
    "one side double-sided": [box(1), (VERTICES, FACES[-2:, ::-1])],
    "a triangle short": [(VERTICES, FACES[1:])],
    "three triangles short": [(VERTICES, np.delete(FACES, [0, 4, 9], axis=0))],
    "short and wound at random": [scrambled(VERTICES, FACES[1:])],
    "cracked everywhere": [soup(1e-6)],
    "T-junctions, wound at random": [scrambled(*split(Mesh.box(1), np.arange(12) % 2 == 0))],
    "overlapping shells": [box(1), box(1, (0.3, 0.1, 0.1))],
    "overlapping, one inside out": [box(1), box(1, (0.3, 0.1, 0.1), inside_out=True)],
    "a shell in a shell, wound alike": [box(1), box(0.7)],
    "sharing a face": [box(1), box(1, (1, 0, 0))],
    "sharing a face, one inside out": [box(1), box(1, (1, 0, 0), inside_out=True)],
    "sharing a face cut otherwise": [box(1), turned(*box(1, (1, 0, 0)))],
    "the same, wound at random": [scrambled(*box(1)), scrambled(*turned(*box(1, (1, 0, 0))), 1)],
    "sharing one wall": [box(1), (box(1, (1, 0, 0))[0], FACES[2:])],
    "sharing an edge": [box(1), box(1, (1, 1, 0))],
    "with a fin": [box(1), (np.vstack([VERTICES[-2:], [[3, 3, 0]]]), np.array([[0, 1, 2]]))],
    "voxels": [box(1, place) for place in itertools.product((-1, 0, 1), (-1, 0, 1), (-1, 0))],
}


@pytest.mark.parametrize("name", SOLIDS)
def test_a_closed_mesh_is_a_solid(name, instruction_set):
    mesh = joined(*SOLIDS[name])
    assert mesh.is_solid
    for point in np.random.default_rng(0).uniform(-0.3, 0.3, (20, 3)):
        assert holds(mesh, *point)
    assert not holds(mesh, -0.4, -0.4, 0.55)


@pytest.mark.parametrize("inside_out", [False, True])
def test_a_shell_wound_against_the_one_around_it_is_a_cavity(inside_out):
    hollow = [box(1, inside_out=inside_out), box(0.6, inside_out=not inside_out)]
    assert distance(joined(*hollow), HERE, PROBE, HERE).distance == pytest.approx(0.29)
    assert holds(joined(*hollow), 0.4, 0, 0)
    with_island = joined(*hollow, box(0.2, inside_out=inside_out))
    assert holds(with_island, 0, 0, 0)
    assert not holds(with_island, 0.2, 0, 0)


def test_a_room_built_of_voxels_is_empty():
    walls = [box(1, place) for place in itertools.product((-1, 0, 1), repeat=3) if any(place)]
    assert not holds(joined(*walls), 0, 0, 0)
    assert holds(joined(*walls), 1, 0, 0)


@pytest.mark.parametrize("depth", [0.2, 1, 10])
def test_an_open_topped_bin_is_a_surface(depth):
    vertices, faces = box((1, 1, depth))
    for bin_ in (Mesh(vertices, faces[:-2]), Mesh(vertices, faces[:-2]).subdivided(0.7)):
        assert not bin_.is_solid
        assert distance(bin_, HERE, PROBE, HERE).distance == pytest.approx(min(depth, 1) / 2 - 0.01)


@pytest.mark.parametrize("wall_twice", [False, True])
@pytest.mark.parametrize("cells", [2, 3])
def test_a_bin_with_dividers_is_a_surface(cells, wall_twice):
    others = [(box(1, (x, 0, 0))[0], FACES[0 if wall_twice else 2 : -2]) for x in range(1, cells)]
    crate = joined((VERTICES, FACES[:-2]), *others)
    assert not crate.is_solid
    assert distance(crate, HERE, PROBE, at(1, 0, 0.3)).distance == pytest.approx(0.49)


def test_sheets_and_tubes_are_surfaces():
    sphere = Mesh.sphere(1)
    bowl = sphere.faces[sphere.vertices[sphere.faces, 2].max(axis=1) < 0.2]
    both_sides = np.vstack([FACES[:2], FACES[:2, ::-1]])
    for mesh in (
        *(Mesh(VERTICES, f) for f in (FACES[:2], FACES[:8], both_sides)),
        Mesh(sphere.vertices, bowl),
    ):
        assert not mesh.is_solid


def test_solidity_can_be_forced():
    assert not holds(Mesh(VERTICES, FACES, solid=False), 0, 0, 0)
    assert holds(Mesh(VERTICES, FACES, solid=False), 0.5, 0, 0)
    assert holds(Mesh(VERTICES, FACES[:-2], solid=True), 0, 0, 0.3)


def test_a_bin_beside_a_solid_stays_open():
    mesh = joined((VERTICES, FACES[:-2]), box(1, (3, 0, 0)))
    assert holds(mesh, 3, 0, 0)
    assert not holds(mesh, 0, 0, 0)


def test_a_body_reaching_in_through_a_missing_triangle_collides():
    through = VERTICES[FACES[0]].mean(axis=0)
    assert check_pair(Mesh(VERTICES, FACES[1:]), HERE, Mesh.box((0.4, 0.02, 0.02)), at(*through))


@pytest.mark.parametrize("seed", range(6))
def test_containment_matches_the_winding_number(seed, instruction_set):
    pytest.importorskip("coal")
    from benchmarks.pair_accuracy import winding_number

    random = np.random.default_rng(seed)
    whole, speck = blob(random), Mesh.box(1e-5)
    flawed = Mesh(*scrambled(whole.vertices, whole.faces[random.random(len(whole.faces)) > 0.005]))
    for point in random.uniform(*whole.bounds, (60, 3)):
        inside = abs(winding_number(whole, point)) > 0.5
        assert check_pair(whole, HERE, speck, at(*point)).colliding == inside
        assert check_pair(flawed, HERE, speck, at(*point)).colliding == inside
