"""A crossing between two recorded poses is a collision, and a jump is none."""

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from support import HERE, SLIDER, at
from support.replays import replay

from tools import recording
from tools.monitor_rig import clock_message, frames_message
from tools.recording import Recording
from vertex_ray_collision.wire.cdr import SECOND


def cell(frame):
    """The slider's 2 cm cube, and a 2 mm pane at x = 0."""
    pane = {"box": [0.002, 1.0, 1.0], "frame": frame}
    return {"robot_description": SLIDER, "fixed_frame": frame, "obstacles": {"pane": pane}}


def slider_at(x):
    return {"cube": ("rail", at(x))}


@pytest.mark.parametrize("speed", [1, 0.1], ids=["real time", "slow simulation"])
def test_each_crossing_is_found_though_no_pose_touches(speed):
    there = np.r_[np.linspace(-0.21, 0.21, 8), [0.21] * 4]  # 3 m/s
    path = np.concatenate([there * (-1) ** crossing for crossing in range(20)])
    assert np.abs(path).min() > 0.02
    with Recording("bag") as bag:
        for step, x in enumerate(path):
            bag.write(
                "/tf",
                step / 50 / speed,
                frames_message(slider_at(x), recording.stamp_at(step / 50)),
            )
    result = replay(parameters=cell("rail"))
    assert (len(result.spans("collision")), result.spans("unknown")) == (20, [])


def test_a_localisers_jump_is_no_crossing():
    with Recording("bag") as bag:
        bag.move(lambda t: {"odom": ("map", at(0.5 if t > 1 else -0.5))}, 2, rate=10)
        bag.move(lambda _: {"rail": ("odom", HERE)} | slider_at(0), 2, rate=50)
    result = replay(parameters=cell("map"))
    assert (result.status, result.found["events"]) == (0, [])


@pytest.mark.parametrize("has_clock", [True, False])
def test_a_simulations_reset_is_no_crossing(has_clock):
    def simulated(seconds):
        return round((60 * (seconds < 1) + seconds) * SECOND)

    with Recording("bag") as bag:
        for seconds in (np.arange(101) / 50).tolist() if has_clock else ():
            bag.write("/clock", seconds, clock_message(simulated(seconds)))
        bag.move(lambda t: slider_at(0.2 if t < 1 else -0.2), 2, rate=50, stamp=simulated)
    result = replay(parameters=cell("rail"))
    assert result.spans("collision") == []
    assert all(1 <= start <= end < 1.1 for start, end in result.spans("unknown"))
