"""The depth of an overlap, and the way out of it."""

import numpy as np
import pytest
from support import UTM, at, blob, box, cube, joined, link, random_pose, ring, urdf
from support.cells import PART, gantry, thin_bin, two_obstacles

from vertex_ray_collision import Cloud, Mesh, Robot, Scene

CUBE = Mesh.box(1)
SHEET = Mesh([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], [[0, 1, 2], [0, 2, 3]])


def two(a, b, pose_b, pose_a=None):
    return two_obstacles(a, pose_a, b, pose_b)


def way_out(scene, q=None):
    near = scene.distances(q, limit=10)
    gap = near.points[0, 1] - near.points[0, 0]
    np.testing.assert_allclose(gap, near.distances[0] * near.normals[0], atol=1e-8)
    return near.distances[0], near.normals[0]


@pytest.mark.parametrize("apart", [1.5, 1 + 5e-7, 1, 1 - 5e-7, 0.9, 0.5])
@pytest.mark.parametrize("place", [(0, 0, 0), UTM])
def test_unit_cubes(apart, place, instruction_set):
    distance, normal = way_out(two(CUBE, CUBE, at(*place) @ at(apart), at(*place)))
    assert distance == pytest.approx(apart - 1, abs=1e-9)
    np.testing.assert_allclose(normal, [1, 0, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("a", "b", "pose", "depth", "axis"),
    [
        (CUBE, Mesh.box(0.1), at(0.1), 0.45, 0),
        (Mesh.box(0.1), CUBE, at(y=0.2), 0.35, 1),
        (SHEET, CUBE, at(z=0.3), 0.2, 2),
        (SHEET, SHEET, at(0.3), 0, 2),
        (SHEET, SHEET, at(z=0.9, rpy=(np.pi / 2, 0, 0)), 0.1, 2),
        (Mesh(*box(1), solid=False), Mesh.box(0.1), at(-0.46), 0.01, 0),
        (joined(box(2), box(1, inside_out=True)), Mesh.box(0.1), at(-0.6), 0.15, 0),
    ],
    ids=["inside", "around", "sheet", "coplanar", "crossed sheets", "room", "cavity"],
)
def test_containment_and_open_surfaces(a, b, pose, depth, axis):
    distance, normal = way_out(two(a, b, pose))
    assert distance == pytest.approx(-depth, abs=1e-7)
    assert (normal if depth else abs(normal))[axis] == pytest.approx(1)


def test_a_body_on_top_of_itself():
    assert way_out(two(CUBE, CUBE, at()))[0] == pytest.approx(-1)
    assert way_out(two(ring(), ring(), at()))[0] == pytest.approx(-0.4, rel=0.05)


@pytest.mark.parametrize("fine", [False, True])
@pytest.mark.parametrize("into", [(0, 0, 1), (1, 0, 0), (0.6, 0, 1), (1, 0.1, 0.5)])
def test_a_part_pushed_into_a_thin_bin_comes_back_the_way_it_went(into, fine):
    tub, part = thin_bin(), PART
    if fine:
        tub, part = tub.subdivided(0.01), part.subdivided(0.005)
    scene, touching = gantry(tub, part=part), np.where(into, (0.08, 0.08, 0), (0.013, 0.02, 0.05))
    for depth in np.linspace(0.0002, 0.005, 13):
        push = np.multiply(into, (1, 1, -1)) * depth
        distance, normal = way_out(scene, [*(touching + push), 0])
        np.testing.assert_allclose(-distance * normal, push, atol=1e-6)


def test_the_depth_of_a_tilting_part_is_that_of_its_lowest_edge():
    scene = gantry(thin_bin().subdivided(0.02), part=PART.subdivided(0.01))
    for tilt in np.linspace(-0.3, 0.3, 31):
        lowest = 0.02 * (np.cos(tilt) + abs(np.sin(tilt))) - 0.02
        distance, normal = way_out(scene, [tilt / 10, 0, -0.001, tilt])
        assert (distance, normal[2]) == pytest.approx((-0.001 - lowest, -1))


def test_all_elements_of_a_link_must_get_out():
    """Either finger alone would be out after 1 mm, but that drives the other in."""
    hand = link("hand", (cube(0.02), "0.029 0 0"), (cube(0.02), "-0.029 0 0"))
    scene = Scene(Robot.load(urdf(hand)))
    scene.add("part", PART, at(z=0.025))
    distance, normal = way_out(scene)
    assert (distance, normal[2]) == pytest.approx((-0.005, 1))


@pytest.mark.parametrize("kind", ["blobs", "cloud", "points", "clouds"])
def test_the_depth_parts_random_bodies_and_no_shift_near_it_is_shorter(kind, instruction_set):
    random, overlapping = np.random.default_rng(3), 0
    for _ in range(20):
        a, b = blob(random), ring(0.4, 0.05)
        if kind != "blobs":
            b = Cloud(b.vertices, 0 if kind == "points" else 0.03)
        if kind == "clouds":
            a = Cloud(a.vertices, 0.02)
        pose = random_pose(random, 0.25)
        scene = two(a, b, pose)
        distance, normal = way_out(scene)
        if distance >= 0:
            continue
        overlapping += 1
        scene.set_pose("b", at(*(normal * -distance)) @ pose)
        assert way_out(scene)[0] == pytest.approx(0, abs=1e-7)
        for nudge in random.normal(size=(10, 3)) * 1e-3:
            way = (normal + nudge) / np.linalg.norm(normal + nudge)
            scene.set_pose("b", at(*(way * -distance * (1 - 1e-4))) @ pose)
            assert scene.check()
    assert overlapping >= 8


def test_a_triangle_without_area_counts_as_its_edge():
    needle = Mesh([[0, 0, 0], [1, 0, 0], [0.5, 0, 0]], [[0, 1, 2]])
    distance, normal = way_out(two(ring(0.5, 0.25), needle, at(z=-0.2)))
    assert (distance, normal[2]) == pytest.approx((-0.05, -1), abs=0.01)


def test_a_ball_on_the_diagonal_of_a_vast_floor():
    random, floor = np.random.default_rng(0), Mesh.box((1000, 1000, 1))
    for _ in range(50):
        place, pose = random_pose(random, 100), at(random.normal() * 1e-6, 0, 0.6)
        scene = two(floor, Cloud([[0, 0, 0]], 0.25), place @ pose, place)
        assert way_out(scene)[0] == pytest.approx(-0.15, abs=1e-6)


def test_a_ball_in_a_face_and_deep_inside():
    for x in (0.52, 0.5, 0.3):
        distance, normal = way_out(two(CUBE, Cloud([[x, 0.1, 0], [3, 0, 0]], 0.05), at()))
        assert (distance, normal[0]) == pytest.approx((x - 0.55, 1))
    assert len(two(CUBE, Cloud(np.empty((0, 3))), at()).distances()) == 0


def test_convex_depths_are_coals(robots, instruction_set):
    pytest.importorskip("coal")
    from benchmarks import depth_accuracy as accuracy

    ours, theirs = accuracy.measure_convex(200, seed=len(instruction_set)).T
    assert (np.abs(ours - theirs) <= np.maximum(0.01 * theirs, 1e-4)).all()


def test_the_depth_parts_real_links_by_coals_judgement(robots, instruction_set):
    pytest.importorskip("coal")
    from benchmarks import depth_accuracy as accuracy

    depths, parted, dense = accuracy.measure_concave(200, 10, 100, len(instruction_set)).T
    assert parted.all()
    assert (depths[:10] < 1.1 * dense[:10]).all()


def test_going_a_little_beyond_the_depth_stays_out_in_the_tip_of_a_wedge():
    """The least shift is under the overhang, and going on the same way would run into it."""
    scene = Scene(Robot.load(urdf(link("tool", cube(0.02)))))
    roof = Mesh.box((2, 2, 0.5))
    roof = (
        (roof.vertices - (0, 0, -0.25)) @ at(rpy=(0, -0.5, 0))[:3, :3].T + (0, 0, 0.03),
        roof.faces,
    )
    scene.add("wedge", joined(box((2, 2, 0.5), (0, 0, -0.23)), roof))
    distance, normal = way_out(scene)
    assert -0.1 < distance < -0.03
    for beyond in (1e-5, 1e-4):
        scene.set_pose("wedge", at(*(normal * (beyond - distance))))
        assert not scene.check()
