"""Watches the topics that the node depends on, and the graph around it."""

import time
from contextlib import suppress

from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory

from ...errors import VertexRayError
from ...robot.documents import Document
from ...tf.world_frames import is_world_frame
from ...wire import cdr, joints
from ...wire.transforms import Decoder
from ..graph import node_of
from ..inbox import Inbox
from ..topics import TRUE, queue
from .ends import endpoints, node_names
from .survey import Answers, Surroundings, TopicStamps

_ANY_PUBLISHER, _LATCHED = queue(1000, reliable=False), queue(1, latched=True)
_PROBE = "~/_probe"
_MATCHING = 5.0  # seconds
_DRIVEN = "revolute", "continuous", "prismatic"


class Surveyor:
    """Call `update` every few milliseconds, and then `finish`."""

    def __init__(self, node: Node, answers: Answers) -> None:
        self._node, self._name, self._started = node, answers.node, time.monotonic()
        self._is_simulated = answers.parameters.get("use_sim_time", False)
        self._seen, self._decoder = Surroundings(), Decoder()
        self._taken = taken = endpoints(node, answers.node)
        moving = [topic for topic in taken[TFMessage] if not topic.endswith("_static")]
        sent = endpoints(node, answers.node, published=True)
        self._outputs = [*sent[Float64MultiArray], *sent[JointState], *sent[JointTrajectory]]
        states = [it for it in taken[JointState] if not it.startswith(f"{answers.node}/")]
        states = [it for it in states if it not in self._outputs]
        self._tf = [Inbox(node, TFMessage, topic, _ANY_PUBLISHER) for topic in moving]
        self._states = [Inbox(node, JointState, topic, _ANY_PUBLISHER) for topic in states]
        self._seen.tf = {topic: TopicStamps() for topic in moving}
        self._seen.joint_states = {topic: TopicStamps() for topic in states}
        self._urdfs = {
            topic: Inbox(node, String, f"{topic.rpartition('/')[0]}/robot_description", _LATCHED)
            for topic in states
        }
        self._clock = Inbox(node, Clock, next(iter(taken[Clock]), "/clock"), _ANY_PUBLISHER)
        self._probes = Inbox(node, Bool, _PROBE, _LATCHED)
        node.create_publisher(Bool, _PROBE, _LATCHED).publish(TRUE)

    def update(self) -> None:
        """Take what has arrived. The node has its own causes for what cannot be read."""
        seen = self._seen
        with suppress(VertexRayError):
            seen.clock += [cdr.Reader(message.data).time() for message in self._clock.take()]
            seen.now = next(reversed(seen.clock), None) if self._is_simulated else time.time_ns()
            for message in (it for inbox in self._tf for it in inbox.take()):
                names, stamps, *_ = self._decoder.decode(message.data)
                for parent, child, stamp in zip(names.parents, names.children, stamps, strict=True):
                    is_postdated = is_world_frame(parent) and is_world_frame(child)
                    seen.tf[message.topic].add(child, stamp, None if is_postdated else seen.now)
            for message in (it for inbox in self._states for it in inbox.take()):
                state = joints.decode_state(message.data)
                for name in state.names:
                    seen.joint_states[message.topic].add(name, state.stamp, seen.now)

    def is_waiting(self) -> bool:
        """Return whether no other node is found yet, or a topic has yet to show its rate.

        Discovery, and the matching of a new subscription, may take seconds.
        """
        if time.monotonic() - self._started >= _MATCHING:
            return False
        return self._is_alone() or any(
            self._node.count_publishers(topic) and min(map(len, it.stamps.values()), default=0) < 2
            for topic, it in (self._seen.tf | self._seen.joint_states).items()
        )

    def finish(self) -> Surroundings:
        """Add what the graph, the latched URDFs and the middleware tell."""
        seen = self._seen
        seen.seconds = time.monotonic() - self._started
        for topic, inbox in self._urdfs.items():
            for message in inbox.take():
                with suppress(VertexRayError):
                    seen.described[topic] = _driven_joints(cdr.Reader(message.data).string())
        for message in self._probes.take():
            seen.has_numbers, seen.has_ids = bool(message.number), bool(message.publisher)
        seen.middleware = get_rmw_implementation_identifier()
        seen.is_alone = self._is_alone()
        self._read_graph()
        return seen

    def _is_alone(self) -> bool:
        return set(node_names(self._node)) <= {self._node.get_fully_qualified_name(), self._name}

    def _read_graph(self) -> None:
        seen, node = self._seen, self._node
        for topic in self._taken[String]:
            if not topic.endswith("_semantic"):
                ends = node.get_publishers_info_by_topic(topic)
                seen.descriptions[topic] = sorted(map(node_of, ends))
        for topic, _ in sorted(node.get_topic_names_and_types()):
            owner, _, last = topic.rpartition("/")
            is_used = topic in seen.descriptions or topic in seen.tf
            if last in ("robot_description", "tf") and not is_used and node.count_publishers(topic):
                seen.unused.append(topic)
            if last in ("joint_trajectory", "commands") and owner in self._subscribers(topic):
                seen.controllers.append(owner)
        takers = {name for topic in self._outputs for name in self._subscribers(topic)}
        seen.commanded = sorted(takers - {self._name})

    def _subscribers(self, topic: str) -> list[str]:
        return sorted(map(node_of, self._node.get_subscriptions_info_by_topic(topic)))


def _driven_joints(urdf: str) -> list[str]:
    """Return the joints whose values robot_state_publisher needs."""
    found = Document(urdf, "URDF").root().findall("joint")
    return [
        it.get("name", "") for it in found if it.get("type") in _DRIVEN and it.find("mimic") is None
    ]
