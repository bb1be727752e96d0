"""When a sensor keeps a point that it no longer sees, and when it forgets it."""

import numpy as np
import pytest
from support import HERE, SLIDER, at, cube, link, urdf
from support.sensors import ELSEWHERE, covered, has, plate_scene

from vertex_ray_collision import (
    Cloud,
    Mesh,
    Robot,
    Scene,
    Sensor,
    VertexRayWarning,
    limits,
)


def test_a_point_is_forgotten_when_a_ray_passes_it_in_any_direction(instruction_set):
    random = np.random.default_rng(7)
    seams = [(1, 1, 0), (1, 1, 1), (0, -1, 1), (-1, 0.3, -1), (0, 0, -1)]
    for way in [*seams, *random.normal(size=(20, 3))]:
        point = np.array(way) / np.linalg.norm(way)
        sensor = Sensor(Scene(), "lidar")
        sensor.update([point], HERE, 0)
        sensor.update([point * 0.5, point * 2], HERE, 1)  # something nearer hides it
        assert has(sensor, point)
        sensor.update([point * 2 + np.cross(point, (0.3, 0.5, 0.8)) * 0.3], HERE, 2)
        assert has(sensor, point)
        sensor.update([point * 2 + random.uniform(-0.002, 0.002, 3)], HERE, 3)
        assert not has(sensor, point)


def test_a_sensor_that_has_moved_sees_past_from_its_new_place():
    sensor = Sensor(Scene(), "camera")
    sensor.update([[0, 0, 1]], HERE, 0)
    sensor.update([[0, 0, 2]], at(1), 1)
    assert has(sensor, [0, 0, 1])
    sensor.update([[0, 0, 2]], at(1, 0, 1, (0, -np.pi / 2, 0)), 2)
    assert covered(sensor, [[0, 0, 1], [1, 0, 2], [-1, 0, 1]]).tolist() == [False, True, True]


def test_a_sensor_that_moves_holds_each_voxel_once(instruction_set):
    random = np.random.default_rng(11)
    centres = (np.unique(random.integers(-30, 30, (3000, 3)), axis=0) + 0.5) * 0.01
    sensor = Sensor(Scene(), "lidar")
    sensor.update(centres - (5, 0, 0), at(5), 0)
    for _ in range(5):
        place = random.uniform(-20, 20, 3)
        shown = centres[random.random(len(centres)) < 0.5]
        sensor.update(shown - place, at(*place), 0)
        assert covered(sensor, shown).all()
        assert len(np.unique(sensor.cloud.points.round(6), axis=0)) == len(sensor.cloud)


def test_an_unseen_point_expires_only_beyond_the_robots_reach():
    sensor = Sensor(Scene(Robot.load(urdf(link("base", (cube(0.1), "1 0 0"))))), "camera")
    points = [[0, 0, 1], [0, 0, -1.5]]
    sensor.update(points, HERE, 0)
    for time in (4, 6, 1e6):
        sensor.update(ELSEWHERE, HERE, time)
        assert covered(sensor, points).tolist() == [True, time < 5]


def test_an_unseen_point_is_forgotten_after_memory_seconds():
    _, sensor = plate_scene(memory=2.0)
    sensor.update([[0, 0, 2]], HERE, 100)
    sensor.update([*ELSEWHERE, [0, 0, np.inf], [np.nan] * 3, [0, 0, 0]], HERE, 101.9)
    assert has(sensor, [0, 0, 2])
    sensor.update(ELSEWHERE, HERE, 102.1)
    assert not has(sensor, [0, 0, 2])


@pytest.mark.parametrize(
    ("point", "frame"),
    [
        ([0, 0, 2], [[0, 0, 0.99]]),  # hidden, and the plate is seen
        ([0, 0, 2], ELSEWHERE),  # hidden by a plate that gives no return
        ([0, 0, 0.975], [[0, 0, 0.985]]),  # swallowed by the filter, with noise
        ([0.11, 0, 1], ELSEWHERE),  # beside the plate
    ],
)
def test_the_clock_stands_while_the_robot_hides_a_point_or_is_near_it(point, frame):
    scene, sensor = plate_scene(memory=5.0)
    sensor.update([point], HERE, 0)
    sensor.update(ELSEWHERE, HERE, 3)
    scene.set_joints([0.0])
    for time in range(4, 100):
        sensor.update(frame, HERE, time)
    scene.set_joints([1.0])
    for time in (100, 101):
        sensor.update(ELSEWHERE, HERE, time)
    assert has(sensor, point)
    sensor.update(ELSEWHERE, HERE, 102.5)
    assert not has(sensor, point)


def test_the_clock_runs_for_a_point_just_outside_the_robots_outline():
    scene, sensor = plate_scene(memory=5.0)
    scene.set_joints([-0.1005])
    sensor.update([[0, 0, 1.1]], HERE, 0)
    for time in range(1, 7):
        sensor.update([[-0.001, 0, 0.99], [0.002, 0, 2]], HERE, time)
    assert not has(sensor, [0, 0, 1.1])


def test_what_stood_before_the_robot_is_forgotten_when_the_robot_is_seen_again():
    scene, sensor = plate_scene()
    scene.set_joints([0.0])
    sensor.update([[0, 0, 0.965]], HERE, 0)
    assert scene.check()
    sensor.update([[0, 0, 0.99]], HERE, 0.1)
    assert not scene.check()


def test_a_sensors_own_housing_hides_nothing():
    sensor = Sensor(Scene(Robot.load(SLIDER)), "camera", memory=5.0)
    sensor.update([[0, 0, 1]], HERE, 0)
    sensor.update(ELSEWHERE, HERE, 6)
    assert not has(sensor, [0, 0, 1])


def test_a_chassis_around_the_sensor_hides_what_is_behind_it():
    scene = Scene(Robot.load(urdf(link("base", ('<box size="0.6 0.4 0.2"/>', "-0.29 0 0")))))
    sensor = Sensor(scene, "scanner")
    sensor.update([[-2, 0, 0], [2, 0.5, 0]], HERE, 0)
    for time in range(1, 9):
        sensor.update(ELSEWHERE, HERE, time)
    assert covered(sensor, [[-2, 0, 0], [2, 0.5, 0]]).tolist() == [True, False]


@pytest.mark.parametrize("part", [Mesh.box(0.02), Cloud([[0, 0, 0]], 0.01)])
def test_a_part_that_is_seen_modelled_and_grasped_does_not_collide_with_its_image(part):
    scene = Scene(Robot.load(SLIDER))
    sensor = Sensor(scene, "camera")
    points = [[0, 0, 0.04], [0, 0, 0.5]]
    sensor.update(points, HERE, 0)
    scene.add("part", part, at(z=0.04), parent="cube")
    scene.set_pose("camera", at(1))  # by mistake
    sensor.update([[0.012, 0, 0.04]], HERE, 1)
    assert covered(sensor, points).tolist() == [False, True]
    assert not scene.check()
    assert scene.clearance().distance == pytest.approx(0.45, abs=0.01)


def test_memory_stays_bounded_while_a_robot_drives_on():
    """The robot's own body hides all that it has passed."""
    scene = Scene(Robot.load(urdf(link("base", ('<box size="1 4 4"/>', "-0.6 0 0")))))
    sensor = Sensor(scene, "lidar")
    ahead = np.random.default_rng(8).uniform((1, -1, -1), (2, 1, 1), (200, 3))
    for second in range(300):
        scene.set_base_pose(at(second))
        sensor.update(np.roll(ahead, second, axis=0), at(second), second)
    assert 6 * 200 < len(sensor.cloud) < 18 * 200
    assert sensor.cloud.bounds[0, 0] > 280


def test_a_full_memory_drops_the_farthest_points_and_warns(monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED_POINTS", 10)
    sensor = Sensor(Scene(), "lidar")
    line = np.arange(1, 31)[:, None] * [0, 0, 0.1]
    sensor.update(line, HERE, 0)
    with pytest.warns(VertexRayWarning, match="memory is full"):
        sensor.update(ELSEWHERE, HERE, 1)
    assert covered(sensor, line).tolist() == [True] * 10 + [False] * 20


@pytest.mark.parametrize("speed", [0.4, 1.6])
def test_a_ball_that_flies_through_the_view_leaves_no_trail(speed):
    scene, sensor = plate_scene()
    scene.set_joints([0.0])
    v, u = np.mgrid[-20:20, -80:80] * 0.005
    rays = np.stack([u, v, np.ones_like(u)], axis=-1)
    squares, seen = (rays**2).sum(axis=-1), 0
    background = np.where(np.abs(u) < 0.13, 0.99, 2.0)  # the plate, fattened by 3 cm
    for time in np.arange(0, 1 / speed, 1 / 30):
        centre = np.array([speed * time - 0.5, 0, 0.8])
        along = rays @ centre
        inside = along**2 - squares * (centre @ centre - 0.05**2)
        depths = np.where(inside > 0, (along - np.sqrt(inside.clip(0))) / squares, background)
        sensor.update(rays * depths[..., None], HERE, time)
        near = sensor.cloud.points[sensor.cloud.points[:, 2] < 0.9]
        seen += bool(len(near))
        assert (np.linalg.norm(near - centre, axis=1) < 0.11).all()
    assert seen > 15 / speed
    assert not len(near)
