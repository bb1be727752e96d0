"""What a replay finds: each collision, each time that is unknown, and their picture."""

import numpy as np
import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")

from support import probe_scene
from support.monitor_cell import crate
from support.replays import NODE, probe_at, replay, touching

from tools import recording
from tools.monitor_rig import frames_message
from tools.recording import Recording
from vertex_ray_collision.wire import markers


def test_a_collision_in_one_message_of_a_burst_is_found_whatever_the_rate():
    with Recording("bag") as bag:
        bag.move(touching(), 0.9)
        for number in range(1, 11):  # the recorder has stalled, and gets these all at once
            seconds = 0.9 + number / 100
            data = frames_message(touching((0.95, 0.96))(seconds), recording.stamp_at(seconds))
            bag.write("/tf", 1, data)
        bag.move(touching((1.8, 9)), 2, since=1.01)
    result = replay(parameters=probe_scene(rate=1))
    assert (result.status, [start for start, _ in result.spans("collision")]) == (1, [1, 1.8])
    assert [event["ongoing"] for event in result.found["events"]] == [False, True]
    (nearest,) = result.found["closest"]
    assert nearest["names"] == ["probe", "wall"]
    assert (nearest["distance"], nearest["time"]) == pytest.approx((-0.005, 1), abs=1e-6)


def test_silence_is_unknown_to_the_end_of_the_bag_however_long():
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1)
        bag.write("/rosout", 600, b"\0\1\0\0", "rcl_interfaces/msg/Log")
    result = replay()
    (event,) = result.found["events"]
    assert (result.status, event["end"], "is stale" in event["reason"]) == (2, 600, True)
    assert 1.5 < event["start"] < 1.54
    assert result.found["ticks"] < 1000


@pytest.mark.parametrize("resumed", [601, 602, 603])
def test_a_long_pause_in_the_recording_is_no_stall_of_the_node(resumed):
    with Recording("bag") as bag:
        bag.write(f"{NODE}/obstacles", 0, markers.encode([crate(y=1)]))
        bag.move(probe_at(0), 1)
        bag.move(probe_at(0), resumed + 0.1, since=resumed)
    assert [end for _, end in replay().spans("unknown")] == [resumed]


def test_an_unreadable_message_is_unknown():
    with Recording("bag") as bag:
        bag.move(probe_at(0), 1, rate=10)
        bag.write("/tf", 0.55, b"\0\1\0\0\7\0\0\0")
    assert replay().spans("unknown", "could not be read") == [(0.55, 0.6)]


def test_the_plot_shows_a_collision_of_one_tick_and_the_unknown():
    image = pytest.importorskip("matplotlib.image")
    with Recording("bag") as bag:
        bag.move(touching((1, 1.01)), 2)
        bag.move(touching(), 10, since=8, rate=10)
    assert "cannot write none/plot.png" in replay("--plot", "none/plot.png").errors
    assert replay("--plot", "plot.png").status == 1
    pixels = image.imread("plot.png")[:, :, :3]
    red, _, blue = pixels[200].T
    grey = np.isclose(red, 0.79, atol=0.01) & np.isclose(blue, 0.79, atol=0.01)
    assert grey.mean() == pytest.approx(0.55 * 0.91, abs=0.03)
    _, columns = np.nonzero((pixels[:, :, 0] > 0.7) & (pixels[:, :, 1] < 0.2))
    assert columns.mean() / pixels.shape[1] == pytest.approx(0.075 + 0.1 * 0.91, abs=0.005)
