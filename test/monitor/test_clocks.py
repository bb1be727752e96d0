"""No pose passes for fresh because a clock was reset, paused or silent."""

import pytest
from support import HERE
from support.monitor_cell import CELL, IN_WALL, clear_cell, reasons

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.wire.cdr import SECOND


def test_a_publisher_whose_clock_is_set_right_is_heard_at_once():
    rig = MonitorRig(CELL)
    assert rig.states(1, lambda: rig.send_tf({"tool": ("world", HERE)}, 0.9))[-1] == "clear"
    rig.frames = {"tool": ("world", IN_WALL)}
    assert rig.tick().state == "collision"


@pytest.mark.parametrize("back", [0.005, 0.03, 1, 60])
@pytest.mark.parametrize("late_one_last", [False, True])
def test_a_transform_from_before_a_reset_never_clears_a_paused_simulation(back, late_one_last):
    rig = clear_cell(use_sim_time=True)
    rig.frames, rig.paused = {}, True
    rig.sim_time -= int(back * SECOND)
    rig.tick()
    for pose, ahead in [(HERE, back), (IN_WALL, 0)][:: -1 if late_one_last else 1]:
        rig.send_tf({"tool": ("world", pose)}, ahead)
        assert rig.tick().state != "clear"
    assert "clear" not in rig.states(3)
    rig.frames = {"tool": ("world", HERE)}
    assert rig.states(0.6)[-1] == "clear"


def test_a_localiser_is_heard_again_after_a_reset():
    rig = clear_cell({"tool": ("odom", HERE), "odom": ("world", HERE)}, use_sim_time=True)
    del rig.frames["odom"]

    def localise():
        rig.send_tf({"odom": ("world", HERE)}, 0.9)

    rig.states(1, localise)
    rig.sim_time -= SECOND
    assert set(rig.states(1, localise)) == {"unknown"}
    rig.states(1.1, localise)
    assert set(rig.states(2, localise)) == {"clear"}


@pytest.mark.parametrize("delay", [0.3, 0.46, 0.6])
def test_a_late_transform_whose_stamp_the_clock_has_reached_again_never_clears(delay):
    rig = clear_cell(use_sim_time=True)
    before = rig.sim_time
    rig.sim_time -= SECOND // 2
    rig.frames = {"tool": ("world", IN_WALL)}
    states = rig.states(delay)
    rig.frames = {}
    rig.send_tf({"tool": ("world", HERE)}, (before - SECOND // 25 - rig.now) / SECOND)
    assert "clear" not in states + rig.states(1)


@pytest.mark.parametrize("back", [2.5, 3, 4, 60])
def test_a_simulation_is_clear_again_straight_after_its_reset(back):
    rig = clear_cell(use_sim_time=True)
    rig.sim_time -= int(back * SECOND)
    assert set(rig.states(3)[1:]) == {"clear"}


def test_poses_age_while_the_simulated_clock_is_silent():
    rig = clear_cell(use_sim_time=True)
    rig.frames = {}
    assert rig.states(0.4)[-1] == "clear"
    rig.sim_time = None
    assert rig.states(0.16)[-1] == "unknown"


def test_two_clocks_are_a_cause():
    rig = clear_cell(use_sim_time=True)
    for step in range(20):
        rig.sim_time += 50 * SECOND if step % 4 == 0 else -50 * SECOND if step % 4 == 1 else 0
        verdict = rig.tick()
        assert step < 6 or "keeps jumping back" in reasons(verdict)


def test_a_wall_clock_that_is_set_back_forgets_the_frames():
    rig = clear_cell()
    rig.wall -= SECOND
    rig.frames = {}
    assert "jumped back" in reasons(rig.tick())
    assert rig.tick().state == "unknown"


def test_a_coarse_clock_that_passes_the_time_of_its_reset_again_stays_clear():
    rig = clear_cell(use_sim_time=True)
    rig.sim_time, rig.frames, states = rig.sim_time - 8 * SECOND, {}, []
    for _ in range(100):
        rig.send_tf({"tool": ("world", HERE)}, 0.19)  # 90 ms after the next /clock
        states.append(rig.tick(0.1).state)
    assert set(states[1:]) == {"clear"}
