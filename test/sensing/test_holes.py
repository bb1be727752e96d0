"""A small thing that a stereo matcher drops leaves a hole, which the guard keeps out of."""

import numpy as np
import pytest
from support import HERE, at
from support.sensors import plate_scene

from vertex_ray_collision import Cloud, Mesh, check_pair

_V, _U = np.mgrid[-60:60, -80:80] * 0.002 + 0.001
RAYS = np.stack([_U, _V, np.ones_like(_U)], axis=-1)
HOLE = slice(54, 66), slice(68, 92), 0  # as high as 3 cm are at 1.25 m
RAGGED = [(slice(5, 20), column, 0) for column in range(5, 150, 8)]


def image(*patches):
    depths = np.full(_U.shape, 2.0)
    for rows, columns, depth in patches:
        depths[rows, columns] = depth
    return RAYS * depths[..., None]


def shuns(scene, place=(0, 0, 1.25)):
    shadow = scene.snapshot().body("camera").sensed.shadow.cloud
    return bool(check_pair(shadow, HERE, Cloud([place], 0.01), HERE).colliding)


def after(*images):
    scene, sensor = plate_scene()
    for time, points in enumerate(images):
        sensor.update(points, HERE, time)
    return scene


def test_a_hole_is_shunned_where_it_may_be_a_small_thing_and_is_no_collision(instruction_set):
    scene = after(image(HOLE))
    assert [shuns(scene, (0, 0, z)) for z in (0.5, 0.7, 1.25, 1.7)] == [False, True, True, True]
    assert not shuns(scene, (0, 0.05, 1.25))
    assert not scene.is_colliding([0.0])


def test_it_must_last_two_frames_and_stays_until_its_place_is_seen_free(instruction_set):
    hidden = image((slice(None), slice(None, 100), 0))
    assert not shuns(after(image(), image(HOLE)))
    assert not shuns(after(hidden, image(HOLE)))
    assert shuns(after(image(), image(HOLE), image(HOLE), *[hidden] * 8))
    assert not shuns(after(image(HOLE), hidden, image()))


def test_a_thing_that_is_known_explains_its_hole(instruction_set):
    seen = image((*HOLE[:2], 1.25))
    assert not shuns(after(seen, image(HOLE), image(HOLE)), (0, 0, 1.0))

    scene, sensor = plate_scene()
    sensor.update(image(HOLE), HERE, 0)
    scene.add("block", Mesh.box(0.04), at(0, 0, 1.25))
    sensor.update(image(HOLE), HERE, 1)
    assert not shuns(scene)


@pytest.mark.parametrize(
    "patches",
    [
        [HOLE, *RAGGED],  # of poor texture
        [HOLE, (slice(50, 70), slice(92, 110), 1.4)],  # which an edge hides from the second eye
        [(slice(40, 80), slice(40, 120), 0)],  # too large to have been dropped
        [(slice(58, 62), slice(50, 110), 0)],  # a streak
    ],
)
def test_other_blanks_do_not_hold_the_robot_back(patches):
    assert not shuns(after(image(*patches)))


def test_the_hole_that_opencv_leaves_of_a_far_block_is_shunned():
    pytest.importorskip("cv2")
    from benchmarks.stereo import BASELINE, StereoMatcher

    matcher, random = StereoMatcher(320, 120, 38.6, 0.8), np.random.default_rng(0)
    wall, block = random.integers(0, 255, (120, 330), "u1"), random.integers(0, 255, (9, 9), "u1")
    left, right = wall[:, :320].copy(), wall[:, 8:328].copy()
    left[56:65, 156:165] = right[56:65, 141:150] = block
    depths, depth = matcher.depths(left, right), matcher.focal * BASELINE / 15
    assert depths[depths > 0].min() > depth + 0.5
    assert shuns(after(matcher.rays * depths[..., None]), (0, 0, depth))


@pytest.mark.parametrize(
    ("modelled", "is_shunned"), [([], False), (["table"], True), (["table", "box"], False)]
)
def test_a_black_thing_is_shunned_on_a_modelled_surface(instruction_set, modelled, is_shunned):
    scene, sensor = plate_scene()
    bodies = {"table": ((1, 1, 0.1), 1.55), "box": ((0.1, 0.1, 0.1), 1.45)}
    for name in modelled:
        scene.add(name, Mesh.box(bodies[name][0]), at(0, 0, bodies[name][1]))
    sensor.update(image((slice(42, 78), slice(62, 98), 0)) * 0.75, HERE, 0)
    assert shuns(scene, (0.03, 0.03, 1.3)) == is_shunned
    assert not shuns(scene, (0, 0, 1.1))
