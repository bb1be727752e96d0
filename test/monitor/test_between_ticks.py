"""What is crossed between two ticks is a collision, and what only jumps past is none."""

import numpy as np
import pytest
from support import HERE, at
from support.monitor_cell import crate

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.wire.cdr import SECOND

PANE = {"box": [0.002, 1.0, 1.0], "frame": "map"}
CELL = {"links": {"tool": {"box": [0.04] * 3}}, "obstacles": {"pane": PANE}, "fixed_frame": "map"}


def play(rig, frames_at, values, period=0.01, per_tick=3):
    """Send the frames for each value in turn, and return the verdicts."""
    verdicts = []
    for step, value in enumerate(values, 1):
        rig.wait(period)
        rig.send_tf(frames_at(value))
        if step % per_tick == 0:
            verdicts.append(rig.tick(0))
    return verdicts


def states(verdicts):
    return [verdict.state for verdict in verdicts]


def tool_at(x):
    return {"tool": ("map", at(x))}


@pytest.mark.parametrize("seed", range(20))
def test_each_crossing_is_a_collision(seed):
    random = np.random.default_rng(seed)
    speed, period = random.uniform(1, 6), random.choice([0.002, 0.01, 0.05, 0.1])
    moves = random.choice(["tool", "pane", "odometry"])
    cell = CELL | {"obstacles": {"pane": PANE | {"frame": "pane"}}}
    rig = MonitorRig(cell | {"fixed_frame": random.choice(["map", "base"])})

    def frames_at(x):
        return {
            "base": ("map", at(x * (moves == "odometry"))),
            "tool": ("base", at(x * (moves == "tool"))),
            "pane": ("map", at(x * (moves == "pane"))),
        }

    way = np.arange(-1 - random.random(), 1, speed * period)
    per_tick = max(int(random.choice([0.033, 0.1]) / period), 1)
    rest = 3 * per_tick
    found = states(play(rig, frames_at, np.pad(way, rest, "edge"), period, per_tick))
    assert found[0] == found[-1] == "clear"
    assert 1 <= found.count("collision") <= 3


@pytest.mark.parametrize("per_tick", [10, 50])
def test_a_poke_through_the_pane_and_back_is_a_collision(per_tick):
    poke = 0.1 - 0.06 * np.abs(np.arange(-4, 5))
    way = np.r_[np.full(per_tick, poke[0]), poke, np.full(2 * per_tick, poke[0])]
    found = play(MonitorRig(CELL), tool_at, way, per_tick=per_tick)
    assert states(found) == ["clear", "collision", "clear"]
    assert 0 < found[1].swept["tool", "pane"] < 1


@pytest.mark.parametrize(("post", "state"), [(1.0, "collision"), (0.93, "clear"), (0.8, "clear")])
def test_a_fast_swing_is_followed_on_its_arc(post, state):
    obstacle = {"box": [0.002] * 3, "frame": "map", "xyz": [post, 0.0, 0.0]}
    tool = {"box": [0.04] * 3, "xyz": [1.0, 0.0, 0.0]}
    rig = MonitorRig(CELL | {"links": {"tool": tool}, "obstacles": {"post": obstacle}})
    found = play(rig, lambda a: {"tool": ("map", at(rpy=(0, 0, a)))}, [-0.6, -0.6, 0.6], 0.2, 1)
    assert found[-1].state == state


@pytest.mark.parametrize("fixed_frame", ["map", "odom", "tool"])
@pytest.mark.parametrize("localiser_period", [1, 10])
def test_a_localisers_jump_is_no_crossing(fixed_frame, localiser_period):
    rig = MonitorRig(CELL | {"fixed_frame": fixed_frame})

    def frames_at(step):
        frames = {"tool": ("odom", at(0, 0.002 * step))}
        if step % localiser_period == 0:
            frames["odom"] = "map", at(-0.1 if step < 50 else 0.1)
        return frames

    assert set(states(play(rig, frames_at, range(100)))) == {"clear"}


def test_a_crossing_is_found_while_a_localiser_keeps_correcting():
    def frames_at(step):
        return {"tool": ("odom", at(0.05 * step - 1)), "odom": ("map", at(0, 0.01 * (step // 2)))}

    assert "collision" in states(play(MonitorRig(CELL), frames_at, range(40), per_tick=7))


@pytest.mark.parametrize("with_clock", [True, False])
def test_a_reset_is_no_crossing(with_clock):
    rig = MonitorRig(CELL | {"use_sim_time": True})
    rig.sim_time = 100 * SECOND
    found = play(rig, tool_at, [0.4] * 9)
    rig.sim_time -= 90 * SECOND * with_clock
    found += play(rig, tool_at, [-0.4] * 9)
    assert "collision" not in states(found) and found[-1].state == "clear"


@pytest.mark.parametrize(("swept", "state"), [("auto", "clear"), (True, "collision")])
def test_a_marker_that_is_put_elsewhere_is_swept_only_on_request(swept, state):
    rig = MonitorRig({"links": CELL["links"], "swept": swept})
    rig.frames = {"tool": ("world", HERE)}
    for x in (-1, 1):
        rig.send_markers(crate(x))
        verdict = rig.tick()
    assert verdict.state == state


@pytest.mark.parametrize("options", [{"swept": False}, {"method": "inward"}], ids=str)
def test_only_the_ticks_are_checked_on_request_and_by_the_classic_methods(options):
    found = play(MonitorRig(CELL | options), tool_at, [-0.1, -0.1, 0.1], 0.1, 1)
    assert set(states(found)) == {"clear"}


def test_sliding_along_a_millimetre_away_stays_clear():
    def frames_at(step):
        return {"tool": ("map", at(0.022, 0.4 * np.sin(step / 20), rpy=(step / 10, 0, 0)))}

    assert set(states(play(MonitorRig(CELL), frames_at, range(200)))) == {"clear"}
