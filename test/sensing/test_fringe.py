"""What a stereo camera adds around the robot is left out, and real things there are not."""

import numpy as np
import pytest
from support import HERE, at
from support.sensors import covered, plate_scene

from vertex_ray_collision import Mesh, Scene, Sensor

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
    way = [image((slice(35, 41), slice(at, at + 6), PLATE)) for at in range(102, 49, -4)]
    assert not collides(way[-4])
    assert collides(*way[:-3])
    assert collides(*way, *[way[-1]] * 10)
    assert not collides(*way[:-4], image())


@pytest.mark.parametrize(("z", "is_kept"), [(0.1, False), (0.6, True)])
def test_an_island_in_a_blank_counts_unless_something_is_too_near(instruction_set, z, is_kept):
    scene = Scene()
    scene.add("finger", Mesh.box(0.02), at(0.05, 0, z))
    sensor, points = Sensor(scene, "camera"), image((ROWS, slice(80, 85), 0.4), background=0)
    sensor.update(points, HERE, 0)
    assert covered(sensor, points[ROWS, 82]).tolist() == [is_kept] * 15
