"""The distances that ~/status and the clearance topics give."""

import pytest
from support import HERE, at
from support.monitor_cell import clear_cell

from vertex_ray_collision.answers import status

# Ten pairs of these beads are nearer to each other than any is to the wall.
BEADS = {f"bead{i}": {"box": 0.002, "xyz": [0.0, 0.004 * i, 0.0]} for i in range(5)}


def beads_at(rig, x):
    rig.frames = dict.fromkeys(BEADS, ("world", at(x)))
    verdict = rig.tick()
    return verdict, status.measure(verdict, 0.1, status.NEAR_PAIRS)


def test_self_pairs_crowd_out_no_obstacle():
    rig = clear_cell(dict.fromkeys(BEADS, ("world", HERE)), links=BEADS)
    verdict, measured = beads_at(rig, 0.949)
    names = [entry.name for entry in status.entries(verdict, measured)[1:]]
    assert ["wall" in name for name in names] == [False] * 5 + [True] * 5
    assert status.clearance(verdict, measured) == pytest.approx(0.002)
    assert status.obstacle_clearance(verdict, measured) == pytest.approx(0.05)


def test_the_obstacle_clearance_goes_on_through_the_padding_and_is_0_when_unknown():
    frames = dict.fromkeys(BEADS, ("world", HERE))
    rig = clear_cell(frames, links=BEADS, padding=0.2, self_padding=0.0)
    for x, distance in [(0.85, 0.1), (0.979, 0.02), (1.0, -0.001), (1.009, -0.01)]:
        verdict, measured = beads_at(rig, x)
        assert (verdict.state, status.clearance(verdict, measured)) == ("collision", 0)
        assert status.obstacle_clearance(verdict, measured) == pytest.approx(distance)
        assert status.entries(verdict, measured)[1].values["padding"] == "0.200000"
    rig.set(self_padding=0.01)
    verdict, measured = beads_at(rig, 0)
    assert (verdict.state, status.obstacle_clearance(verdict, measured)) == ("collision", 0.1)
    rig.set(self_padding=0.0)
    rig.frames = {}
    verdict = rig.tick(1)
    assert status.obstacle_clearance(verdict, status.measure(verdict, 0.1, 1)) == 0
