"""What the guard promises, with the part's height over a table as the independent answer."""

import numpy as np
import pytest
from support import at, cube, joint, link, urdf
from support.cells import PART, gantry, over_table, random_scene
from support.driving import drive, unhurried_guard

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError
from vertex_ray_collision.control.steering import Steering
from vertex_ray_collision.scene.snapshot import Snapshot

DOWN, STILL = np.array([0, 0, -1.0, 0]), np.zeros(4)


def heights(qs):
    """Of the part's lowest edge."""
    return qs[:, 2] + 0.02 - 0.02 * (np.abs(np.cos(qs[:, 3])) + np.abs(np.sin(qs[:, 3])))


@pytest.mark.parametrize("latency", [0, 0.02, 0.1])
@pytest.mark.parametrize("acceleration", [1, 20, 1000])
def test_full_speed_at_a_thin_plate_ends_at_the_margin(latency, acceleration):
    guard = unhurried_guard(
        over_table(0.001, padding=0.02), latency=latency, max_acceleration=acceleration
    )
    run = drive(guard, [0, 0, 0.5, 0], DOWN, 4, latency=latency)
    assert heights(run.qs).min() > 0.025
    assert heights(run.qs)[-1] == pytest.approx(0.03, abs=2e-4)
    assert np.abs(np.diff(run.velocities, axis=0)).max() <= acceleration * 0.01 * (1 + 1e-6)


def test_a_robot_that_lags_smoothly_keeps_half_the_margin():
    guard, random = unhurried_guard(over_table()), np.random.default_rng(0)
    q, velocity, qs = np.array([0, 0, 0.2, 0]), STILL, []
    for index in range(1000):
        if index % 50 == 0:
            wanted = random.uniform(-1, 1, 4) * (0.1, 0.1, 1, 1) + DOWN / 2
        step = guard.step(q, velocity, wanted, 0.004)
        velocity = velocity + (step.velocity - velocity) * 0.004 / 0.02
        qs.append(q := q + velocity * 0.004)
    assert 0.005 < heights(np.array(qs)).min() < 0.011


@pytest.mark.parametrize("steers", [True, False])
@pytest.mark.parametrize("height", [0.2, 0.003, -0.002])
def test_a_pair_never_creeps_closer_even_if_only_the_proof_holds_it(height, steers, monkeypatch):
    if not steers:
        monkeypatch.setattr(Steering, "_nearest", lambda _, target, *__: (target, []))
    scene, random = over_table(), np.random.default_rng(1)
    scene.add("far away", Mesh.box(0.1), at(5))

    def wanted(_):
        speed = 10 ** random.uniform(-4, 0) if height < 0.1 else 1
        return speed * (DOWN + random.uniform(-1, 1, 4) * (0.1, 0.1, 0.5, 1))

    def change_the_scene(index, _):
        scene.set_pose("far away", at(5 + index))

    run = drive(
        unhurried_guard(scene), [0, 0, height, 0], wanted, 2, latency=0.02, each=change_the_scene
    )
    assert heights(run.qs).min() > min(0.005, height - (6e-5 if steers else 2e-4))


@pytest.mark.parametrize("seed", range(8))
def test_any_kind_of_joint_is_guarded(seed):
    random = np.random.default_rng(seed)
    scene = random_scene(random)
    count = len(scene.joints)
    start = scene.distances(np.zeros(count), np.inf)
    floors = np.minimum(start.distances - 6e-5, start.paddings + 0.005)
    floor_of = dict(zip(start.names, floors, strict=True))
    wanted = random.uniform(-1, 1, count)
    run = drive(unhurried_guard(scene), np.zeros(count), wanted, 1.5, latency=0.02)
    for q in run.qs[::3]:
        near = scene.distances(q, 0.02)
        assert all(d > floor_of[pair] for pair, d in zip(near.names, near.distances, strict=True))


@pytest.mark.parametrize("latency", [0, 0.02])
def test_joint_limits_hold_while_dt_varies(latency):
    guard = unhurried_guard(
        gantry(Mesh.box(0.1), at(50)), max_velocity=[2, 3, 0.5, 0], latency=latency
    )
    q, velocity, random = np.array([2.0, -2, 2.75, 0]), STILL, np.random.default_rng(0)
    for dt in random.uniform(0.001, 0.03, 200):
        step = guard.step(q, velocity, [9, -9, 1, 9], dt)
        assert np.abs(step.velocity - velocity).max() <= 5 * dt * (1 + 1e-6)
        assert (np.abs(step.velocity) <= [2, 3, 0.5, 0]).all()
        q, velocity = q + step.velocity * dt, step.velocity
        assert (np.abs(q) <= np.array([3, 3, 3, 0]) + 1e-9).all()
        assert step.state == "limited"
    assert q == pytest.approx([3, -3, 2.75 + 1 / 9, 0], abs=1e-4)
    assert step.reason.endswith("is at its position limit")
    assert guard.step(q, velocity, [0, 0, -0.01, 0], 0.01).velocity[2] == pytest.approx(-0.01)


def test_a_mimic_joint_keeps_to_its_own_limits():
    mimic = '<mimic joint="to_a" multiplier="-2" offset="1"/>'
    links = link("base"), link("a"), link("b", cube(0.1))
    robot = Robot.load(urdf(*links, joint("base", "a"), joint("a", "b", extra=mimic)))
    assert drive(unhurried_guard(Scene(robot)), [1.5], [1], 2).qs[-1] == pytest.approx(2, abs=1e-6)


def test_noise_in_measured_positions_does_not_wear_down_a_pad_rule():
    scene, random = over_table(), np.random.default_rng(0)
    scene.pad("part", "obstacle", 0.002)
    guard, q, velocity = unhurried_guard(scene), np.array([0, 0, 0.004, 0]), STILL
    for noise in random.normal(0, 3e-4, 600):
        velocity = guard.step(q + DOWN * noise, velocity, DOWN / 10, 0.01).velocity
        q = q + velocity * 0.01
    assert q[2] > 0.0019


def test_noise_in_measured_velocities_moves_nothing():
    guard, random = unhurried_guard(over_table(), max_acceleration=2), np.random.default_rng(0)
    guard.step([0, 0, 0.011, 0], STILL, STILL, 0.004)
    for noise in random.normal(0, 0.01, (500, 4)):
        assert not guard.step([0, 0, 0.011, 0], noise, STILL, 0.004).velocity.any()


def test_an_obstacle_that_appears_in_the_way_makes_it_brake_and_then_go_on():
    scene = over_table()

    def change(index, q):
        if index == 30:
            scene.add("box", Mesh.box(0.1), at(q[0] + 0.2, 0, 0.3))
        elif index == 100:
            assert not scene.is_colliding(q)
            scene.remove("box")

    run = drive(unhurried_guard(scene), [-1, 0, 0.3, 0], [1, 0, 0, 0], 1.5, each=change)
    assert run.steps[99].names == [("part", "box")]
    assert run.steps[-1].state == "free"


@pytest.mark.parametrize(("query", "height"), [("distances", 0.008), ("check_path", 0.3)])
def test_an_exception_brakes_along_the_way_last_proved(query, height, monkeypatch):
    def fail_later(index, _):
        if index == 20:
            monkeypatch.setattr(Snapshot, query, lambda *_, **__: 1 / 0)

    run = drive(
        unhurried_guard(over_table()), [0, 0, height, 0], [0.5, 0.25, 0, 0], 0.4, each=fail_later
    )
    assert {(step.state, step.reason[:17]) for step in run.steps[20:]} == {
        ("stopped", "ZeroDivisionError")
    }
    shares = np.maximum(1 - np.arange(1, 21) / 10, 0)
    assert run.velocities[20:] == pytest.approx(np.outer(shares, [0.5, 0.25, 0, 0]))


def test_in_contact_it_backs_off_slowly_if_only_short_ways_are_proved_in_time(monkeypatch):
    clock, prove = [0.0], Snapshot.check_path

    def slow(snapshot, path, *arguments, **options):
        clock[0] += (cost := 1e7 * np.abs(path[-1] - path[0]).max())
        if cost > arguments[1]:
            raise TimeoutError
        return prove(snapshot, path, *arguments, **options)

    monkeypatch.setattr(Snapshot, "check_path", slow)
    monkeypatch.setattr("vertex_ray_collision.control.situation.perf_counter", lambda: clock[0])
    monkeypatch.setattr("vertex_ray_collision.control.safety_filter.perf_counter", lambda: clock[0])
    run = drive(unhurried_guard(over_table(), timeout=4000), [0, 0, -0.004, 0], -DOWN, 0.8)
    assert run.steps[0].reason == "the step took over 4000 s"
    assert run.qs[-1, 2] > 0


def test_when_time_is_up_it_brakes():
    step = unhurried_guard(over_table(), timeout=0).step([0, 0, 1, 0], DOWN, DOWN, 0.01)
    assert (step.state, step.reason) == ("stopped", "the step took over 0 s")
    assert step.velocity == pytest.approx(DOWN * 0.95)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((STILL, STILL, [0, 0, np.nan, 0], 0.01), "wanted: .*NaN"),
        ((STILL, STILL, [0, 0], 0.01), "wanted: .*shape"),
        ((STILL, [np.inf] * 4, STILL, 0.01), "velocity: .*infinite"),
        (({"to_tol": 1}, STILL, STILL, 0.01), "q: .*did you mean 'to_tool'"),
        ((STILL, STILL, STILL, 0), "dt must be"),
    ],
)
def test_bad_input_is_an_error_after_which_it_can_brake(arguments, words):
    guard = unhurried_guard(over_table())
    run = drive(guard, [0, 0, 1, 0], DOWN, 0.3)
    with pytest.raises(VertexRayError, match=words):
        guard.step(*arguments)
    assert guard.brake(run.qs[-1], DOWN, 0.01).velocity == pytest.approx(DOWN * 0.95)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_acceleration": None}, "give max_acceleration"),
        ({"max_acceleration": {"to_x": 1}}, "above 0 for 'to_y'"),
        ({"max_acceleration": [1, 2]}, "each of the 4 joints"),
        ({"max_acceleration": np.inf}, "max_acceleration must be a number"),
        ({"max_velocity": -1}, "max_velocity must be a number"),
        ({"max_velocity": 0}, "no joint can move"),
        ({"margin": 0}, "margin must be"),
        ({"latency": np.nan}, "latency must be"),
    ],
)
def test_bad_options_are_errors(options, words):
    with pytest.raises(VertexRayError, match=words):
        unhurried_guard(over_table(), **options)


def test_a_guard_needs_its_robot():
    with pytest.raises(VertexRayError, match="with a robot"):
        unhurried_guard(Scene())
    with pytest.raises(VertexRayError, match="same Robot"):
        unhurried_guard(over_table()).scene = over_table()


@pytest.mark.parametrize("speed", [0.02, 0.1])
def test_a_pair_that_once_touched_without_a_gradient_gets_its_whole_margin_back(speed):
    scene = over_table()
    scene.remove("part")
    scene.add("part", PART, at(z=-0.001), parent="base")
    guard = unhurried_guard(scene)
    drive(guard, [0, 0, 0.05, 0], [0.01, 0, 0, 0], 0.1)
    q = drive(guard, [0.001, 0, 0.05, 0], STILL, 0.1).qs[-1]
    scene.remove("part")
    scene.add("part", PART, parent="tool")
    run = drive(guard, q, DOWN * speed, 0.07 / speed)
    assert heights(run.qs).min() == pytest.approx(0.01, abs=0.001)
