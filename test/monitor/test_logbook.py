"""What the log says."""

import re

import pytest
from support import HERE, at
from support.monitor_cell import CELL, IN_WALL, WIPE, clear_cell, crate

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.answers.logbook import Logbook


def log_of_a_second(rig, logbook):
    for _ in range(50):
        logbook.record(rig.tick())
    return "\n".join(text for _, text in logbook.lines())


def test_three_collisions_a_second_apart_are_all_logged_and_none_twice():
    rig = clear_cell()
    logbook, log = Logbook(rig.monitor.context, ()), ""
    for number in (0, 1, 2, 2):
        rig.send_markers(WIPE, crate(id=number))
        log += log_of_a_second(rig, logbook)
    assert [log.count(f"collision: tool with crate/{number}") for number in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("topic", ["/tf", "/tf_static"])
def test_ignoring_is_suggested_only_for_a_pair_that_cannot_move_apart(topic):
    rig = MonitorRig(CELL)
    rig.send_tf({"tool": ("base", IN_WALL)}, topic="/tf_static")
    rig.send_tf({"base": ("world", HERE)}, topic=topic)
    rig.frames = {"base": ("world", HERE)} if topic == "/tf" else {"other": ("world", at(1))}
    log = log_of_a_second(rig, Logbook(rig.monitor.context, ()))
    assert "collide at start-up" in log
    assert ('ignore_pairs: ["tool wall"]' in log) == (topic == "/tf_static")


def test_every_collision_is_counted_however_fast_they_come():
    rig = clear_cell()
    logbook, log = Logbook(rig.monitor.context, ()), ""
    for _ in range(2):
        for number in range(50):
            rig.send_markers(crate(y=5 * (number % 2)))
            logbook.record(rig.tick())
        log += "\n".join(text for _, text in logbook.lines())
    assert log.count("collision: tool with crate/0 (25 times)") == 2


def test_the_collisions_that_a_reader_leaves_come_the_next_time():
    rig = clear_cell()
    logbook = Logbook(rig.monitor.context, ())
    rig.send_markers(*(crate(id=number, ns="a_long_name" * 3) for number in range(300)))
    logbook.record(rig.tick())
    lines = []
    while line := next(logbook.collision_lines(), None):
        lines.append(line)
    assert max(map(len, lines)) < 750
    assert sorted(map(int, re.findall(r"/(\d+)", " ".join(lines)))) == list(range(300))


def test_a_lasting_collision_is_one_collision_and_is_recalled_every_ten_seconds():
    rig = clear_cell()
    rig.frames = {"tool": ("world", IN_WALL)}
    logbook = Logbook(rig.monitor.context, ())
    lines = [
        line
        for _ in range(12)
        for line in log_of_a_second(rig, logbook).splitlines()
        if "with" in line
    ]
    assert lines == ["collision: tool with wall", "still in collision: tool with wall"]
