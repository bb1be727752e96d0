"""What a stereo camera adds around the robot is left out, and real things there are not."""

from contextlib import nullcontext

import numpy as np
import pytest
from support import HERE, at
from support.sensors import covered, has, plate_scene

from vertex_ray_collision import Mesh, Scene, Sensor, VertexRayError

# A pixel is 2 mm wide at the plate, whose edge is at column 50.
_V, _U = np.mgrid[-40:40, -50:70] * 0.002 + 0.001
RAYS = np.stack([_U, _V, np.ones_like(_U)], axis=-1)
PLATE, WALL = 0.99, 2.0
ROWS = slice(30, 45)  # 3 cm


def image(*patches, background=WALL):
    depths = np.where(_U < 0, PLATE, background)
    for rows, columns, depth in patches:
        depths[rows, columns] = depth
    return RAYS * depths[..., None]


def collides(*images):
    scene, sensor = plate_scene()
    scene.set_joints([-0.1])
    for time, points in enumerate(images):
        sensor.update(points, HERE, time)
    return bool(scene.check())


@pytest.mark.parametrize(
    "patch",
    [
        (slice(None), slice(50, 68), PLATE),  # fattened by 36 mm
        (ROWS, slice(50, 72), PLATE),  # a filled corner
        (slice(30, 35), slice(45, 50), 0.95),  # a speck before the edge
        (slice(0, 6), slice(30, 60), 0.95),  # a smear along the image's border
        (slice(None), 50, np.linspace(1.0, 1.5, 80)),  # flying pixels
    ],
)
def test_the_fringe_raises_no_alarm_unless_the_frame_is_a_plain_list(instruction_set, patch):
    assert not collides(*[image(patch)] * 3)
    assert collides(image(patch).reshape(-1, 3))


@pytest.mark.parametrize(
    "patch",
    [
        (slice(36, 39), slice(50, None), PLATE),  # a rod that joins something farther out
        (ROWS, slice(20, 35), 0.95),  # a block well before the robot
        (ROWS, slice(20, 35), 0.925),  # whose back may be near, though its front is not
        (ROWS, slice(63, 78), PLATE),  # and one that stands apart
    ],
)
def test_a_real_thing_in_the_fringe_is_reported_at_first_sight(instruction_set, patch):
    assert collides(image(patch))


def test_a_small_thing_is_followed_into_the_fringe_and_stays_when_it_merges():
    way = [image((slice(35, 41), slice(left, left + 6), PLATE)) for left in range(102, 49, -4)]
    assert not collides(way[-4])
    assert collides(*way[:-3])
    assert collides(*way, *[way[-1]] * 10)
    assert not collides(*way[:-4], image())


def test_the_fringe_shows_free_what_is_well_before_it(instruction_set):
    fattened = slice(None), slice(50, 68), PLATE
    scene, sensor = plate_scene()
    scene.set_joints([-0.1])
    for time, points in enumerate([image((ROWS, slice(55, 70), 0.8)), image(fattened)]):
        sensor.update(points, HERE, time)
        assert has(sensor, RAYS[38, 63] * 0.8) == (time == 0)


@pytest.mark.parametrize(("height", "is_real"), [(0.025, False), (0.06, True)])
def test_a_bump_of_noise_on_a_modelled_surface_does_not_creep_into_the_fringe(height, is_real):
    scene, sensor = plate_scene()
    scene.add("wall", Mesh.box((1, 1, 0.1)), at(0, 0, 1.25))
    scene.set_joints([-0.1])
    noise = np.random.default_rng(0).normal(0, 0.003, _U.shape)
    for time, column in enumerate(range(86, 55, -6)):
        rows, columns = slice(36, 41), slice(column, column + 5)
        foot = slice(35, 42), slice(column - 1, column + 6), 1.182
        points = image(foot, (rows, columns, 1.2 - height), background=1.2 + noise)
        sensor.update(points, HERE, time)
    assert has(sensor, points[38, columns.start]) == is_real


@pytest.mark.parametrize(("z", "is_kept"), [(0.1, False), (0.6, True)])
def test_an_island_in_a_blank_counts_unless_something_is_too_near(instruction_set, z, is_kept):
    scene = Scene()
    scene.add("finger", Mesh.box(0.02), at(0.05, 0, z))
    sensor, points = Sensor(scene, "camera"), image((ROWS, slice(80, 85), 0.4), background=0)
    sensor.update(points, HERE, 0)
    assert covered(sensor, points[ROWS, 82]).tolist() == [is_kept] * 15


def wall_and_blank(*patches):
    """A wall at 2 m, which ends at column 90."""
    return image((slice(None), slice(None, 90), WALL), *patches, background=0)


def near_a_finger(place):
    scene = Scene()
    scene.add("finger", Mesh.box((0.02, 0.02, 0.002)), at(*place))
    return Sensor(scene, "camera")


@pytest.mark.parametrize(
    "patches",
    [
        [(ROWS, slice(100, 106), WALL), (37, slice(90, 100), WALL)],  # on a neck, behind the finger
        [(ROWS, slice(85, 91), 0.4)],  # tiny, and mostly before the wall
    ],
)
@pytest.mark.parametrize(("z", "is_kept"), [(0.1, False), (0.6, True)])
def test_false_matches_may_hang_on_to_a_real_surface(instruction_set, patches, z, is_kept):
    sensor, points = near_a_finger((0.02, 0, z)), wall_and_blank(*patches)
    sensor.update(points, HERE, 0)
    assert has(sensor, points[32, patches[0][1].stop - 1]) == is_kept


def test_a_tiny_island_elsewhere_counts_from_its_second_frame_in_one_place(instruction_set):
    sensor, kept = near_a_finger((0, 0.2, 0.1)), []
    for time, depth in enumerate([0, 0.3, 0.4, 0.4]):
        sensor.update(wall_and_blank((ROWS, slice(100, 106), depth)), HERE, time)
        kept.append(bool((sensor.cloud.points[:, 2] < 1).any()))
    assert kept == [False, False, False, True]


@pytest.mark.parametrize(("rows", "is_refused"), [(28, False), (48, True)])
def test_false_matches_on_a_near_link_do_not_pass_for_a_wrong_unit(rows, is_refused):
    scene, sensor = plate_scene()
    scene.set_joints([-0.108])  # it hides 17 columns, from 10 cm
    points = image((slice(None),) * 2 + (3.0,), (slice(rows), slice(16), 1.0))
    with pytest.raises(VertexRayError, match="10 times") if is_refused else nullcontext():
        sensor.update(points, at(0, 0, 0.89), 0)
