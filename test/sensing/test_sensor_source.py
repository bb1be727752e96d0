"""Sensors in the monitor, without DDS."""

import numpy as np
import pytest
from support import HERE, SLIDER, at

from tools.monitor_rig import MonitorRig, string_message
from tools.sensor_messages import camera_info_message, cloud_message, depth_message, scan_message
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.display.clouds import checked_points
from vertex_ray_collision.display.drawing import Drawing, hit_points
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.markers import Kind, Marker

FAR = [[0.0, 3.0, 0.0]]
NEAR = [[0.035, 0.0, 0.0]]  # 25 mm from the cube's face


def slider(more=None, **keys):
    """The 2 cm cube at the origin, and a sensor there."""
    sensors = {"eye": {"topic": "/points", **keys}}
    rig = MonitorRig({"robot_description": SLIDER, "sensors": sensors, **(more or {})})
    rig.frames = {"cube": ("rail", HERE), "eye": ("rail", HERE)}
    rig.states(0.2)
    return rig


def show(rig, points, age=0.0, frame="eye", topic="/points", publisher=""):
    rig.send(topic, cloud_message(points, frame, rig.now - int(age * SECOND)), publisher)


def settle(rig, points=FAR, **options):
    rig.states(0.08, lambda: show(rig, points, **options))
    rig.tick()
    return rig.tick()


def reasons(verdict):
    assert verdict.state == "unknown"
    return " ".join(map(str, verdict.causes))


def points_of(verdict, name="eye"):
    return checked_points(verdict, name).view("<f4").reshape(-1, 3)


def test_frames_are_swapped_in_whole_with_no_unknown_between():
    rig = slider()
    assert "sensor 'eye': no frame has come on /points yet" in reasons(rig.tick())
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
    assert [points_of(rig.tick())[0, 1] for _ in range(3)] == pytest.approx([1.005, 10.005, 10.005])


def test_the_robot_is_filtered_as_it_stood_at_the_stamp():
    rig = slider()
    for step in range(30):  # at 1 m/s, and seen 0.2 s late
        rig.frames["cube"] = "rail", at(0.02 * step)
        rig.tick()
        if step >= 10:
            show(rig, [[0.02 * (step - 10), 0.01, 0], *FAR], age=0.2)
    verdict = rig.tick()
    assert verdict.state == "clear"
    assert len(points_of(verdict)) == 1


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
    assert reasons(rig.tick()) == (
        "sensor 'wrist': no CameraInfo has come on /wrist/camera_info; set camera_info"
    )
    rig.send("/wrist/camera_info", camera_info_message(3, 3, 8.0, "optical"))
    assert rig.states(0.2, send)[-1] == "clear"
    verdict = rig.tick()
    seen = points_of(verdict, "wrist")
    assert np.allclose([seen.min(0), seen.max(0)], [(0.4, -0.1, 0.9), (0.6, 0.1, 0.9)], atol=0.006)
    assert np.allclose(points_of(verdict, "scanner"), [(1, 0, 0)], atol=0.006)
    rig.send("/wrist/camera_info", camera_info_message(6, 6, 8.0, "optical"))
    rig.states(0.1, send)
    assert "its CameraInfo is for 6 x 6" in reasons(rig.tick())


def test_modelled_obstacles_are_filtered_even_on_a_slow_frame():
    rig = slider({"obstacles": {"crate": {"box": 0.2, "frame": "tag"}}, "tf_timeout": 5.0})
    rig.send_tf({"tag": ("rail", at(1))})
    rig.states(0.1)
    verdict = settle(rig, [[0.89, 0, 0], *FAR])
    assert verdict.state == "clear"
    assert len(points_of(verdict)) == 1


def test_frames_wait_for_the_robot_which_would_otherwise_be_remembered():
    rig = MonitorRig({"sensors": {"eye": {"topic": "/points"}}})
    rig.frames = {"cube": ("rail", HERE), "eye": ("rail", HERE)}
    assert "waits for the robot" in reasons(settle(rig, [[0.01, 0, 0]]))
    rig.set_publishers("robot_description", ["a"])
    rig.send("robot_description", string_message(SLIDER), "a")
    assert rig.states(0.4, lambda: show(rig, [[0.01, 0, 0]]))[-1] == "clear"


def two_senders(**differing):
    def send(rig):
        show(rig, FAR, age=0.001)
        show(rig, FAR, **differing)

    return send


FAULTS = {
    "fallen silent": lambda rig: None,
    "is frozen": lambda rig: rig.send("/points", cloud_message(FAR, "eye", 1_700_000_000 * SECOND)),
    "no valid return": lambda rig: show(rig, [[np.nan] * 3, [0, 0, 0]]),
    "has no valid return": lambda rig: show(rig, []),
    "no transform joins frame 'nowhere'": lambda rig: show(rig, FAR, frame="nowhere"),
    "only 1 of its 2001 rays": lambda rig: show(rig, [*FAR, *np.zeros((2000, 3))]),
    "frame_id is empty": lambda rig: show(rig, FAR, frame=""),
    "in the future": lambda rig: show(rig, FAR, age=-60),
    "ends early": lambda rig: rig.send("/points", cloud_message(FAR, "eye", rig.now)[:-9]),
    "not in plain CDR": lambda rig: rig.send("/points", b"noise"),
    "two different sensors send": two_senders(publisher="b"),
    "two different sensors send on /points": two_senders(frame="rail"),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_gives_unknown_with_its_cause_until_good_frames_come(words):
    rig = slider()
    assert settle(rig).state == "clear"
    assert set(rig.states(1, lambda: FAULTS[words](rig))[25:]) == {"unknown"}
    verdict = rig.tick()
    assert words in reasons(verdict)
    assert len(points_of(verdict)) == 1
    assert rig.states(1, lambda: show(rig, FAR))[-1] == "clear"


def test_one_bad_frame_counts_at_once_and_loses_no_points():
    rig = slider()
    settle(rig, [[0.5, 0, 0]])
    show(rig, FAR)  # this one is good, but older than the bad one
    rig.send("/points", b"noise")
    assert set(rig.states(0.1)) == {"unknown"}
    rig.frames["cube"] = "rail", at(0.5)
    assert rig.tick().state == "collision"


def test_late_stamps_and_slow_preparation_are_named():
    rig = slider()
    assert "old stamps" in reasons(settle(rig, age=3))
    assert settle(rig).state == "clear"
    rig.loads = False
    rig.states(0.6, lambda: show(rig, FAR))
    assert "ready too late" in reasons(rig.tick())


def test_repeated_data_counts_as_frozen_on_request():
    assert "only its stamp has changed" in reasons(settle(slider(must_change=True)))


def test_a_publisher_of_another_type_is_named():
    rig = slider()
    rig.set_publishers("/points", ["driver"], "sends Image")
    assert "the publisher /driver of /points sends Image" in reasons(rig.tick())


def test_a_sensor_recovers_when_the_clock_jumps_back():
    rig = slider({"use_sim_time": True})
    for start in (100, 20):
        rig.sim_time = start * SECOND
        assert rig.tick().state != "clear"
        assert rig.states(1, lambda: show(rig, FAR))[-1] == "clear"
        assert settle(rig, NEAR).state == "collision"


def test_a_message_makes_the_sensors_start_anew():
    rig = slider()
    settle(rig, NEAR)
    assert settle(rig).state == "collision"
    rig.send("~/sensors/clear", b"\0\1\0\0\0")
    assert "clear" not in rig.states(0.1)
    assert settle(rig).state == "clear"


def test_a_frame_that_is_dated_ahead_hides_no_later_ones():
    rig = slider()
    settle(rig)
    show(rig, FAR, age=-0.45)
    rig.tick()
    assert settle(rig, NEAR).state == "collision"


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


def test_a_cloud_in_the_base_frame_is_seen_from_the_sensors_frame():
    rig = slider(sensor_frame="eye")
    rig.frames["eye"] = "rail", at(-1, 0.5)
    rig.tick()
    settle(rig, [[1, -0.5, 0]], frame="rail")  # behind the cube
    rig.states(6, lambda: show(rig, FAR, frame="rail"))
    assert np.allclose(points_of(rig.tick()), [*FAR, [1, -0.5, 0]], atol=0.006)
    assert not rig.warnings
    settle(rig := slider(), frame="rail")
    assert "set sensor_frame" in rig.warnings[0]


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
    assert len(points_of(settle(rig, [[2, 0, 0]], frame="rail"))) == 1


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


@pytest.mark.parametrize(
    ("kind", "count", "gap"),
    [
        (Kind.POINTS, 3, 0.39),
        (Kind.SPHERE_LIST, 3, 0.34),
        (Kind.CUBE_LIST, 3, 0.44),
        (Kind.CUBE_LIST, 6000, 0.49 - np.linalg.norm([0.05, 0.1, 0.15])),
        (Kind.CUBE_LIST, 0, np.inf),
    ],
)
def test_marker_lists_are_obstacles(kind, count, gap):
    rig = MonitorRig({"robot_description": SLIDER})
    rig.frames = {"cube": ("rail", HERE)}
    points = np.arange(count)[:, None] * [0.1, 0, 0] + (0.5, 0, 0)
    marker = Marker("seen", 0, "rail", kind, scale=(0.1, 0.2, 0.3), points=points)
    rig.send_markers(marker)
    assert rig.states(0.1)[-1] == "clear"
    assert rig.tick().snapshot.clearance(None, np.inf).distance == pytest.approx(gap, abs=1e-5)
    rig.frames = {"cube": ("rail", at(0.6))}
    assert rig.tick().state == ("collision" if count else "clear")
    rig.frames = {"cube": ("rail", HERE)}
    rig.send_markers(marker._replace(points=np.full((1, 3), np.nan)))
    assert "NaN" in reasons(rig.tick())


@pytest.mark.parametrize(
    ("sensors", "words"),
    [
        ({"topic": "/a"}, "give each sensor a name"),
        ({"eye": {"type": "scan"}}, "topic must name a topic"),
        ({"eye": {"topic": "/a b"}}, "topic must name a topic"),
        ({"eye": {"topic": "/a", "voxl": 0.1}}, "did you mean 'voxel'"),
        ({"eye": {"topic": "/a", "type": "lidar"}}, "unknown type"),
        ({"eye": {"topic": "/a", "camera_info": "/b"}}, "set type to depth"),
        ({"eye": {"topic": "/a", "range": [3, 1]}}, "sensors.eye: range"),
        ({"eye": {"topic": "/tf"}}, "/tf"),
        ({"my eye": {"topic": "/a"}}, "letters, digits"),
        ({"cube": {"topic": "/a"}}, "same name"),
        ({"a": {"topic": "/a"}, "b": {"topic": "/a", "type": "scan"}}, "both cloud and scan"),
    ],
)
def test_bad_parameters_stop_the_start(sensors, words):
    with pytest.raises(VertexRayError, match=words):
        MonitorRig({"robot_description": SLIDER, "sensors": sensors})


def test_a_small_padding_gets_a_warning():
    assert "can be missed" in " ".join(slider(padding=0.0).warnings)
