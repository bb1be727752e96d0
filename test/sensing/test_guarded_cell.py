"""The guard stays out of what a camera has seen, and of what lies behind that."""

import numpy as np
import pytest
from support import at
from support.monitor_cell import why_unknown
from support.watched import CAMERAS, FAR_WALL, FLOOR, RAYS, XY_STAGE, Watched, modelled, render

from tools.sensor_messages import depth_message
from vertex_ray_collision import Guard, Mesh, Robot, Scene, Sensor

CRATE = (0.5, 0, 0), (0.3, 0.3, 0.4)  # from above, only its lid is seen
WALL = (0.65, 0, 0), (0.1, 3, 3)
RANGES = pytest.mark.parametrize("keys", [{}, {"range": [0.2, 3.0]}])


def test_a_rail_stays_while_it_is_nearer_than_the_minimum_range():
    rail = (0.6, 0, 0.015), (0.02, 0.6, 0.03)
    cell = Watched("wrist", [rail, FAR_WALL], range=[0.2, 3.0]).ready()
    cell.run(7, [0.58, 0])
    assert 0.02 < cell.gaps(rail).min() < 0.08
    assert "unknown" not in cell.states


@pytest.mark.parametrize("how", ["cloth", "leaning over"])
def test_a_crate_stays_while_it_is_hidden(how):
    crate = (0.6, 0, -0.05), (0.1, 0.1, 0.1)
    cell = Watched("above", [crate, FLOOR], (0.2, 0), shadow=0.0).ready()
    if how == "cloth":
        hole = np.zeros(RAYS.shape[:2])
        hole[:8, :9] = 1
        cell.message = lambda depths: depth_message(depths * hole, "eye", cell.rig.now)
    else:
        cell.boxes.append(((0.55, 0, 0.49), (0.2, 0.2, 0.02)))
    cell.run(5.5)
    cell.run(1.5, [0.6, 0])
    assert 0.02 < cell.gaps(crate).min() < 0.08


def test_a_sheet_on_the_lens_of_a_still_camera_is_unknown_even_if_it_was_seen_coming():
    cell = Watched("above", [FLOOR]).ready()
    for height in (0.4, 0.5, 0.58, 0.67):
        cell.boxes = [FLOOR, ((0.5, 0, height), (1, 1, 0.02))]
        cell.run(0.2)
    assert "no valid return" in why_unknown(cell.verdicts[-1])


def test_a_wrist_camera_that_goes_blank_far_from_anything_is_unknown():
    cell = Watched("wrist", [WALL], more=modelled(wall=WALL)).ready()
    cell.run(0.2, [0.1, 0])
    cell.message = lambda depths: depth_message(depths * 0, "eye", cell.rig.now)
    cell.run(0.3, [0.1, 0])
    assert "no valid return" in why_unknown(cell.verdicts[-1])


@RANGES
@pytest.mark.parametrize("more", [modelled(wall=WALL), None])
def test_the_arm_backs_off_a_wall_that_has_blinded_its_camera(more, keys):
    cell = Watched("wrist", [WALL], more=more, **keys).ready()
    cell.run(2, [0.55, 0])
    assert not render(at(cell.q[0]) @ CAMERAS["wrist"][1], [WALL]).any()
    cell.run(1.5, [0, 0])
    assert cell.q[0] < 0.01
    assert set(cell.states) == {"clear"}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_frame_that_is_repeated_while_the_robot_moves_is_unknown(camera):
    post = (0.8, 0, 0), (0.06, 0.06, 0.6)
    cell = Watched(camera, [post, FLOOR, FAR_WALL], (0.2, 0))
    live, frames = cell.message, []
    cell.message = lambda depths: frames.append(depths) or live(frames[0])
    cell.ready().run(1.5, [0.8, 0])
    assert "frozen" in why_unknown(cell.verdicts[-1])
    assert cell.q[0] < 0.45
    cell.message = live
    cell.run(0.3)
    assert cell.states[-1] == "clear"


def test_a_simulated_camera_may_repeat_its_frame_along_an_empty_wall():
    cell = Watched("wrist", [WALL])
    cell.noise = 0
    cell.ready().run(1, [0, 0.3])
    assert cell.q[1] == pytest.approx(0.3)
    assert set(cell.states) == {"clear"}


def test_the_guard_stays_out_of_a_crate_of_which_only_the_lid_is_seen():
    cell = Watched("above", [CRATE, FLOOR], (-0.1, 0)).ready()
    cycle = cell.run(2, [0.5, 0])
    assert 0.02 < cell.gaps(CRATE).min() < 0.15
    assert cycle.reason == "tool is near the shadow of eye"
    assert set(cell.states) == {"clear"}


@pytest.mark.parametrize("start", [0.2, 0.3])
def test_no_way_out_of_a_shadow_leads_into_a_crate(start):
    cell = Watched("above", [CRATE, FLOOR], (start, 0)).ready()
    cell.boxes.append(((0.3, 0, 0.25), (0.14, 0.1, 0.03)))  # a hand passes overhead
    cell.run(0.5, [0.5, 0])
    cell.boxes.pop()
    cell.run(0.7, [0.5, 0])
    assert cell.gaps(CRATE).min() > 0.02
    cell.run(0.8, [0.1, 0])
    assert cell.q[0] < 0.15


def test_a_robot_that_stands_in_a_shadow_is_clear_and_can_leave():
    lamp = (0.5, 0, 0.2), (0.3, 0.3, 0.02)
    cell = Watched("above", [lamp, FLOOR], (0.5, 0)).ready()
    cell.run(2.5, [0.5, 0.4])
    assert cell.q[1] == pytest.approx(0.4, abs=0.001)
    assert set(cell.states) == {"clear"}


@pytest.mark.parametrize(("sees_beneath", "end"), [(False, 0.25), (True, 0.5)])
def test_a_second_camera_opens_the_shadow_that_it_sees_free(sees_beneath, end):
    lamp, scene = ((0.5, 0, 0.2), (0.3, 0.3, 0.02)), Scene(Robot.load(XY_STAGE))
    poses = {"side": at(-0.2, 0, 0.0) @ CAMERAS["wrist"][1], "above": CAMERAS["above"][1]}
    scene.set_joints(q := np.array([0.0, 0.5]))
    for name, pose in poses.items():
        if sees_beneath or name == "above":
            depths = render(pose, [lamp, FLOOR, FAR_WALL, ((*q, 0), (0.04,) * 3)])
            Sensor(scene, name).update(RAYS * depths[..., None], pose, 0)
    guard, q = Guard(scene, max_acceleration=5.0, timeout=60), np.zeros(2)
    for _ in range(60):
        q = guard.follow([0.5, 0], q, 0.025).position
    assert q[0] == pytest.approx(end, abs=0.04)


TABLE, BOOK = ((0.5, 0, -0.056), (3, 3, 0.05)), ((0.6, 0, -0.022), (0.2, 0.15, 0.018))


def test_a_book_on_a_modelled_table_is_not_touched():
    cell = Watched("above", [TABLE, BOOK], (0.2, 0), modelled(table=TABLE)).ready()
    cell.run(2, [0.6, 0])
    assert 0.02 < cell.gaps(BOOK).min() < 0.08


def test_what_a_noisy_camera_takes_off_a_solid_is_kept_clear():
    ends = []
    for noise in (0.0002, 0.005):
        cell = Watched("wrist", [WALL], more=modelled(wall=WALL), range=[0.2, 3.0])
        cell.noise = noise
        cell.ready().run(2, [0.7, 0])
        ends.append(cell.gaps(WALL).min())
    assert ends == pytest.approx([0.01, 0.025], abs=0.002)


def test_a_modelled_part_that_a_noisy_camera_has_seen_can_be_carried_off():
    scene, pose, part = Scene(Robot.load(XY_STAGE)), CAMERAS["above"][1], (0.5, 0, -0.08)
    scene.add("part", Mesh.box(0.1), at(*part))
    scene.set_joints(q := np.array([0.5, 0]))
    depths = render(pose, [(part, (0.1,) * 3), ((*q, 0), (0.04,) * 3), FLOOR])
    depths += np.random.default_rng(0).normal(0, 0.005, depths.shape)
    Sensor(scene, "eye").update(RAYS * depths[..., None], pose, 0)
    scene.attach("part", "tool")
    guard = Guard(scene, max_acceleration=5.0, timeout=60)
    for _ in range(30):
        q = (step := guard.follow([0.7, 0], q, 0.025)).position
        assert not step.names
