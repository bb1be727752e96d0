"""A sensor that fails or is set up wrongly is named, and the monitor recovers with it."""

import numpy as np
import pytest
from support import SLIDER, at
from support.monitor_cell import why_unknown
from support.sensor_cell import FAR, NEAR, sensed_points, settle, show, slider

from tools.monitor_rig import MonitorRig
from tools.sensor_messages import cloud_message
from vertex_ray_collision import VertexRayError
from vertex_ray_collision.wire.cdr import SECOND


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
    assert words in why_unknown(verdict)
    assert len(sensed_points(verdict)) == 1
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
    assert "old stamps" in why_unknown(settle(rig, age=3))
    assert settle(rig).state == "clear"
    rig.loads = False
    rig.states(0.6, lambda: show(rig, FAR))
    assert "ready too late" in why_unknown(rig.tick())


@pytest.mark.parametrize("age", [1.6e9, -3600])
def test_stamps_from_the_devices_clock_name_the_drivers_setting(age):
    cause = why_unknown(settle(slider(), age=age))
    assert "timestamp_mode" in cause
    assert "time_domain" in cause


def test_repeated_data_counts_as_frozen_on_request():
    assert "only its stamp has changed" in why_unknown(settle(slider(must_change=True)))


def test_a_publisher_of_another_type_is_named():
    rig = slider()
    rig.set_publishers("/points", ["driver"], "sends Image")
    assert "on /points, the publisher /driver sends Image" in why_unknown(rig.tick())


def test_a_sensor_recovers_when_the_clock_jumps_back():
    rig = slider({"use_sim_time": True})
    for start in (100, 20):
        rig.sim_time = start * SECOND
        assert rig.tick().state != "clear"
        assert rig.states(1, lambda: show(rig, FAR))[-1] == "clear"
        assert settle(rig, NEAR).state == "collision"


def test_a_frame_that_is_dated_ahead_hides_no_later_ones():
    rig = slider()
    settle(rig)
    show(rig, FAR, age=-0.45)
    rig.tick()
    assert settle(rig, NEAR).state == "collision"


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
