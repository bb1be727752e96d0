"""Bags whose stamps are on another clock than the recorder's, or go back."""

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from support import HERE, probe_scene
from support.replays import HIT, assert_only_the_hit, probe_at, replay, touching

from tools import recording
from tools.monitor_rig import clock_message, stamped, tf_message
from tools.recording import Recording
from vertex_ray_collision.wire.cdr import SECOND


@pytest.mark.parametrize("given", [{}, {"use_sim_time": True}])
@pytest.mark.parametrize("has_clock", [True, False])
def test_a_slow_simulation_replays_with_its_clock_or_without(has_clock, given):
    def simulated(seconds):
        return round((7 + 0.4 * seconds) * SECOND)

    with Recording("bag") as bag:
        for seconds in np.arange(0, 3, 0.002).tolist() if has_clock else ():
            bag.write("/clock", seconds, clock_message(simulated(seconds)))
        bag.move(touching(*HIT), 3, stamp=simulated)
    result = replay(parameters=probe_scene(**given))
    assert_only_the_hit(result)
    assert ("is taken from them" in result.errors) != has_clock


@pytest.mark.parametrize(("speed", "rate"), [(0.1, 10), (0.1, 2), (5, 100)])
@pytest.mark.parametrize("first_stamp", [SECOND // 100, recording.START])
def test_a_simulation_without_its_clock_is_checked_at_any_speed(speed, rate, first_stamp):
    def stamp(seconds):
        return first_stamp + round(speed * seconds * SECOND)

    end = 50 / rate
    for name, spans in (("hit", [(0.9 * end, 0.92 * end)]), ("miss", [])):
        with Recording(name) as bag:
            bag.move(touching(*spans), end, rate=rate, stamp=stamp)
        result = replay(bag=name)
        assert (result.status, result.found["unknown_duration"]) == (len(spans), 0)
        assert [start for start, _ in result.spans("collision")] == [0.9 * end] * len(spans)


@pytest.mark.parametrize("offset", [-3600, -0.6, 0.1, 2])
def test_with_a_recorder_whose_clock_is_off_frames_still_go_stale(offset):
    with Recording("bag") as bag:
        bag.move(touching(*HIT), 2, stamp=lambda seconds: recording.stamp_at(seconds + offset))
        bag.move(touching(), 4, since=2.01, stamp=lambda _: recording.stamp_at(2 + offset))
    result = replay()
    assert result.spans("collision") == HIT
    unknown = [event for event in result.found["events"] if event["state"] == "unknown"]
    assert 2.35 < unknown[0]["start"] < 2.65
    assert result.found["unknown_duration"] == pytest.approx(4 - unknown[0]["start"])


@pytest.mark.parametrize(
    ("step", "has_clock_of_recorder"), [(-0.3, True), (-50, True), (-1, False)]
)
def test_poses_whose_stamps_went_back_are_checked(step, has_clock_of_recorder):
    def stamp(seconds):
        return recording.stamp_at(
            seconds + step * (seconds >= 1) - 3600 * (not has_clock_of_recorder)
        )

    with Recording("bag") as bag:
        bag.move(touching((1.13, 1.16)), 2, stamp=stamp)
    result = replay()
    if has_clock_of_recorder:
        assert result.spans("collision") == [(1.13, 1.16)]
    assert result.status != 0


def test_stamps_that_go_back_on_a_frame_without_a_body_do_not_matter():
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
        bag.move(
            lambda _: {"other": ("world", HERE)}, 1, stamp=lambda t: recording.stamp_at(t % 0.5)
        )
    assert replay().found["events"] == []


def test_transforms_without_stamps_check_nothing():
    with Recording("bag") as bag:
        bag.move(touching((1.0, 1.2)), 2, stamp=lambda _: 0)
    result = replay()
    assert (result.status, "old stamps" in result.errors) == (2, True)


def test_the_greatest_stamp_in_a_batch_is_dropped_like_any_from_the_future():
    sent = stamped(probe_at(0)(0), 0) * 2
    data = tf_message(sent)
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
        bag.write("/tf", 0.505, data[:8] + b"\xff\xff\xff\x7f" + b"\xff" * 4 + data[16:])
    result = replay()
    assert (result.status, result.spans("unknown", "in the future")) == (2, [(0.505, 0.51)])
