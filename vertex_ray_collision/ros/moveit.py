"""What needs moveit_msgs: ~/check_state_validity, and the client of get_planning_scene.

The package is optional, so it is imported only here, and only when it is asked for.
"""

import importlib
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from geometry_msgs.msg import Point, Vector3
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import String

from .. import moveit
from ..errors import VertexRayError, explain
from ..inputs.source import Context, Source
from ..moveit import follow, messages, validity
from ..settings.parameters import Settings
from .topics import Topic, queue

_SERVICE = "~/check_state_validity"
_POLL_PERIOD, _GRAPH_PERIOD = 0.05, 0.5  # seconds
_CONSTRAINTS = ("joint", "position", "orientation", "visibility")
_LOAD_PATIENCE = 2.0  # seconds that a request waits for a planning scene that is being built
_LOG_PERIOD = 5.0  # seconds between lines about requests that could not be checked


def require(purpose: str) -> tuple[Any, Any]:
    """Return the modules moveit_msgs.msg and moveit_msgs.srv, or raise VertexRayError."""
    try:
        modules = [importlib.import_module(f"moveit_msgs.{part}") for part in ("msg", "srv")]
    except ImportError as error:
        raise VertexRayError(
            f"{purpose} needs moveit_msgs, which cannot be imported ({error}); install it, as with "
            "`apt install ros-$ROS_DISTRO-moveit-msgs`"
        ) from None
    return modules[0], modules[1]


def is_installed() -> bool:
    """Return whether moveit_msgs imports."""
    try:
        require(_SERVICE)
    except VertexRayError:
        return False
    return True


def inputs(settings: Settings) -> dict[str, Topic]:
    """Return the topics that a planning scene may come on, if the settings ask for one."""
    if settings.planning_scene == "none":
        return {}
    types, _ = require(f"planning_scene: {settings.planning_scene}")
    changes = {
        name: Topic(getattr(types, kind), queue(1000)) for name, kind in messages.TYPES.items()
    }
    return changes | {"robot_description_semantic": Topic(String, queue(100, latched=True))}


def sources(node: Node, context: Context) -> list[Source]:
    """Return the monitor's sources for the planning scene, if the settings ask for one."""
    if (mode := context.settings.planning_scene) == "none":
        return []
    types, services = require(f"planning_scene: {mode}")
    client = SceneClient(node, services.GetPlanningScene) if mode == "follow" else None
    return moveit.sources(
        context, lambda kind, data: deserialize_message(data, getattr(types, kind)), client
    )


class SceneClient:
    """The `SceneService` over ROS. It works in the executor's thread, on a timer.

    rclpy gives only the first answer to a request, so this takes the answers itself.
    """

    def __init__(self, node: Node, kind: Any) -> None:
        self.servers: list[str] = []
        self._node, self._kind = node, kind
        self._name = node.resolve_service_name(follow.SERVICE)
        self._client: Any = None
        self._diffs: Any = None
        self._question: tuple[int, list[Any]] | None = None  # the components, and the answers
        self._sent: object = None
        self._number = 0
        self._distinct: deque[tuple[object, Any]] = deque(maxlen=8)  # recent scenes, by content
        self._listed_at = -_GRAPH_PERIOD
        node.create_timer(_POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def ask(self, components: int) -> list[Any]:
        """Return the list for the answers. Each question takes the place of the one before."""
        self._question = components, []
        return self._question[1]

    def provoke(self, scale: Any) -> None:
        """Publish a diff that changes nothing. The first one may come before anybody listens."""
        kind = require(follow.SERVICE)[0].PlanningScene
        self._diffs = self._diffs or self._node.create_publisher(kind, "planning_scene", queue(1))
        diff = kind(is_diff=True, link_scale=[scale])
        diff.robot_state.is_diff = True
        self._diffs.publish(diff)

    def _poll(self) -> None:
        if self._client is None:
            # DDS announces it after the subscription to the diffs, which is older. So an answer
            # proves that every later diff reaches that subscription.
            self._client = self._node.create_client(self._kind, follow.SERVICE)
            self._node._clients.remove(self._client)  # or the executor takes the answers
        if time.monotonic() - self._listed_at >= _GRAPH_PERIOD:
            self._listed_at, self.servers = time.monotonic(), self._list_servers()
        if (question := self._question) is None:
            return
        components, answers = question
        with (handle := self._client.handle):
            if question is not self._sent:
                request = self._kind.Request()
                request.components.components = components
                self._sent, self._number = question, handle.send_request(request)
            while (taken := handle.take_response(self._kind.Response))[0] is not None:
                if taken[0].request_id.sequence_number == self._number:
                    answers.append(self._first_like(taken[1].scene, components))

    def _list_servers(self) -> list[str]:
        servers = []
        for name, namespace in self._node.get_node_names_and_namespaces():
            with suppress(RuntimeError):  # the node has just gone
                offered = self._node.get_service_names_and_types_by_node(name, namespace)
                if self._name in dict(offered):
                    servers.append(f"{namespace.rstrip('/')}/{name}")
        if hasattr(self._node, "count_services"):  # from Jazzy on; it needs no node to be known
            servers += ["unknown"] * (self._node.count_services(self._name) - len(servers))
        return servers

    def _first_like(self, scene: Any, components: int) -> Any:
        """Return one object for equal scenes. Large ones take too long to compare in a tick."""
        if len(self.servers) < 2 or components == follow.NAME:
            return scene
        content = components, *follow.content_of(scene)
        found = next((one for one in self._distinct if one[0] == content), (content, scene))
        if found[1] is scene:
            self._distinct.append(found)
        return found[1]


class ValidityServer:
    """Answers in the executor's thread, beside the ticks. What it cannot check is not valid."""

    def __init__(
        self,
        node: Node,
        current_scene: Callable[[], validity.CurrentScene],
        warn: Callable[[str], None],
    ) -> None:
        self._messages, services = require(_SERVICE)
        self._clock, self._current_scene, self._warn = node.get_clock(), current_scene, warn
        self._logged_at = -_LOG_PERIOD
        node.create_service(
            services.GetStateValidity, _SERVICE, self._answer, qos_profile=queue(1000)
        )

    def _answer(self, request: Any, response: Any) -> Any:
        constraints = sum(
            len(getattr(request.constraints, f"{k}_constraints")) for k in _CONSTRAINTS
        )
        response.constraint_result = [
            self._messages.ConstraintEvalResult(result=False) for _ in range(constraints)
        ]
        try:
            found = validity.answer(request, self._settled())
            response.contacts = [self._contact(found.frame, contact) for contact in found.contacts]
            response.valid = found.valid and not constraints
            doubt = "constraints are not evaluated; leave them out" if constraints else found.doubt
        except Exception as error:  # whatever went wrong, the answer is not "valid"
            response.valid, doubt = False, explain(error)
        if doubt and time.monotonic() - self._logged_at >= _LOG_PERIOD:
            self._logged_at = time.monotonic()
            self._warn(f"check_state_validity says not valid: {doubt}")
        return response

    def _settled(self) -> validity.CurrentScene:
        """Wait a while for the objects that were sent ahead of the request."""
        deadline = time.monotonic() + _LOAD_PATIENCE
        while (now := self._current_scene()).is_loading and time.monotonic() < deadline:
            time.sleep(0.01)
        return now

    def _contact(self, frame: str, contact: validity.ContactInformation) -> Any:
        message = self._messages.ContactInformation(
            position=Point(**dict(zip("xyz", contact.position.tolist(), strict=True))),
            normal=Vector3(**dict(zip("xyz", contact.normal.tolist(), strict=True))),
            depth=contact.depth,
            contact_body_1=contact.ids[0],
            body_type_1=contact.types[0],
            contact_body_2=contact.ids[1],
            body_type_2=contact.types[1],
        )
        message.header.frame_id, message.header.stamp = frame, self._clock.now().to_msg()
        return message
