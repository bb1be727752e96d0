"""Which points of a frame a sensor takes: the self filter, the thinning, and bad input."""

import numpy as np
import pytest
from support import HERE, SLIDER, UTM, at, blob, cube, link, random_pose, urdf
from support.points import signed_distances
from support.sensors import ELSEWHERE, covered

from vertex_ray_collision import (
    Cloud,
    Mesh,
    Robot,
    Scene,
    Sensor,
    VertexRayError,
    VertexRayWarning,
)
from vertex_ray_collision.geometry.poses import apply, inverse
from vertex_ray_collision.sensing.images import as_image
from vertex_ray_collision.sensing.memory import Frame, Memory
from vertex_ray_collision.sensing.options import SensorOptions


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
    pose = random_pose(random)
    own = apply(inverse(pose), random.uniform(-0.45, 0.45, (500, 3))).astype(dtype)
    frame = Frame(own, at(*offset) @ pose, scene.snapshot(), 0.0, origin_known=False)
    options = SensorOptions.checked(voxel=voxel, self_filter=self_filter)
    sensor = Memory("camera", options).after_frame(frame)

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


def test_returns_out_of_range_are_no_obstacles_but_see_past():
    sensor = Sensor(Scene(), "camera", range=(0.3, 2))
    sensor.update([[0, 0, 1], [0.2, 0, 0], [0, 1e9, 0]], HERE, 0)
    assert len(sensor.cloud) == 1
    sensor.update([[0, 0, 3]], HERE, 1)
    assert len(sensor.cloud) == 0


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
    [
        {"voxel": 0},
        {"self_filter": -1},
        {"memory": "5"},
        {"min_points": 1.5},
        {"range": (2, 1)},
        {"shadow": -1},
        {"touch_speed": 0},
        {"touch_links": 3},
    ],
)
def test_a_bad_option_is_named(options):
    scene = Scene()
    with pytest.raises(VertexRayError, match=next(iter(options))):
        Sensor(scene, "camera", **options)
    assert scene.names == []
