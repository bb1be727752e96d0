"""Asks the nodes around the guard for their parameters, and for the states of controllers."""

import importlib
import time
from collections.abc import Callable, Collection
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from ..errors import VertexRayError
from . import topics

_PATIENCE = 1.0  # seconds after which a node that has not answered is trusted
_ASK_AGAIN = 0.3  # an answer may be lost while the two nodes still discover each other
_SHORTEST_INACTIVITY = 0.2  # seconds for which one counts, so that the guard's thread sees it


class InactiveError(VertexRayError):
    """The controller ignores what it is sent."""


class _Question:
    """A request that is sent again until it is answered."""

    def __init__(self, client: Any, request: Any) -> None:
        self._client, self._request = client, request
        self._since, self._asked = time.monotonic(), -_ASK_AGAIN
        self._future: Any = None
        self.answer: Any = None

    def is_settled(self, again: bool = False) -> bool:
        """Return whether it was answered, or has had its time. With `again`, it keeps asking."""
        if self._future and self._future.done():
            self.answer, self._future = self._future.result(), None
        now = time.monotonic()
        is_due = self._future is None or now - self._asked > max(
            _ASK_AGAIN, self._asked - self._since
        )
        if (again or self.answer is None) and is_due and self._client.service_is_ready():
            if self._future:
                self._client.remove_pending_request(self._future)
            self._future, self._asked = self._client.call_async(self._request), now
        return self.answer is not None or now - self._since > _PATIENCE


class _Peer:
    """Another node's parameters. They are asked one by one, as one that it lacks spoils all."""

    def __init__(self, node: Node, name: str, keys: Collection[str]) -> None:
        self.client = node.create_client(GetParameters, f"{name}/get_parameters")
        self._questions = {
            key: _Question(self.client, GetParameters.Request(names=[key])) for key in keys
        }

    def parameters(self) -> dict[str, Any] | None:
        """Return those that it has, or None while it may still answer."""
        if not all([question.is_settled() for question in self._questions.values()]):  # noqa: C419
            return None
        answers = {key: question.answer for key, question in self._questions.items()}
        return {
            key: parameter_value_to_python(answer.values[0])
            for key, answer in answers.items()
            if answer and answer.values
        }


class _Manager:
    """The states of a controller_manager's controllers, which keep their topics while inactive.

    From Jazzy on it announces each switch, and `on_switch` is then called. Until then it is asked.

    Raises:
        ImportError: controller_manager_msgs is not installed.
    """

    def __init__(self, node: Node, name: str, on_switch: Callable[[], None]) -> None:
        kind = importlib.import_module("controller_manager_msgs.srv").ListControllers
        client = node.create_client(kind, f"{name}/list_controllers")
        self._name, self._on_switch = name, on_switch
        self._question = _Question(client, kind.Request())
        self._announced: dict[str, str] | None = None
        self._inactive: dict[str, tuple[str, float]] = {}  # a state, and until when it counts
        messages = importlib.import_module("controller_manager_msgs.msg")
        if kind := getattr(messages, "ControllerManagerActivity", None):
            node.create_subscription(kind, f"{name}/activity", self._hear, topics.queue(10, True))

    def require_active(self, controller: str) -> None:
        """Raise unless it is active, or not known to this manager."""
        now = time.monotonic()
        if (state := self._states().get(controller, "active")) != "active":
            self._inactive[controller] = state, now + _SHORTEST_INACTIVITY
        state, until = self._inactive.get(controller, (state, now))
        if now < until:
            raise InactiveError(
                f"the controller {controller} is {state}; "
                f"run `ros2 control switch_controllers --activate {controller}`"
            )

    def _states(self) -> dict[str, str]:
        if self._announced is not None:
            return self._announced
        if not self._question.is_settled(again=True):
            raise VertexRayError(f"the guard waits for {self._name}")
        answer = self._question.answer
        return {one.name: one.state for one in answer.controller} if answer else {}

    def _hear(self, activity: Any) -> None:
        self._announced = {one.name: one.state.label for one in activity.controllers}
        self._on_switch()


class Peers:
    """No call waits for an answer. Call again from time to time, in the executor's thread.

    Args:
        on_switch: Is called when a controller manager announces a switch.
    """

    def __init__(self, node: Node, on_switch: Callable[[], None]) -> None:
        self._node, self._on_switch = node, on_switch
        self._peers: dict[tuple[str, bytes], _Peer] = {}  # by node and endpoint
        self._in_use: set[tuple[str, bytes]] = set()
        self._managers: dict[str, _Manager] = {}  # by name

    def parameters(
        self, name: str, keys: Collection[str], endpoint: bytes = b""
    ) -> dict[str, Any] | None:
        """Return those that a node has, or None while it may still answer.

        A node that comes back has a new `endpoint`, and is asked again.
        """
        if (key := (name, endpoint)) not in self._peers:
            self._peers[key] = _Peer(self._node, name, keys)
        self._in_use.add(key)
        return self._peers[key].parameters()

    def drop_unused(self) -> None:
        """Forget the nodes that were not asked since the last call."""
        for key in self._peers.keys() - self._in_use:
            self._node.destroy_client(self._peers.pop(key).client)
        self._in_use.clear()

    def require_active(self, manager: str, controller: str) -> None:
        """Raise InactiveError if it is not. Without controller_manager_msgs, that is not known."""
        if manager not in self._managers:
            try:
                self._managers[manager] = _Manager(self._node, manager, self._on_switch)
            except ImportError:
                return
        self._managers[manager].require_active(controller)
