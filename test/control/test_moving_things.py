"""The guard beside things that move: it is at rest, or moving away, before they can arrive."""

import numpy as np
import pytest
from support import GANTRY, at, box, watched
from support.driving import follow, unhurried_guard
from support.servos import Teleoperation, cells, smooth
from support.supervised import Supervised

from vertex_ray_collision import Mesh, Robot, Scene, Sensor, VertexRayError

DT = 0.01
BALL = Mesh.sphere(0.05)


def gantry_scene():
    """The joints are y and then x. The cube is 2 cm wide."""
    return Scene(Robot.load(GANTRY))


def drive(scene, velocity, seconds, change, start=(0.0, 0.0), **options):
    """The cube is asked for a velocity, while `change(time)` is called at 33 Hz."""

    def leader(time, q):
        if round(time / DT) % 3 == 1:
            change(time)
        return q + np.multiply(velocity, DT)

    guard = unhurried_guard(scene, **options)
    return follow(guard, start, lambda t, q: leader(t, q) + braking(velocity), seconds)


def braking(velocity):
    return np.multiply(velocity, np.abs(velocity).max() / 10)


def thrown(scene, start, velocity, noise=0.0, **keys):
    """Adds a ball, and returns what moves it."""
    random = np.random.default_rng(0)
    scene.add("ball", BALL, at(*start), **keys)

    def move(time):
        place = np.add(start, np.multiply(velocity, time)) + random.normal(0, noise, 3)
        scene.set_pose("ball", at(*place))

    return move


@pytest.mark.parametrize("noise", [0, 0.002])
def test_it_waits_for_a_ball_that_crosses_its_way_and_goes_on(noise):
    scene = gantry_scene()
    run = drive(scene, [0, 0.5], 2, thrown(scene, (0.5, 1.68, 0), (0, -1.6, 0), noise))
    times = np.arange(1, 201) * DT
    gaps = np.hypot(run.qs[:, 1] - 0.5, 1.68 - 1.6 * times) - 0.06
    closing = run.velocities[:, 1] * (run.qs[:, 1] < 0.5)
    assert closing[gaps <= 0].max(initial=0) <= 0.01
    assert "ball may run into cube" in {step.reason for step in run.steps}
    assert run.velocities[15:60, 1].min() > 0.45  # while it is far
    assert run.velocities[135:, 1].min() > 0.45  # and while it leaves


@pytest.mark.parametrize("velocity", [(1.6, 0, 0), (0, 1.6, 0), (0.6, 0, 0)])
def test_a_ball_that_leaves_does_not_slow_it(velocity):
    scene = gantry_scene()
    run = drive(scene, [0, 0.5], 1, thrown(scene, (0.2, 0.1, 0), velocity, 0.002))
    assert run.velocities[15:, 1].min() > 0.45


@pytest.mark.parametrize("seed", range(3))
def test_a_trackers_noise_is_no_motion(seed):
    scene, random = gantry_scene(), np.random.default_rng(seed)
    scene.add("wall", Mesh.box((2, 0.1, 1)), at(0.5, 0.1))

    def jitter(_):
        shift, turn = random.normal(0, 0.003, 3), random.normal(0, 0.002, 3)
        scene.set_pose("wall", at(*np.add(shift, (0.5, 0.1, 0)), turn))

    run = drive(scene, [0, 0.3], 3, jitter)
    assert not any(step.names for step in run.steps)


@pytest.mark.parametrize("keys", [{}, {"max_speed": 1.0}])
def test_a_ball_goes_on_while_its_tracker_drops_out(keys):
    scene = gantry_scene()
    move = thrown(scene, (1.56, 0, 0), (-1, 0, 0), **keys)
    run = drive(scene, [0, 0.5], 1.1, lambda time: time < 0.65 and move(time))
    gaps = 1.5 - DT * np.arange(1, 111) - run.qs[:, 1]
    assert run.velocities[np.abs(gaps) < 0.01, 1].max() <= 0.01


def test_one_jump_is_no_motion():
    scene = gantry_scene()
    scene.add("ball", BALL, at(0.3, 1.0))
    run = drive(
        scene, [0, 0.5], 1, lambda t: scene.set_pose("ball", at(0.3, 1 if t < 0.5 else 0.2))
    )
    assert not any(step.names for step in run.steps)


def test_it_goes_on_once_a_body_has_stopped():
    scene = gantry_scene()
    scene.add("ball", BALL, at(0.3, 0.6))
    run = drive(scene, [0, 0.3], 2, lambda t: scene.set_pose("ball", at(0.3, max(0.6 - t, 0.1))))
    assert not any(step.names for step in run.steps[105:])
    assert run.qs[-1, 1] > 0.4


def test_a_door_that_swings_is_seen_to_move():
    scene = gantry_scene()
    door = Mesh(*box((1, 0.02, 1), (0.5, 0, 0)))
    scene.add("door", door, at(0, -0.6))
    run = drive(
        scene, [0, 0], 0.9, lambda t: scene.set_pose("door", at(0, -0.6, 0, (0, 0, t))), (0, 0.4)
    )
    assert run.steps[30].state == "free"
    assert (run.steps[-1].state, run.steps[-1].names) == ("limited", [("cube", "door")])


def test_with_a_max_speed_it_could_always_stop_before_the_body_arrives():
    scene = gantry_scene()
    scene.add("ball", BALL, at(1.0), max_speed=1.0)
    run = drive(scene, [0, 1.0], 3, lambda _: None)
    gaps, speeds = 0.94 - run.qs[:, 1], run.velocities[:, 1]
    braking_times = speeds / 5
    assert (gaps > (1 + speeds / 2) * braking_times).all()
    assert speeds.max() > 0.99
    assert np.diff(speeds[gaps > 0.05][50:]).max() < 0.005  # it slows evenly
    assert 0.005 < gaps[-1] < 0.03


def test_it_backs_off_at_full_speed_and_goes_on_when_the_body_has_left():
    scene = gantry_scene()
    scene.add("ball", BALL, at(0.1), max_speed=2.0)
    assert drive(scene, [0, -0.5], 0.3, lambda _: None).velocities[-1, 1] < -0.49
    run = drive(scene, [0.5, 0], 1, lambda t: t > 0.3 and scene.set_pose("ball", at(3)))
    assert run.velocities[:30, 0].max() < 0.1
    assert run.velocities[-1, 0] > 0.49


def test_a_trajectory_slows_on_its_path_for_a_body_with_a_max_speed():
    scene = gantry_scene()
    scene.add("ball", BALL, at(0.5, 0.37), max_speed=2.0)
    guard, q, steps = unhurried_guard(scene), np.zeros(2), []
    guard.start_trajectory([0, 1.5], [[0, 0], [0.5, 1]], np.zeros((2, 2)))
    while len(steps) < 900 and not (steps and steps[-1].progress == 1):
        steps.append(guard.follow_trajectory(q, DT))
        q = steps[-1].position
        assert q[0] == pytest.approx(q[1] / 2, abs=1e-4)
    assert 170 < len(steps) < 900


@pytest.mark.parametrize("bad", [-1, np.nan, "fast"])
def test_a_bad_max_speed_adds_nothing(bad):
    scene = gantry_scene()
    with pytest.raises(VertexRayError, match="max_speed"):
        scene.add("ball", BALL, max_speed=bad)
    assert "ball" not in scene.names


def test_a_base_that_carries_it_into_a_wall_is_told_of_until_it_backs_off():
    scene = gantry_scene()
    scene.add("wall", Mesh.box((0.1, 2, 2)), at(0.56))

    def move(time):
        scene.set_base_pose(at(min(0.5 * time, 0.51) if time < 2 else 0.4))

    steps = drive(scene, [0, 0], 2.2, move).steps
    assert {step.state for step in steps[:40] + steps[-10:]} == {"free"}
    assert {step.reason for step in steps[60:195]} == {"cube may run into wall"}
    assert steps[60].directions[0] == pytest.approx([1, 0, 0])


def test_it_does_not_reach_out_at_a_wall_that_its_base_drives_at():
    scene = gantry_scene()
    scene.add("wall", Mesh.box((0.1, 2, 2)), at(1.06))
    run = drive(scene, [0, 0.5], 1.3, lambda t: scene.set_base_pose(at(0.5 * t)))
    gaps = 1 - run.qs[:, 1] - 0.5 * DT * np.arange(1, 131)
    assert gaps.min() < 0
    assert run.velocities[np.abs(gaps) < 0.004, 1].max() <= 0.01


def test_a_base_that_drives_along_a_wall_holds_nothing():
    scene = gantry_scene()
    scene.add("wall", Mesh.box((9, 0.1, 2)), at(0, 0.072))
    run = drive(scene, [0, 0.5], 1, lambda t: scene.set_base_pose(at(t)))
    assert not any(step.names for step in run.steps)


def test_an_unguarded_joint_is_taken_to_go_on():
    scene = gantry_scene()
    scene.add("post", Mesh.box((0.02, 0.02, 1)), at(0.5, 0.5))
    guard, x, reasons = unhurried_guard(scene, max_velocity=[0, 0.5]), 0.0, set()
    for y in np.arange(0, 0.6, 0.5 * DT):
        step = guard.follow([0, 1], [y, x], DT)
        x = step.position[1]
        reasons.add(step.reason)
        assert step.velocity[1] <= 0.01 or not scene.is_colliding([y, x])
    assert "cube may run into post" in reasons


def test_unguarded_fingers_that_come_no_nearer_do_not_stop_an_arm_on_its_way_to_the_table():
    arm = Teleoperation("Panda")
    below = arm.shifted(arm.ready, [0.1, 0.1, -0.6])
    for time in np.arange(200) * DT:
        measured = arm.measure()
        measured[arm.count :] = 0.02 * time
        target = arm.ready + (below - arm.ready) * smooth(time / 1.5)
        step = arm.take(arm.guard.follow(target, measured, DT))
        assert "may run into" not in step.reason or step.state != "stopped"
    assert 0.005 < arm.gap(measured) < 0.02


@pytest.mark.parametrize("keys", [{}, {"max_speed": 1.0}])
def test_the_node_gives_way_to_a_tracked_ball(keys):
    more = {f"obstacles.ball.{key}": it for key, it in ({"sphere": 0.05} | keys).items()}
    cell = Supervised(more=more)
    for index in range(130):
        y = 1.0 - index * DT
        cell.other_frames = {"ball": ("base", at(0.44, y, 0.3))}
        cycle = cell.run(DT, [0, 0.5, 0])
        gap = np.hypot(cell.qs[-1][1] - 0.44, y) - 0.07
        assert gap > 0 or cell.velocities[-1, 1] <= 0.01 or cell.qs[-1][1] > 0.44
    assert not cycle.is_fault
    assert any("ball may run into" in cycle.reason for cycle in cell.cycles)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_an_arm_on_servos_is_at_rest_when_a_ball_arrives(seed):
    cells()
    pytest.importorskip("embreex")
    from benchmarks import guard_ball

    outcome = guard_ball.run(seed)
    assert (outcome.towards or 0) <= guard_ball.TOWARDS
    assert min(outcome.far, default=1) > 0.9


def camera_on(scene, pose, boxes, flying=0.0):
    """Returns what gives a sensor its frame. Some pixels at edges land between the surfaces."""
    sensor, random = Sensor(scene, "eye"), np.random.default_rng(0)

    def see(time):
        depths = watched.render(pose(time), [*boxes(time), watched.FLOOR, watched.FAR_WALL])
        step = np.roll(depths, 1, axis=1) - depths
        flies = (np.abs(step) > 0.05) & (random.random(step.shape) < flying)
        depths = depths + step * flies * random.random(step.shape)
        sensor.update(watched.RAYS * depths[..., None], pose(time), time)

    return see


def test_what_a_camera_sees_move_is_taken_to_go_on():
    scene, above = gantry_scene(), at(1.0, 0, 0.8, (np.pi, 0, 0))
    see = camera_on(scene, lambda _: above, lambda t: [((1.4 - t, 0, 0), (0.1, 0.1, 0.02))])
    run = drive(scene, [0, 0.5], 1.0, see)
    gaps = 1.34 - DT * np.arange(1, 101) - run.qs[:, 1]
    assert "thing 1 that eye sees may run into cube" in {step.reason for step in run.steps}
    assert run.velocities[np.abs(gaps) < 0.02, 1].max() <= 0.01


def test_flying_pixels_before_a_camera_that_moves_are_no_things():
    scene = gantry_scene()
    posts = [((0.4 + 0.1 * i, 0.15 * i - 0.3, 0), (0.04, 0.06, 0.5)) for i in range(5)]

    def pose(time):
        return at(0.05, 0.3 - 0.5 * time, 0.1, (-np.pi / 2, 0, -np.pi / 2))

    run = drive(scene, [0, 0.1], 1.2, camera_on(scene, pose, lambda _: posts, flying=0.5))
    assert not any(step.names or step.is_fault for step in run.steps)


def test_a_sensor_without_a_frame_holds_the_robot():
    scene = gantry_scene()
    see = camera_on(scene, lambda _: at(1.0, 0, 0.8, (np.pi, 0, 0)), lambda _: [])
    run = drive(scene, [0, 0.5], 0.2, lambda time: time > 0.1 and see(time))
    assert run.steps[5].reason == "sensor 'eye' has had no good frame; give it one"
    assert not run.qs[:10].any()
    assert run.qs[-1, 1] > 0
