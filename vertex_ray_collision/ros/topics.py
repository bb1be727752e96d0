"""The node's topics with their types and QoS, and the user's overrides of that QoS."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState, LaserScan, PointCloud2
from std_msgs.msg import Bool, Empty, Float64, Float64MultiArray, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from .. import values
from ..errors import about
from ..settings.parameters import Settings
from ..settings.sensors import CAMERA_INFO, CLEAR_TOPIC, topic_types
from ..wire.cdr import scalar

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

TRUE, FALSE = scalar("B", True), scalar("B", False)
_POLICIES = {
    "reliability": (ReliabilityPolicy, ("reliable", "best_effort")),
    "durability": (DurabilityPolicy, ("volatile", "transient_local")),
    "history": (HistoryPolicy, ("keep_last", "keep_all")),
}


class Topic(NamedTuple):
    """A message type and its QoS.

    Attributes:
        adaptive: Whether the subscription becomes reliable, or latched, when all publishers are.
        on_request: Whether no verdict depends on it, so that its messages can wait in their queue.
    """

    kind: Any
    qos: Any
    adaptive: bool = False
    on_request: bool = False


def queue(depth: int, latched: bool = False, reliable: bool = True) -> QoSProfile:
    """Return a keep-last profile."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


OUTPUTS = {
    "~/in_collision": Topic(Bool, queue(10)),
    "~/bodies/<name>/in_collision": Topic(Bool, queue(1, latched=True)),
    "~/status": Topic(DiagnosticArray, queue(10)),
    "~/events": Topic(DiagnosticArray, queue(1000, latched=True)),
    "~/clearance": Topic(Float64, queue(10)),
    "~/obstacle_clearance": Topic(Float64, queue(10)),
    "~/markers": Topic(MarkerArray, queue(10)),
    "~/hit_points": Topic(PointCloud2, queue(5)),
    "~/sensors/<name>/points": Topic(PointCloud2, queue(1)),
    "~/trajectory_status": Topic(DiagnosticArray, queue(100)),
    "/diagnostics": Topic(DiagnosticArray, queue(10)),
}
INPUTS = {
    "/tf": Topic(TFMessage, queue(1000)),
    "/tf_static": Topic(TFMessage, queue(1000, latched=True)),
    "robot_description": Topic(String, queue(100, latched=True)),
    "~/obstacles": Topic(MarkerArray, queue(1000)),
    "~/check_trajectory": Topic(JointTrajectory, queue(1000)),
    "/clock": Topic(Clock, queue(10, reliable=False)),
}
COMMAND, JOINT_COMMAND = "~/guard/command", "~/guard/joint_command"
JOINT_TRAJECTORY, TWIST, POSE = "~/guard/joint_trajectory", "~/guard/twist", "~/guard/pose"
HOLD, ACTION = "~/guard/hold", "~/guard/follow_joint_trajectory"
COMMANDS = {
    COMMAND: Float64MultiArray,
    JOINT_COMMAND: JointState,
    JOINT_TRAJECTORY: JointTrajectory,
    TWIST: TwistStamped,
    POSE: PoseStamped,
}
# But for joint_states, they exist only with a guard. Best effort matches every publisher.
GUARD = {
    **{name: Topic(kind, queue(100, reliable=False)) for name, kind in COMMANDS.items()},
    "joint_states": Topic(JointState, queue(100, reliable=False), on_request=True),
    "~/guard/safe_command": Topic(Float64MultiArray, queue(10)),
    "~/guard/status": Topic(DiagnosticArray, queue(100)),
    "~/guard/markers": Topic(MarkerArray, queue(10)),
    "~/guard/<name>/status": Topic(DiagnosticArray, queue(100)),
    "~/guard/<name>/markers": Topic(MarkerArray, queue(10)),
}
_SENSOR_KINDS = {"cloud": PointCloud2, "depth": Image, "scan": LaserScan, CAMERA_INFO: CameraInfo}
_SENSOR_CLEARING = {CLEAR_TOPIC: Topic(Empty, queue(10))}


def inputs(settings: Settings) -> dict[str, Topic]:
    """Return INPUTS, and the topics that the settings name."""
    return (
        INPUTS
        | _SENSOR_CLEARING
        | {
            robot.topic(name): (INPUTS | GUARD)[name]
            for robot in settings.each_robot.values()
            for name in ("robot_description", "joint_states")
        }
        | {
            name: Topic(_SENSOR_KINDS[kind], queue(2, reliable=False), adaptive=True)
            for name, kind in topic_types(settings.sensors).items()
        }
    )


def publisher(node: Node, topic: str, name: str = "") -> Any:
    """Make a publisher for one of the topics above."""
    named = topic.replace("<name>", name)
    known = OUTPUTS.get(topic) or GUARD[topic]
    qos = overridden(node, named, "publisher", known.qos)
    return quiet_publisher(node, known.kind, named, qos)


def quiet_publisher(node: Node, kind: Any, topic: str, qos: QoSProfile) -> Any:
    """Make a publisher without event handlers, which cost the executor time on each wake."""
    quiet = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, qos, event_callbacks=quiet)


def raw_subscription(
    node: Node, kind: Any, topic: str, callback: Any, qos: Any, **more: Any
) -> Any:
    """Make a subscription that gives bytes.

    It has no event handlers: with one, Fast DDS ends every wait at once while a message is unread.
    """
    quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(
        kind, topic, lambda data: callback(data), qos, event_callbacks=quiet, raw=True, **more
    )


def overridden(node: Node, topic: str, end: str, qos: QoSProfile) -> QoSProfile:
    """Return `qos` as the parameters `qos_overrides.<topic>.<end>.*` change it.

    The topic may be named as it is before or after remapping.

    Raises:
        VertexRayError: A policy or its value is not known.
    """
    for name in (node.resolve_topic_name(topic, only_expand=True), node.resolve_topic_name(topic)):
        prefix = f"qos_overrides.{name}.{end}"
        if given := node.get_parameters_by_prefix(prefix):
            with about(prefix):
                qos = _changed(qos, {policy: it.value for policy, it in given.items()})
    return qos


def _changed(qos: QoSProfile, policies: Mapping[str, object]) -> QoSProfile:
    changed = copy.copy(qos)
    for policy, value in policies.items():
        if values.choice(policy, "policy", ("depth", *_POLICIES)) == "depth":
            changed.depth = int(values.number(value, policy, 1, 1e6))
        else:
            kind, words = _POLICIES[policy]
            setattr(changed, policy, kind[values.choice(value, policy, words).upper()])
    return changed
