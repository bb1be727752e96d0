"""What the log says."""

import pytest
from support import HERE, at
from support.cell import CELL, IN_WALL, clear_cell, crate

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.monitor.news import News
from vertex_ray_collision.wire.markers import Action


def second(rig, news):
    for _ in range(50):
        news.record(rig.tick())
    return "\n".join(text for _, text in news.lines())


def test_three_collisions_a_second_apart_are_all_logged_and_none_twice():
    rig = clear_cell()
    news, log = News(rig.monitor.context), ""
    for number in (0, 1, 2, 2):
        rig.send_markers(crate(ns="", action=Action.DELETEALL), crate(id=number))
        log += second(rig, news)
    assert [log.count(f"collision: tool with crate/{number}") for number in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("topic", ["/tf", "/tf_static"])
def test_ignoring_is_suggested_only_for_a_pair_that_cannot_move_apart(topic):
    rig = MonitorRig(CELL)
    rig.send_tf({"tool": ("base", IN_WALL)}, topic="/tf_static")
    rig.send_tf({"base": ("world", HERE)}, topic=topic)
    rig.frames = {"base": ("world", HERE)} if topic == "/tf" else {"other": ("world", at(1))}
    log = second(rig, News(rig.monitor.context))
    assert "collide at start-up" in log
    assert ('ignore_pairs: ["tool wall"]' in log) == (topic == "/tf_static")
