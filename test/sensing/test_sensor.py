"""The self filter, the thinning and the memory, on frames made by hand."""

import numpy as np
import pytest
from support import HERE, SLIDER, UTM, at, blob, cube, joint, link, random_pose, urdf
from support.points import signed_distances

from vertex_ray_collision import (
    Cloud,
    Mesh,
    Robot,
    Scene,
    Sensor,
    VertexRayError,
    VertexRayWarning,
    check_pair,
    limits,
)
from vertex_ray_collision.geometry.poses import apply, inverse
from vertex_ray_collision.sensing.images import as_image
from vertex_ray_collision.sensing.memory import Memory
from vertex_ray_collision.sensing.options import SensorOptions

# A plate of 20 cm that slides along x, 1 m above a sensor at the origin.
PLATE = urdf(
    link("rail"),
    link("plate", ('<box size="0.2 0.2 0.02"/>', "0 0 1")),
    joint("rail", "plate", "prismatic", axis="1 0 0"),
)
ELSEWHERE = [[3.0, 0.0, 0.0]]  # a return that says nothing about the rest


def covered(sensor, points):
    """Which of the points lie within what is checked."""
    found = np.zeros(len(points), bool)
    found[check_pair(sensor.cloud, HERE, Cloud(points), HERE).hits.faces] = True
    return found


def has(sensor, point):
    return covered(sensor, [point])[0]


def plate_scene(**options):
    scene = Scene(Robot.load(PLATE))
    scene.set_joints([1.0])
    return scene, Sensor(scene, "camera", **options)


@pytest.mark.parametrize(("offset", "dtype"), [((0, 0, 0), np.float32), (UTM, np.float64)])
@pytest.mark.parametrize(("voxel", "self_filter"), [(0.01, 0.02), (0.05, 0.01), (0.003, 0.0)])
def test_exactly_the_points_that_pass_the_filter_are_covered(
    instruction_set, offset, dtype, voxel, self_filter
):
    random = np.random.default_rng(5)
    scene = Scene(Robot.load(urdf(link("base", cube(0.3)))))
    scene.set_base_pose(at(*offset))
    bodies = [(Mesh.box(0.3), HERE), (Mesh.box(0.2), at(0.3)), (blob(random), at(-0.3, 0.3))]
    scene.add("load", *bodies[1], parent="base")
    scene.add("rock", bodies[2][0], at(*offset) @ bodies[2][1])
    scene.add("other sensor", Cloud([[0, 0, 0]], 5.0), at(*offset))
    sensor = Sensor(scene, "camera", voxel, self_filter)
    pose = random_pose(random)
    own = apply(inverse(pose), random.uniform(-0.45, 0.45, (500, 3))).astype(dtype)
    sensor.update(own, at(*offset) @ pose, 0.0)

    points = apply(pose, own.astype(float))
    passing = np.min([signed_distances(*body, points) for body in bodies], axis=0) > self_filter
    assert 0.5 < passing.mean() < 0.95
    assert covered(sensor, points + offset)[passing].all()
    cells = np.unique(np.floor((points[passing] + offset) / voxel), axis=0)
    assert np.array_equal(np.unique(np.floor(sensor.cloud.points / voxel), axis=0), cells)
    assert len(sensor.cloud) == len(cells)


@pytest.mark.parametrize("min_points", [1, 3])
def test_a_dense_frame_is_thinned_to_its_voxels(instruction_set, min_points):
    points = np.random.default_rng(6).normal(size=(60_000, 3)) * 0.08 + (0, 0, 1)
    sensor = Sensor(Scene(), "camera", min_points=min_points)
    cells, which, counts = np.unique(
        np.floor(points / 0.01), axis=0, return_inverse=True, return_counts=True
    )
    for time in range(2):
        sensor.update(points, HERE, time)
        assert len(sensor.cloud) == (counts >= min_points).sum()
    assert np.allclose(
        np.unique(sensor.cloud.points.round(6), axis=0), (cells[counts >= min_points] + 0.5) * 0.01
    )
    assert covered(sensor, points)[counts[which.ravel()] >= min_points].all()


def test_the_default_padding_reaches_past_the_filter():
    scene = Scene(Robot.load(SLIDER))
    sensor = Sensor(scene, "camera")
    assert sensor.padding == pytest.approx(0.03)
    for time, (gap, colliding) in enumerate([(0.05, False), (0.0299, True)]):
        sensor.update([[0.01 + gap, 0, 0]], HERE, time)
        assert bool(scene.check()) == colliding
    with pytest.warns(VertexRayWarning, match="can be missed until it touches"):
        Sensor(scene, "other", padding=0.02)


def test_the_obstacle_keeps_its_rules():
    scene = Scene(Robot.load(SLIDER))
    sensor = Sensor(scene, "camera")
    scene.ignore("cube", "camera")
    sensor.update([[0.035, 0, 0]], HERE, 0)
    assert len(sensor.cloud) == 1
    assert not scene.check()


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
    scene, sensor = plate_scene()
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
    scene, sensor = plate_scene()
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


@pytest.mark.parametrize("thickness", [0.007, 0.012, 0.018])
@pytest.mark.parametrize("step", [0.002, 0.009])
def test_a_thin_thing_on_a_still_robot_collides_until_its_place_is_seen_free(thickness, step):
    random = np.random.default_rng(10)
    v, u = np.mgrid[-40:40, -40:40] * 0.002
    rays = np.stack([u, v, np.ones_like(u)], axis=-1)
    on_thing = np.maximum(abs(u), abs(v)) < 0.025
    scene, sensor = plate_scene()
    scene.set_joints([0.0])

    def collides(height, time):
        depths = 0.99 - height * on_thing + random.normal(0, 0.002, u.shape)
        sensor.update(rays * depths[..., None], HERE, time)
        return bool(scene.check())

    assert [collides(height, 0) for height in np.arange(0.06, thickness, -step)][-1]
    assert all(collides(thickness, time) for time in range(1, 30))
    assert not collides(0.0, 30)


@pytest.mark.parametrize("hidden", [range(3, 20), range(10, 60, 3)])
@pytest.mark.parametrize("thickness", [0.007, 0.012])
def test_a_thin_thing_on_the_robot_outlasts_what_hides_it(thickness, hidden):
    """The view is blocked for longer than the memory, at one go or two frames at a time."""
    random = np.random.default_rng(10)
    v, u = np.mgrid[-40:40, -40:40] * 0.002
    rays = np.stack([u, v, np.ones_like(u)], axis=-1)
    on_thing = np.maximum(abs(u), abs(v)) < 0.025
    scene, sensor = plate_scene()
    scene.set_joints([0.0])

    def collides(heights, time):
        depths = 0.99 - heights + random.normal(0, 0.002, u.shape)
        sensor.update(rays * depths[..., None], HERE, time)
        return bool(scene.check())

    assert [collides(height * on_thing, 0) for height in np.arange(0.06, thickness, -0.009)][-1]
    for time in range(1, 62):
        is_hidden = time in hidden or time - 1 in hidden
        assert collides(0.5 if is_hidden else thickness * on_thing, time)
    assert not collides(0.0, 62)


@pytest.mark.parametrize("hidden_for", [3, 12])
def test_a_thin_thing_seen_from_an_unknown_origin_outlasts_what_hides_it(hidden_for):
    v, u = np.mgrid[-40:40, -40:40] * 0.002
    rays = np.stack([u, v, np.ones_like(u)], axis=-1)
    on_thing = np.maximum(abs(u), abs(v)) < 0.025
    scene, _ = plate_scene()
    scene.set_joints([0.0])
    memory, options = Memory(), SensorOptions.checked()

    def remembers(heights):
        nonlocal memory
        points = rays * (0.99 - heights)[..., None]
        memory = memory.after_frame(points, HERE, 1.0, scene.snapshot(), options, False)
        return bool((memory.cloud.points[:, 2] > 0.9).any())

    assert remembers(0.03 * on_thing)
    for _ in range(10):
        assert all(remembers(0.012 * on_thing) for _ in range(2))
        assert all(remembers(np.full(u.shape, 0.5)) for _ in range(hidden_for))
    assert not [remembers(np.zeros(u.shape)) for _ in range(7)][-1]


def test_from_an_unknown_origin_a_load_that_grows_may_hide_what_was_seen():
    scene, _ = plate_scene()
    scene.add("load", Mesh.box(0.05), parent=scene.robot.root)
    memory, options = Memory(), SensorOptions.checked()
    memory = memory.after_frame(
        np.array([[2.0, 0, 0]]), HERE, 1.0, scene.snapshot(), options, False
    )
    scene.replace("load", Mesh.box(0.5))
    for _ in range(10):
        points = np.array([[0, 2.0, 0]])
        memory = memory.after_frame(points, HERE, 1.0, scene.snapshot(), options, False)
    assert len(memory.cloud) == 2


def test_a_sensors_own_housing_hides_nothing():
    sensor = Sensor(Scene(Robot.load(SLIDER)), "camera")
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


def test_returns_out_of_range_are_no_obstacles_but_see_past():
    sensor = Sensor(Scene(), "camera", range=(0.3, 2))
    sensor.update([[0, 0, 1], [0.2, 0, 0], [0, 1e9, 0]], HERE, 0)
    assert len(sensor.cloud) == 1
    sensor.update([[0, 0, 3]], HERE, 1)
    assert len(sensor.cloud) == 0


def test_only_flying_pixels_beside_known_bodies_are_left_out_of_an_image():
    v, u = np.mgrid[-3:4, -20:20] * 0.002
    depths = np.where(u < 0, 0.99, 2.0)
    depths[:, 20] = 1.05  # beside the plate
    depths[:, 30:33] = 1.2, 1.2, 1.6  # a post and its own flying pixels
    image = np.stack([u, v, np.ones_like(u)], axis=-1) * depths[..., None]
    for points, kept in ((image, False), (image.reshape(-1, 3), True)):
        scene, sensor = plate_scene()
        scene.set_joints([-0.1])
        sensor.update(points, HERE, 0)
        assert (covered(sensor, image[:, 20]) == kept).all()
        assert covered(sensor, image[:, 21:].reshape(-1, 3)).all()


def test_only_a_cameras_unorganised_cloud_is_recognised_as_an_image():
    random = np.random.default_rng(9)
    v, u = np.mgrid[:120, :848]
    rays = np.stack([(u - 420.3) / 425.7, (v - 55.1) / 431.2, np.ones(u.shape)], axis=-1)
    depths = random.uniform(0.3, 5, u.shape) * (random.random(u.shape) < 0.8)
    image = (rays * depths[..., None]).astype(np.float32)
    listed = image[depths > 0]
    for points in (listed, image.reshape(-1, 3)):
        assert np.array_equal(as_image(points), image)
    lattice = np.mgrid[:20, :20, 1:20].reshape(3, -1).T.copy() * 0.01
    behind, doubled = np.vstack([listed, [[0, 0, -1]]]), np.repeat(listed, 2, axis=0)
    for points in (lattice, random.permutation(listed), behind, doubled, listed * np.nan):
        assert as_image(points) is points


def test_memory_stays_bounded_while_a_robot_drives_on():
    """The robot's own body hides all that it has passed."""
    scene = Scene(Robot.load(urdf(link("base", ('<box size="1 4 4"/>', "-0.6 0 0")))))
    sensor = Sensor(scene, "lidar")
    ahead = np.random.default_rng(8).uniform((1, -1, -1), (2, 1, 1), (200, 3))
    for second in range(300):
        scene.set_base_pose(at(second))
        sensor.update(ahead, at(second), second)
    assert 6 * 200 < len(sensor.cloud) < 16 * 200
    assert sensor.cloud.bounds[0, 0] > 280


def test_a_full_memory_drops_the_farthest_points_and_warns(monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED_POINTS", 10)
    sensor = Sensor(Scene(), "lidar")
    line = np.arange(1, 31)[:, None] * [0, 0, 0.1]
    sensor.update(line, HERE, 0)
    with pytest.warns(VertexRayWarning, match="memory is full"):
        sensor.update(ELSEWHERE, HERE, 1)
    assert covered(sensor, line).tolist() == [True] * 10 + [False] * 20


@pytest.mark.parametrize(
    ("points", "pose", "time", "message"),
    [
        (np.empty((0, 3)), HERE, 9, "no valid return"),
        ([[np.nan] * 3, [0, 0, 0], [0, 0, np.inf]], HERE, 9, "no valid return"),
        (np.full((300, 3), 800.0), HERE, 9, "not millimetres"),
        ([[0, 0]], HERE, 9, "shape"),
        ([UTM], HERE, 9, "in the sensor's frame"),
        (ELSEWHERE, HERE * 2, 9, "pose"),
        (ELSEWHERE, HERE, 0.5, "0.5 s older"),
        (ELSEWHERE, HERE, np.nan, "time"),
    ],
)
def test_a_bad_frame_is_an_error_and_loses_nothing(points, pose, time, message):
    scene = Scene(Robot.load(SLIDER))
    sensor = Sensor(scene, "camera")
    assert sensor.time is None
    sensor.update([[0.035, 0, 0]], HERE, 1)
    with pytest.raises(VertexRayError, match=f"sensor 'camera': .*{message}"):
        sensor.update(points, pose, time)
    assert scene.check()
    assert sensor.time == 1
    sensor.clear()
    assert not scene.check()


@pytest.mark.parametrize(
    "options",
    [{"voxel": 0}, {"self_filter": -1}, {"memory": "5"}, {"min_points": 1.5}, {"range": (2, 1)}],
)
def test_a_bad_option_is_named(options):
    scene = Scene()
    with pytest.raises(VertexRayError, match=next(iter(options))):
        Sensor(scene, "camera", **options)
    assert scene.names == []
