"""Negative padding, and motions that escape."""

import numpy as np
import pytest
from support import at
from support.cells import PART, allowing, gantry, over_table, random_scene, thin_bin, up

from vertex_ray_collision import Cloud, Mesh, VertexRayError
from vertex_ray_collision.scene.snapshot import MOTION_MARGIN


@pytest.mark.parametrize("thickness", [0.05, 0.001])
def test_contact_is_allowed_down_to_the_depth(thickness, instruction_set):
    scene = allowing(over_table(thickness, padding=0.01))
    qs = [up(z) for z in (0.005, 0, -0.0019, -0.002, -0.0021, -0.005, -0.03)]
    expected = [False] * 4 + [True] * 3
    assert list(scene.check_configurations(qs)) == expected
    assert [scene.is_colliding(q) for q in qs] == expected
    assert [scene.check(q).colliding for q in qs] == expected
    assert list(scene.check_motions(qs, qs)) == expected
    assert len(scene.check(up(-0.005)).contacts[0].hits) > 0


def test_a_pair_that_collides_is_nearer_than_one_in_allowed_contact():
    scene = allowing(over_table())
    scene.set_joints(up(-0.001))
    assert scene.clearance().distance == 0
    scene.add("wall", Mesh.box(0.1), at(0.075, 0, 0.06), padding=0.01)
    assert scene.clearance().names == ("part", "wall")


def test_a_motion_fails_where_it_gets_too_deep():
    scene = allowing(over_table(0.001))
    assert not scene.check_path([up(0.1), up(-0.0015), up(-0.0015, 0.4), up(0.1)])
    motion = scene.check_motion(up(0.1), up(-0.1))
    assert 0.102 - MOTION_MARGIN - 1e-9 <= 0.2 * motion.fraction <= 0.102
    assert scene.check_motion(up(0), [0, 0, 0, np.pi / 2])


@pytest.mark.parametrize("x", [0, 0.08, 0.08 - 1e-5, 0.081])
def test_a_part_slides_through_a_bin_and_along_its_corner(x):
    scene = allowing(gantry(thin_bin()))
    assert not scene.check_motion([x, -0.07, -0.001, 0], [x, 0.07, -0.001, 0])
    assert scene.check_motion([x, -0.07, -0.001, 0], [x, 0.2, -0.001, 0])


@pytest.mark.parametrize(("z", "hit"), [(-0.001, False), (-0.003, True)])
def test_a_sweep_allows_contact(z, hit):
    scene = gantry(Mesh.box(0.1), at(3, 0, -0.07))
    scene.add("loose", PART, at(2.8, 0, z))
    scene.include("loose", "obstacle")
    scene.pad("loose", "obstacle", -0.002)
    before = scene.snapshot()
    scene.set_pose("loose", at(3.2, 0, z, (0, 0, 1)))
    assert bool(scene.snapshot().sweep(before)) == hit


@pytest.mark.parametrize("start", [0.0099, 0.004, 5e-5, 0, -0.003])
@pytest.mark.parametrize("thickness", [0.05, 0.001])
def test_a_pair_may_leave_or_slide_but_not_get_closer(start, thickness, instruction_set):
    scene, q0 = over_table(thickness, padding=0.01), up(start)
    assert scene.check_motion(q0, up(0.1)).fraction == 0
    ends = {
        False: [q0, up(0.1), up(start + 0.001), up(start, 0.3), up(start - 0.9 * MOTION_MARGIN)],
        True: [up(start - 1.1 * MOTION_MARGIN), up(-0.2), [0, 0, start, np.pi / 2]],
    }
    for expected, q1s in ends.items():
        assert [scene.check_motion(q0, q1, escape=True).colliding for q1 in q1s] == [
            expected
        ] * len(q1s)
        assert (scene.check_motions([q0] * len(q1s), q1s, escape=True) == expected).all()


@pytest.mark.parametrize("padding", [0.01, 0, -0.002])
def test_a_pair_that_was_free_may_not_come_back(padding):
    scene, q0 = over_table(), up(padding - 0.003)
    scene.pad("part", "obstacle", padding)
    assert not scene.check_path([q0, up(padding - 0.001), q0, up(0.1)], escape=True)
    assert scene.check_path([q0, up(padding + 0.001), q0], escape=True).segment == 1


def test_coming_back_within_one_straight_motion_fails():
    rails = Cloud([[x, 0, -0.025] for x in (0, 0.2)], 0.002)
    motion = gantry(rails, padding=0.005).check_motion(up(0), up(0, 0.2), escape=True)
    assert 0.8 < motion.fraction < 0.9


def test_a_path_cannot_creep_closer_by_small_steps():
    path = [up(0.005 - i * MOTION_MARGIN / 3) for i in range(10)]
    assert over_table(padding=0.01).check_path(path, escape=True).segment in (2, 3)


def test_other_pairs_are_proved_as_usual():
    scene = over_table(padding=0.01)
    scene.add("wire", Mesh.box((1, 0.001, 0.001)), at(z=0.1))
    assert scene.check_motion(up(0), up(0.3), escape=True).names == ("part", "wire")


def test_the_robot_can_leave_the_place_where_a_motion_check_stopped_it():
    scene = over_table(padding=0.01)
    stopped = up(0.01 + MOTION_MARGIN / 2)
    assert not scene.is_colliding(stopped)
    assert not scene.check_motion(stopped, up(0.1), escape=True)
    assert scene.check_motion(stopped, up(0.01 - MOTION_MARGIN / 10), escape=True)


def test_a_part_backs_out_of_a_bins_corner_and_out_of_a_solid():
    scene = gantry(thin_bin(), padding=0.01)
    assert not scene.check_motion([0.083, 0, -0.004, 0], up(0.05), escape=True)
    assert scene.check_motion([0.083, 0, -0.004, 0], [0.2, 0, 0.004, 0], escape=True)
    scene = gantry(Mesh.box(0.3))
    assert not scene.check_motion(up(0.05), up(0.3), escape=True)
    assert scene.check_motion(up(0.05), up(-0.3), escape=True)


@pytest.mark.parametrize("seed", range(6))
def test_random_escapes_agree_with_dense_sampling(seed, instruction_set):
    random, margin = np.random.default_rng(seed), 5e-4
    scene, fractions = random_scene(random), np.linspace(0, 1, 200)
    scene.configure(padding=0.02)
    scene.pad("stick", "*", -0.004)
    for q0, step in random.uniform(-1, 1, (12, 2, len(scene.robot.joint_names))):
        q1 = q0 + step * random.choice([0.02, 0.2])
        motion = scene.check_motion(q0, q1, margin, escape=True)
        start = scene.distances(q0, 0.1)
        floors = dict(zip(start.names, start.distances - 1.25 * margin, strict=True))
        for t in fractions * (motion.fraction if motion else 1):
            near = scene.distances(q0 + t * (q1 - q0), 0.05)
            for names, distance, padding in zip(
                near.names, near.distances, near.paddings, strict=True
            ):
                if distance > padding + 10 * margin:
                    floors.pop(names, None)
                assert distance >= min(floors.get(names, padding), padding) - 1e-7
        if motion:
            row = near.names.index(motion.names)
            assert near.distances[row] <= near.paddings[row] + margin + 1e-7


def test_check_motions_is_check_motion_for_each_row():
    random = np.random.default_rng(0)
    scene = random_scene(random)
    starts, ends = random.uniform(-0.5, 0.5, (2, 50, len(scene.robot.joint_names)))
    expected = [scene.check_motion(*pair).colliding for pair in zip(starts, ends, strict=True)]
    assert 0 < sum(expected) < 50
    for threads in (1, 2, 512):
        assert list(scene.check_motions(starts, ends, threads)) == expected
    assert scene.check_motions([], []).shape == (0,)
    with pytest.raises(VertexRayError, match="as many"):
        scene.check_motions(starts, ends[1:])
    with pytest.raises(VertexRayError, match="escape"):
        scene.check_motions(starts, ends, escape="yes")
    with pytest.raises(VertexRayError, match="units"):
        over_table().check_motions([up(1)] * 9, [up(2)] * 8 + [up(1e8)], threads=2)
