"""How near each pair came in a replay, against measuring every pose."""

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from support import HERE, at, blob, probe_scene, random_pose, ring
from support.monitor_cell import WIPE, crate
from support.replays import NODE, probe_at, replay

from tools import recording
from tools.recording import Recording
from vertex_ray_collision import Cloud, Mesh, Scene
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.kernel import _native
from vertex_ray_collision.robot.robot import Robot
from vertex_ray_collision.wire import markers


def test_a_swept_collision_has_no_positive_distance():
    with Recording("bag") as bag:
        bag.move(lambda seconds: probe_at(2 * (seconds > 0.55))(0), 1, rate=10)
    assert replay(parameters=probe_scene(swept=False)).status == 0
    swept = replay()
    assert (swept.status, swept.found["closest"][0]["distance"]) == (1, 0)


def test_obstacles_that_come_and_go_keep_their_own_closest_approaches():
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
        for step, (number, y) in enumerate([(1, 0.2), (2, 0.5), (1, 0.4), (2, 0.3), (3, 4.0)]):
            sent = [WIPE, crate(y=y, id=number)]
            bag.write(f"{NODE}/obstacles", step / 5, markers.encode(sent))
    found = {row["names"][1]: (row["distance"], row["time"]) for row in replay().found["closest"]}
    expected = {
        "crate/1": (0.05, 0),
        "crate/2": (0.15, 0.6),
        "wall": (0.9, 0),
        "crate/3": (3.85, 0.8),
    }
    assert list(found) == list(expected)
    np.testing.assert_allclose(list(found.values()), list(expected.values()), atol=1e-6)


def test_links_with_transforms_of_different_times_come_no_closer_than_they_did():
    links = {name: {"box": [0.1] * 3} for name in "ab"}
    with Recording("bag") as bag:  # b follows a at a constant distance, and is heard less often
        bag.move(lambda seconds: {"b": ("world", at(seconds))}, 1)
        bag.move(lambda seconds: {"a": ("world", at(seconds + 0.15))}, 1, rate=10)
    result = replay(parameters={"links": links})
    assert (result.status, result.found["closest"][0]["distance"]) == (0, pytest.approx(0.05))
    assert "there was no obstacle" in result.errors


def test_the_demos_closest_approaches_are_those_of_measuring_every_pair_in_every_pose():
    recording.record_demo("bag")
    demo = scenes.make("arm")
    result = replay(parameters=demo.parameters)
    assert replay(parameters=demo.parameters).found == result.found

    robot = Robot.load(scenes.DATA / "arm.urdf")
    scene, least = Scene(robot), {}
    for name in ("shelf", "ring"):
        xyz, rpy, path = (demo.parameters[f"obstacles.{name}.{k}"] for k in ("xyz", "rpy", "mesh"))
        scene.add(name, Mesh.load(path), at(*xyz, rpy))
    for seconds in np.arange(501) / 50:
        joints = robot.kinematics.joint_values({"world": HERE, **demo.frames(seconds)})
        near = scene.distances(robot.kinematics.vector(joints), limit=10)
        for names, distance in zip(near.names, near.distances, strict=True):
            least[names] = min(distance, least.get(names, np.inf))
    found = {tuple(row["names"]): row["distance"] for row in result.found["closest"]}
    assert found == pytest.approx(least, abs=1e-5)
    assert min(found.values()) < 0


@pytest.mark.parametrize("limit", [0.2, np.inf])
def test_the_kernel_skips_no_pair_that_has_come_nearer(instruction_set, limit):
    random = np.random.default_rng(4)
    scene = Scene()
    shapes = [blob(random), ring(0.5, 0.1), Mesh.box([1, 0.1, 0.3])]
    shapes.append(Cloud(random.normal(size=(200, 3)) * 0.15, 0.01))
    poses = [at(*(0.9 * np.eye(4, 3)[n])) @ random_pose(random, 0) for n in range(4)]
    for number, shape in enumerate(shapes):
        scene.add(str(number), shape, poses[number])
    scene.include("*", "*")
    known, found, least = _native.Approaches(), {}, {}
    for _ in range(120):
        for number in random.integers(4, size=2):
            turn = random.normal(size=3) * 0.1 * random.integers(2)
            poses[number] = poses[number] @ at(*random.normal(size=3) * 0.02, turn)
            scene.set_pose(str(number), poses[number])
        snapshot = scene.snapshot()
        rows = known.nearer((snapshot.world,), limit)
        found |= {snapshot.names(a, b): d for _, a, b, d, *_ in rows}
        near = snapshot.distances(None, limit, depths=False)
        for names, distance in zip(near.names, near.distances, strict=True):
            least[names] = min(distance, least.get(names, np.inf))
        assert {k: max(d, 0) for k, d in found.items()} == pytest.approx(least, abs=1e-5)
    assert len(found) > 1
