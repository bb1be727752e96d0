"""A stamped marker in one of the robot's frames stays where it was seen."""

import numpy as np
import pytest
from support import HERE, at
from support.monitor_cell import ARM, crate, reasons

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.wire.cdr import SECOND


def driving_cell(fixed_frame):
    rig = MonitorRig({"robot_description": ARM, "fixed_frame": fixed_frame})
    rig.frames = {"base": ("odom", HERE), "tool": ("base", HERE), "odom": ("map", HERE)}
    rig.send_tf({"camera": ("base", at(0.1))}, topic="/tf_static")
    rig.states(0.2)
    return rig


@pytest.mark.parametrize("fixed_frame", ["map", "odom", "base"])
@pytest.mark.parametrize("frame", ["base", "camera"])
@pytest.mark.parametrize("age", [-0.05, 0, 0.1])
def test_a_stamped_marker_on_the_robot_stays_where_it_was_seen(fixed_frame, frame, age):
    rig = driving_cell(fixed_frame)
    rig.send_markers(crate(2, frame=frame, stamp=rig.now - int(age * SECOND)))
    assert set(rig.states(0.2)) == {"clear"}
    rig.frames["base"] = "odom", at(2)
    assert rig.tick().colliding_pairs == [("tool", "crate/0")]


def test_a_marker_is_pinned_at_its_stamp_even_if_that_is_newer_than_tf():
    rig = driving_cell("map")
    rig.send_markers(crate(2, frame="base", stamp=rig.now + SECOND // 10))
    for step in range(1, 11):
        rig.frames["base"] = "odom", at(y=step * 0.1)
        verdict = rig.tick()
    np.testing.assert_allclose(verdict.snapshot.pose("crate/0"), at(2, 0.5), atol=1e-9)


@pytest.mark.parametrize("fields", [{"stamp": 0}, {"frame_locked": True}, {"frame": "cart"}])
def test_other_markers_follow_their_frame(fields):
    rig = driving_cell("map")
    rig.frames["cart"] = "odom", HERE
    rig.tick()
    rig.send_markers(crate(2, **{"frame": "base", "stamp": rig.now} | fields))
    rig.tick()
    rig.frames |= {"base": ("odom", at(2)), "cart": ("odom", at(2))}
    verdict = rig.tick()
    assert (verdict.state, verdict.snapshot.pose("crate/0")[0, 3]) == ("clear", 4)


@pytest.mark.parametrize("age", [-5, 5])
def test_a_stamp_that_tf_cannot_place_is_a_cause(age):
    rig = driving_cell("map")
    rig.send_markers(crate(2, frame="base", stamp=rig.now - age * SECOND))
    assert rig.states(0.6)[-1] == "unknown"
    assert "cannot place frame 'base'" in reasons(rig.tick())
    rig.send_markers(crate(2, frame="base", stamp=rig.now))
    assert rig.tick().state == "clear"


@pytest.mark.parametrize("arrives_after_jump", [False, True])
def test_a_stamp_from_before_a_jump_is_not_placed_when_the_clock_shows_it_again(arrives_after_jump):
    rig = driving_cell("map")
    marker = crate(2, frame="base", stamp=rig.now + SECOND // 10)
    if not arrives_after_jump:
        rig.send_markers(marker)
        rig.tick()
    rig.wall -= 3 * SECOND
    rig.frames["base"] = "odom", at(2)
    if arrives_after_jump:
        rig.send_markers(marker)
    assert "clear" not in rig.states(5)


def test_a_marker_that_came_before_the_odometry_does_not_ride_on_the_base():
    rig = MonitorRig({"robot_description": ARM})
    rig.frames = {"tool": ("base", HERE)}
    rig.tick()
    rig.send_markers(crate(2, frame="tool", stamp=rig.now))
    assert rig.tick().state == "clear"
    rig.frames["base"] = "odom", HERE
    rig.tick()
    rig.frames["base"] = "odom", at(2)
    assert "clear" not in rig.states(1)


def test_a_stamped_marker_may_be_repeated_for_longer_than_tf_remembers():
    rig = driving_cell("map")
    marker, states = crate(2, frame="base", stamp=rig.now), []
    for _ in range(130):
        rig.send_markers(marker)
        states.append(rig.tick(0.1).state)
    rig.frames["base"] = "odom", at(2)
    assert (set(states), rig.tick().state) == ({"clear"}, "collision")
