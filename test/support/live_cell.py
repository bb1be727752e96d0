"""The cell of `monitor_cell`, in the real node."""

from rclpy.qos import QoSProfile, ReliabilityPolicy

from . import HERE
from .monitor_cell import CELL

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


def clear_node(rig, **parameters):
    rig.frames = {"tool": ("world", HERE)}
    node = rig.start(CELL | parameters)
    node.reaches("clear")
    return node


def stays_true(node, ticks=10):
    start = len(node.flags)
    node.rig.until(lambda: len(node.flags) >= start + ticks)
    return all(flag.data for flag in node.flags[start:])
