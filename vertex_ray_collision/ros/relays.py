"""Finds the relays that publish joint_states, and listens to what they listen to."""

from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from sensor_msgs.msg import JointState

from ..inputs.joints import UNASKED
from ..inputs.messages import Input, Publisher, Publishers
from ..wire.cdr import SECOND
from .graph import count_publishers, node_of
from .inbox import Inbox
from .topics import queue

_PATIENCE = SECOND  # for a new publisher's node to show in the graph, and to answer
_TYPE = "sensor_msgs/msg/JointState"


class RelayInputs:
    """A relay has joint_state_publisher's name, or its parameter `source_list`.

    Listening to a JointState topic is not enough, since drivers take their commands that way.

    Args:
        stream: `RELAYED`, in a robot's namespace.
    """

    def __init__(self, node: Node, stream: str) -> None:
        self._node, self._stream = node, stream
        self._output = node.resolve_topic_name(stream.rpartition("/")[0])
        self._count = 0
        self._changed_at = self._listed_at = -_PATIENCE
        self._inputs: tuple[Publisher, ...] = ()
        self._inboxes: dict[str, Inbox] = {}
        self._questions: dict[str, tuple[Any, Any]] = {}  # the client and its call, by node

    def take(self, now: int) -> list[Input]:
        """Return the inputs since the last call. `now` is the steady time."""
        inputs: list[Input] = []
        if (count := count_publishers(self._node, self._output)) != self._count:
            self._count, self._changed_at = count, now
        is_new = now - self._changed_at < _PATIENCE
        if is_new or now - self._listed_at >= _PATIENCE:
            self._listed_at, found = now, self._find(is_new)
            if found != self._inputs:
                self._inputs = found
                self._subscribe({publisher.id for publisher in found} - {UNASKED})
                inputs.append(Publishers(self._stream, found))
        for topic, inbox in self._inboxes.items():
            inputs += [one._replace(topic=self._stream, publisher=topic) for one in inbox.take()]
        return inputs

    def _find(self, is_patient: bool) -> tuple[Publisher, ...]:
        found, nodes = set(), set()
        for end in self._node.get_publishers_info_by_topic(self._output):
            name = node_of(end)
            nodes.add(name)
            topics = self._listened_to(end)
            is_relay = self._is_relay(name) if topics else False
            if is_patient and (topics is None or is_relay is None):
                found.add(Publisher(UNASKED, name))
            elif topics and is_relay:
                found.update(Publisher(topic, name) for topic in topics)
        for name in self._questions.keys() - nodes:
            self._node.destroy_client(self._questions.pop(name)[0])
        return tuple(sorted(found))

    def _listened_to(self, end: Any) -> list[str] | None:
        """Return the other JointState topics of a publisher's node, if the graph knows the node."""
        with suppress(RuntimeError):
            ask = self._node.get_subscriber_names_and_types_by_node
            subscribed = ask(end.node_name, end.node_namespace)
            return [name for name, types in subscribed if _TYPE in types and name != self._output]
        return None

    def _is_relay(self, name: str) -> bool | None:
        """Return None until the node has answered."""
        if "joint_state_publisher" in name.rpartition("/")[2]:
            return True
        client, call = self._questions.get(name) or (None, None)
        client = client or self._node.create_client(GetParameters, f"{name}/get_parameters")
        if call is None and client.service_is_ready():
            call = client.call_async(GetParameters.Request(names=["source_list"]))
        self._questions[name] = client, call
        if call is None or not call.done():
            return None
        return any(it.type == ParameterType.PARAMETER_STRING_ARRAY for it in call.result().values)

    def _subscribe(self, topics: set[str]) -> None:
        for topic in self._inboxes.keys() - topics:
            self._inboxes.pop(topic).close()
        for topic in topics - self._inboxes.keys():
            self._inboxes[topic] = Inbox(self._node, JointState, topic, queue(10, reliable=False))
