"""The guard lets through all that is safe, and as much as it can of the rest."""

import numpy as np
import pytest
from support import at, box, joined
from support.cells import PART, gantry, over_table, thin_bin
from support.driving import drive, unhurried_guard

from vertex_ray_collision import Cloud, Mesh, Scene

MARGIN = 0.01


def guarded(scene):
    return unhurried_guard(scene, margin=MARGIN, max_acceleration=10.0)


def test_safe_commands_pass_unchanged():
    guard, q, velocity = guarded(over_table()), np.array([0, 0, 0.2, 0]), np.zeros(4)
    for time in np.arange(300) * 0.01:
        wanted = 0.2 * np.sin(time * np.array([3, 5, 4, 7]))
        step = guard.step(q, velocity, wanted, 0.01)
        assert (step.state, step.names, step.velocity.tolist()) == ("free", [], wanted.tolist())
        q, velocity = q + wanted * 0.01, wanted


@pytest.mark.parametrize("height", [0.0101, 0.007, 0.002, -0.003])
def test_motion_along_a_surface_passes_at_any_height(height):
    run = drive(guarded(over_table()), [-0.2, 0, height, 0], [0.3, 0.1, 0, 0], 0.5)
    assert {step.state for step in run.steps[3:]} == {"free"}


def test_speed_and_acceleration_limits_keep_the_direction_and_name_the_joint():
    run = drive(guarded(over_table()), [0, 0, 0.5, 0], [5, 0.5, 0, 0], 0.3)
    speeds = np.minimum(0.1 * np.arange(1, 31), 1)
    assert run.velocities == pytest.approx(np.outer(speeds, [1, 0.1, 0, 0]))
    assert run.steps[-1].reason == "to_x is at its speed limit"
    assert run.steps[5].reason == "to_x is at its acceleration limit"
    step = drive(guarded(over_table()), [0, 0, 0.5, 0], [0.1, 0.5, 0, 0], 0.01).steps[0]
    assert (step.state, step.reason) == ("limited", "to_y is at its acceleration limit")


@pytest.mark.parametrize("latency", [0, 0.02])
@pytest.mark.parametrize("dt", [0.004, 0.01])
def test_a_flat_face_slides_without_rocking(dt, latency):
    scene = over_table(0.001, part=Mesh.box((0.2, 0.1, 0.04)))
    run = drive(guarded(scene), [-0.3, 0, 0.05, 0], [0.2, 0, -0.2, 0], 2, dt, latency)
    late = run.velocities[len(run.velocities) // 2 :]
    assert late[:, 0] == pytest.approx(0.2, abs=0.002)
    assert np.abs(np.diff(late, axis=0)).max() < 0.002
    assert scene.clearances(run.qs[-50:]) == pytest.approx(MARGIN, abs=5e-4)
    assert (run.steps[-1].state, run.steps[-1].names) == ("limited", [("part", "obstacle")])


def test_a_corner_of_one_mesh_is_followed_without_chatter():
    scene = gantry(thin_bin())
    run = drive(guarded(scene), [0.04, -0.06, 0.03, 0], [0.2, 0.05, -0.2, 0], 1.5)
    assert run.velocities[-50:] == pytest.approx(np.tile([0, 0.05, 0, 0], (50, 1)), abs=0.01)
    assert run.qs[-1, [0, 2]] == pytest.approx([0.07, 0.01], abs=1e-3)


def test_the_end_of_a_wall_is_not_remembered():
    run = drive(guarded(over_table()), [0.3, 0, 0.012, 0], [0.2, 0, -0.2, 0], 1.6)
    assert run.steps[-1].state == "free"


def test_it_slides_along_a_cloud():
    grid = np.mgrid[-0.3:0.3:0.01, -0.1:0.1:0.01, -0.03:-0.02:1].reshape(3, -1).T
    scene = gantry(Cloud(grid, 0.01))
    run = drive(guarded(scene), [-0.25, 0, 0.03, 0], [0.2, 0, -0.2, 0], 2)
    assert run.velocities[100:, 0].min() > 0.16
    assert scene.clearances(run.qs[100:]) == pytest.approx(MARGIN, abs=0.002)


FLANGES = {"Panda": "panda_hand", "UR5": "tool0", "xArm7": "link7"}
POSES = {
    "Panda": [0, -0.3, 0, -2.2, 0, 1.9, 0.785, 0.02],
    "UR5": [0, -1.4, 1.7, -1.87, -1.57, 0],
    "xArm7": [0, -0.3, 0, 0.9, 0, 1.2, 0],
}


@pytest.mark.parametrize("normal", [(0, 0, -1), (1, 0, 0)])
@pytest.mark.parametrize("name", POSES)
def test_an_arm_pushed_into_a_wall_at_45_degrees_keeps_the_motion_along_it(name, normal):
    pin = pytest.importorskip("pinocchio")
    from benchmarks import robots

    robot, flange = robots.load_quietly(robots.URDFS[name], robots.srdf(name)), FLANGES[name]
    model = pin.buildModelFromUrdf(str(robots.URDFS[name]))
    data, joints = model.createData(), 6 if name == "UR5" else 7

    def jacobian(q):
        full, frame = np.resize(q, model.nq), model.getFrameId(flange, pin.BODY)
        return pin.computeFrameJacobian(model, data, full, frame, pin.LOCAL_WORLD_ALIGNED)[
            :, :joints
        ]

    def wanted(q):
        twist = 0.1 * np.array([normal[0], 1, normal[2], 0, 0, 0])
        return np.pad(np.linalg.pinv(jacobian(q)) @ twist, (0, len(q) - joints))

    q, scene = np.array(POSES[name]), Scene(robot)
    hand = robot.link_poses(q)[flange]
    block = at(*hand[:3, 3] - (0, 0, 0.16))  # upright, so that it meets the wall with a whole face
    scene.add("block", Mesh.box((0.3, 0.1, 0.06)), np.linalg.inv(hand) @ block, parent=flange)
    wall = block[:3, 3] + np.array(normal) * (0.18, 0, 0.06)
    scene.add("wall", Mesh.box((0.001, 2, 1) if normal[0] else (0.4, 2, 0.001)), at(*wall))
    run = drive(guarded(scene), q, wanted, 1.6, 0.004, latency=0.02)

    twists = np.array([jacobian(q) @ v[:joints] for q, v in zip(*run[:2], strict=True)])[200:]
    assert twists[:, 1].min() > 0.09
    assert np.abs(np.diff(run.velocities[200:], axis=0)).max() < 0.01
    assert scene.clearances(run.qs[200::10]) == pytest.approx(1.5 * MARGIN, abs=0.0055)


@pytest.mark.parametrize(("speed", "aside"), [(0.1, 0), (1.0, 0), (0.3, 0.004), (0.2, 0.009)])
def test_it_passes_a_slot_one_centimetre_wider_than_the_part_and_its_margins(speed, aside):
    out = PART.size[1] / 2 + MARGIN + 0.005 + 0.1
    scene = gantry(joined(*(box((0.2, 0.2, 1), (0, y, 0)) for y in (-out, out))))
    run = drive(
        guarded(scene), [-0.2 - 0.2 * speed, aside, 0, 0], [speed, 0, 0, 0], 0.5 / speed + 0.3
    )
    assert run.qs[-1, 0] > 0.15
    assert scene.clearances(run.qs).min() > MARGIN / 2
    if not aside:
        assert not any(step.names for step in run.steps)


@pytest.mark.parametrize("height", [0.007, 0.002, 0.00002, 0.0, -0.004])
@pytest.mark.parametrize("padding", [0, 0.005])
def test_it_backs_off_from_inside_the_margin_and_from_contact(height, padding):
    scene = over_table(padding=padding)
    pushed = drive(guard := guarded(scene), [0, 0, height, 0], [0, 0, -0.5, 0], 0.2)
    assert pushed.qs[:, 2].min() >= height - 2e-5
    assert (pushed.steps[-1].state, pushed.steps[-1].names) == ("stopped", [("part", "obstacle")])
    run = drive(guard, pushed.qs[-1], [0.05, 0, 0.1, 0], 0.3)
    assert {step.state for step in run.steps[2:]} == {"free"}


def test_it_never_moves_unasked():
    run = drive(guarded(over_table()), [0, 0, 0.003, 0], np.zeros(4), 0.1)
    assert not run.velocities.any()


@pytest.mark.parametrize("rule", [0.003, 0.0, -0.002])
def test_a_pad_rule_takes_the_place_of_the_margin(rule):
    scene = over_table()
    scene.pad("part", "obstacle", rule)
    run = drive(guarded(scene), [0, 0, 0.03, 0], [0, 0, -0.1, 0], 1)
    assert rule < run.qs[:, 2].min() < rule + 3e-4


def test_a_pr2_whose_links_are_millimetres_apart_by_design_moves_freely(robots):
    robot = robots.load_quietly(robots.FOLDER / "pr2_description/urdf/pr2.urdf")
    scene, start = Scene(robot), np.clip(0, *robot.joint_limits.T)
    for contact in scene.check(start).contacts:
        scene.ignore(*contact.names)
    start = robot.kinematics.vector({"r_shoulder_pan_joint": -0.5, "r_elbow_flex_joint": -1}, start)
    assert (scene.distances(start, 0.009).distances > 0.002).sum() > 4
    way = [0.4 * (name[:4] in ("r_el", "r_wr", "r_fo", "r_up")) for name in robot.joint_names]
    run = drive(guarded(scene), start, np.negative(way), 1, dt=0.05)
    assert {step.state for step in run.steps} == {"free"}
