"""Allowed contact and escapes never let a part through a thin wall, or in through a crack."""

import numpy as np
import pytest
from support import at, box, joined, plates
from support.cells import allowing, gantry, up

from vertex_ray_collision import Mesh

WASHER = Mesh.box((0.02, 0.02, 0.001))
SHEET = Mesh([[-1, -1, 0], [1, -1, 0], [0, 2, 0]], [[0, 1, 2]])
WALLS = {"plate": Mesh.box((1, 1, 0.001)), "sheet": SHEET}


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("depth", [0.0012, 0.002, 0.005, 0.05])
def test_a_thin_part_does_not_pass_through_a_thin_wall(wall, depth, instruction_set):
    scene = allowing(gantry(WALLS[wall], part=WASHER), depth)
    for start in (0.1, 0.003, 0.001, 0.0003, -0.0003, -0.1):
        for end in (0.0002, 0.0015, 0.004, 0.1):
            end = -np.sign(start) * end
            motion = scene.check_motion(up(start), up(end, 0.01))
            assert motion, (start, end)
            assert motion.fraction <= start / (start - end)
            assert not scene.check_motion(up(start), up(-end, 0.01)), (start, end)


@pytest.mark.parametrize("count", [2, 3, 10, 41, 400])
def test_short_steps_do_not_get_it_through_either(count):
    scene = allowing(gantry(WALLS["plate"], part=WASHER))
    path = np.linspace(up(0.004), up(-0.004), count)
    assert scene.check_path(path)
    assert scene.check_path(path, escape=True)
    assert scene.check_motions(path[:-1], path[1:]).any()


def test_nor_does_a_sweep():
    scene = allowing(gantry(WALLS["plate"], part=WASHER))
    scene.set_joints(up(0.02))
    before = scene.snapshot()
    scene.set_joints(up(-0.02))
    assert scene.snapshot().sweep(before)


def test_a_foil_does_not_escape_through_a_sheet():
    scene = gantry(SHEET, part=Mesh.box((0.02, 0.02, 1e-4)))
    assert scene.check_motion(up(5e-5), up(-0.1), escape=True)
    assert not scene.check_motion(up(5e-5), up(0.1), escape=True)


def test_a_thin_part_may_rattle_in_a_slot_and_go_round_an_edge():
    slot = joined(*(box((1, 1, 0.001), (0, 0, z)) for z in (-0.0012, 0.0012)))
    assert not allowing(gantry(slot, part=WASHER)).check_path(
        [up(0.0006), up(-0.0006, 0.1), up(0.0006)]
    )
    round_the_edge = [up(0.0008), up(0.0008, 0.511), up(-0.0008, 0.511), up(-0.0008)]
    assert not allowing(gantry(WALLS["plate"], part=WASHER)).check_path(round_the_edge)


def test_a_sheet_that_lies_on_another_may_leave_on_either_side():
    scene = allowing(gantry(SHEET, part=SHEET))
    assert not scene.check_motions([up(0)] * 2, [up(0.1), up(-0.1)]).any()


@pytest.mark.parametrize("start", [0, 0.99, 1.03])
@pytest.mark.parametrize("end", [1.1, 1.2, 2.4])
def test_a_part_does_not_slip_in_through_a_crack(start, end):
    """The crate's sides fall short, which leaves a crack 6 cm wide along its edge at x = 1."""
    crate = joined(*plates(0.96, 2))
    scene = allowing(gantry(crate, at(1 + np.sqrt(2), rpy=(0, 0, np.pi / 4)), Mesh.box(0.004)))
    for x in np.linspace(start, end, 30):
        if scene.is_colliding(up(0, x)):
            motion = scene.check_motion(up(0, start), up(0, x))
            assert motion
            assert not scene.is_colliding(up(0, start + motion.fraction * (x - start)))
    assert scene.is_colliding(up(0, end))
