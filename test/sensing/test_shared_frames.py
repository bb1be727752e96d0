"""Clouds that come in a frame of the robot or the world, and not in the sensor's own."""

import numpy as np
import pytest
from support import HERE, at
from support.sensor_cell import FAR, NEAR, sensed_points, settle, show, slider


def test_a_cloud_in_the_base_frame_is_seen_from_the_sensors_frame():
    rig = slider(sensor_frame="eye")
    rig.frames["eye"] = "rail", at(-1, 0.5)
    rig.tick()
    settle(rig, [[1, -0.5, 0]], frame="rail")  # behind the cube
    rig.states(6, lambda: show(rig, FAR, frame="rail"))
    assert np.allclose(sensed_points(rig.tick()), [*FAR, [1, -0.5, 0]], atol=0.006)
    assert not rig.warnings
    settle(rig := slider(), frame="rail")
    assert "set sensor_frame" in rig.warnings[0]


@pytest.mark.parametrize("keys", [{"sensor_frame": "eye"}, {}])
def test_the_zeros_of_a_cloud_that_was_moved_are_no_returns(keys):
    rig = slider(**keys)
    rig.frames["eye"] = "rail", at(0.035, 0.001, 0.002, (0.3, 0.2, 0.1))
    rig.tick()
    wall = np.random.default_rng(0).uniform((-1, 2, -1), (1, 2, 1), (200, 3))
    wall[::10] = 0.035, 0.001, 0.002
    verdict = settle(rig, wall, frame="rail")
    assert verdict.state == "clear"
    assert sensed_points(verdict)[:, 1].min() > 1.9


@pytest.mark.parametrize("frame", ["rail", "odom", "floor", "arm/base"])
def test_a_cloud_in_a_shared_frame_keeps_what_the_robot_may_hide(frame):
    """The sensor is at (-1, 0.5, 0), where the cube comes to hide a point."""
    rig = slider(range=[0.3, 0.4])
    rig.frames = {
        "floor": ("odom", HERE),
        "rail": ("floor", HERE),
        "arm/base": ("rail", HERE),
        "cube": ("rail", at(0.5)),
    }
    rig.tick()
    settle(rig, [[0.2, -0.1, 0]], frame=frame)
    rig.frames["cube"] = "rail", HERE
    past = [[2, -1, 0]]  # as seen from the frame's origin
    assert set(rig.states(6, lambda: show(rig, past, frame=frame))) == {"clear"}
    rig.frames["cube"] = "rail", at(0.2, -0.07)
    assert rig.tick().state == "collision"
    assert len(rig.warnings) == 1


def test_a_cloud_in_a_shared_frame_is_forgotten_in_time_beside_a_still_robot():
    rig = slider(memory=1.0)
    assert settle(rig, NEAR, frame="rail").state == "collision"
    rig.frames["cube"] = "rail", at(0.0002)  # an encoder's jitter
    states = rig.states(1.2, lambda: show(rig, FAR, frame="rail"))
    assert states[0] == "collision"
    assert states[-1] == "clear"


@pytest.mark.parametrize("keys", [{"sensor_frame": "rail"}, {"memory": 0}])
def test_a_cloud_in_a_shared_frame_is_forgotten_at_once_on_request(keys):
    rig = slider(**keys)
    settle(rig, [[0.5, 0, 0]], frame="rail")
    rig.frames["cube"] = "rail", at(-0.5)
    assert len(sensed_points(settle(rig, [[2, 0, 0]], frame="rail"))) == 1
