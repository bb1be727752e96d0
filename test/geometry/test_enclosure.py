"""What open parts enclose together is solid, and what has a wide way out is not."""

import itertools

import numpy as np
import pytest
from support import CASES, HERE, SLIDER, at, box, joined, plates, random_pose

from vertex_ray_collision import Mesh, Robot, Scene, check_pair, distance
from vertex_ray_collision.geometry.poses import apply

SPECK = Mesh.box(1e-5)
VERTICES, FACES = box(1)


def holds(mesh, *point):
    return check_pair(mesh, HERE, SPECK, at(*point)).colliding


def circle(radius, z, count):
    angles = np.arange(count) * 2 * np.pi / count
    return np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(count, z)]


def loft(*rings):
    """The wall through rings of as many points each."""
    index = np.arange(len(rings) * len(rings[0])).reshape(len(rings), -1)
    a, d = index[:-1], index[1:]
    b, c = np.roll(a, -1, 1), np.roll(d, -1, 1)
    return np.vstack(rings), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def lathe(count, *profile):
    """A (radius, z) profile turned about z. It faces outward where z rises."""
    return loft(*(circle(radius, z, count) for radius, z in profile))


def drum(wall=128, caps=200, radius=0.3, half=0.4):
    return [
        lathe(wall, (radius, -half), (radius, half)),
        lathe(caps, (0, -half), (radius, -half)),
        lathe(caps, (radius, half), (0, half)),
    ]


def bent_tube(radius, degrees, sides=24):
    """An open tube along an arc of radius 1, and points on its axis."""
    turns = [at(rpy=(0, angle, 0)) for angle in np.radians(np.linspace(0, degrees, 25))]
    rings = [apply(turn, circle(radius, 0, sides) + np.array([1, 0, 0])) for turn in turns]
    return loft(*rings), np.mean(rings, axis=1)


def moved(parts, pose, scale=1):
    return [(apply(pose, vertices * scale), faces) for vertices, faces in parts]


# Each holds the ball of radius 0.2 about the origin, and stays within 1.5 of it.
ENCLOSURES = {
    "two cubes, the first twice": [box(1), box(1), box(1, (-1, 0, 0))],
    "two cubes, the second twice": [box(1), box(1, (-1, 0, 0)), box(1, (-1, 0, 0))],
    "a drum of 128 and 200 segments": drum(),
    "a drum of 8 and 12 segments": drum(8, 12),
    "a drum of 7 and 64 segments": drum(7, 64),
    "a tube with discs set in": [drum(half=0.9)[0], *drum(radius=0.29)[1:]],
    "a tube through two plates": [drum(half=0.9)[0], *drum(caps=4, radius=0.8)[1:]],
    "a tube between two solids": [drum()[0], box(0.8, (0, 0, 0.79)), box(0.8, (0, 0, -0.801))],
    "two cups, one over the other": [
        lathe(32, (0, -0.4), (0.3, -0.4), (0.3, 0.1)),
        lathe(24, (0.31, -0.1), (0.31, 0.4), (0, 0.4)),
    ],
    "a bin under a loose lid": [(VERTICES, FACES[:-2]), (VERTICES * 1.01, FACES[-2:])],
    "three cups on one rim": [
        lathe(16, (0, -0.5), (0.4, -0.5), (0.4, 0.3)),
        lathe(16, (0.4, 0.3), (0.3, 0.6), (0, 0.6)),
        lathe(16, (0.4, 0.3), (0.6, 0.9)),
    ],
    "plates that cross": plates(1.4),
    "plates that fall short": plates(0.96),
    "a vase with a narrow neck": [
        lathe(32, (0, -0.4), (0.4, -0.4), (0.4, 0.4), (0.04, 0.4), (0.04, 0.7))
    ],
}


@pytest.mark.parametrize("name", ENCLOSURES)
def test_open_parts_enclose_a_solid_together(name, instruction_set):
    random = np.random.default_rng(0)
    for turn in range(4):
        pose = random_pose(random) if turn else HERE
        parts = [
            (v, f[:, ::-1] if turn and random.random() < 0.5 else f) for v, f in ENCLOSURES[name]
        ]
        mesh = joined(*moved(parts, pose))
        assert mesh.is_solid
        assert all(holds(mesh, *p) for p in apply(pose, random.uniform(-0.11, 0.11, (10, 3))))
        assert not holds(mesh, *apply(pose, np.array([0.7, 0.6, 0])))


@pytest.mark.parametrize("wall", [128, 16])
def test_a_drum_is_solid_up_to_its_wall_and_no_farther(wall):
    mesh, inner = joined(*drum(wall)), 0.3 * np.cos(np.pi / wall)
    for z in np.linspace(-0.39, 0.39, 7):
        assert all(holds(mesh, *point) for point in circle(inner - 1e-3, z, 11))
        assert not any(holds(mesh, *point) for point in circle(0.301, z, 11))


def test_the_thin_wall_of_a_pipe_is_solid_and_its_bore_is_not():
    pipe = joined(
        lathe(128, (0.3, -0.4), (0.3, 0.4)),
        lathe(96, (0.296, 0.4), (0.296, -0.4)),
        lathe(200, (0.296, -0.4), (0.3, -0.4)),
        lathe(200, (0.3, 0.4), (0.296, 0.4)),
    )
    assert all(holds(pipe, *point) for point in circle(0.298, 0.1, 23))
    assert not any(holds(pipe, *point) for point in circle(0.294, 0.1, 23))


def test_many_small_parts_are_judged_each_by_its_own_size():
    places = [np.array(place) for place in itertools.product(range(5), repeat=3)]
    kinds = [drum(24, 40), plates(1.1), [(VERTICES, FACES[:-2])], [lathe(12, (0.2, -2), (0.2, 2))]]
    parts = [moved(kinds[i % 4], at(*place), 0.03) for i, place in enumerate(places)]
    mesh = joined(*itertools.chain(*parts))
    assert [holds(mesh, *place) for place in places] == [i % 4 < 2 for i in range(len(places))]


def test_a_cavity_stays_empty_between_walls_that_do_not_match():
    inner = [(vertices, faces[:, ::-1]) for vertices, faces in drum(24, 40, 0.2, 0.3)]
    for outer in (drum(), [box(1)]):
        for cavity in (inner, [box(0.3, inside_out=True)]):
            mesh = joined(*outer, *cavity)
            assert not holds(mesh, 0, 0, 0.1)
            assert holds(mesh, 0.25, 0, 0)


@pytest.mark.parametrize("degrees", [45, 90, 135, 180, 330])
@pytest.mark.parametrize(("radius", "sides"), [(0.15, 24), (0.15, 4), (0.4, 12), (0.02, 8)])
def test_a_bent_tube_is_a_surface(degrees, radius, sides):
    tube, axis = bent_tube(radius, degrees, sides)
    assert not Mesh(*tube).is_solid
    beside_a_solid = joined(tube, box(0.1, (0, 1, 0)))
    assert not any(holds(beside_a_solid, *point) for point in axis)
    assert holds(Mesh(*tube, solid=True), *axis[12])


OPEN = {
    "a bin of plates that cross": plates(1.1)[:-1],
    "a jar": [lathe(32, (0, -0.4), (0.4, -0.4), (0.4, 0.4), (0.25, 0.5))],
    "a funnel": [lathe(32, *((0.3 * t, t - 0.7) for t in np.linspace(0, 1, 20)))],
    "a drum with one cap": drum()[:2],
    "two tubes end to end": [lathe(24, (0.2, -1), (0.2, 0.1)), lathe(32, (0.2, 0.1), (0.2, 1))],
}


@pytest.mark.parametrize("name", OPEN)
def test_parts_with_a_wide_way_out_are_a_surface(name):
    assert not joined(*OPEN[name]).is_solid
    assert not holds(joined(*OPEN[name], box(0.2, (1, 1, 0))), 0, 0, 0)


def test_a_bin_with_dividers_can_be_forced_solid():
    second = (VERTICES + np.array([1, 0, 0]), FACES[2:-2])
    crate = joined((VERTICES, FACES[:-2]), second, solid=True)
    assert holds(crate, 0, 0, 0.3)
    assert holds(crate, 1, 0, 0.3)


def test_a_gap_in_a_solid_stays_clear_beside_open_parts():
    fork = joined(box(1), box(1, (1.002, 0, 0)), *moved(drum(), at(3)))
    assert distance(fork, HERE, SPECK, at(0.501)).distance == pytest.approx(1e-3, abs=1e-5)


def test_a_motion_in_through_a_crack_collides():
    scene = Scene(Robot.load(SLIDER))
    # The crack along the edge at x = 1, y = 0 is 6 cm wide and lets the 2 cm cube through.
    pose = at(1 + np.sqrt(2), rpy=(0, 0, np.pi / 4))
    scene.add("crate", joined(*plates(0.96, 2)), pose)
    assert scene.is_colliding([2.4])
    assert not scene.check_motion([0], [0.9])
    assert scene.check_motion([0], [2.4])
    assert scene.check_motion([0], [1.3])


@pytest.mark.parametrize(
    ("name", "point"), [("cup_on_can.obj", (0, 0, 0.35)), ("doubled_shell.obj", (0.1, 0.15, 0.2))]
)
def test_files_after_vendors_meshes_are_solid(name, point):
    mesh = Mesh.load(CASES / "solids" / name)
    assert mesh.is_solid
    assert holds(mesh, *point)


@pytest.mark.filterwarnings("ignore:.*millimetres")
def test_real_links_are_solid_where_embree_and_a_flood_fill_find_them_so(robots):
    pytest.importorskip("embreex")
    from benchmarks import solid_accuracy as accuracy

    files = [
        "ur_description/meshes/ur10/collision/forearm.stl",
        "centauro_description/meshes/simple/ShoulderPitch.STL",
        "centauro_description/meshes/simple/lidar_mesh.stl",
        "romeo_description/meshes/V1/collision/LAnkleRoll.dae",
        "romeo_description/meshes/V1/collision/NeckPitch.dae",
        "talos_data/meshes/gripper/inner_double_collision.STL",
    ]
    others = sorted(robots.FOLDER.glob("*/meshes/**/collision/*.stl"))
    chosen = np.random.default_rng(0).choice(len(others), 12, replace=False)
    enclosed = 0
    for path in [robots.FOLDER / file for file in files] + [others[i] for i in chosen]:
        counts = accuracy.measure(Mesh.load(path), 300)
        assert counts["enclosed", False] == counts["outside", True] == 0, path
        enclosed += counts["enclosed", True]
    assert enclosed > 1000


@pytest.mark.parametrize(
    ("file", "point"),
    [
        ("alex_description/meshes/cycloidal_arm/LeftElbowPitchLink.obj", (8.3, 42.7, -47.5)),
        ("alex_description/meshes/cycloidal_arm/LeftGripperYawLink.obj", (-29.3, 31.5, -12.6)),
        ("romeo_description/meshes/V1/collision/LKneePitch.dae", (54.5, -18.6, -129.4)),
        ("romeo_description/meshes/V1/collision/LKneePitch.dae", (40.3, 0.6, -97.6)),
    ],
)
def test_narrow_spaces_in_real_links_are_enclosed(file, point, robots):
    """Embree finds no way out from these points, which are in millimetres."""
    assert holds(Mesh.load(robots.FOLDER / file), *np.array(point) / 1000)


def test_one_small_enclosure_on_a_large_sheet_is_found():
    ground = lathe(100, *((radius, 0) for radius in np.linspace(0.1, 20, 100)))
    assert holds(joined(ground, *moved(plates(1.1), at(z=1), 0.05)), 0, 0, 1)


def test_meshes_without_area_or_thickness_are_surfaces():
    random = np.random.default_rng(0)
    for extents in ([1, 1, 0], [1, 0, 0], [1e5, 1e-3, 0], [1e-9, 1e-9, 0]):
        vertices = random.random((30, 3)) * extents
        assert not Mesh(vertices, random.integers(30, size=(60, 3))).is_solid
