"""A raw subscription that is emptied on demand."""

import inspect
from collections import deque
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from ..errors import VertexRayError
from ..inputs.joints import TOPIC, decode_joined
from ..inputs.messages import Message
from ..robot.joint_states import JointState
from ..settings.parameters import Settings
from .topics import GUARD, overridden, raw_subscription

# From Lyrical on, a type with a uint8[] field may come on a channel of its own. Raw takes miss that
# one in rmw_fastrtps 9.4.
_HAS_BUFFERS = (
    "acceptable_buffer_backends" in inspect.signature(Node.create_subscription).parameters
)
_WITH_BUFFERS = (Image, PointCloud2, MarkerArray) if _HAS_BUFFERS else ()


class _NeverRun(MutuallyExclusiveCallbackGroup):
    """Keeps what belongs to it out of the executor's wait set."""

    def can_execute(self, entity: Any) -> bool:
        """Never."""
        return False


class Inbox:
    """Holds the messages of one subscription until they are taken.

    Waking the executor for each message would cost more than all the rest of the node, and this
    way a tick always sees all that has arrived.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self.qos = qos
        self._node, self._kind, self._topic = node, kind, topic
        # By an executor that ignores callback groups. Some inboxes are left alone for hours.
        self._passed_on: deque[bytes] = deque(maxlen=qos.depth)
        self._subscription = raw_subscription(
            node, kind, topic, self._passed_on.append, qos, callback_group=_NeverRun()
        )

    @property
    def handle(self) -> Any:
        """The subscription's, for a wait set."""
        return self._subscription.handle

    def take(self) -> list[Message]:
        """Return what has arrived, oldest first, and no more than the queue holds."""
        topic = self._topic
        taken = [Message(topic, self._passed_on.popleft()) for _ in range(len(self._passed_on))]
        with (handle := self._subscription.handle):
            while len(taken) < self.qos.depth and (one := self._take_one(handle)):
                data, info = one
                gid = info.get("publisher_gid")
                publisher = gid["data"].hex() if gid else ""
                number = info.get("publication_sequence_number") or 0
                taken.append(
                    Message(topic, data, publisher, info.get("source_timestamp", 0), number)
                )
        return taken

    def close(self) -> None:
        """End the subscription."""
        self._node.destroy_subscription(self._subscription)

    def _take_one(self, handle: Any) -> Any:
        one = self._take_raw(handle)
        if (
            not one
            and self._kind in _WITH_BUFFERS
            and (one := handle.take_message(self._kind, False))
        ):
            return serialize_message(one[0]), one[1]
        return one

    def _take_raw(self, handle: Any) -> Any:
        return handle.take_message(self._kind, True)


class JointInbox:
    """The joint states of all robots."""

    def __init__(self, node: Node, settings: Settings) -> None:
        robots = settings.each_robot.values()
        self._inboxes = [(it, guard_inbox(node, TOPIC, it.topic(TOPIC))) for it in robots]

    def take(self) -> list[JointState]:
        """Return what has arrived and is readable, under the joints' names in the scene."""
        states = []
        for robot, inbox in self._inboxes:
            for message in inbox.take():
                with suppress(VertexRayError):  # the joints then go stale
                    states.append(decode_joined(robot, message.data))
        return states


def guard_inbox(node: Node, topic: str, named: str = "") -> Inbox:
    """Return an inbox for a topic in `GUARD`, or one like it, with the parameters' QoS."""
    (kind, qos), named = GUARD[topic][:2], named or topic
    return Inbox(node, kind, named, overridden(node, named, "subscription", qos))
