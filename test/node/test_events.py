"""~/events and the log, from the real node."""

import re

import pytest
from support import HERE, at, probe_scene

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray

from tools.rig import values_of
from vertex_ray_collision.ros.outputs.log import Log
from vertex_ray_collision.ros.threads import Threads
from vertex_ray_collision.ros.topics import queue


def test_a_late_subscriber_and_the_log_get_every_collision_up_to_the_last_moment(rig):
    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene(rate=200))
    node.reaches("clear")
    for number in range(40):
        touches = number % 2 == 0
        aside = 0.01 * number  # a frame that jumps back to a place counts as being in both
        rig.frames = {"probe": ("world", at(0.905 if touches else 0.895, aside))}
        rig.until(lambda touches=touches: node.flags[-1].data == touches)
    rig.frames = {}
    node.reaches("unknown", "stale")

    messages = rig.watch(DiagnosticArray, f"{node.name}/events", queue(1000, latched=True))
    # The poses may first go stale during a check, which is a cause that names no frame.
    rig.until(
        lambda: (
            messages
            and "frame" in (last := values_of(messages[-1].status[-1]))
            and "stale" in last["reason"]
        )
    )
    entries = [entry for message in messages for entry in message.status]
    of_pair = [entry for entry in entries if entry.name == "probe wall"]
    expected = [(b"\2", "collision started"), (b"\0", "collision ended")] * 20
    assert [(entry.level, entry.message) for entry in of_pair] == expected
    start, end = map(values_of, of_pair[:2])
    assert (start["body_a"], start["body_b"], start["start"]) == ("probe", "wall", end["start"])
    assert 0 < float(end["end"]) - float(end["start"]) < 10
    assert (entries[-1].level, entries[-1].message) == (b"\3", "unknown started")
    assert values_of(entries[-1])["frame"] == "probe"

    rig.frames = {"probe": ("world", at(0.905))}
    node.reaches("collision")
    assert node.process.stop() == 0
    counts = re.findall(r": collision: probe with wall(?: \((\d+) times\))?", node.process.log)
    assert sum(int(count or 1) for count in counts) == 21


def test_a_line_from_the_tick_during_which_the_node_stops_is_not_lost(rig, capfd):
    threads = Threads()
    log = Log(rig.node, threads)
    threads.stop()
    log.warn("collision: probe with wall")
    log.close([])
    assert "collision: probe with wall" in capfd.readouterr().err
