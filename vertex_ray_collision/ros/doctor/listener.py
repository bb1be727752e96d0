"""Listens to a running node."""

import re
import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from ...wire import diagnostics
from ...wire.diagnostics import Entry
from ..inbox import Inbox
from ..topics import OUTPUTS, queue
from .ends import endpoints, node_names
from .survey import Answers

_NEEDED = re.compile(r"use_sim_time|tf_timeout|obstacle_timeout|sensors\..*\.topic")
_HALLMARK = "obstacle_clearance"
_TRIES, _TRY_SECONDS = 8, 1.0  # an answer may be lost while two nodes still discover each other


def running_nodes(node: Node) -> list[str]:
    """Return the full names of the collision nodes in the graph, however they are named."""
    topics = dict(node.get_topic_names_and_types())
    return [name for name in node_names(node) if f"{name}/{_HALLMARK}" in topics]


class Listener:
    """Fills `answers` from the node's parameters and its statuses.

    Args:
        spin: Lets the doctor's node work for a moment.
    """

    def __init__(self, node: Node, name: str, spin: Callable[[], None]) -> None:
        self._node, self._spin = node, spin
        self.answers = Answers(name, is_running=True)
        self.answers.parameters = self._parameters()
        self._topics = self._find_topics()
        published = self._topics[0][DiagnosticArray]
        guards = (re.fullmatch(rf"{name}/guard/(?:(\w+)/)?status", it) for it in published)
        by_name = {match[1] or "": match[0] for match in guards if match}
        if len(by_name) > 1:
            by_name.pop("", None)  # it only sums the others up
        self._guards = {guard: self._inbox(topic) for guard, topic in by_name.items()}
        self.answers.guards = {guard: [] for guard in by_name}
        self._events = self._inbox(f"{name}/events", OUTPUTS["~/events"].qos)
        others = (it for it in published if it == f"{name}/status" or not it.startswith(f"{name}/"))
        self._others = [*map(self._inbox, others)]  # the status, also if remapped, and the health

    def update(self) -> bool:
        """Take what has arrived, and return whether there is no more to wait for."""
        answers = self.answers
        answers.events += _messages(self._events)
        for entries in (it for inbox in self._others for it in _messages(inbox) if it):
            if entries[0].name == "collision_check":
                answers.status = entries
            answers.health = next((it for it in entries if it.name == answers.node), answers.health)
        for guard, inbox in self._guards.items():
            answers.guards[guard] += [entries[0] for entries in _messages(inbox)]
        has_spoken = all([answers.status, answers.health, *answers.guards.values()])
        return has_spoken or self.is_outdated()

    def is_outdated(self) -> bool:
        """Return whether the graph now gives the node other topics than it did at the start."""
        return self._find_topics() != self._topics

    def _find_topics(self) -> list[dict[Any, list[str]]]:
        return [endpoints(self._node, self.answers.node, published) for published in (True, False)]

    def _inbox(self, topic: str, qos: Any = None) -> Inbox:
        return Inbox(self._node, DiagnosticArray, topic, qos or queue(100, reliable=False))

    def _parameters(self) -> dict[str, Any]:
        listed = self._call(ListParameters, "list_parameters")
        names = list(filter(_NEEDED.fullmatch, listed.result.names)) if listed else []
        got = names and self._call(GetParameters, "get_parameters", names=names)
        values = map(parameter_value_to_python, got.values) if got else ()
        return dict(zip(names, values, strict=False))

    def _call(self, kind: Any, service: str, **fields: Any) -> Any:
        client = self._node.create_client(kind, f"{self.answers.node}/{service}")
        for _ in range(_TRIES):
            if client.wait_for_service(_TRY_SECONDS):
                future, asked = client.call_async(kind.Request(**fields)), time.monotonic()
                while not future.done() and time.monotonic() - asked < _TRY_SECONDS:
                    self._spin()
                if future.done():
                    return future.result()
        return None


def _messages(inbox: Inbox) -> list[list[Entry]]:
    return [list(diagnostics.decode(message.data)) for message in inbox.take()]
