"""The cell of `monitor_cell`, in the real node."""

import pytest
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool
from visualization_msgs.msg import Marker, MarkerArray

from vertex_ray_collision.ros.inbox import Inbox

from . import HERE
from .markers import array, obstacle
from .monitor_cell import CELL

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
DELETE_ALL = obstacle(ns="", action=Marker.DELETEALL)


def clear_node(rig, **parameters):
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL | parameters)
    node.reaches("clear")
    return node


def publisher_of_changes(node):
    """It begins with DELETEALL, as the manual asks. Without numbers, nothing else shows a start."""
    publisher = node.rig.publisher(MarkerArray, f"{node.name}/obstacles")
    publisher.publish(array(DELETE_ALL))
    return publisher


def require_numbers(rig):
    inbox = Inbox(rig.node, Bool, "numbered", QoSProfile(depth=1))
    rig.publisher(Bool, "numbered").publish(Bool())
    if not rig.until(inbox.take)[0].number:
        pytest.skip("this loss leaves no trace on a middleware that does not number its messages")


def stays_true(node, ticks=10):
    start = len(node.flags)
    node.rig.until(lambda: len(node.flags) >= start + ticks)
    return all(flag.data for flag in node.flags[start:])
