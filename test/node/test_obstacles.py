"""The obstacle queue by itself; it needs no ROS."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from vertex_ray_collision.monitor.obstacles import Obstacles
from vertex_ray_collision.wire.markers import Action, Marker, encode


@pytest.mark.parametrize("starts_afresh", [True, False])
def test_after_an_overflow_the_newest_obstacle_is_there_or_the_loss_stays(starts_afresh):
    wipe = [Marker("", 0, "", action=Action.DELETEALL)] * starts_afresh
    with ThreadPoolExecutor(1) as loader:
        obstacles = Obstacles(loader, (), print)
        obstacles.receive((encode([*wipe, Marker("box", i, "world")]) for i in range(1005)), 1)
        while obstacles.waiting:
            obstacles.receive((), 1)
    assert "box/1004" in obstacles.by_name
    assert bool(obstacles.loss) != starts_afresh
