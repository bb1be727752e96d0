"""What needs moveit_msgs: ~/check_state_validity, and the client of get_planning_scene.

The package is optional, so it is imported only here, and only when it is asked for.
"""

import importlib
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ..errors import VertexRayError, explain
from ..inputs.messages import Input, Message, Publisher, Publishers, Request
from ..monitor import validity
from ..monitor.present import Present
from ..settings.parameters import Settings
from ..wire import moveit
from ..wire.cdr import Reader
from .topics import Topic, queue

_SERVICE = "~/check_state_validity"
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
    messages, _ = require(f"planning_scene: {settings.planning_scene}")
    kinds = {
        "monitored_planning_scene": messages.PlanningScene,
        "planning_scene": messages.PlanningScene,
        "collision_object": messages.CollisionObject,
        "attached_collision_object": messages.AttachedCollisionObject,
    }
    changes = {name: Topic(kind, queue(1000), incremental=True) for name, kind in kinds.items()}
    return changes | {"robot_description_semantic": Topic(String, queue(100, latched=True))}


class SceneClient:
    """Sends the monitor's requests to move_group, and turns the answers into its inputs.

    Make it after the subscription to the diffs. DDS announces them in that order, so an answer
    proves that every later diff reaches the subscription.
    """

    def __init__(self, node: Node, service: str) -> None:
        self._service = service
        self._kind = require(service)[1].GetPlanningScene
        self._client = node.create_client(self._kind, service)
        self._answers: deque[Input] = deque()
        self._unanswered: Any = None
        self._is_ready = False

    def send(self, requests: list[Request]) -> None:
        """Empty the list. Each request takes the place of the one before it."""
        while requests:
            number, components = requests.pop(0)
            if self._unanswered and not self._unanswered.done():
                self._client.remove_pending_request(self._unanswered)
            request = self._kind.Request()
            request.components.components = components
            self._unanswered = self._client.call_async(request)
            self._unanswered.add_done_callback(partial(self._take, number))

    def take(self) -> list[Input]:
        """Return the answers since the last call, and whether the service has come or gone."""
        inputs = [self._answers.popleft() for _ in range(len(self._answers))]
        if self._client.service_is_ready() != self._is_ready:
            self._is_ready = not self._is_ready
            servers = (Publisher("", "move_group"),) if self._is_ready else ()
            inputs.append(Publishers(self._service, servers))
        return inputs

    def _take(self, number: int, future: Any) -> None:
        if not future.cancelled() and future.exception() is None:
            data = serialize_message(future.result().scene)
            self._answers.append(Message(self._service, data, str(number)))


class ValidityServer:
    """Answers in the executor's thread, beside the ticks. What it cannot check is not valid."""

    def __init__(
        self, node: Node, present: Callable[[], Present], warn: Callable[[str], None]
    ) -> None:
        self._messages, services = require(_SERVICE)
        self._clock, self._present, self._warn = node.get_clock(), present, warn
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
            asked = moveit.validity_request(Reader(serialize_message(request)))
            found = validity.answer(asked, self._settled())
            response.contacts = [self._contact(found.frame, contact) for contact in found.contacts]
            response.valid = found.valid and not constraints
            doubt = "constraints are not evaluated; leave them out" if constraints else found.doubt
        except Exception as error:  # whatever went wrong, the answer is not "valid"
            response.valid, doubt = False, explain(error)
        if doubt and time.monotonic() - self._logged_at >= _LOG_PERIOD:
            self._logged_at = time.monotonic()
            self._warn(f"check_state_validity says not valid: {doubt}")
        return response

    def _settled(self) -> Present:
        """Wait a while for the objects that were sent ahead of the request."""
        deadline = time.monotonic() + _LOAD_PATIENCE
        while (present := self._present()).is_loading and time.monotonic() < deadline:
            time.sleep(0.01)
        return present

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
