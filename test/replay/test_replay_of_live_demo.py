"""A recording of the demo gives the collisions that the live node gave."""

import sys
import time
from itertools import pairwise
from typing import NamedTuple

import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("mcap", reason="mcap is not installed")
pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from support.replays import replay
from tf2_msgs.msg import TFMessage

from tools.recording import START, Recording
from tools.rig import LATCHED, nanoseconds_of, values_of
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.wire.cdr import SECOND

STATUSES, EVENTS = "vertex_ray_collision/status", "vertex_ray_collision/events"


def record(rig, topics):
    """Returns a list that grows by the time, topic and bytes of each message, as a recorder's."""
    received = []
    for topic, (kind, qos) in topics.items():
        name = f"{rig.namespace}/{topic}"

        def take(data, name=name):
            received.append((time.time_ns(), name, data))

        rig.node.create_subscription(
            kind, name, lambda data, *, take=take: take(data), qos, raw=True
        )
    return received


class Tick(NamedTuple):
    """A live status. Times are in seconds on the wall clock."""

    sent: float  # the transform that it checked
    recorded: float  # that transform
    heard: float  # the status itself
    pairs: set[str]


class Span(NamedTuple):
    """An episode. The pair is None for `unknown`."""

    pair: str | None
    start: float
    end: float


def messages(received, topic, kind):
    return [
        (arrival / SECOND, deserialize_message(data, kind))
        for arrival, name, data in received
        if name.endswith(topic)
    ]


def seconds(stamp):
    return nanoseconds_of(stamp) / SECOND


def known_ticks(received):
    arrivals = {
        seconds(message.transforms[0].header.stamp): arrival
        for arrival, message in messages(received, "tf", TFMessage)
    }
    return [
        Tick(sent, arrivals[sent], heard, {e.name for e in entries if e.message == "collision"})
        for heard, message in messages(received, STATUSES, DiagnosticArray)
        for summary, *entries in [message.status]
        if summary.message != "unknown" and (sent := seconds(message.header.stamp)) in arrivals
    ]


def live_spans(received):
    return [
        Span(entry.name if "body_a" in it else None, float(it["start"]), float(it["end"]))
        for _, message in messages(received, EVENTS, DiagnosticArray)
        for entry in message.status
        if "end" in (it := values_of(entry))
    ]


def replayed_spans(found):
    zero = found["start_time"]
    return [
        Span(" ".join(event.get("names", ())) or None, zero + event["start"], zero + event["end"])
        for event in found["events"]
    ]


def test_each_collision_starts_and_ends_within_a_tick_of_the_live_one(rig):
    kinds = {"tf": (TFMessage, 1000), STATUSES: (DiagnosticArray, 1000)}
    received = record(rig, kinds | {EVENTS: (DiagnosticArray, LATCHED)})
    demo = rig.run([sys.executable, "-m", "vertex_ray_collision.demo.main", *rig.ros_arguments()])
    rig.until(lambda: demo.popen.poll() is not None, timeout=90)
    assert demo.popen.returncode == 0, demo.log
    with Recording("bag") as bag:
        for arrival, topic, data in received:
            bag.write(topic, (arrival - START) / SECOND, data)
    result = replay(parameters=scenes.make("arm").parameters)
    assert result.status == 1, result.errors
    assert "reported collisions" not in result.errors
    ticks, live = known_ticks(received), live_spans(received)
    replayed = replayed_spans(result.found)

    def replayed_at(time, margin):
        return {pair for pair, start, end in replayed if start - margin <= time <= end + margin}

    # A busy machine delays the node and the recorder by different amounts, so each tick is placed
    # by the transform that it checked. If the recorder stood still, the replay has stale poses.
    judged = [tick for tick in ticks if None not in replayed_at(tick.recorded, 1e-3)]
    assert len(judged) > 50
    for tick in judged:
        assert replayed_at(tick.recorded, -1e-3) <= tick.pairs <= replayed_at(tick.recorded, 1e-3)

    # Whatever changes between two ticks does so, both live and in the bag, within this time.
    longest_tick = max(max(b.recorded, b.heard) - a.sent for a, b in pairwise(ticks))
    unknown = [span for span in live + replayed if span.pair is None]
    # The events are latched, so they also tell of the time before the recorder had found the demo.
    recorded = [s for s in live if s.pair and ticks[0].heard < s.start and s.end < ticks[-1].sent]
    assert {"hand shelf", "hand ring"} <= {span.pair for span in recorded}
    for pair, start, end in recorded:
        alike = [span for span in replayed if span.pair == pair]
        starts = [span.start for span in alike] + [span.end for span in unknown]
        ends = [span.end for span in alike] + [span.start for span in unknown]
        assert min(abs(start - other) for other in starts) <= longest_tick, (live, replayed)
        assert min(abs(end - other) for other in ends) <= longest_tick, (live, replayed)
