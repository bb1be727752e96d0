"""Touch links come up to a sensor's points slowly, and carry what they close on."""

import pickle

import numpy as np
import pytest
from support import at, joint, link, urdf
from support.driving import unhurried_guard
from support.monitor_cell import why_unknown
from support.watched import CAMERAS, DT, FAR_WALL, FLOOR, RAYS, XY_STAGE, Watched, render

from vertex_ray_collision import Cloud, Mesh, Robot, Scene, Sensor, VertexRayError

FINGER = '<box size="0.06 0.01 0.02"/>', "0.05 0 0"
# Two fingers reach from the tool along x, and are twice the last joint's value apart.
GRIPPER = XY_STAGE.replace(
    "</robot>",
    urdf(
        link("left", FINGER),
        link("right", FINGER),
        joint("tool", "left", "prismatic", "0 0.005 0", "0 1 0"),
        joint("tool", "right", "prismatic", "0 -0.005 0", "0 -1 0", '<mimic joint="to_left"/>'),
    ).partition(">")[2],
)
HAND = ["tool", "left", "right"]


@pytest.mark.parametrize("x", [0.6, 0.604, 0.609])
def test_a_touch_link_closes_in_slowly_and_goes_at_most_a_centimetre_past(x):
    wall = (x + 0.05, 0, 0), (0.1, 3, 3)
    cell = Watched("wrist", [wall], (0.3, 0), touch_links=["tool"]).ready()
    cell.run(3, [0.7, 0])
    gaps = cell.gaps(wall)
    speeds = -np.diff(gaps) / DT
    assert -0.01 <= gaps.min() < 0.005
    assert speeds.max() > 0.3
    assert speeds[gaps[1:] < 0.03].max() <= 0.055
    assert set(cell.states) == {"clear"}


def test_a_trajectory_slows_to_the_touch_speed_and_keeps_its_path():
    wall, scene = ((0.65, 0, 0), (0.1, 3, 3)), Scene(Robot.load(XY_STAGE))
    pose, path = CAMERAS["wrist"][1], [np.array([0.2, 0.0])]
    scene.set_joints(path[0])
    Sensor(scene, "eye", touch_links=["tool"]).update(
        RAYS * render(pose, [wall])[..., None], pose, 0
    )
    guard = unhurried_guard(scene)
    guard.follow(path[0], path[0], DT)
    guard.start_trajectory([0, 1], [path[0], [0.575, 0.075]], np.zeros((2, 2)))
    for _ in range(120):
        path.append(guard.follow_trajectory(path[-1], DT).position)
    x, y = np.transpose(path)
    speeds = np.diff(x) / DT
    assert path[-1] == pytest.approx([0.575, 0.075], abs=1e-4)  # 5 mm from the wall
    assert y == pytest.approx((x - 0.2) / 5, abs=1e-6)
    assert speeds.max() > 0.3
    assert speeds[x[1:] > 0.55].max() <= 0.055


def test_the_node_carries_what_lies_between_closing_fingers_until_they_open():
    size = 0.04, 0.04, 0.03
    more = {"self_collision": False}
    block, post = ((0.5, 0, 0), size), ((0.56, 0.2, 0), (0.1, 0.04, 0.04))
    cell = Watched("above", [block, post, FLOOR], (0.3, 0, 0.04), more, GRIPPER, touch_links=HAND)
    cell.drawn = lambda: [*cell.boxes, ((*cell.q[:2], 0), (0.04,) * 3)]
    cell.ready().run(2.5, [0.425, 0, 0.04])
    assert "eye/held" not in cell.verdicts[-1].snapshot
    cell.run(1, [0.425, 0, 0.02])
    assert cell.q == pytest.approx([0.425, 0, 0.02], abs=1e-3)
    assert "eye/held" in cell.verdicts[-1].snapshot

    cell.drawn = lambda: [
        *cell.boxes[1:],
        ((*cell.q[:2], 0), (0.04,) * 3),
        ((cell.q[0] + 0.075, cell.q[1], 0), size),
    ]
    cell.run(1, [0.3, 0, 0.02])
    cell.run(1, [0.3, 0.2, 0.02])
    assert cell.q[:2] == pytest.approx([0.3, 0.2], abs=1e-3)
    cell.run(2.5, [0.6, 0.2, 0.02])  # the block comes first, 15 mm before the fingertips
    assert 0.40 < cell.q[0] < 0.425
    cell.run(1, [0.35, 0.2, 0.02])
    cell.run(1, [0.35, 0.2, 0.04])
    assert "eye/held" not in cell.verdicts[-1].snapshot
    assert set(cell.states) == {"clear"}


@pytest.mark.parametrize("comes_along", [True, False])
def test_what_joins_the_grasped_part_is_carried_only_if_it_comes_along(comes_along):
    scene, pose = Scene(Robot.load(GRIPPER), self_collision=False), CAMERAS["above"][1]
    sensor = Sensor(scene, "eye", touch_links=HAND)
    way = [(0.2, 0, 0.04), (0.425, 0, 0.04), (0.425, 0, 0.02), (0.425, 0.05, 0.02)]
    for time, q in enumerate([*way, way[-1], way[-1]]):
        bar = (0.6, q[1] * comes_along, 0), (0.16, 0.03, 0.016)
        boxes = [bar, ((0.5, q[1], 0), (0.04, 0.03, 0.016)), ((*q[:2], 0), (0.04,) * 3), FLOOR]
        scene.set_joints(q)
        sensor.update(RAYS * (render(pose, boxes) + 1e-5 * time)[..., None], pose, time)
    reach = scene.snapshot().body("eye/held").elements[0].mesh.bounds[1, 0]
    assert reach == pytest.approx(0.25 if comes_along else 0.09, abs=0.015)
    left = sensor.cloud.points[sensor.cloud.points[:, 2] > -0.1]
    assert bool(len(left)) != comes_along


def grasping(places, closed):
    """A block of 4 cm is at each of these places, while the hand comes, closes and backs off."""
    scene, pose = Scene(Robot.load(GRIPPER), self_collision=False), CAMERAS["above"][1]
    sensor = Sensor(scene, "eye", touch_links=HAND)
    way = [(0.2, 0, 0.04), (0.42, 0, 0.04), (0.42, 0, closed), (0.32, 0, closed)]
    for time, (q, x) in enumerate(zip(way, places, strict=False)):
        boxes = [((x, 0, 0), (0.06, 0.04, 0.03)), ((*q[:2], 0), (0.04,) * 3), FLOOR]
        scene.set_joints(q)
        sensor.update(RAYS * (render(pose, boxes) + 1e-5 * time)[..., None], pose, time)
    return scene.snapshot()


def test_a_small_thing_is_taken_whole():
    held = grasping([0.5] * 3, 0.02).body("eye/held").elements[0].mesh
    assert held.bounds[1, 0] > 0.1  # the fingers end at 0.08


def test_what_is_seen_not_to_come_along_is_not_held():
    assert "eye/held" in grasping([0.5, 0.5, 0.5, 0.4], 0.02)
    assert "eye/held" not in grasping([0.5] * 4, 0.037)


def test_fingers_that_are_to_stand_do_not_help_a_slide():
    scene, q = Scene(Robot.load(GRIPPER), self_collision=False), np.array([0.0, 0.0, 0.02])
    scene.add("post", Mesh.box((0.02, 0.04, 0.1)), at(0.06, 0.1))
    guard = unhurried_guard(scene)
    for _ in range(40):
        q = guard.follow([0, 0.3, 0.02], q, DT).position
    assert q[1] > 0.03
    assert q[2] == pytest.approx(0.02, abs=1e-4)


def test_no_shadow_lies_among_held_points():
    scene, block = Scene(Robot.load(XY_STAGE)), np.mgrid[:5, :5, :5].reshape(3, -1).T * 0.01 - 0.02
    scene.set_joints([0, 0])
    scene.add("eye/held", Cloud(block), at(0.01, 0.01, 0.21))
    scene.attach("eye/held", "tool")
    Sensor(scene, "eye", touch_links=["tool"]).update([[0, 0, 0.2]], at(0.01, 0.01, -0.05), 0)
    heights = scene.snapshot().body("eye").sensed.shadow.cloud.points[:, 2]
    assert heights.min() < 0.19 < 0.23 < heights.max()
    assert not (np.abs(heights - 0.21) < 0.015).any()


def test_a_misspelt_touch_link_is_named():
    with pytest.raises(VertexRayError, match="did you mean 'tool'"):
        Sensor(Scene(Robot.load(XY_STAGE)), "eye", touch_links=["toool"])
    cell = Watched("wrist", [FAR_WALL], touch_links=["toool"])
    cell.run(0.5)
    assert "did you mean 'tool'" in why_unknown(cell.verdicts[-1])


def test_a_scene_keeps_its_shadows_when_it_is_pickled():
    scene = Scene(Robot.load(XY_STAGE))
    Sensor(scene, "eye").update([[0, 0, 1.0]], np.eye(4), 0)
    shadow = pickle.loads(pickle.dumps(scene)).snapshot().body("eye").sensed.shadow.cloud
    assert shadow.bounds[:, 2] == pytest.approx([1.01, 1.31], abs=0.03)


@pytest.mark.usefixtures("robots")
def test_a_panda_in_mujoco_picks_up_a_cube_and_sets_it_down_in_a_tray():
    pytest.importorskip("mujoco")
    from benchmarks.picking import Run

    run = Run(14, (212, 120), stereo=False)  # its fingers stall far from their command
    outcome = run.outcome()
    assert outcome.is_in_tray
    assert not outcome.wrong_contacts
    assert outcome.drop < 0.005
