"""The marker stream, against a model of how RViz takes messages and lets markers expire."""

import numpy as np
import pytest

from vertex_ray_collision.display.stream import MarkerStream
from vertex_ray_collision.wire.markers import Action, Marker, MarkerEncoder, encode

PERIOD = 0.1


class SlowRViz:
    """Takes one message a frame from a queue of depth 1."""

    def __init__(self):
        self.queued, self.shown, self.expiries, self.time = [], {}, {}, 0.0

    def frame(self, ros_time):
        if ros_time < self.time:
            self.shown.clear()
        for marker in self.queued:
            key = marker.ns, marker.id
            self.shown[key], self.expiries[key] = marker.color, ros_time + marker.lifetime / 1e9
            if marker.action == Action.DELETE:
                del self.shown[key]
        self.shown = {k: color for k, color in self.shown.items() if ros_time < self.expiries[k]}
        self.queued, self.time = [], ros_time


def drawing(colors):
    return [Marker(*key, "world", color=c, points=np.ones((3, 3))) for key, c in colors.items()]


def play(pictures, ros_times, frame_times):
    """Yield, for each of RViz's frames, what it shows and what was last drawn."""
    stream, rviz, frames = MarkerStream(), SlowRViz(), list(frame_times)
    times = PERIOD * np.arange(len(pictures))
    for now, colors, ros_time in zip(times, pictures, ros_times, strict=True):
        rviz.queued = stream.changes(drawing(colors), now, PERIOD, False, ros_time) or rviz.queued
        while frames and frames[0] < now + PERIOD:
            frames.pop(0)
            rviz.frame(ros_time)
            yield rviz.shown, colors


@pytest.mark.parametrize("frame_rate", [2.5, 5, 7, 30])
@pytest.mark.parametrize("speed", [0, 1, 5, 10])
def test_every_frame_of_a_slow_rviz_shows_the_newest_drawing(frame_rate, speed):
    random = np.random.default_rng([int(frame_rate), speed])
    colors, pictures = {("bodies", 0): (0,), ("rays", 0): (0,)}, []
    for _ in range(300):
        for key, chance in [(("bodies", 1), 0.05), (("labels", 0), 0.2), (("hit_rays", 0), 0.6)]:
            if random.random() < chance:
                colors = {**colors, key: (random.random(),)}
                if random.random() < 0.3:
                    del colors[key]
        pictures.append(colors)
    frames = np.arange(random.random() / frame_rate, 30, 1 / frame_rate)
    for shown, drawn in play(pictures, speed * PERIOD * np.arange(300), frames):
        assert shown == drawn


@pytest.mark.parametrize(
    "steps", [[0] * 39 + [1] * 61, [0.1] * 39 + [1] * 31 + [0] * 30, [0.1] * 44 + [-3, 500] * 28]
)
def test_nothing_blinks_when_the_clock_speeds_up_stands_or_jumps(steps):
    colors = {("bodies", 0): (0,), ("rays", 0): (0,)}
    for shown, drawn in play([colors] * 100, np.cumsum(steps), np.arange(0.05, 10, 0.1)):
        assert shown == drawn


def test_unchanged_markers_are_repeated_before_they_expire_and_not_more():
    stream, drawn = MarkerStream(), [Marker(ns, 0, "world") for ns in ("bodies", "rays")]
    sent = [(t, m) for t in np.arange(0, 9.9, 0.1) for m in stream.changes(drawn, t, 0.1, False)]
    for ns, count in (("bodies", 10), ("rays", 2)):
        times, lifetimes = zip(*[(t, m.lifetime / 1e9) for t, m in sent if m.ns == ns], strict=True)
        assert len(times) == count
        assert np.diff(times).max() < min(lifetimes) / 2


def test_a_drawing_that_is_made_anew_but_equal_is_only_repeated():
    stream, colors = MarkerStream(), {("hit_rays", 0): (1,), ("labels", 0): (1,)}
    sent = [stream.changes(drawing(colors), t, PERIOD, False, t) for t in np.arange(0, 4.9, PERIOD)]
    assert [len(message) for message in sent if message] == [2] * 5
    assert [marker.lifetime / 1e9 for marker in sent[40]] == pytest.approx([3, 3])


def test_markers_that_are_sent_again_are_written_alike_wherever_they_fall():
    random, encoder = np.random.default_rng(0), MarkerEncoder()
    known = [Marker("n" * i, i, "w", text="t" * i, points=np.ones((i % 2, 3))) for i in range(9)]
    for _ in range(50):
        chosen = [known[i] for i in random.permutation(9)[:6]]
        assert encoder.encode(chosen) == encode(chosen)
