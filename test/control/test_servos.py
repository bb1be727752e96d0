"""The guard at its default settings on servos that lag and sag, in MuJoCo. Coal judges contacts."""

import numpy as np
import pytest
from support import at
from support.servos import ARMS, Teleoperation, cells

from vertex_ray_collision import Mesh

# Every arm and every way to call the guard. The SO-101's meshes are large, so it gets fewer steps.
HOSTILE_RUNS = [(1, 250), (3, 250), (4, 250), (6, 80), (7, 250), (8, 250), (14, 60), (19, 250)]


@pytest.mark.parametrize(("seed", "steps"), HOSTILE_RUNS)
def test_hostile_and_hand_like_commands_touch_nothing(seed, steps):
    cells()
    from benchmarks import guard_hostile

    counts = guard_hostile.run(seed, steps)
    assert [counts[breach] for breach in guard_hostile.BREACHES] == [0, 0]
    assert counts["held by a pair"] > 0


def test_commanded_values_leave_room_for_the_sag_of_an_arm_that_is_stretched_out():
    cells()
    from benchmarks import guard_hostile

    assert guard_hostile.run(319, 520)["contacts"] == 0


def test_the_judge_sees_an_unguarded_arm_hit_things():
    cell, _ = cells().among_thin_things("Panda", np.random.default_rng(0))
    from benchmarks.guard_judge import Judge

    qs = cell.robot.random_configurations(100, seed=0)
    ours, judged = cell.scene.clearances(qs, 0.02), Judge(cell).touching(qs)
    assert 10 < judged.sum() < 90
    assert not judged[ours > 0.002].any()
    assert judged[ours < -0.002].all()


def into_the_table(arm, depth=0.03):
    return arm.shifted(arm.ready, [0, 0, -arm.gap(arm.ready) - depth])


@pytest.mark.parametrize(("name", "rate"), [*zip(ARMS, (100, 250, 30, 50), strict=True)])
def test_a_sagging_arm_stops_above_the_table_slides_and_follows_back(name, rate):
    arm = Teleoperation(name, rate=rate)
    deep, way = into_the_table(arm), 0.1 * arm.cell.arm.size
    aside = arm.shifted(deep, [way, way, 0])
    arm.reach(1, arm.ready, deep)
    held = arm.follow(0.6, deep)[-1]
    assert 0.003 < arm.gap(arm.q) < 0.02
    assert "table" in held.names[0]

    start = arm.hand(arm.q)[:2, 3]
    arm.reach(1, deep, aside)
    arm.follow(0.3, aside)  # for the servos' lag
    assert (arm.hand(arm.q)[:2, 3] - start).min() > 0.8 * way

    if name == "SO-101":  # its jaw must not open to keep the end of the chain level
        assert np.ptp([step.position[5] for step in arm.steps[rate // 2 :]]) < 0.001

    back = arm.reach(1, aside, arm.ready)
    assert "stopped" not in [step.state for step in back[rate // 5 :]]
    assert back[-1].position == pytest.approx(arm.ready, abs=1e-9)
    assert not any(step.is_fault for step in arm.steps)
    assert arm.contacts() == 0


@pytest.mark.parametrize("name", ["SO-101", "Two arms"])
def test_it_measures_lag_and_sag_and_never_stops_in_the_open(name):
    arm = Teleoperation(name, rate=50)
    assert arm.follow(0.5, arm.measure())[-1].state == "free"
    start, moves = arm.steps[-1].position, np.resize([1, -0.5, -0.5, -0.5, -0.5, 1], arm.count)

    def sweep(time):
        return start + 0.25 * moves * (1 - np.cos(np.pi * time))

    steps = arm.follow(4, sweep)
    assert {step.state for step in steps} == {"free"}
    assert [s.position for s in steps] == pytest.approx(sweep(np.arange(1, 201)[:, None] / 50))
    assert arm.guard.lag == pytest.approx(arm.plant.lag + arm.plant.delay, abs=0.04)
    arm.follow(1, start)
    assert np.abs(arm.guard.sag).max() > 0.01
    assert arm.guard.sag == pytest.approx(arm.measure() - start, abs=0.005)


@pytest.mark.parametrize("fed", ["measured", "commanded"])
@pytest.mark.parametrize("name", ARMS)
def test_velocities_into_the_table_touch_nothing(name, fed):
    arm = Teleoperation(name, rate=30)
    down = arm.shifted(arm.ready, [0.01, 0.01, -0.02]) - arm.ready
    q, velocity = arm.measure(), np.zeros(len(down))
    for _ in range(60):
        given = arm.measure() if fed == "measured" else q
        step = arm.take(arm.guard.step(given, velocity, 20 * arm.cell.arm.size * down, arm.dt))
        q, velocity = q + step.velocity * arm.dt, step.velocity
    assert arm.contacts() == 0
    assert min(map(arm.gap, arm.qs[::5])) < 0.035


def test_a_payload_is_taken_up_at_the_table():
    arm = Teleoperation("Two arms", rate=50)
    deep = into_the_table(arm)
    arm.reach(1, arm.ready, deep)
    arm.follow(0.6, deep)
    for payload in (0.15, 0.3, 0.45):  # together they would lower it by over the margin
        arm.plant.payload = payload
        arm.follow(0.8, deep)
    assert 0.005 < arm.gap(arm.q) < 0.02
    assert arm.contacts() == 0


@pytest.mark.parametrize("way_out", ["the leader goes back", "the block is taken away"])
def test_a_blocked_arm_is_a_fault_that_ends_by_itself_and_is_not_driven_harder(way_out):
    arm = Teleoperation("Two arms", rate=50)
    turn = np.eye(arm.count)[0]
    arm.reach(1, arm.ready, arm.ready - 0.3 * turn)
    arm.plant.block(0, 0.0)
    steps = arm.follow(4, lambda t: arm.ready + (0.4 * t - 0.3) * turn)
    assert (steps[-1].state, steps[-1].is_fault) == ("stopped", True)
    assert "left_shoulder_joint does not follow" in steps[-1].reason
    pressed = np.array([step.position[0] for step in steps])
    assert pressed.max() < 0.2
    assert pressed[100:].max() < 0.06

    target = arm.ready + (0.5 if "block" in way_out else -0.5) * turn
    if "block" in way_out:
        arm.plant.block(0, None)
    assert arm.follow(1.5, target)[-1].state == "free"
    assert arm.q[0] == pytest.approx(target[0], abs=0.02)


def test_a_pushed_arm_is_a_fault_that_ends_by_itself_and_its_command_stays():
    arm = Teleoperation("Two arms", rate=50)
    arm.follow(1, arm.ready)
    arm.plant.push(10.0 * np.eye(arm.count)[0])
    steps = arm.follow(1.5, arm.ready)
    assert steps[-1].is_fault
    arm.plant.push(0)
    steps += arm.follow(1.5, arm.ready)
    assert steps[-1].state == "free"
    assert np.ptp([step.position for step in steps], axis=0).max() < 1e-9


def test_a_gripper_that_has_closed_on_something_holds_no_other_joint():
    arm = Teleoperation("SO-101", rate=30)
    jaw, turn = np.eye(6)[[5, 0]]
    arm.plant.block(5, 0.6)
    arm.follow(1.5, arm.ready + jaw)
    step = arm.follow(1, arm.ready + jaw + 0.5 * turn)[-1]
    assert step.position[0] == pytest.approx(0.5, abs=0.01)
    assert 0.6 < step.position[5] < 0.7


@pytest.mark.parametrize("name", ["Panda", "UR5"])
@pytest.mark.parametrize("out", [0.42, 0.55])
def test_the_base_joint_jogged_into_a_post_stops(name, out):
    post = Mesh.cylinder(0.03, 1.5), at(out * np.cos(0.8), out * np.sin(0.8), 0.75)
    arm = Teleoperation(name, cells().Cell(name, {"post": post}), rate=50)
    start, jog = arm.measure(), 0.5 * np.eye(len(arm.ready))[0]
    for _ in range(150):
        step = arm.take(arm.guard.step(arm.measure(), 0 * jog, jog, arm.dt))
    assert np.abs(step.velocity).max() < 0.01
    assert np.abs(step.position - start)[1:].max() < 0.1
    assert np.abs([step.velocity for step in arm.steps]).max() <= 0.5
    assert arm.contacts() == 0


@pytest.mark.parametrize("rate", [30, 250, 1000])
def test_an_arm_that_a_far_target_presses_on_a_wall_slides_the_same_at_every_rate(rate):
    arm = Teleoperation("Panda", rate=30, sags=False)
    far = arm.ready + np.eye(8)[1]
    arm.follow(1.5, far)
    start, arm.dt = arm.q[0], 1 / rate
    arm.follow(1, far + 0.4 * np.eye(8)[0])
    turned = np.arctan2(*arm.hand(arm.q)[1::-1, 3]) - start
    assert turned == pytest.approx(0.38, abs=0.06)
    assert arm.gap(arm.q) < 0.02


@pytest.mark.parametrize("depth", [0.03, 0.3])
def test_an_arm_that_is_pressed_on_the_table_does_not_buckle(depth):
    arm = Teleoperation("Panda", rate=30)
    deep = into_the_table(arm, depth) + 0.02 * np.array([1, 0, -1, 0, 1, 0, 0, 0])
    arm.reach(1, arm.ready, deep)
    step = arm.follow(3, deep)[-1]
    assert np.abs(step.position - deep)[[0, 2, 4, 6]].max() < 0.1
    assert np.abs(step.velocity).max() < 0.02


def test_a_shoulder_that_is_inside_the_margin_of_its_table_turns_freely():
    arm = Teleoperation("SO-101", rate=30, margin=0.025)
    near = arm.cell.scene.distances(arm.ready, 0.025)
    assert ("shoulder_link", "table") in near.names
    arm.follow(1, arm.ready)
    steps = arm.reach(1.5, arm.ready, arm.ready + np.eye(6)[0])
    assert {step.state for step in steps} == {"free"}


def test_a_leaders_gripper_that_is_far_past_its_limit_holds_no_other_joint():
    arm = Teleoperation("SO-101", rate=30)
    target = arm.ready + np.array([0.5, 0, 0, 0, 0, 2])
    assert arm.follow(1.5, target)[-1].position == pytest.approx([*target[:5], 1.74533], abs=1e-4)


def test_a_grippers_joints_are_told_from_an_arms():
    from vertex_ray_collision.robot.fingers import fingers

    robots = map(cells().robot_of, ARMS)
    found = [np.array(robot.joint_names)[fingers(robot)].tolist() for robot in robots]
    assert found == [["panda_finger_joint1"], [], ["gripper"], []]


def test_an_arm_that_is_taken_over_from_its_command_does_not_sink():
    arm = Teleoperation("UR5")
    before = arm.q
    arm.guard.reset(commanded=arm.ready)
    arm.follow(0.3, arm.ready)
    assert np.abs(before - arm.ready).max() > 0.01
    assert np.array(arm.qs) == pytest.approx(np.tile(before, (30, 1)), abs=1e-3)
    assert arm.guard.sag == pytest.approx(before - arm.ready, abs=1e-3)
