"""How a sensor's frames become an obstacle in the monitor, without DDS."""

import numpy as np
import pytest
from support import HERE, SLIDER, at
from support.monitor_cell import why_unknown
from support.sensor_cell import FAR, NEAR, sensed_points, settle, show, slider

from tools.monitor_rig import MonitorRig, string_message
from tools.sensor_messages import camera_info_message, depth_message, scan_message
from vertex_ray_collision.display.clouds import hit_points
from vertex_ray_collision.display.drawing import Drawing
from vertex_ray_collision.wire.markers import Kind


def test_frames_are_swapped_in_whole_with_no_unknown_between():
    rig = slider()
    assert "sensor 'eye': no frame has come on /points yet" in why_unknown(rig.tick())
    assert settle(rig).state == "clear"
    assert set(rig.states(2, lambda: show(rig, FAR))) == {"clear"}
    assert settle(rig, NEAR).colliding_pairs == [("cube", "eye")]
    assert settle(rig, [[2, 0, 0]]).state == "clear"


def test_the_newest_frame_wins_while_one_is_prepared():
    rig = slider(memory=0)
    settle(rig)
    rig.loads = False
    for step in range(1, 11):
        show(rig, [[0, step + 0.005, 0]])
        assert rig.tick().state == "clear"
    assert len(rig.loader.jobs) == 1
    rig.loads = True
    assert [sensed_points(rig.tick())[0, 1] for _ in range(3)] == pytest.approx(
        [1.005, 10.005, 10.005]
    )


@pytest.mark.parametrize("time_offset", [0.0, -0.15])
def test_the_robot_is_filtered_as_it_stood_at_the_stamp(time_offset):
    rig = slider(time_offset=time_offset)
    for step in range(30):  # at 1 m/s, and seen 0.2 s late
        rig.frames["cube"] = "rail", at(0.02 * step)
        rig.tick()
        if step >= 10:
            show(rig, [[0.02 * (step - 10), 0.01, 0], *FAR], age=0.2 + time_offset)
    verdict = rig.tick()
    assert verdict.state == "clear"
    assert len(sensed_points(verdict)) == 1


def test_depth_scale_gives_the_unit_of_an_image():
    rig = slider(type="depth", depth_scale=0.000125)
    rig.send("/camera_info", camera_info_message(1, 1, 8.0, "eye"))
    rig.states(0.1, lambda: rig.send("/points", depth_message(np.full((1, 1), 8), "eye", rig.now)))
    assert np.allclose(sensed_points(rig.tick()), [(0, 0, 1)], atol=0.006)


def test_a_frame_waits_for_tf_to_reach_its_stamp():
    rig = slider()
    frames, rig.frames = rig.frames, {}

    def send():
        rig.send_tf(frames, ahead=-0.19)
        show(rig, FAR)

    assert set(rig.states(2, send)[25:]) == {"clear"}


@pytest.mark.parametrize("fixed_frame", ["", "odom", "map"])
def test_what_a_driving_robot_has_seen_stays_where_it_is_in_the_world(fixed_frame):
    rig = slider({"fixed_frame": fixed_frame, "tf_timeout": 5.0})
    rig.frames["rail"] = "odom", HERE
    rig.tick()
    rig.send_tf({"odom": ("map", at(7))})  # a localiser that seldom speaks
    settle(rig, [[1, 0, 0]])
    rig.frames["rail"] = "odom", at(0.9)
    assert settle(rig).state == "clear"
    rig.frames["rail"] = "odom", at(0.97)
    assert settle(rig).colliding_pairs == [("cube", "eye")]


def test_a_wrist_camera_and_a_scanner_work_side_by_side():
    sensors = {
        "wrist": {"topic": "/wrist/depth", "type": "depth"},
        "scanner": {"topic": "/scan", "type": "scan", "range": 2.0},
    }
    rig = MonitorRig({"robot_description": SLIDER, "sensors": sensors})
    rig.frames = {"cube": ("rail", at(0.5)), "optical": ("cube", at(z=0.1))}

    def send():
        rig.send("/wrist/depth", depth_message(np.full((3, 3), 0.8), "optical", rig.now))
        rig.send("/scan", scan_message([1.0, np.inf, 5.0, np.nan], "rail", rig.now))

    rig.states(0.2, send)
    assert why_unknown(rig.tick()) == (
        "sensor 'wrist': no CameraInfo has come on /wrist/camera_info; set camera_info"
    )
    rig.send("/wrist/camera_info", camera_info_message(3, 3, 8.0, "optical"))
    assert rig.states(0.2, send)[-1] == "clear"
    verdict = rig.tick()
    seen = sensed_points(verdict, "wrist")
    assert np.allclose([seen.min(0), seen.max(0)], [(0.4, -0.1, 0.9), (0.6, 0.1, 0.9)], atol=0.006)
    assert np.allclose(sensed_points(verdict, "scanner"), [(1, 0, 0)], atol=0.006)
    rig.send("/wrist/camera_info", camera_info_message(6, 6, 8.0, "optical"))
    rig.states(0.1, send)
    assert "its CameraInfo is for 6 x 6" in why_unknown(rig.tick())


def test_modelled_obstacles_are_filtered_even_on_a_slow_frame():
    rig = slider({"obstacles": {"crate": {"box": 0.2, "frame": "tag"}}, "tf_timeout": 5.0})
    rig.send_tf({"tag": ("rail", at(1))})
    rig.states(0.1)
    verdict = settle(rig, [[0.89, 0, 0], *FAR])
    assert verdict.state == "clear"
    assert len(sensed_points(verdict)) == 1


def test_frames_wait_for_the_robot_which_would_otherwise_be_remembered():
    rig = MonitorRig({"sensors": {"eye": {"topic": "/points"}}})
    rig.frames = {"cube": ("rail", HERE), "eye": ("rail", HERE)}
    assert "waits for the robot" in why_unknown(settle(rig, [[0.01, 0, 0]]))
    rig.set_publishers("robot_description", ["a"])
    rig.send("robot_description", string_message(SLIDER), "a")
    assert rig.states(0.4, lambda: show(rig, [[0.01, 0, 0]]))[-1] == "clear"


def test_a_message_makes_the_sensors_start_anew():
    rig = slider()
    settle(rig, NEAR)
    assert settle(rig).state == "collision"
    rig.send("~/sensors/clear", b"\0\1\0\0\0")
    assert "clear" not in rig.states(0.1)
    assert settle(rig).state == "clear"


def test_frames_that_wait_long_for_tf_leave_no_gap():
    rig = slider()
    states = []
    for _ in range(200):
        show(rig, FAR, age=-0.3)
        states.append(rig.tick(1 / 90).state)
    assert set(states[60:]) == {"clear"}


@pytest.mark.parametrize(("trusted", "state"), [(True, "clear"), (False, "collision")])
def test_an_infinite_range_sees_past_on_request(trusted, state):
    rig = slider(type="scan", range=5.0, inf_is_valid=trusted)
    for first in (0.2, np.inf):
        rig.states(0.1, lambda r=first: rig.send("/points", scan_message([r, 3.0], "eye", rig.now)))
    rig.frames["cube"] = "rail", at(0.2)
    assert rig.tick().state == state


def test_points_and_their_hits_are_drawn():
    rig = slider({"marker_triangles": 100})
    wall = np.random.default_rng(0).uniform((-1, 2, -1), (1, 2, 1), (2000, 3))
    verdict = settle(rig, [*wall, *NEAR])
    drawn = Drawing().markers(verdict, rig.monitor.context.settings)
    (cloud,) = (marker for marker in drawn if marker.kind == Kind.POINTS)
    assert len(cloud.points) <= 50
    assert np.linalg.norm(cloud.points + cloud.pose[:3] - NEAR, axis=1).min() < 0.01
    assert cloud.color[3] < 0.5  # the robot shows through
    (dots,) = (marker for marker in drawn if marker.ns == "hit_points")
    assert np.allclose(dots.points, NEAR, atol=0.006)
    assert len(hit_points(verdict)) == 1
