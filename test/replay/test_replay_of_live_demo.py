"""A recording of the demo gives the collisions that the live node gave."""

import sys
import time
from itertools import pairwise

import pytest

pytest.importorskip("rosbags", reason="rosbags is not installed")
pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from support.replays import replay
from tf2_msgs.msg import TFMessage

from tools.recording import START, Recording
from tools.rig import LATCHED, values_of
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.wire.cdr import SECOND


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


def test_each_collision_starts_and_ends_within_a_tick_of_the_live_one(rig):
    statuses, events = "vertex_ray_collision/status", "vertex_ray_collision/events"
    kinds = {"tf": (TFMessage, 1000), statuses: (DiagnosticArray, 1000)}
    received = record(rig, kinds | {events: (DiagnosticArray, LATCHED)})
    demo = rig.run([sys.executable, "-m", "vertex_ray_collision.demo.main", *rig.ros_arguments()])
    rig.until(lambda: demo.popen.poll() is not None, timeout=90)
    assert demo.popen.returncode == 0, demo.log
    with Recording("bag") as bag:
        for arrival, topic, data in received:
            bag.write(topic, (arrival - START) / SECOND, data)
    result = replay(parameters=scenes.make("arm").parameters)
    assert result.status == 1, result.errors
    assert "reported collisions" not in result.errors

    def messages(topic, kind):
        return [
            (t, deserialize_message(d, kind)) for t, name, d in received if name.endswith(topic)
        ]

    def nanoseconds(stamp):
        return stamp.sec * SECOND + stamp.nanosec

    # A busy machine delays the node and the recorder alike, so each tick is placed by the arrival
    # of the transform that it checked.
    arrivals = {nanoseconds(m.transforms[0].header.stamp): t for t, m in messages("tf", TFMessage)}
    ticks = [
        ((arrivals[stamp] - received[0][0]) / SECOND, message.status[1:])
        for _, message in messages(statuses, DiagnosticArray)
        if (stamp := nanoseconds(message.header.stamp)) in arrivals
    ]
    replayed = [event for event in result.found["events"] if event["state"] == "collision"]
    assert len(ticks) > 100
    for seconds, entries in ticks:
        live = {entry.name for entry in entries if entry.message == "collision"}
        for margin, holds in ((-1e-3, live.issuperset), (1e-3, live.issubset)):
            during = (e for e in replayed if e["start"] - margin <= seconds <= e["end"] + margin)
            assert holds({" ".join(event["names"]) for event in during}), seconds

    ended = [
        (entry.name, values_of(entry))
        for _, message in messages(events, DiagnosticArray)
        for entry in message.status
        if entry.message == "collision ended"
    ]
    assert {"hand shelf", "hand ring"} <= {name for name, _ in ended}
    tick = max(b[0] - a[0] for a, b in pairwise(ticks))  # the longest
    for name, values in ended:
        live = [float(values[key]) - result.found["start_time"] for key in ("start", "end")]
        spans = [(e["start"], e["end"]) for e in replayed if " ".join(e["names"]) == name]
        assert any(span == pytest.approx(live, abs=tick) for span in spans), (name, live, spans)
