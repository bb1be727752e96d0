"""A node's topics, by the ROS graph. They are as the node has them after its remaps."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node, NodeNameNonExistentError
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory

_KINDS = Clock, DiagnosticArray, Float64MultiArray, JointState, JointTrajectory, String, TFMessage


def endpoints(node: Node, name: str, published: bool = False) -> dict[Any, list[str]]:
    """Return the topics that the node of this full name subscribes to, or publishes, by type."""
    namespace, _, own = name.rpartition("/")
    side = "publisher" if published else "subscriber"
    try:
        found = getattr(node, f"get_{side}_names_and_types_by_node")(own, namespace or "/")
    except NodeNameNonExistentError:  # it has just gone
        found = []
    return {
        kind: sorted(topic for topic, types in found if types[0].endswith(f"/{kind.__name__}"))
        for kind in _KINDS
    }


def node_names(node: Node) -> list[str]:
    """Return the full names of all nodes."""
    return sorted({f"{it.rstrip('/')}/{name}" for name, it in node.get_node_names_and_namespaces()})
