"""The method `complete` and `distance`, on one pair of meshes."""

import numpy as np
import pytest
from support import HERE, UTM, at, blob, box, joined, random_pose, ring, split

from vertex_ray_collision import Mesh, RayKind, check_pair, distance
from vertex_ray_collision.geometry.poses import apply
from vertex_ray_collision.kernel import _native

pytestmark = pytest.mark.usefixtures("instruction_set")
CUBE, SMALL = Mesh.box(1), Mesh.box(0.1)


def test_crossing_bars_collide_though_inward_misses_them():
    placed = Mesh.box((2, 0.1, 0.1)), HERE, Mesh.box((0.1, 2, 0.1)), at(0.3, 0.3, 0.09)
    assert not check_pair(*placed, "inward")
    assert set(check_pair(*placed).hits.kinds) == {RayKind.EDGE}


def test_a_peg_in_a_ring_is_clear_though_inward_reports_it():
    placed = ring(), HERE, Mesh.cylinder(0.3, 2), HERE
    assert check_pair(*placed, "inward")
    assert not check_pair(*placed)
    assert len(check_pair(*placed).hits) == 0


def test_inward_rays_stay_in_their_own_material():
    hits = check_pair(ring(), HERE, Mesh.cylinder(0.3, 2), at(0.6)).hits
    cast = hits.from_a & (hits.kinds == RayKind.VERTEX)
    assert cast.any()
    from_axis = np.linalg.norm(hits.points[cast, :2], axis=1)
    assert np.hypot(from_axis - 1, hits.points[cast, 2]).max() <= 0.2 + 1e-9


def dented():
    vertices, faces = box(1)
    vertices[-1] = 0.15
    return Mesh(vertices, faces)


@pytest.mark.parametrize("outer", [CUBE, dented()])
def test_a_body_inside_another_collides_in_either_order(outer):
    inner = at(-0.25, -0.25, -0.25)
    for placed in ((SMALL, inner, outer, HERE), (outer, HERE, SMALL, inner)):
        assert RayKind.CONTAINMENT in check_pair(*placed).hits.kinds
        assert distance(*placed).distance == 0


def test_a_body_in_a_dent_is_clear():
    assert not check_pair(dented(), HERE, SMALL, at(0.42, 0.42, 0.42))


def test_one_part_inside_is_enough():
    assert check_pair(joined(box(0.1, (3, 0, 0)), box(0.1)), HERE, CUBE, HERE)


@pytest.mark.parametrize("offset", [(1, 0, 0), (1, 1, 0), (1, 1, 1), (0, 0, 0)])
@pytest.mark.parametrize("origin", [(0, 0, 0), UTM])
def test_touching_collides_and_a_tenth_of_a_millimetre_is_clear(offset, origin):
    base = at(*origin)
    assert check_pair(CUBE, base, CUBE, base @ at(*offset))
    if any(offset):
        apart = (
            CUBE,
            base,
            CUBE,
            base @ at(*(offset + 1e-4 * np.array(offset) / np.linalg.norm(offset))),
        )
        assert not check_pair(*apart)
        assert distance(*apart).distance == pytest.approx(1e-4, abs=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_the_precision_band_holds_for_large_turned_bodies_far_away(seed):
    random = np.random.default_rng(seed)
    large, base = Mesh.box(10), at(*UTM) @ random_pose(random)
    y, z, roll = random.uniform(-4, 4, 3)
    assert check_pair(large, base, large, base @ at(10, y, z, (roll, 0, 0)))
    assert not check_pair(large, base, large, base @ at(10 + 1.01e-5, y, z, (roll, 0, 0)))


def test_vertices_may_be_map_coordinates():
    building = Mesh(*box(10, UTM))
    assert check_pair(building, HERE, CUBE, at(*UTM) @ at(5.5))
    assert distance(building, HERE, CUBE, at(*UTM) @ at(5.5001)).distance == pytest.approx(
        1e-4, abs=1e-8
    )


@pytest.mark.parametrize("method", ["complete", "inward", "outward"])
def test_degenerate_faces_give_no_nan(method):
    points = [[2, 0, 0], [2, 0, 0], [2, 0, 0], [2, 1, 0], [2, 2, 0], [2, 3, 0]]
    mesh = Mesh(points, [[0, 1, 2], [3, 4, 5]])
    assert not check_pair(mesh, HERE, CUBE, HERE, method)
    apart = distance(mesh, HERE, CUBE, HERE)
    assert apart.distance == pytest.approx(1.5)
    np.testing.assert_allclose(apart.points, [[2, 0, 0], [0.5, 0, 0]], atol=1e-12)
    assert check_pair(mesh, at(-2, -2.5), SMALL, HERE)


def test_coplanar_sheets_collide_only_where_they_overlap():
    sheet = Mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    speck = Mesh(sheet.vertices * 0.1, sheet.faces)
    assert len(check_pair(sheet, HERE, speck, at(0.2, 0.2)).hits) > 0
    assert distance(sheet, HERE, speck, at(0.6, 0.6)).distance == pytest.approx(0.2 / 2**0.5)


@pytest.mark.parametrize("seed", range(12))
def test_the_verdict_survives_all_that_keeps_the_geometry(seed):
    random = np.random.default_rng(seed)
    a, b = blob(random), [blob(random), SMALL, ring(0.3, 0.05)][seed % 3]
    order = random.permutation(len(a.faces))
    flipped = np.where(random.random((len(a.faces), 1)) < 0.5, a.faces, a.faces[:, ::-1])
    twins = [Mesh(a.vertices, flipped[order]), Mesh(*split(a, random.random(len(a.faces)) < 0.5))]
    verdicts = set()
    for spread in np.linspace(0.01, 0.6, 25):
        pose_a, pose_b, both = (
            random_pose(random, spread),
            random_pose(random, spread),
            random_pose(random, 1e4),
        )
        verdict = check_pair(a, pose_a, b, pose_b).colliding
        verdicts.add(verdict)
        assert check_pair(b, pose_b, a, pose_a).colliding == verdict
        assert check_pair(a, both @ pose_a, b, both @ pose_b).colliding == verdict
        assert (
            check_pair(a, pose_a, b, pose_b, "complete", "origin", 0.01, 5, False).colliding
            == verdict
        )
        assert [check_pair(twin, pose_a, b, pose_b).colliding for twin in twins] == [verdict] * 2
        assert (distance(a, pose_a, b, pose_b).distance == 0) == verdict
    assert verdicts == {True, False}


@pytest.mark.parametrize("instruction_set", ["avx2"], indirect=True)
def test_the_instruction_sets_agree(instruction_set):
    random = np.random.default_rng(0)
    a, b = blob(random), blob(random)
    cases = [(a, random_pose(random, 0.3), b, random_pose(random, 0.3)) for _ in range(100)]
    answers = []
    for name in (instruction_set, "portable"):
        _native.use_instruction_set(name)
        answers.append([(distance(*case).distance, len(check_pair(*case).hits)) for case in cases])
    np.testing.assert_allclose(*answers, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_the_tree_finds_the_nearest_of_all_triangles(seed):
    random = np.random.default_rng(seed)
    corners = (
        random.normal(size=(60, 1, 3))
        + random.normal(size=(60, 3, 3)) * random.random((60, 1, 1)) ** 3
    )
    soup, pose = Mesh(corners.reshape(-1, 3), np.arange(180).reshape(-1, 3)), random_pose(random)
    one_by_one = min(distance(Mesh(c, [[0, 1, 2]]), HERE, SMALL, pose).distance for c in corners)
    nearest = distance(soup, HERE, SMALL, pose)
    assert nearest.distance == pytest.approx(one_by_one, abs=1e-12)
    assert np.linalg.norm(np.diff(nearest.points, axis=0)) == pytest.approx(nearest.distance)
    assert np.abs(apply(np.linalg.inv(pose), nearest.points[1])).max() == pytest.approx(0.05)


def test_a_limit_caps_the_distance():
    assert distance(CUBE, HERE, CUBE, at(1.5), limit=0.6).distance == pytest.approx(0.5)
    capped = distance(CUBE, HERE, CUBE, at(1.5), limit=0.4)
    assert (capped.distance, capped.names, capped.points) == (0.4, None, None)
    assert distance(CUBE, HERE, CUBE, at(1e6)).distance == pytest.approx(1e6 - 1)
