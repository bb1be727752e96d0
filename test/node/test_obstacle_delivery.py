"""Obstacle messages that come early, late, too fast or not at all, through the real node."""

import itertools
import signal

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from support import HERE
from support.live_cell import BEST_EFFORT, DELETE_ALL, clear_node, require_numbers, stays_true
from support.markers import array, obstacle
from support.monitor_cell import CELL
from visualization_msgs.msg import Marker, MarkerArray

from tools.rig import LATCHED


@pytest.mark.parametrize("depth", [10, 5000])
def test_a_burst_after_a_colliding_obstacle(rig, depth):
    node = clear_node(rig, rate=2)
    obstacles = rig.publisher(MarkerArray, f"{node.name}/obstacles", depth)
    others = serialize_message(array(obstacle("far", xyz=(0, 5, 0))))
    obstacles.publish(array(obstacle()))
    for _ in range(2500):
        obstacles.publish(others)
    rig.until(lambda: node.flags[-1].data)
    assert stays_true(node, 4)
    obstacles.publish(array(DELETE_ALL))
    node.reaches("clear")


def test_a_publisher_that_began_before_the_node_is_unknown_until_it_has_come_round(rig):
    require_numbers(rig)
    obstacles = rig.node.create_publisher(MarkerArray, "vertex_ray_collision/obstacles", 100)
    far = array(obstacle("far", xyz=(0, 5, 0)))
    obstacles.publish(array(obstacle()))
    node = clear_node(rig)
    rig.until(obstacles.get_subscription_count)
    obstacles.publish(far)
    node.reaches("unknown", "before it had found the node")
    assert stays_true(node)
    obstacles.publish(array(obstacle()))
    obstacles.publish(far)
    node.reaches("collision", "tool box/0")
    obstacles.publish(array(obstacle(action=Marker.DELETE)))
    node.reaches("clear")


def test_a_restarted_node_does_not_forget_a_wall_that_was_sent_once(rig):
    node = clear_node(rig)
    obstacles, places = rig.publisher(MarkerArray, f"{node.name}/obstacles"), itertools.count()
    obstacles.publish(array(obstacle("wall")))
    rig.node.create_timer(
        0.1, lambda: obstacles.publish(array(obstacle("cart", xyz=(next(places) / 100, 5, 0))))
    )
    node.reaches("collision", "tool wall/0")
    node.process.stop()
    node = rig.start(CELL)
    node.reaches("unknown", "all obstacles again")
    assert stays_true(node, 45)
    obstacles.publish(array(DELETE_ALL))
    node.reaches("clear")


def test_a_tracker_that_leaves_the_graph(rig):
    node, marker = clear_node(rig), obstacle(xyz=(0, 5, 0))
    marker.lifetime.sec = 1
    for _ in range(2):
        tracker = rig.other_node("tracker")
        publisher = tracker.create_publisher(MarkerArray, f"{node.name}/obstacles", 10)
        rig.until(publisher.get_subscription_count)
        for _ in range(10):
            rig.wait(0.1)
            publisher.publish(array(marker))
        node.reaches("clear")
        tracker.destroy_node()
        node.reaches("unknown", "tracker) that kept box/0 up to date has gone")
        assert stays_true(node, 45)


def test_a_best_effort_obstacle_publisher_is_named_or_opted_into(rig):
    obstacles = rig.node.create_publisher(
        MarkerArray, "vertex_ray_collision/obstacles", BEST_EFFORT
    )
    rig.node.create_timer(0.1, lambda: obstacles.publish(array(obstacle())))
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL)
    node.reaches("unknown", "rig is best-effort")
    assert stays_true(node) and all(flag.data for flag in node.flags)
    node.process.stop()
    override = f"qos_overrides.{node.name}/obstacles.subscription.reliability"
    rig.start(CELL | {override: "best_effort"}).reaches("collision", "tool box/0")


def test_obstacles_that_were_latched_before_the_node_started_count_in_their_order(rig):
    latched = rig.node.create_publisher(MarkerArray, "vertex_ray_collision/obstacles", LATCHED)
    for marker in (obstacle("old"), DELETE_ALL, obstacle("new")):
        latched.publish(array(marker))
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL)
    entries = node.reaches("collision").status[1:]
    assert [entry.name for entry in entries if entry.message == "collision"] == ["tool new/0"]
    assert all(flag.data for flag in node.flags)

    volatile = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    latched.publish(array(DELETE_ALL))
    node.reaches("clear")
    volatile.publish(array(obstacle("other")))
    node.reaches("collision", "tool other/0")
    assert stays_true(node)


@pytest.mark.xdist_group("asleep")  # for half a minute, in which the others can go on
def test_a_node_that_was_stopped_past_the_lease(rig):
    node = clear_node(rig)
    obstacles = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    rig.wait(5)  # Fast DDS may lose a peer for good that stops just after they have met.
    node.process.popen.send_signal(signal.SIGSTOP)
    try:
        rig.wait(24)
        obstacles.publish(array(obstacle()))
        rig.wait(1)
        before = len(node.flags)
    finally:
        node.process.popen.send_signal(signal.SIGCONT)
    rig.until(lambda: len(node.flags) > before + 30 * 6)
    assert all(flag.data for flag in node.flags[before:])
    rig.until(lambda: "all obstacles again" in node.statuses[-1].status[-1].message)
    obstacles.publish(array(DELETE_ALL))
    node.reaches("clear")


def test_a_latched_publisher_that_kept_only_its_last_message(rig):
    require_numbers(rig)
    qos = QoSProfile(depth=1, durability=LATCHED.durability)
    latched = rig.node.create_publisher(MarkerArray, "vertex_ray_collision/obstacles", qos)
    latched.publish(array(obstacle()))
    latched.publish(array(obstacle("far", xyz=(0, 5, 0))))
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL)
    node.reaches("unknown", "no longer holds all")
    assert all(flag.data for flag in node.flags)
    latched.publish(array(DELETE_ALL))
    node.reaches("clear")
