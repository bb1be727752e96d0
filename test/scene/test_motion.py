"""Proofs of straight motions and of sweeps, against dense sampling."""

from dataclasses import replace

import numpy as np
import pytest
from support import SLIDER, at, cube, joint, link, urdf
from support.cells import over_table, random_scene, up

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.demo.scenes import DATA
from vertex_ray_collision.scene.snapshot import MOTION_MARGIN

WALL = Mesh.box((0.005, 1, 1))


def slider(padding=0.0):
    scene = Scene(Robot.load(SLIDER), padding=padding)
    scene.add("wall", WALL, at(0.5))
    return scene


@pytest.mark.parametrize("padding", [0, 0.05])
def test_a_cube_cannot_tunnel_through_a_wall(padding, instruction_set):
    scene = slider(padding)
    assert not scene.check_configurations([[0], [1]]).any()
    motion, touch = scene.check_motion([0], [1]), 0.4875 - padding
    assert (motion.colliding, motion.names) == (True, ("cube", "wall"))
    assert touch - MOTION_MARGIN - 1e-9 <= motion.fraction <= touch
    assert not scene.check_motion([0], [touch - 1.1 * MOTION_MARGIN])


def test_a_path_gives_its_first_colliding_segment():
    motion = slider().check_path([[0], [0.2], [-1], [2], [0]])
    assert (motion.segment, motion.fraction) == (2, pytest.approx(1.4875 / 3, abs=1e-4))
    assert not slider().check_path([[0], [0.2], [-1]])
    assert slider().check_path([[0.5]])


def test_a_motion_that_starts_inside_a_solid_collides_at_once():
    scene = slider()
    scene.add("block", Mesh.box(0.5))
    assert scene.check_motion([0], [0.1]).fraction == 0


def test_sliding_just_clear_of_a_surface_is_proved_clear():
    scene = Scene(Robot.load(SLIDER))
    scene.add("floor", Mesh.box((8, 1, 1)), at(z=-0.51 - 1.5 * MOTION_MARGIN))
    assert not scene.check_motion([-3], [3])
    with pytest.raises(VertexRayError, match="ran out of time"):
        scene.check_path([[-3], [3]], timeout=0)
    with pytest.raises(VertexRayError, match="units"):
        scene.check_motion([0], [1e8])


def test_a_full_turn_back_to_the_same_pose_is_not_skipped():
    arm = link("arm", (cube(0.02), "1 0 0"))
    scene = Scene(Robot.load(urdf(link("hub"), arm, joint("hub", "arm", "continuous"))))
    scene.add("wall", Mesh.box((0.1, 0.001, 0.1)), at(-1))
    assert scene.check_motion([0], [2 * np.pi]).fraction == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_random_robots_agree_with_dense_sampling(seed, instruction_set):
    random = np.random.default_rng(seed)
    scene, fractions = random_scene(random), np.linspace(0, 1, 3000)
    for q0, q1 in random.uniform(-1.2, 1.2, (25, 2, len(scene.robot.joint_names))):
        motion = scene.check_motion(q0, q1)
        sampled = fractions[scene.check_configurations(q0 + fractions[:, None] * (q1 - q0))]
        if len(sampled):
            assert motion.colliding
            assert motion.fraction <= sampled[0]
        if motion.colliding:
            scene.set_joints(q0 + motion.fraction * (q1 - q0))
            assert (
                scene.clearance().distance
                <= scene.snapshot().options.padding + MOTION_MARGIN + 1e-9
            )


def test_real_arms_among_plates_and_wires(robots):
    pytest.importorskip("pinocchio")
    from benchmarks import motion_accuracy

    totals = motion_accuracy.measure(60, seed=1)
    assert 5 < totals["colliding"] < 55
    assert totals["proof missed"] == totals["refused beyond the margin"] == 0


@pytest.mark.parametrize("turn", [1.0, np.pi - 1e-9, np.pi])
def test_a_sweep_follows_a_turning_body(turn):
    scene = Scene()
    scene.add("bar", Mesh.box((2, 0.01, 0.01)))
    scene.add("posts", Mesh.box((0.01, 0.01, 1)))
    scene.include("bar", "posts")
    for radius, expected in ((0.9, True), (1.1, False)):
        post = at(radius * np.cos(0.5), radius * np.sin(0.5))
        scene.set_pose("posts", post)
        scene.set_pose("bar", at())
        before = scene.snapshot()
        scene.set_pose("bar", at(rpy=(0, 0, turn)))
        after = scene.snapshot()
        assert not before.contacts() + after.contacts()
        assert (("bar", "posts") in after.sweep(before)) == expected


def test_a_query_takes_extra_padding_floors_and_speeds():
    scene, pair = over_table(padding=0.01), ("obstacle", "part")

    def stops_at(**options):
        path = np.array([up(1.0), up(-0.01)], float)
        return 1 - 1.01 * scene.snapshot().check_path(path, 1e-5, np.inf, **options).fraction

    assert stops_at(extra_padding=0.3) == pytest.approx(0.31, abs=1e-4)
    assert stops_at(extra_padding=0.3, floors={pair: 0.002}) == pytest.approx(0.002, abs=1e-4)
    assert stops_at(floors={pair: 0.6}) == pytest.approx(0.6, abs=1e-4)
    assert stops_at(floors={pair: -0.004}) == pytest.approx(-0.004, abs=1e-4)
    assert stops_at() == pytest.approx(0.01, abs=1e-4)
    assert stops_at(speeds={"obstacle": 0.8}, duration=0.5) == pytest.approx(0.41, abs=1e-4)
    both = {"speeds": {"obstacle": 0.4, "part": 0.2}, "duration": 0.5}
    assert stops_at(**both, floors={pair: 0.002}) == pytest.approx(0.302, abs=1e-4)
    with pytest.raises(VertexRayError, match="speed"):
        stops_at(speeds={"obstacle": -1})
    scene.pad(*pair, 0.003)
    assert stops_at(extra_padding=0.3) == pytest.approx(0.003, abs=1e-4)


@pytest.mark.parametrize("rule", [None, 0.02, -0.002])
def test_a_bodys_growth_adds_to_any_padding(rule):
    scene = over_table(padding=0.01)
    if rule is not None:
        scene.pad("part", "obstacle", rule)
    builder = scene.snapshot().edit()
    builder.put(replace(builder.bodies["obstacle"], growth=0.5), builder.pose("obstacle"))
    reach = 0.5 + (0.01 if rule is None else rule)
    assert builder.snapshot().contacts(np.array(up(reach - 1e-4), float))
    assert not builder.snapshot().contacts(np.array(up(reach + 1e-4), float))


def test_a_body_inside_another_is_told_from_one_that_crosses_its_surface():
    scene = over_table(thickness=0.5)
    enclosed = [scene.distances(up(z)).is_enclosed.tolist() for z in (0.01, -0.01, -0.1)]
    assert enclosed == [[False], [False], [True]]


def test_planes_never_part_two_arms_that_some_two_places_on_their_paths_bring_together(
    instruction_set,
):
    arm, random = Robot.load(DATA / "arm.urdf"), np.random.default_rng(0)
    robot = Robot.join({"left": (arm, at()), "right": (arm, at(0.8, rpy=(0, 0, np.pi)))})
    scene, is_left = Scene(robot, self_collision=False), np.arange(8) < 4
    parted = met = 0
    for _ in range(60):
        start = np.tile([0, 0.4, 1.0, 0], 2) + random.normal(0, 0.4, 8)
        moves = np.vstack([np.zeros(8), random.normal(0, 0.15, (3, 8))]).cumsum(axis=0)
        paths = start + moves * is_left, start + moves * ~is_left
        left = scene.snapshot().unseparated(*paths, 0.0, {}, np.zeros(8), 0.0)
        dense = np.linspace(moves[:-1], moves[1:], 8).reshape(-1, 8)
        qs = start + (dense * is_left)[:, None] + dense * ~is_left
        do_meet = scene.check_configurations(qs.reshape(-1, 8), threads=1).any()
        assert left or not do_meet
        parted, met = parted + (not left), met + do_meet
    assert min(parted, met) > 10
